"""Watching a search that someone else runs: moving it on, and a small copy of where it is.

Importing this compiles nothing.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nextvar.lowering.atoms import NO_ATOM
from nextvar.search.events import DECISION
from nextvar.stepping.naming import Naming, relation_and_value
from nextvar.stepping.tree import branch_at
lazy from nextvar.policies.play import Play

_LEVELS = 60  # the deepest ones; no pane has room for more
_FAILED = 40  # nor for more values on a line


@dataclass(frozen=True)
class Level:
    branch: str  # the one that the search is in, such as "x = 3"; "x = ?" at a decision
    action: str
    failed: str = ""  # the branches before it, such as "x = 1,2"
    failed_nodes: int = 0


@dataclass(frozen=True)
class SearchView:
    instance: str
    levels: tuple[Level, ...]
    hidden: int  # levels above these
    outcome: str  # its status once it has ended, UNKNOWN if a limit ended it, else empty
    nodes: int
    checks: int | None
    path: tuple[NDArray[np.float64], ...]  # the features at its decisions, as far as they are kept
    best: int | None = None  # the objective of the latest solution


def decisions_made(play: Play) -> int:
    return play.search.decisions


def run_to_decision(play: Play, number: int) -> bool:
    """Search for one budget at most. Whether it then waits at a decision, the numbered one or a later."""
    return play.run(1 << DECISION, decision=number) == DECISION


def _level(play: Play, naming: Naming, depth: int) -> Level:
    f, p = play.search.frames, play.search.problem
    x, action = int(f.variable[depth]), play.actions[f.action[depth]]
    if not f.tried[depth]:
        return Level(f"{naming.name(x)} = ?", action)
    branch = branch_at(play, depth)
    taken = naming.claim(branch.variable, branch.relation, branch.value)
    if not branch.index:
        return Level(taken, action)
    if branch.learned:  # the search keeps only the variable of the first branch
        failed = f"on {naming.name(x)}"
    elif f.split[depth]:
        failed = naming.claim(x, *relation_and_value(int(f.atom[depth]) ^ 1))
    else:
        codes = f.values[f.first[depth] :][: min(branch.index, _FAILED)] + (p.base[x] if p.general else 0)
        failed = f"{naming.name(x)} = {','.join(naming.label(x, code) for code in codes.tolist())}"
    return Level(taken, action, failed, int(f.branch_nodes[depth] - f.nodes[depth]))


def view_of(play: Play, at_decision: bool) -> SearchView:
    """To be called on the thread that runs the play."""
    s, f, d, instance = play.search, play.search.frames, play.driver, play.instance
    depths, naming = range(max(1, f.depth - _LEVELS + 1), f.depth + 1), Naming(instance, s.problem)
    levels = [_level(play, naming, depth) for depth in depths]
    if at_decision:
        levels.append(Level(f"{naming.name(s.choice.variable)} = ?", play.actions[s.choice.action]))
    kept = play.responder.model.path(s)
    return SearchView(
        instance.name,
        tuple(levels),
        f.depth - len(depths),
        "" if not play.finished else "UNKNOWN" if s.cut_off else play.result(named=False).status,
        s.nodes,
        s.checks if play.counts_checks else None,
        (*kept[-_LEVELS:], d.state.copy()) if len(d.state) and s.decisions else (),
        None if s.goal == NO_ATOM else int(s.solution[s.problem.objective]),
    )
