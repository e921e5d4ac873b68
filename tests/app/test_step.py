"""The Step screen, by its keys."""

import csv
import re
from pathlib import Path

import numpy as np
import pytest

import nextvar
from driving import finish, pigeons, screen_text, small_request, train_until, until
from driving_step import listed, open_step, settle, walk, why
from nextvar.formats import read
from nextvar.learners.registry import LEARNERS
from nextvar.orderings.registry import FEATURES, ORDERINGS
from nextvar.policies.policy import Expert, Network, Rule, RuleTable, Scorer
from nextvar.problem.generators import generate_one
from nextvar.runs.request import Request
from nextvar_tui.app import NextvarApp, opened_on
from nextvar_tui.dialogs.base import Notice
from nextvar_tui.instances.listing import TEACHING
from walking import knapsacks, shop

SMALL, LARGE = (80, 24), (160, 48)
HARD = generate_one("b", 1, 0, variables=14, domain=6, density=0.6, tightness=0.33)
PAIR, FOUR = ("density", "tightness"), ("mrv", "ens", "mfd", "kappa")
RULES = tuple(Rule((0.4 + i % 7 / 12, 0.1 + i // 7 / 16), i % 4, i % 5) for i in range(42))
LCS = RuleTable(PAIR, FOUR, RULES, 0.1, learner="lcs")
EIGHT, WEIGHTS = LEARNERS["neuro"].features, np.random.default_rng(1).normal(size=(2, 9, 9)).round(2)
NEURO = Network(EIGHT, FOUR, (WEIGHTS[0, :6].tolist(), WEIGHTS[1, :4, :7].tolist()), learner="neuro")
MESSY = RuleTable(EIGHT, FOUR, tuple(Rule((i / 5,) * 8, i % 4) for i in range(5)), learner="messy")
SCORER = Scorer(PAIR, (Expert((0, 0), "mrv", {"domain": 1.0, "degree": -2.0}),), learner="scorer")


async def test_every_move_and_the_end_is_the_headless_solve():
    async with NextvarApp().run_test(size=SMALL) as pilot:
        root = await walk(pilot, "2")
        assert (root.position, root.effect.domains.instance.name) == (0, "queens")
        assert (await walk(pilot, "n", "n", "b")).position == 1
        failure = await walk(pilot, "x")
        assert failure.effect.failed and "has no value left" in why(pilot.app.screen)
        assert (await walk(pilot, "right", "left", "left")).position == failure.position - 1
        assert (await walk(pilot, "o")).position > failure.position
        end = await walk(pilot, "f")
        headless = nextvar.solve(end.effect.domains.instance, "kappa", solver="paper")
        assert (end.nodes, end.checks, end.result.solution) == (
            headless.nodes,
            headless.checks,
            headless.solution,
        )
        assert "Solved" in screen_text(pilot.app) and pilot.app.session is None


async def test_space_plays_to_the_end_at_the_chosen_pace():
    async with NextvarApp().run_test(size=SMALL) as pilot:
        await walk(pilot, "2", "space")
        step = pilot.app.screen
        await until(pilot, lambda: step.scene.position >= 1)
        await walk(pilot, "space")
        assert not step.playing and not step.scene.at_end
        await pilot.press("plus", "plus", "space")
        await until(pilot, lambda: step.scene.at_end)
        assert not step.playing and pilot.app.preferences.pace == "full speed"


async def test_the_tree_unfolds_and_goes_to_a_node_by_key_and_by_mouse():
    async with NextvarApp().run_test(size=LARGE) as pilot:
        step = await open_step(pilot, HARD, "lex")
        end = await walk(pilot, "f")
        tree = step.search_tree
        place, folded = next((place, row) for place, row in enumerate(tree.rows) if row.folded)
        rows = (await walk(pilot, *["up"] * (tree.cursor - place), "u")).rows
        assert step.scene.position == end.position and rows[place + 1].number == folded.number + 1
        assert (await walk(pilot, "down", "enter")).position == folded.number + 1
        first = tree.rows[tree.scroll_offset.y].number
        await pilot.click(tree, offset=(8, 2))
        assert (await walk(pilot)).position == first <= folded.number


async def test_what_if_by_ordering_and_by_variable_and_its_export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with NextvarApp().run_test(size=SMALL) as pilot:
        step = await open_step(pilot, HARD, "mrv")
        await walk(pilot, "w", *"mrv", "enter")
        await walk(pilot, "w", *"x[9]", "enter")
        by_hand, same = step.walker.trials
        assert same.changed == same.original and by_hand.changed.variable == 9
        assert same.original.checks + step.scene.checks == nextvar.solve(HARD, "mrv", solver="paper").checks
        assert f"{by_hand.changed.checks:,}" in screen_text(pilot.app) and step.scene.position == 0
        await pilot.press("e")
        await until(pilot, lambda: pilot.app.screen is not step)
        await pilot.press("enter")
        await until(pilot, lambda: len(list(tmp_path.rglob("*.csv"))) == 3)
        await walk(pilot, "x", "w")
        assert pilot.app.screen is step and not step.walker.trials
    rows = csv.DictReader(next(tmp_path.rglob("what-if.csv")).read_text("utf-8-sig").splitlines())
    assert [row["decision"] for row in rows] == ["as it is", "by hand", "mrv"]


async def test_the_policy_and_the_solver_are_chosen_by_name(tmp_path):
    nextvar.save_policy(LCS, tmp_path / "mine.json")
    async with NextvarApp().run_test(size=SMALL) as pilot:
        step = await open_step(pilot, HARD, "mrv")
        await walk(pilot, "s", *"fast", "enter")
        end = await walk(pilot, "p", *"dom/wdeg", "enter", "f")
        assert (end.nodes, end.checks) == (nextvar.solve(HARD, "dom/wdeg").nodes, None)
        for path, opens in ("missing.json", False), ("mine.json", True):
            await pilot.press("p")
            pilot.app.screen.query_one("Input").value = str(tmp_path / path)
            await pilot.pause()
            scene = await walk(pilot, "enter")
            assert isinstance(pilot.app.screen, Notice) != opens
            await pilot.press("escape")
        assert scene.choice.match and not step.rule_map.display
        await pilot.press("m")
        assert "● now" in screen_text(pilot.app)


@pytest.mark.parametrize(
    "policy, links",
    [
        (LCS, ["State density=", "Match [M]", "Fired row", "Scores", "Values", "Effect", "Reward"]),
        (MESSY, ["State", "Distance to 5 blocks", "the nearest block", "Scores"]),
        (NEURO, [*EIGHT, "Network 8-6-4", "Scores"]),
        (SCORER, ["it builds on mrv", "Traits", "degree", "Scores", "scorer"]),
    ],
    ids=["lcs", "messy", "neuro", "scorer"],
)
async def test_each_kind_of_policy_is_explained_in_order(policy, links):
    async with NextvarApp().run_test(size=SMALL) as pilot:
        step = await open_step(pilot, HARD, policy)
        await walk(pilot, "n")
        text = why(step)
        for link in links:
            text = text[text.index(link) :]
        await walk(pilot, "f", "home")
        assert "leads to the solution" in why(step)
        await walk(pilot, "s", *"fast", "enter", "x")
        assert (await walk(pilot, "n")).options.last_conflict and "Scores" in why(step)


async def test_a_paused_training_opens_at_its_decision_and_is_left_alone():
    async with NextvarApp(small_request()).run_test(size=LARGE) as pilot:
        session = await train_until(pilot, 0.5, decisions=3)
        before = session.playback.twin().search
        await pilot.press("i")
        await until(pilot, lambda: pilot.app.screen.TAB == "step")
        step = await settle(pilot)
        assert (step.scene.nodes, step.scene.choice.variable) == (before.nodes, before.choice.variable)
        assert "drawn from [M]" in why(step) and "● now" in screen_text(pilot.app)
        assert (await walk(pilot, "f", "question_mark", "escape")).at_end
        assert (await walk(pilot, "home", "left")).position == before.nodes
        assert session.playback.twin().search.checks == before.checks


async def test_an_endless_search_stops_on_space_on_any_move_and_on_leaving():
    async with NextvarApp().run_test(size=SMALL) as pilot:
        step = await open_step(pilot, pigeons(18), "lex")
        for keys in ["space"], ["left"], ["1", "2"]:
            start = step.scene.position
            await pilot.press("f")
            await until(pilot, lambda start=start: step.scene.position > start + 2000)
            assert not (await walk(pilot, *keys)).at_end
        here = step.scene.position
        assert (await walk(pilot, "left", "left")).position == here - 2


async def test_names_that_look_like_markup_are_shown_as_they_are(plug_in):
    model = nextvar.Model("[/red]")
    names = [model.variable(name, range(3)) for name in ("x[3]", "[M]", "[bold]")]
    model.all_different(names)
    plug_in(ORDERINGS, "[i]", lambda state: -np.arange(3))
    plug_in(FEATURES, "[b]", lambda state: state.assigned.mean())
    async with NextvarApp().run_test(size=LARGE) as pilot:
        await open_step(pilot, model.build(), RuleTable(("[b]",), ("[i]",), (Rule((0.5,), 0),), 1))
        await walk(pilot, "n")
        text = screen_text(pilot.app)
        for literal in "[/red]", "[i] picks [M]", "after [bold] = 0", "▾ [bold] = 0", "[b] 0.333", "x[3]":
            assert literal in text
        await pilot.press("w", "[")
        assert {"[i]", "x[3]", "[M]"} <= set(screen_text(pilot.app).split())


async def test_a_failing_plug_in_is_a_message_and_the_search_stays_where_it_was(plug_in):
    plug_in(ORDERINGS, "fragile", lambda state: state.domain_size * (1 // (state.depth < 3)))
    async with NextvarApp().run_test(size=SMALL) as pilot:
        step = await open_step(pilot, generate_one("queens", 0, 0, variables=12), "fragile")
        await walk(pilot, "f")
        await until(pilot, lambda: isinstance(pilot.app.screen, Notice))
        assert "test_step.py" in pilot.app.screen.text and "ZeroDivisionError" in pilot.app.screen.text
        assert (await walk(pilot, "escape")).position == 2
        assert (await walk(pilot, "b")).position == 1 and pilot.app.screen is step


@pytest.mark.parametrize("sizes", [(3, 0), (1,), (300, 2, 70)], ids=["empty", "single", "wide"])
async def test_odd_domains_are_shown_to_the_end(sizes):
    model = nextvar.Model("odd")
    for place, size in enumerate(sizes):
        model.variable(f"v{place}", range(size))
    async with NextvarApp().run_test(size=SMALL) as pilot:
        await open_step(pilot, model.build(), "mrv")
        while not pilot.app.screen.domains.display:
            await walk(pilot, "d")
        assert "v0" in screen_text(pilot.app)
        assert (await walk(pilot, "n", "b", "o")).result.status == ("SAT" if all(sizes) else "UNSAT")


async def test_looks(picture, snapshot):
    async def scene(pilot):
        await open_step(pilot, HARD, LCS)
        assert (await walk(pilot, "f", "home", "x", "n")).choice.match.fired is not None

    assert await picture(NextvarApp(), scene) == snapshot


async def test_a_rule_has_the_same_number_on_train_and_on_step():
    async def check(pilot):
        rules = pilot.app.feed.frame.snapshot.classifiers
        match = (await walk(pilot, "2")).match
        (number,) = re.findall(r"Fired #(\d+)", why(pilot.app.screen))
        row = rules.number.tolist().index(int(number))
        assert rules.condition[row].tolist() == match.condition[match.fired].tolist()
        assert rules.action[row] == match.action[match.fired]
        assert list(match.number) == rules.number.tolist() != list(range(1, len(rules.number) + 1))

    async with NextvarApp(small_request(parameters={"ga-rate": 0.5})).run_test(size=LARGE) as pilot:
        await pilot.press("f")
        await finish(pilot)
        await check(pilot)
        path = pilot.app.feed.path
    async with opened_on(path, Request()).run_test(size=LARGE) as pilot:
        await until(pilot, lambda: pilot.app.learned and pilot.app.learned.numbers)
        await check(pilot)


async def test_the_exported_tree_has_every_node_or_counts_those_that_it_lacks(tmp_path, monkeypatch):
    async def export(pilot, folder):
        await pilot.press("e")
        await until(pilot, lambda: "Format" in screen_text(pilot.app))
        await pilot.press("down", folder, "enter")
        await until(pilot, (tmp_path / folder / "tree.csv").exists)
        return list(csv.DictReader((tmp_path / folder / "tree.csv").read_text("utf-8-sig").splitlines()))

    monkeypatch.chdir(tmp_path)
    async with NextvarApp().run_test(size=SMALL) as pilot:
        await open_step(pilot, pigeons(5), "lex")
        end = await walk(pilot, "f")
        rows = await export(pilot, "a")
        assert [int(row["number"]) for row in rows] == list(range(end.nodes + 1)) and len(
            end.rows
        ) < end.nodes

        await open_step(pilot, pigeons(8), "lex")
        end = await walk(pilot, "f")
        rows = await export(pilot, "b")
        passed = sum(int(row["nodes"]) for row in rows if row["fate"] == "not recorded")
        assert passed + sum(bool(row["branch"]) for row in rows) == end.nodes
        assert f"and {passed:,} only counted" in pilot.app.get_screen("step").tables()[0].title


async def test_the_node_in_view_stays_in_view_when_the_terminal_shrinks():
    async with NextvarApp().run_test(size=LARGE) as pilot:
        await open_step(pilot, generate_one("queens", 0, 0, variables=30), "mrv")
        scene = await walk(pilot, *"n" * 14)
        deciding = f"▸ {scene.effect.domains.instance.variables[scene.choice.variable]} = ?"
        assert deciding in screen_text(pilot.app)
        await pilot.resize_terminal(*SMALL)
        await until(pilot, lambda: deciding in screen_text(pilot.app), 10)


async def test_the_tours_what_if_works_key_for_key():
    tour = (Path(__file__).parents[2] / "docs" / "tour.md").read_text("utf-8")
    typed = re.findall("`(.+?)`", tour.split("Ask what if\n\n")[1].split("\n\n")[0])
    async with NextvarApp().run_test(size=SMALL) as pilot:
        await walk(pilot, "2")
        for keys in typed:
            await walk(pilot, *([keys.lower()] if keys.istitle() else keys))
        assert [trial.change for trial in pilot.app.screen.walker.trials] == [1, "mrv"]


async def test_a_failure_names_its_constraint_and_a_variable_its_losses():
    async with NextvarApp().run_test(size=LARGE) as pilot:
        step = await open_step(pilot, read(TEACHING[3]), "lex+lex")
        await walk(pilot, "n", "v")  # 1 in the corner
        assert step.selection == (1, None)
        assert re.search(
            r"m\[0\]\[1\] ≠ 1 at depth 1 by allDifferent\(.*?\) given m\[0\]\[0\] = 1", why(step)
        )
        await pilot.click(step.domains, (3, 6))
        assert "Losses of m[1][1]" in why(await settle(pilot))
        await walk(pilot, "escape", "x")
        assert "Losses" not in why(step) and re.search("Cause .*m.* cannot be met given m", why(step))


@pytest.mark.parametrize("size", [SMALL, LARGE], ids=["80x24", "160x48"])
async def test_an_optimisation_over_a_billion_values_shows_lessons_solutions_and_its_optimum(size, tmp_path):
    instance = shop(1, tmp_path, jobs=4)
    async with NextvarApp(Request(solver="fast")).run_test(size=size) as pilot:
        step = await open_step(pilot, instance, "auto")
        await walk(pilot, *"d" * len(step.scene.figures))
        assert re.search(r"s\[0\] +▶ +0\.\.9999999\d\d ━", screen_text(pilot.app))
        await walk(pilot, "x")
        assert "Lesson" in why(step)
        best = (await walk(pilot, "f")).result
        assert best.objective == nextvar.solve(instance).objective
        assert f"The optimum is {best.objective}." in screen_text(pilot.app)
        assert set(best.solution) == set(instance.variables)
        assert (await walk(pilot, "enter")).at_solution
        assert f"◆ {best.objective}" in screen_text(pilot.app) and f"{best.objective - 1} or less" in why(
            step
        )
        await walk(pilot, "home", "w", *"mrv", "enter")
        assert step.walker.trials[0].changed.objective == best.objective


async def test_a_training_on_optimisations_is_watched_compared_and_listed():
    request = Request(cycles=3, instances=[knapsacks(seed) for seed in range(8)], test_share=0.3)
    async with NextvarApp(request).run_test(size=LARGE) as pilot:
        session = await train_until(pilot, 0.7, decisions=2)
        assert "exploring" not in screen_text(pilot.app)
        assert "Nodes a cycle" in screen_text(pilot.app) and "= ?" in screen_text(pilot.app)
        await pilot.press("f")
        await finish(pilot)
        assert pilot.app.screen.measure == "nodes" and "Objectives, set test" in screen_text(pilot.app)
        await until(pilot, lambda: not session.curve.busy)
        assert session.points[-1].cost == sum(
            solve.nodes for solve in pilot.app.report.costs[0].solves["lcs"]
        )
        await pilot.press("p", "m", "right", "4")
        assert len(await listed(pilot)) == 8 and "nan" not in screen_text(pilot.app)
        await pilot.press("5")
        await until(pilot, lambda: "verdict" in screen_text(pilot.app), 10)
