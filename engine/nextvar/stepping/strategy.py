"""What the strategy did at one decision, in words. Each thing that it can do is a function in `_NOTES`."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from nextvar.orderings.registry import Action
from nextvar.policies.play import Play
from nextvar.policies.policy import RuleTable
from nextvar.search.strategy import EVERYONE, Stint
from nextvar.stepping.naming import Naming
lazy from nextvar.orderings.marginals import Marginals
lazy from nextvar.orderings.scores import Gate
lazy from nextvar.orderings.walk import Walk

_NAMED = 8  # variables of the shortlist


class Note(NamedTuple):
    title: str
    summary: str
    details: tuple[str, ...] = ()  # for where there is room


def stint_of(play: Play) -> Stint | None:
    """At a decision, the stint that made it, if the policy left it to the strategy."""
    s = play.search
    return (
        s.strategy.stints[s.schedule.stint]
        if Action.of(play.actions[s.choice.action]).order == "auto"
        else None
    )


def _gate(play: Play, stint: Stint) -> Gate | None:
    """If the stint asked it at this decision."""
    if not stint.scores:
        return None
    gate = play.search.part(Gate)
    return gate if gate.stamp == play.search.stamp else None


def is_plain(play: Play, stint: Stint) -> bool:
    """Whether the scores at this decision are those of the stint's ordering and no more."""
    gate = _gate(play, stint)
    return not play.search.strategy.annotated and not (gate and gate.open and stint.variable_score)


def _stint(play: Play, stint: Stint, naming: Naming) -> Iterator[Note]:
    s, (order, *others) = play.search, stint.parts()
    left, details = s.schedule.ends_at - s.failures, []
    if s.schedule.restarts or left < 10**9:
        following = "A restart follows" if s.schedule.restarts else "The next stint follows"
        details.append(f"{following} after {left:,} more failure{'s' * (left != 1)}.")
    if rest := [part for part in s.strategy.parts() if part not in stint.parts()]:
        details.append(f"The strategy also has {'; '.join(rest)}.")
    which = f"{s.schedule.stint + 1} of {len(s.strategy.stints)}"
    if isinstance(play.policy, RuleTable) and play.policy.stints and s.schedule.restarts:
        which = f"{play.policy.actions[s.schedule.stint]}, as the rules chose at the root"
    yield Note("Stint", f"{which}: auto is {order}, with {', '.join(others)}", tuple(details))


def _last_conflict(play: Play, stint: Stint, naming: Naming) -> Iterator[Note]:
    c = play.search.choice
    if stint.last_conflict and c.forced and c.variable == play.search.weights.culprit:
        yield Note("Last-conflict", f"forces {naming.name(c.variable)}, which failed last")
    elif stint.last_conflict and not c.forced:
        yield Note("Last-conflict", "has nothing to force")


def _shortlist(play: Play, stint: Stint, naming: Naming) -> Iterator[Note]:
    if (gate := _gate(play, stint)) is None:
        return
    s, standing = play.search, "as it always is"
    if stint.gate:
        share = gate.bits / gate.root_bits if gate.root_bits else 1
        standing = f"as {share:.0%} of the root's log size is left, and it needs {stint.gate:.0%}"
    outcome = "the learned scores decide" if gate.open else f"{stint.order} and {stint.values} decide alone"
    yield Note("Gate", f"{'open' if gate.open else 'shut'}, {standing}: {outcome}")
    if not (gate.open and stint.variable_score) or s.choice.forced:
        return
    free = np.flatnonzero(s.domains.assigned == 0)
    listed = free[np.isfinite(s.choice.score[free])]
    best = listed[np.argsort(s.choice.score[listed], kind="stable")][:_NAMED].tolist()
    names = ", ".join(map(naming.name, best)) + ", …" * (len(listed) > _NAMED)
    if stint.shortlist < EVERYONE:
        yield Note("Shortlist", f"{len(listed):,} of {len(free):,} came near {stint.order}'s best: {names}")


def _marginals(play: Play, stint: Stint, naming: Naming) -> Iterator[Note]:
    s, x = play.search, play.search.choice.variable
    if not (stint.believes and (gate := _gate(play, stint)) and gate.open and s.choice.values_scored):
        return
    bits = s.choice.values[: s.choice.count]
    weights = s.part(Marginals).weight[s.problem.first_value[x] + bits]
    base = int(s.problem.base[x]) if s.problem.general else 0
    likeliest = np.argsort(-weights, kind="stable")[:_NAMED]
    shares = (
        f"{naming.claim(x, '=', base + int(bits[i]))} in {weights[i] / weights.sum():.0%}" for i in likeliest
    )
    yield Note("Beliefs", f"of the solutions, it expects {next(shares)}", (f"Then {', '.join(shares)}.",))


def _walk(play: Play, stint: Stint, naming: Naming) -> Iterator[Note]:
    if not stint.walk or play.search.problem.general:
        return
    walk = play.search.part(Walk)
    outcome = "it has a solution, whose values go first" if walk.solved else "it has no solution yet"
    yield Note("Local search", f"after {walk.steps:,} steps {outcome}")


def _arrays(play: Play, stint: Stint, naming: Naming) -> Iterator[Note]:
    s, x = play.search, play.search.choice.variable
    if not s.strategy.annotated:
        return
    own = [rule for rule in s.strategy.arrays if x in play.instance.arrays.get(rule.name, ())]
    weighed = [f"scores go by {s.strategy.structure.formula()}"] * bool(s.strategy.structure)
    rules = "; ".join([*weighed, *(rule.describe() for rule in own)]) or f"none is about {naming.name(x)}"
    if not s.choice.forced:
        plain = play.copy().consult(stint.order)
        rules += f". Alone, {stint.order} would take {'the same' if plain == x else naming.name(plain)}"
    yield Note("Array rule", rules)


_NOTES: list[Callable[[Play, Stint, Naming], Iterator[Note]]] = [
    _stint,
    _last_conflict,
    _shortlist,
    _marginals,
    _walk,
    _arrays,
]


def notes_on(play: Play) -> tuple[Note, ...]:
    """Of the decision at which `play` waits."""
    stint, naming = stint_of(play), Naming(play.instance, play.search.problem)
    return tuple(note for notes in _NOTES for note in notes(play, stint, naming)) if stint else ()
