"""The Instances screen, by its keys."""

import shutil

import pytest

import nextvar
from driving import screen_text, until
from driving_step import listed, plotted, settle
from nextvar.job import Generated
from nextvar.problem.generators import MODELS
from nextvar.runs import transition
from nextvar_tui.app import NextvarApp
from nextvar_tui.dialogs.base import Notice
from nextvar_tui.instances.listing import TEACHING


@pytest.fixture(autouse=True)
def _few_rounds(monkeypatch):
    monkeypatch.setattr(transition, "ROUNDS", 5)


async def test_a_teaching_instance_opens_on_step():
    async with NextvarApp().run_test() as pilot:
        await pilot.press("4")
        assert [entry.measures.variables for entry in await listed(pilot)] == [8, 13, 81, 16, 13]
        await pilot.press("down", "enter")
        await until(pilot, lambda: pilot.app.screen.TAB == "step")
        assert (await settle(pilot)).scene.effect.domains.instance.name == "map"
        assert "Argentina" in screen_text(pilot.app)


async def test_the_form_checks_as_it_is_typed_and_its_set_is_plotted_and_trained_on():
    async with NextvarApp().run_test() as pilot:
        app = pilot.app
        await pilot.press("4", "g", "down", *"1x")
        form = app.screen
        await pilot.press("enter")
        assert app.screen is form and "✗ variables" in screen_text(app)
        assert "variables must be a whole number from 2" in screen_text(app)
        await pilot.press("end", "backspace", "1", "down", "4", "down", "1")
        assert "tightness 0.242" in screen_text(app)  # 1 - 4 ** (-2 / 10)
        await pilot.press("down", "down", "3", "down", "down", "right", "enter")
        entries, given = await listed(pilot), {"variables": 11, "domain": 4, "density": 1.0}
        expected = nextvar.generate("b", 3, seed=1, only="sat", jobs=1, **given)
        assert [entry.load().digest for entry in entries] == [one.digest for one in expected]
        points = (await plotted(pilot)).points
        assert (points[0].satisfiable, points[-1].satisfiable) == (1, 0)
        assert [table.name for table in app.screen.tables()] == ["instances", "transition"]
        await pilot.press("t")
        await until(pilot, lambda: app.screen.TAB == "train")
        assert app.request.instances == Generated("b", "b", 3, 1, given, "sat")


async def test_every_model_has_its_fields_and_a_refused_set_is_a_message():
    async with NextvarApp().run_test() as pilot:
        await pilot.press("4", "g")
        for family in MODELS.values():
            assert all(parameter.name in screen_text(pilot.app) for parameter in family.parameters)
            await pilot.press("right")
        await pilot.press(*["right"] * list(MODELS).index("quasigroup"), "down", "3", "down", *"50", "enter")
        await until(pilot, lambda: isinstance(pilot.app.screen, Notice))
        assert "holes must be at most 9" in screen_text(pilot.app)
        await pilot.press("escape")
        assert await listed(pilot) == [] and "No instances" in screen_text(pilot.app)


async def test_files_and_folders_open_with_their_names_intact(tmp_path, monkeypatch):
    folder = tmp_path / "[" / "bold]"
    folder.mkdir(parents=True)
    shutil.copy(TEACHING[0], folder / "[bold]x[3].xml")
    (folder / "broken.xml").write_text("<instance")
    (folder / "triangle.col").write_text("p edge 3 3\ne 1 2\ne 2 3\ne 1 3\n")
    monkeypatch.chdir(folder)
    async with NextvarApp().run_test() as pilot:
        await pilot.press("4", "o")
        await until(pilot, lambda: "[bold]x[3].xml" in screen_text(pilot.app))
        await pilot.press("enter")
        await until(pilot, lambda: "Opened" in screen_text(pilot.app))
        assert [entry.name for entry in await listed(pilot)] == ["[bold]x[3].xml"]
        await pilot.press("d", "enter")
        await until(pilot, lambda: "How many colours" in screen_text(pilot.app))
        await pilot.press("escape")
        assert [bool(entry.problem) for entry in await listed(pilot)] == [False, True, True]
        assert "[bold]x[3].xml" in screen_text(pilot.app) and "2 unreadable" in screen_text(pilot.app)
        await pilot.press("n", "3", "enter")
        assert (await listed(pilot))[2].measures.largest_domain == 3
        await pilot.press("c")
        assert len(await listed(pilot)) == 50


@pytest.mark.parametrize(
    "model, given, expected",
    [
        ("b", {}, 1 - 10 ** (-2 / 9.5)),
        ("f", {"density": 1}, 0.2424),
        ("rb", {}, 0.2081),
        ("queens", {}, None),
    ],
)
def test_the_predicted_crossover(model, given, expected):
    assert transition.predicted_crossover(model, given) == pytest.approx(expected, abs=1e-4)


async def test_looks(picture, snapshot):
    async def scene(pilot):
        await pilot.press("4")
        assert len((await plotted(pilot)).points) == transition.POINTS

    assert await picture(NextvarApp(), scene) == snapshot
