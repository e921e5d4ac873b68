"""The app: its screens, and the keys that hold everywhere."""

import pkgutil
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from textual.app import SystemCommand
from textual.binding import Binding, BindingType
from textual.filter import LineFilter
from textual.screen import Screen

from nextvar.compiler import activity
from nextvar.errors import spelling
from nextvar.formats.files import find, refuse_other_kinds
from nextvar.orderings.printing import logging_prints
from nextvar.policies.policy import Policy
from nextvar.problem.instance import Instance
from nextvar.runs.request import Request
from nextvar.runs.runs import Run, is_run
from nextvar_tui import workers
from nextvar_tui.contrast import contrast
from nextvar_tui.dialogs.base import Confirm, Dialog
from nextvar_tui.experiments.fields import spell
from nextvar_tui.experiments.task import Task
from nextvar_tui.launch import launch
from nextvar_tui.screens.base import BaseScreen
from nextvar_tui.shell import Shell
from nextvar_tui.training.kernel import Compiling, warm_up
from nextvar_tui.training.requests import on_instances
from nextvar_tui.widgets.top_bar import TABS
lazy from nextvar_tui.commands import commands
lazy from nextvar_tui.dialogs.experiment import ExperimentDialog
lazy from nextvar_tui.dialogs.export import export_from
lazy from nextvar_tui.dialogs.help import HelpDialog
lazy from nextvar_tui.dialogs.log import LogDialog
lazy from nextvar_tui.experiments.offers import find_offers
lazy from nextvar_tui.screens.instances import InstancesScreen
lazy from nextvar_tui.screens.step import StepScreen

_TICK_SECONDS = 0.05


def _screen_class(name: str) -> type[Screen[None]]:
    """A screen's module is imported when it is first wanted, so that the first screen comes quickly."""
    kind: type[Screen[None]] = pkgutil.resolve_name(f"nextvar_tui.screens.{name}:{name.capitalize()}Screen")
    return kind


def _screen(name: str) -> Screen[None]:
    return _screen_class(name)()


class NextvarApp(Shell):
    TITLE = "nextvar"
    CSS_PATH = "app.tcss"
    SCREENS: ClassVar[dict[str, Callable[[], Screen[Any]]]] = {name: partial(_screen, name) for name in TABS}
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(key), f"show({name!r})", name, show=False) for key, name in enumerate(TABS)),
        Binding("space", "toggle_training", "start or pause", show=False),
        Binding("f", "hurry", "full speed", show=False),
        Binding("N", "new", "new experiment", show=False),
        Binding("e", "export", "export"),
        Binding("L", "log", "log", show=False, tooltip="Show the log: plug-ins' prints, and warnings"),
        Binding("question_mark", "help", "help"),
        Binding("q", "quit", "quit"),
        Binding("ctrl+c", "quit", "quit", show=False, priority=True),
    ]

    def __init__(self, request: Request | None = None, jobs: int | None = None) -> None:
        super().__init__(request, jobs)
        self.first = "train" if request else "home"
        self.opening: Callable[[], object] | None = None  # to do once the first screen is drawn
        self._listening = ExitStack()

    async def on_mount(self) -> None:
        self._listening.enter_context(activity.listen(self._announce))
        self._listening.enter_context(logging_prints(self.printed.append))
        self._listening.enter_context(spelling(spell))
        self.theme_changed_signal.subscribe(self, lambda _: self._remember_theme())
        await self.push_screen(self.first)
        self.set_interval(_TICK_SECONDS, self.tick)

    def _announce(self, piece: str) -> None:
        self.post_message(Compiling(piece))

    def on_ready(self) -> None:
        if self.opening:
            self.call_later(self.opening)

    def open_path(self, path: Path | None) -> None:
        """One file goes to Step, and a folder stays on Train. Graphs first need their number of colours."""

        async def go_on(colours: int | None) -> None:
            self.request = replace(self.request, colours=colours)
            if path and not path.is_dir():
                await self.action_show("step")
            else:
                workers.start(self, partial(warm_up, self.request))

        if path:
            self.with_colours(path, go_on)
        else:
            self.call_later(go_on, self.request.colours)

    def step_through(
        self, load: Callable[[], tuple[Instance, str | Policy | None]], playing: bool = False
    ) -> None:
        def prepare() -> tuple[Instance, str | Policy | None]:
            _screen_class("step")
            return load()

        async def show(loaded: tuple[Instance, str | Policy | None]) -> None:
            await self.action_show("step")
            if isinstance(step := self.screen, StepScreen):
                step.open(*loaded)
                if playing:
                    self.call_after_refresh(self.simulate_key, "space")

        workers.background(self, prepare, show, "stepping")

    async def open_files(self, path: Path) -> None:
        if is_run(path):
            await self.open_run(path)
        else:
            await self.action_show("instances")
            self.get_screen("instances", InstancesScreen).add(path)

    def action_new(self) -> None:
        def prepare() -> Callable[[], Dialog[Task]]:
            assert isinstance(screen, BaseScreen)
            task = screen.draft()
            return partial(ExperimentDialog, task, find_offers(task.request, self.request))

        def ask(dialog: Callable[[], Dialog[Task]]) -> None:
            if self.screen is screen:
                dialog().ask(self, self.submit)

        if isinstance(screen := self.screen, BaseScreen):
            workers.background(self, prepare, ask, "drafting")

    async def action_quit(self) -> None:
        """A run is saved. A solve and the queue are not, so for those it asks, and a second q answers."""
        lost = ["the solve under way"] * self.solving + ["the jobs in the queue"] * bool(self.queue)
        if lost and not isinstance(self.screen, Confirm):
            question = Confirm("Quit", f"Quit, and lose {' and '.join(lost)}?")
            question.ask(self, lambda yes: self._leave() if yes else None)
        else:
            await self._leave()

    async def _leave(self) -> None:
        self.queue.clear()
        self.drop_feed()  # so that the run is saved while the terminal is restored
        await super().action_quit()

    def on_unmount(self) -> None:
        self.drop_feed()
        self._listening.close()

    def _remember_theme(self) -> None:
        self.preferences.theme = self.theme
        self.preferences.save()

    async def tick(self) -> None:
        if not self.screen_stack or self._exit:
            return
        self.pass_on_notices()
        if isinstance(screen := self.screen, BaseScreen) and screen.is_mounted:
            queued = f"{len(self.queue)} queued" * bool(self.queue)
            screen.top_bar.show_activity("L log" * bool(self.printed), queued, self._activity(screen))
            await screen.tick()

    def _activity(self, screen: BaseScreen) -> str:
        if self.compiling:
            return "compiling…"
        if session := self.session:
            return "‖ paused" if session.playback.paused else f"▶ {self.pace}"
        if self.following or self.solving:
            return "▶ following" if self.following else "▶ solving"
        return f"■ {self.pace}" if screen.TAB == "train" else ""

    async def action_show(self, name: str) -> None:
        if isinstance(self.screen, BaseScreen):
            await self.switch_screen(name)
            await self.tick()

    def action_help(self) -> None:
        if isinstance(self.screen, BaseScreen):
            self.push_screen(HelpDialog(self.screen))

    def action_log(self) -> None:
        self.push_screen(LogDialog(self.printed))

    def action_export(self) -> None:
        if isinstance(self.screen, BaseScreen):
            export_from(self.screen)

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*contrast(self.current_theme.dark, self.no_color), *super().get_line_filters()]

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        yield from commands(self, screen)
        yield from super().get_system_commands(screen)


def opened_on(path: Path | None, request: Request, jobs: int | None = None) -> NextvarApp:
    """`path` is an instance, a folder of them or a run. One that is none of these is refused at once."""
    if path and is_run(path):
        app = NextvarApp(request, jobs)
        app.opening = partial(app.open_run, Run(path).path)
        return app
    if path and find([path])[0] == [path]:
        refuse_other_kinds(path)
    app = NextvarApp(on_instances(request, path) if path else request, jobs)
    app.first = "train" if path else "home"
    app.opening = partial(app.open_path, path)
    return app


def run(
    path: Path | None, *, colours: int | None, seed: int, jobs: int | None, max_nodes: int | None
) -> None:
    launch(opened_on(path, Request(colours=colours, seed=seed, max_nodes=max_nodes), jobs))
