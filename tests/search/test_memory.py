"""What a long search keeps is bounded: the clauses, their watches and the trail."""

import numpy as np
import pytest
from msgspec.structs import replace

import nextvar
from nextvar.policies.play import Play
from nextvar.policies.policy import Fixed
from nextvar.propagators.clauses import Clauses
from nextvar.propagators.cores import Cores
from nextvar.search.events import DECISION, END
from nextvar.search.moves import DECIDING
from nextvar.search.options import FAST, Limits
from nextvar.search.strategy import MIXED, Stint, Strategy, ValueScore
from small_problems import ruler_model
from small_runs import many_knapsacks

VSIDS = MIXED.cycle[0]


def states(instance, strategy, work, events=0):
    """The search, after each event and each small share of its work."""
    play = Play(instance, replace(FAST, strategy=strategy))
    play.start(Fixed("auto"), Limits(max_work=work))
    while play.run(events, work=200_000) != END:
        yield play.search


def test_a_strategy_without_restarts_thins_its_clauses_too():
    for s in states(many_knapsacks(60, 15)[0], Strategy((VSIDS,), restarts=False), 300_000_000):
        clauses = s.part(Clauses)
        assert clauses.count < clauses.limit + 100
    assert clauses.lessons > 3 * clauses.limit


def test_long_clauses_are_thinned_by_their_words_and_idle_lists_give_back_their_room():
    thinnings = set()
    for s in states(many_knapsacks(250, 30)[0], Strategy((MIXED.cycle[2],), interval=100), 2_000_000_000):
        clauses = s.part(Clauses)
        clauses.limit = 60_000  # as after some minutes
        assert 8 * clauses.end < 8.5e6
        assert clauses.watches.end < 36 * clauses.count + 350_000
        thinnings.add(clauses.thinned_at)
    assert len(thinnings) > 2


def test_nested_cores_do_not_creep():
    """Taken first in, first out, their cuts make branches of 8,000 entries here."""
    strategy, longest = Strategy((replace(VSIDS, cores=True),)), 0
    for s in states(many_knapsacks(40, 10)[0], strategy, 1_000_000_000):
        longest = max(longest, s.domains.trail.size - s.frames.trail[min(1, s.frames.depth)])
    assert s.part(Cores).count > 75 and longest < 3000


def test_the_root_forgets_its_steps_and_keeps_all_that_it_has_shown():
    """Each better ruler sets off thousands of small steps on `a` and `b`."""
    model = ruler_model(7)
    for x in "ab":
        model.variable(x, range(10**9))
    model.linear({"a": 2000, "b": -1999, "m6": -(10**6)}, "<=", 0)
    model.linear({"b": 1, "a": -1}, "<=", 0)
    middle_first = Stint("mrv", growth=1.1, value_score=ValueScore(edge=1))  # so refutations leave holes
    strategy, bits, sizes = Strategy((middle_first,), interval=5), None, []
    for s in states(model.build(), strategy, 10**9, 1 << DECISION):
        d = s.domains
        if s.frames.depth == 0 and s.phase == DECIDING:
            assert bits is None or not (d.bits & ~bits).any()
            bits = d.bits.copy()
            sizes.append(d.trail.size)
    assert (np.diff(sizes) < 0).sum() > 2
    assert s.solution[6] == 25


@pytest.mark.parametrize("guarded", [False, True])
def test_creeping_bounds_take_no_memory_by_their_steps(guarded):
    model = nextvar.Model()
    model.variable("slack", [0, 1] if guarded else [0])
    for x in "abc":
        model.variable(x, range(3_000_000))
    for x, y in "ab", "bc", "ca":
        model.linear({x: 1, y: -1, "slack": -1}, "<=", -1)
    play = Play(model.build(), FAST)
    play.start(Fixed("lex"))
    play.finish()
    assert play.result().status == ("SAT" if guarded else "UNSAT")
    assert play.search.work > 3e7 and np.size(play.search.domains.trail.atom) < 1_500_000
