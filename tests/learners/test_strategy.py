"""The learner of whole searches, and the strategies that it can come to."""

import itertools
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from msgspec.structs import replace

import nextvar
from general_problems import brute_force, instance
from nextvar.errors import NextvarError
from nextvar.learners.registry import make_learner
from nextvar.learners.strategy.heat import Heat, policy_of, run_heat
from nextvar.learners.strategy.race import Entrant, Race
from nextvar.learners.strategy.snapshot import RaceSnapshot, Standing
from nextvar.learners.strategy.space import Family, neighbours, openings
from nextvar.policies.solve import solve
from nextvar.problem.generators import generate_one
from nextvar.runs.plans import settings_of
from nextvar.runs.request import Request
from nextvar.search.options import FAST, Limits
from nextvar.search.strategy import Stint, Strategy
from small_problems import brute_force_count, colouring, overlapping_cliques, random_tables
from small_runs import knapsack


def wander(family, steps):
    random, strategies = np.random.default_rng(1), list(openings(family).values())
    for turn in range(steps):
        strategies += neighbours(strategies[-1 - turn % 8], family, set(strategies), 1, random)
    return [replace(FAST, strategy=replace(one, interval=min(one.interval, 2))) for one in strategies]


def test_any_strategy_gives_brute_force_s_answer_on_binary_instances():
    makers = itertools.cycle([random_tables, colouring, overlapping_cliques])
    for seed, options in enumerate(wander(Family(True, {}), 120) * 2):
        made = next(makers)(seed)
        count = brute_force_count(made)
        assert solve(made, None, options).status == ("SAT" if count else "UNSAT"), options
        assert solve(made, None, options, count=True).solutions == count, options


def test_and_on_optimisations():
    for seed, options in enumerate(wander(Family(False, {"x": 1}, objective=True, optional=True), 120)):
        made = instance("objective", seed)
        made.arrays["x"] = np.arange(len(made.variables))
        assert solve(made, None, options).objective == brute_force(made)[1], options


def test_it_saves_work_on_unseen_timetables_and_its_policy_file_does_too(tmp_path):
    instances = [generate_one("exams", 3, index, exams=60) for index in range(110)]
    run = nextvar.train("strategy", instances[:70], parameters={"effort": 2}, cycles=3, compare=False)
    nextvar.save_policy(run.policy, tmp_path / "policy.json")
    learned, plain = (
        [nextvar.solve(one, order) for one in instances[70:]] for order in (tmp_path / "policy.json", None)
    )
    assert [result.status for result in learned] == [result.status for result in plain]
    assert sum(result.work for result in learned) < 0.8 * sum(result.work for result in plain)


def test_the_snapshot_shows_each_entrant_once_and_the_winners_margins():
    instances = [generate_one("exams", 3, index, exams=60) for index in range(20)]
    request = Request(learner="strategy", cycles=2, parameters={"effort": 1})
    learner, speed = make_learner(instances, settings_of(request)), 1.0
    with ThreadPoolExecutor(1) as executor:
        while (cycle := learner.cycle) < 2:
            learner.step(executor)
            race = learner.snapshot()
            assert [one.strategy for one in race.standings if one.racing] == [
                one.strategy for one in (learner.state.race.challengers if learner.state.race else ())
            ]
            if not cycle:
                assert Counter(one.strategy for one in race.standings) == Counter(
                    openings(learner.family).values()
                )
            if race.won:
                speed *= race.standings[0].speed
                assert race.champion == race.standings[0].strategy == learner.policy().solver.strategy
    assert race.speeds[-1] == speed > 1


def test_with_nothing_to_gain_it_says_so_and_returns_plain_solve():
    instances = [random_tables(seed, [3] * 6, 0.6, 0.05) for seed in range(12)]
    run = nextvar.train("strategy", instances, cycles=2)
    assert run.policy.solver == FAST and "so the policy is plain `solve`" in run.policy.note


@pytest.mark.parametrize("choices", [{"solver": "paper"}, {"cost": "nodes"}, {"actions": ["mrv"]}])
def test_it_refuses_options_that_it_would_not_follow(choices):
    with pytest.raises(NextvarError, match="strategy"):
        nextvar.train("strategy", [random_tables(1)], **choices)


def trained(instances, **request):
    learner = make_learner(instances, settings_of(Request(learner="strategy", **request)))
    with ThreadPoolExecutor(1) as executor:
        while learner.progress < 1:
            learner.step(executor)
        learner.conclude(executor)
    return learner


def test_explain_says_what_a_choice_is_worth():
    squares = [generate_one("magic", 1, index) for index in range(48)]
    policy = trained(squares, parameters={"effort": 5}, cycles=1).policy()
    best = max(policy.worth, key=lambda one: one.ratio)
    assert best.low < best.ratio < best.high and best.ratio > 1.5
    row = f"{best.ratio:.2f}× {best.low:.2f} to {best.high:.2f} without {best.choice[0]}"
    assert row in " ".join(nextvar.explain(policy).split())


def test_on_files_that_nothing_finishes_it_keeps_to_its_effort_and_to_plain_solve():
    hopeless = [generate_one("b", 1, index, variables=90) for index in range(8)]
    learner = trained(hopeless, parameters={"effort": 0.5})
    assert learner.state.spent < 0.6e9 and learner.policy().solver == FAST


@pytest.mark.parametrize(("heats", "left"), [(1, 3), (3, 3), (4, 0)])
def test_a_lucky_solve_or_two_put_nobody_out(heats, left):
    behind = [Entrant(Strategy((Stint(order),)), {}, [100.0] * heats) for order in ("lex", "mrv", "mfd")]
    race = Race(Entrant(None, {}, [1.0] * heats), behind, began=0, ends=100, spread=0.3)
    race.thin_out(spent=0)
    assert len(race.challengers) == left


@pytest.mark.parametrize("plain_won", [True, False])
def test_openings_without_a_fair_trial_race_again_if_plain_solve_won(plain_won):
    instances = [generate_one("exams", 3, index, exams=60) for index in range(10)]
    learner = make_learner(instances, settings_of(Request(learner="strategy")))
    best, beaten, *cut_short = tried = list(openings(learner.family).values())[:4]
    standings = tuple(
        Standing(one, heats, 0.9, False) for one, heats in zip(tried, (9, 4, 3, 1), strict=True)
    )
    champion = None if plain_won else best
    learner.state = replace(
        learner.state,
        cycle=1,
        champion=champion,
        parent=best,
        tried=tried,
        shown=RaceSnapshot(champion, standings),
    )
    entered = [one.strategy for one in learner._new_race().challengers]
    assert [one for one in entered if one in tried] == cut_short * plain_won
    assert beaten not in entered and len(entered) > 2


@pytest.mark.parametrize("random_ties", [True, False])
def test_explain_says_how_ties_are_broken(random_ties):
    text = " ".join(nextvar.explain(policy_of(Strategy((Stint("mrv"),), random_ties=random_ties))).split())
    assert ("first declared" in text, "in a random order" in text) == (not random_ties, random_ties)


def test_validation_may_use_what_no_race_got_to_and_nothing_else(monkeypatch):
    instances, raced = [generate_one("exams", 3, index, exams=60) for index in range(60)], set()
    learner = make_learner(instances, settings_of(Request(learner="strategy", parameters={"effort": 1})))
    monkeypatch.setattr(
        "nextvar.learners.strategy.learner.run_heat",
        lambda heat: raced.add(id(heat.instance)) or run_heat(heat),
    )
    with ThreadPoolExecutor(1) as executor:
        for _ in range(3):
            learner.step(executor)
    assert 0 < len(raced) < len(learner.training)
    assert sorted(learner._unseen) == [at for at, one in enumerate(instances) if id(one) not in raced]


def test_where_no_optimum_is_proved_the_better_objective_pays_less():
    sack, greedy, mean = (
        knapsack(1, items=60),
        *(Strategy((Stint("lex", values),), restarts=False) for values in ("greedy", "lex")),
    )
    outcome = run_heat(Heat(sack, [mean, greedy], Limits(max_nodes=200), 1, 1e6, 3.0))
    objectives = [
        solve(sack, None, replace(FAST, strategy=one), Limits(max_nodes=200)).objective
        for one in (mean, greedy)
    ]
    assert objectives[0] < objectives[1] and outcome.charges[0] > outcome.charges[1]
    assert outcome.telling and not outcome.finished


def test_a_heat_charges_what_a_solve_takes_and_cuts_the_slow_off():
    made = generate_one("exams", 3, 1, exams=40, students=200)
    quick, slow = (
        Strategy((Stint(order),), restarts=False, cliques=True) for order in ("dom/wdeg", "random")
    )
    outcome, work = (
        run_heat(Heat(made, [quick, slow], Limits(), 1, 1e10, 3.0)),
        solve(made, None, replace(FAST, strategy=quick), seed=1).work,
    )
    setting_up = outcome.charges[0] - work
    assert 0 < setting_up < 2e6 and outcome.charges[1] - setting_up == pytest.approx(
        2 * max(1e6, 3 * work), rel=0.2
    )


def test_it_goes_on_from_a_saved_strategy_and_plans_for_a_budget():
    saved = policy_of(openings(Family(True, {}))["walk"])
    settings = settings_of(Request(learner="strategy", start=saved, budget=20, runs=2))
    assert settings.parameters == {"effort": 7}
    assert make_learner([random_tables(1)], settings).policy().solver == saved.solver
