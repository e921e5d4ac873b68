"""Putting a search together: its strategy, its structs and its table of propagators."""

import sys
from itertools import compress
from typing import Self

from msgspec import UNSET
from msgspec.structs import replace

from nextvar.compiler.chance import first_state
from nextvar.compiler.pieces import Piece
from nextvar.control import poll
from nextvar.lowering.primitives import Kind
from nextvar.propagators.binary import BINARY
from nextvar.propagators.entries import Entry
from nextvar.search import strategy as strategies
from nextvar.search.backjumping import Conflicts
from nextvar.search.domains import Domains
from nextvar.search.events import BUDGET, ESSENTIAL
from nextvar.search.frames import Choice, Frames
from nextvar.search.moves import advance, reset
from nextvar.search.options import FAST, NO_LIMITS, Limits, SolverOptions
from nextvar.search.problem import NONE, Problem
from nextvar.search.schedule import Schedule
from nextvar.search.state import Part, Search
from nextvar.search.strategy import Stint, Strategy
from nextvar.search.trail import Trail
from nextvar.search.weights import Weights
lazy from nextvar.propagators.general import GENERAL
lazy from nextvar.propagators.learning import Analysis

SLICE = 4_000_000  # of work, which is a few milliseconds


def propagators_of(s: Search) -> list[Entry]:
    """A trail entry's author is its place here. Imports are most of start-up, hence the late one."""
    if s.problem.general:
        return [entry for entry in GENERAL if entry.wanted(s)]
    return [entry for entry in BINARY if entry.wanted(s)]


@Piece
def _idle(s: Search, since: int) -> int:
    return s.domains.trail.size


def _link(s: Search, table: list[Entry]) -> None:
    """A propagator that only late stints need is idle until one of them is equipped."""
    for turn, entry in enumerate(table):
        if entry.option:
            s.occasional |= 1 << turn
            s.part(Relinking)
            if not any(
                getattr(one, entry.option) for one in compress(s.strategy.stints, s.schedule.equipped)
            ):
                table[turn] = entry._replace(propagate=_idle, explain=None)
    s.explainers = tuple(entry.explain for entry in table)
    s.propagators = [s.link(entry.propagate) for entry in table]


class Relinking(Part):
    @classmethod
    def of(cls, s: Search) -> Self:
        return cls()

    def equip(self, s: Search, place: int) -> None:
        _link(s, propagators_of(s))


def _default(p: Problem, may_learn: bool) -> Strategy:
    if p.program is None:
        return strategies.PATTERNLESS if p.patternless else strategies.STRUCTURED
    if not may_learn:
        return strategies.PLAIN
    if p.objective != NONE:
        return strategies.OPTIMISING
    return strategies.PACKING if Kind.CUMULATIVE in p.program.kind else strategies.DECIDING


def strategy_of(p: Problem, options: SolverOptions, count: bool) -> Strategy:
    """The options' own strategy or the default for the problem, less whatever the options turn off."""
    restarts = options.restarts and not count
    may_learn = bool(p.general) and restarts and options.branching == "two-way" and options.learn is not False
    strategy = options.strategy or _default(p, may_learn)
    if any(stint.relax or stint.cores for stint in strategy.stints):
        if not (p.objective != NONE and options.branching == "two-way" and restarts):
            strategy = strategy.with_each(relax=False, cores=False)
        elif not strategy.restarts:
            strategy = strategy.with_each(cores=False)
    if not may_learn:
        strategy = strategy.with_each(learn=False)
    elif options.learn:
        strategy = strategy.with_each(learn=True)
    if not options.last_conflict:
        strategy = strategy.with_each(last_conflict=False)
    if options.random_ties is not UNSET:
        strategy = replace(strategy, random_ties=options.random_ties)
    if not options.structure:
        strategy = replace(strategy, probing=False, cliques=False)
    return strategy if restarts or not strategy.restarts else strategies.unbroken(strategy)


def new_search(p: Problem, options: SolverOptions, count: bool = False) -> Search:
    """A search that `start` can start, and start again."""
    strategy, two_way = strategy_of(p, options, count), options.branching == "two-way"
    backjump = options.backjump and not p.general
    domains = Domains.of(p, Trail.of(p, backjump), two_way)
    s = Search(
        strategy,
        problem=p,
        domains=domains,
        frames=Frames.of(p, two_way, symmetric=strategy.cliques and bool(p.interchangeable) and not count),
        choice=Choice.of(p),
        weights=Weights.of(domains),
        schedule=Schedule.of(strategy),
        two_way=two_way,
        forward_only=options.propagation in ("bt", "fc") and not p.general,
        counts_checks=options.counts_checks and not p.general,
        counting=count,
    )
    s.looks_back = options.propagation == "bt" and not p.general
    table = propagators_of(s)
    s.allocate(
        cursor=len(table),
        random=1,
        rank=p.variables * strategy.random_ties,
        scratch=max(2 * p.variables, p.words, p.network.lane_count + 16, 5 * p.longest_scope + 8),
        solution=p.variables,
    )
    _link(s, table)
    if backjump:
        s.part(Conflicts)
    if any(stint.learn for stint in strategy.stints):
        s.part(Analysis)
    s.make_room()
    return s


def start(s: Search, limits: Limits, seed: int) -> None:
    s.max_nodes, s.max_checks, s.max_work = (
        min(limit or sys.maxsize, sys.maxsize)
        for limit in (limits.max_nodes, limits.max_checks, limits.max_work)
    )
    s.budget, s.report, s.started = sys.maxsize, ESSENTIAL, True
    s.link(reset)(s, first_state(seed))


def settled_root(p: Problem) -> Search:
    """A search of its own that stands at its first decision, if it has one, with the cliques found."""
    s = new_search(p, replace(FAST, strategy=Strategy((Stint("lex"),), restarts=False, cliques=True)))
    start(s, NO_LIMITS, 0)
    s.report, s.budget = ESSENTIAL, SLICE
    while s.link(advance)(s) == BUDGET:
        poll()
        s.make_room()
        s.budget = s.work + SLICE
    return s
