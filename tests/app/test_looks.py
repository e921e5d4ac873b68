"""Snapshots of Home, Train, Results and Runs. `pytest --snapshot-update` renews them; look at them first."""

from pathlib import Path

import pytest

from driving import invented_report, screen_text, small_request, train_until, until
from nextvar.runs.runs import Listed
from nextvar_tui.app import NextvarApp
from nextvar_tui.widgets.run_list import Entry


@pytest.mark.parametrize(
    "learner, parameters", [("lcs", {"ga-rate": 0.05}), ("messy", {"population": 8})], ids=["lcs", "messy"]
)
async def test_train(picture, snapshot, learner, parameters):
    async def scene(pilot):
        await train_until(pilot, 0.75, decisions=3)
        assert "▸" in screen_text(pilot.app)

    app = NextvarApp(small_request(learner, cycles=8, parameters=parameters))
    assert await picture(app, scene) == snapshot


async def test_home(picture, snapshot):
    assert await picture(NextvarApp()) == snapshot


async def test_results(picture, snapshot):
    async def scene(pilot):
        pilot.app.report = invented_report()
        await pilot.press("3")
        await until(pilot, lambda: "Verdict" in screen_text(pilot.app) and "plots" in screen_text(pilot.app))

    assert await picture(NextvarApp(), scene) == snapshot


async def test_runs(picture, snapshot, monkeypatch):
    runs = [
        Entry(Listed(Path("night"), "train scorer", "", "running", "training 40%"), "bqwh", "1"),
        Entry(
            Listed(Path("paper"), "reproduce neuro", "", "interrupted", "comparing 12%"), "600 instances", "1"
        ),
        Entry(Listed(Path("x"), "compare", "", "finished", "", "For the talk"), "bqwh", "7", ("better",)),
    ]
    monkeypatch.setattr("nextvar_tui.screens.runs.saved_entries", lambda: runs)

    async def scene(pilot):
        await pilot.press("5")
        await until(
            pilot,
            lambda: "running     training" in screen_text(pilot.app) and "open" in screen_text(pilot.app),
        )

    assert await picture(NextvarApp(), scene) == snapshot
