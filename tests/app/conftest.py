"""The app's tests run in colour and without animation, whatever the terminal that starts them."""

import re

import pytest
from syrupy.extensions.image import SVGImageSnapshotExtension

import nextvar
from nextvar.orderings.registry import ORDERINGS


@pytest.fixture(autouse=True)
def _plain_terminal(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr("textual.constants.TEXTUAL_ANIMATIONS", "none")


@pytest.fixture
def plug_in(monkeypatch):
    """Registers a plug-in for the length of the test."""

    def register(registry, name, function):
        monkeypatch.setitem(registry, name, None)
        del registry[name]
        (nextvar.ordering if registry is ORDERINGS else nextvar.feature)(name)(function)

    return register


@pytest.fixture(params=[(80, 24), (160, 48)], ids=["80x24", "160x48"])
def picture(request):
    """Runs an app and a scene at each of the two sizes, and gives the screen as SVG."""

    async def take(app, scene=None):
        async with app.run_test(size=request.param, notifications=True) as pilot:
            if scene:
                await scene(pilot)
            await pilot.pause()
            await pilot.wait_for_scheduled_animations()
            # Rich names its styles after a digest of the content, which would make every line differ.
            return re.sub(r"\bterminal-\d+-", "terminal-", app.export_screenshot(simplify=True))

    return take


@pytest.fixture
def snapshot(snapshot):
    return snapshot.use_extension(SVGImageSnapshotExtension)
