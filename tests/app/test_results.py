"""The Results screen."""

import re
from itertools import dropwhile
from pathlib import Path

import pytest
from msgspec.structs import replace

import nextvar
from driving import click_on, finish, invented_report, screen_text, shown, until
from driving_step import settle, walk
from nextvar.learners.registry import LCS_ACTIONS
from nextvar.learners.strategy.heat import policy_of
from nextvar.papers.lcs import PAPER_TOTALS
from nextvar.policies.policy import Worth
from nextvar.reports.costs import Costs, Solve
from nextvar.reports.glance import Glance
from nextvar.reports.tables import Column, Table
from nextvar.runs.plans import plan
from nextvar.runs.request import Request
from nextvar.runs.runner import Runner
from nextvar.search.strategy import Stint, Strategy
from nextvar_tui.app import NextvarApp, opened_on
from nextvar_tui.dialogs.explanation import rewrapped
from nextvar_tui.widgets.tables import table_lines
from nextvar_tui.words import PAPER_LOST_TOO
from small_runs import write_instances


async def test_pages_measures_and_plots():
    app = NextvarApp()
    async with app.run_test() as pilot:
        await pilot.press("3")
        await until(pilot, lambda: "No results yet" in screen_text(app))
        app.report = invented_report()
        await until(pilot, lambda: "Total checks on 30 unseen instances" in screen_text(app))
        assert "›● [bold]mine" in screen_text(app) and "†" in screen_text(app)
        await pilot.press("m", "right")
        await until(pilot, lambda: "Total nodes on 20 training" in screen_text(app))
        assert app.screen.sheet.parts[1].title.startswith("Nodes, set train")
        await pilot.press("p")
        await until(pilot, lambda: "Scatter: [bold]mine ↑ kappa →" in screen_text(app))
        solves = app.report.costs[0].solves
        curves = {series.name: series.y for series in app.screen.cactus.series}
        assert curves["mrv"] == sorted(solve.nodes for solve in solves["mrv"] if solve.status != "UNKNOWN")
        wins = next(series for series in app.screen.scatter.series if series.name == "win")
        pairs = zip(solves["[bold]mine"], solves["kappa"], strict=True)
        assert len(wins.x) == sum(mine.nodes < kappa.nodes for mine, kappa in pairs) > 0
        await click_on(pilot, "Notes")
        await until(pilot, lambda: "backjumping" in screen_text(app))


async def test_every_view_fits_every_width():
    app = NextvarApp()
    app.report = invented_report()
    async with app.run_test(size=(200, 55)) as pilot:
        await pilot.press("3")
        await shown(pilot, "Scatter")
        for size, beside in ((200, 55), 4), ((120, 36), 3), ((80, 24), 1):
            await pilot.resize_terminal(*size)
            for key, count in ("i", min(beside, 3)), ("p", 2), ("p", beside):
                await pilot.press(key)
                await pilot.pause()
                screen = app.screen
                panes = [one.region for one in (screen.paper, screen.rows, screen.cactus, screen.scatter)]
                assert sum(pane.area > 0 and pane in screen.region for pane in panes) == count


async def test_export_writes_latex_and_never_replaces_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t").mkdir()
    (tmp_path / "t" / "costs.tex").write_text("mine")
    app = NextvarApp()
    app.report = invented_report()
    async with app.run_test() as pilot:
        for folder in "tu":
            await pilot.press("3", "e")
            await until(pilot, lambda: "Format" in screen_text(app))
            await pilot.press("left", "down", folder, "enter")
            if folder == "t":
                await until(pilot, lambda: "exists already" in screen_text(app))
                await pilot.press("escape")
        await until(pilot, (tmp_path / "u" / "costs.tex").exists)
    assert [path.read_text() for path in (tmp_path / "t").iterdir()] == ["mine"]
    assert "{[}bold{]}mine" in (tmp_path / "u" / "test-versus.tex").read_text()


async def test_a_reproduction_opens_on_the_papers_tables(tmp_path):
    Runner(plan(Request(command="reproduce", paper="lcs", quick=True)), tmp_path / "run").run()
    app = NextvarApp()
    async with app.run_test() as pilot:
        await app.open_run(tmp_path / "run")
        await finish(pilot)
        await shown(pilot, "Nor did the paper's")
        await pilot.press("pagedown")
        await shown(pilot, "2,404,766")
        assert "Set A is 10 satisfiable instances" in app.screen.sheet.parts[1].plain


def test_what_is_said_of_the_papers_own_runs_is_in_its_tables():
    best = [min(column) for column in zip(*(PAPER_TOTALS[name] for name in LCS_ACTIONS), strict=True)]
    runs = [totals for name, totals in PAPER_TOTALS.items() if name.startswith("HH")]
    lost = [total > least for totals in runs for total, least in zip(totals, best, strict=True)]
    assert f"{sum(lost)} times in {len(lost)}" in PAPER_LOST_TOO


def test_the_glance_agrees_with_sums_made_by_hand():
    report = invented_report()
    costs = report.costs[1]
    glance = Glance(report, costs, "nodes")
    assert (glance.subject, glance.reference, glance.finding) == (
        "[bold]mine",
        "kappa",
        report.verdicts[0].finding,
    )
    few = Costs("test", ["a", "b", "c"], {"x": solves_of(10, 40, 5), "y": solves_of(20, 10, 5)})
    glance = Glance(replace(report, subject="x", reference="y", measure="nodes"), few, "nodes")
    assert glance.claim() == "x needs 57.1% more nodes than y on 3 instances"
    assert glance.totals() == [("y", 35, 0), ("x", 55, 0)]
    assert [row.place for row in glance.rows()] == [1, 2, 0]
    few.solves["x"][1], few.solves["y"][1] = Solve("UNKNOWN", None, 40, 0.1), Solve("UNKNOWN", None, 10, 0.1)
    assert [row.place for row in glance.rows()] == [2, 0, 1] and glance.totals()[0] == ("x", 15, 0)
    assert glance.claim() == "x needs 40.0% fewer nodes than y on 3 instances, 1 unsolved by both"


@pytest.mark.parametrize("policy", ["default", "scorer-random"])
def test_an_explanation_keeps_its_words_and_its_terms_in_a_narrow_terminal(policy):
    text = nextvar.explain(policy)
    lines = rewrapped(text, 75).splitlines()
    assert " ".join(lines).split() == text.split() and max(map(len, lines)) <= 75
    terms = [line[:12] for line in text.splitlines() if re.match(r"  \S", line)]
    assert [line[:12] for line in lines if re.match(r"  \S", line)] == terms
    assert rewrapped(text, 100) == text.rstrip("\n")


def test_what_a_choice_is_worth_wraps_under_its_words():
    worth = Worth(("a choice that takes many words " * 5,), (), 31.0, 10.0, 100.0, 9)
    text = nextvar.explain(replace(policy_of(Strategy((Stint("mrv"),))), worth=(worth,)))
    row, rest, *_ = dropwhile(lambda line: "without" not in line, rewrapped(text, 75).splitlines())
    assert row.index("without") == len(rest) - len(rest.lstrip())


def solves_of(*nodes):
    return [Solve("SAT", None, count, 0.1) for count in nodes]


async def test_the_worst_instance_a_row_and_a_point_open_on_step_as_they_were_solved(tmp_path):
    files = write_instances(tmp_path / "files", count=6)
    asked = Request(command="compare", instances=files, orders=["lex", "mrv"], cost="nodes", propagation="fc")
    report = Runner(plan(asked), tmp_path / "run").run()
    own, other = (report.costs[0].solves[method] for method in (report.subject, report.reference))
    order = sorted(range(6), key=lambda p: (own[p].nodes / other[p].nodes, own[p].nodes), reverse=True)
    names = [Path(report.costs[0].instances[place]).stem for place in order]

    async def stepped():
        await until(pilot, lambda: app.screen.TAB == "step")
        scene = (await settle(pilot)).scene
        return scene.effect.domains.instance.name

    app = opened_on(tmp_path / "run", Request())
    async with app.run_test() as pilot:
        await shown(pilot, "w worst")
        await pilot.press("w")
        assert await stepped() == names[0]
        assert (await walk(pilot, "f")).result.checks == own[order[0]].checks
        await pilot.press("3", "i")
        await until(pilot, lambda: app.screen.rows.has_focus)
        await pilot.press("down", "enter")
        assert await stepped() == names[1]
        await pilot.press("3")
        await click_on(pilot, f"{names[3]}.xml", times=2)
        assert await stepped() == names[3]
        await pilot.press("3")
        await click_on(pilot, "plots")
        await shown(pilot, f"◉ {names[3]}")
        await pilot.press("home", *["up"] * 3)
        await shown(pilot, f"◉ {names[0]}")
        await pilot.press("down")
        scatter = app.screen.scatter
        row, line = next((row, line.plain) for row, line in enumerate(scatter.lines) if "x" in line.plain)
        await pilot.click(scatter, offset=(line.index("x") + 1, row + 1))
        dearest = max(
            (p for p in order if own[p].nodes > other[p].nodes and p != order[1]), key=lambda p: own[p].nodes
        )
        assert await stepped() == names[order.index(dearest)]


@pytest.mark.parametrize("width", [40, 76, 150])
def test_no_figure_or_name_is_cut_at_any_width(width):
    columns = (Column("method", "text"), *(Column(f"c{place}") for place in range(9)))
    table = Table("t", "T", columns, [["é" * 50, *(10**9 + place for place in range(9))]])
    lines = table_lines(table, width, None)
    text = "\n".join(line.plain for line in lines)
    assert max(line.cell_len for line in lines) <= width
    assert all(f"1,000,000,00{place}" in text for place in range(9))
    assert text.count("é") == 50 * text.count("method")
