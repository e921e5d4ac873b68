"""Train: a learner at work."""

import pkgutil
from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container

from nextvar.learners.registry import GENERAL_VIEW, LEARNERS
from nextvar.reports.tables import Table
from nextvar_tui import workers
from nextvar_tui.experiments.task import Task
from nextvar_tui.palette import short
from nextvar_tui.screens.base import NEW, BaseScreen
from nextvar_tui.training.feed import Feed, Frame
from nextvar_tui.training.pace import FULL_SPEED, shifted
from nextvar_tui.training.requests import name_of
from nextvar_tui.views.base import LearnerView
from nextvar_tui.widgets.progress import ProgressLine, stage_of
from nextvar_tui.widgets.rows import Rows
from nextvar_tui.words import learner_words, set_words
lazy from nextvar_tui.dialogs.settings import SettingsDialog, load_learners
lazy from nextvar_tui.screens.step import StepScreen


def _view(name: str) -> LearnerView:
    """The view that a learner's entry names is views/NAME.py's NameView."""
    view: LearnerView = pkgutil.resolve_name(f"nextvar_tui.views.{name}:{name.capitalize()}View")()
    return view


class TrainScreen(BaseScreen):
    TAB = "train"
    ABOUT = (
        "A learner solves the training instances again and again, and learns which variable to branch on. "
        "When it ends, or you stop it, its policy is compared with the single orderings on Results. "
        "The run is saved as it goes, so quitting loses nothing."
    )
    TERMS: ClassVar[dict[str, str]] = {
        "pace": "crawl and slow show every decision. watch plays a solve every few seconds and runs the rest "
        "at full speed. brisk shows every cycle. Pace never changes a result.",
        "▾ ✗ ▸": "The branch in hand; values that failed, with their nodes; the decision being made.",
        "checks": "Pairs of values that propagation has looked up.",
        "†": "Includes solves that the node limit stopped. They earn no reward, and their cost counts twice.",
    }
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "toggle_training('start')", "start"),
        Binding("space", "toggle_training('pause')", "pause"),
        Binding("space", "toggle_training('resume')", "resume"),
        Binding("n", "next", "next", tooltip="Pause, then go one decision at a time"),
        Binding("i", "inspect", "inspect", tooltip="Open this decision on Step"),
        Binding("minus", "pace(-1)", "slower", show=False, tooltip="A slower pace"),
        Binding("plus,equals_sign", "pace(1)", "pace", key_display="+/-", tooltip="A faster pace"),
        Binding("f", "full_speed", "full", tooltip="Train at full speed"),
        Binding("s", "stop", "stop", tooltip="Stop training, keep what is learned and compare it"),
        Binding("x", "cancel", "cancel", show=False, tooltip="Interrupt the run, to resume it later"),
        Binding("c", "settings", "settings", tooltip="Choose the learner and its settings"),
        NEW,
    ]

    def __init__(self) -> None:
        super().__init__()
        self.progress = ProgressLine()
        self.view: LearnerView | None = None
        self._viewing: tuple[str, Feed | None] | None = None
        self._keys: tuple[object, ...] = ()
        self._progress_frame: Frame | None = None
        self._inspecting = False

    def body(self) -> ComposeResult:
        yield self.progress
        yield Container(id="learner")

    async def on_mount(self) -> None:
        await self.tick()

    @property
    def _learner(self) -> str:
        feed = self.shell.feed
        training = feed.job.training if feed and feed.job else None
        return training.settings.learner if training else self.shell.request.learner

    @property
    def _compares(self) -> bool:
        feed, session = self.shell.feed, self.shell.session
        return (
            feed.job.training is None
            if feed and feed.job
            else bool(session and session.task.command == "compare")
        )

    async def tick(self) -> None:
        feed, session = self.shell.feed, self.shell.session
        kind = LEARNERS[self._learner].view if self._learner in LEARNERS else GENERAL_VIEW
        kind = "comparison" if self._compares else kind
        stale = self._viewing not in ((kind, feed), (kind, None))  # a view that has shown nothing will do
        self._viewing = kind, feed
        if stale:
            await self._mount_view(kind)
        if self.view is None:
            return
        self.view.show(feed)
        # Every repaint is taken from a training at full speed, so its progress waits for the next frame.
        frame = session.frame if session and session.hurried and not self.shell.compiling else None
        if frame is None or frame is not self._progress_frame:
            self._show_progress(feed)
        self._progress_frame = frame
        if (keys := (self._space, self._training, kind, bool(session), self.view.SEARCHES)) != self._keys:
            self._keys = keys
            self.refresh_bindings()
        self._inspecting &= bool(session and session.playback.paused and self._training)
        if self._inspecting:
            await self.action_inspect()

    async def _mount_view(self, name: str) -> None:
        self.view, holder = None, self.query_one("#learner")
        view = _view(name)
        self.set_focus(None)  # a key sent to a widget on its way out would be lost
        with self.app.batch_update():
            await holder.remove_children()
            await holder.mount(view)
        self.view = view
        for rows in view.query(Rows):
            rows.focus()

    def _show_progress(self, feed: Feed | None) -> None:
        app, line = self.shell, self.progress
        job = feed.job if feed else None
        instances = set_words(job.sets[0]) if job else name_of(app.request)
        saved = feed.path.name if feed and feed.path and feed.opened else instances
        subject = "comparing" if self._compares else learner_words(self._learner)
        self.top_bar.show(saved, f"seed {job.seed if job else app.request.seed}", subject)
        if app.compiling:
            line.show("Compiling the solver, once:", None, f"part {app.compiled}, {app.compiling}")
        elif feed is None:
            line.show("Press space", None, f"to train {subject} on {instances}.")
        elif feed.status.state == "finished":
            again = f"{'again ' * (not self._compares)}on {name_of(app.request)}"
            line.show("Finished.", None, f"3 shows the results, and space trains {again}.")
        elif app.session or app.following:
            training = feed.status.stage == "training"
            search = feed.frame.search if feed.frame else None
            facts = [
                self.view.position() if self.view else "",
                search and search.checks and f"{short(search.checks)} checks",
            ]
            detail = " · ".join(fact for fact in facts if fact and training)
            if app.session and feed.status.stage == "comparing":
                detail = "x cancels; the run can be resumed"
            line.show(stage_of(feed.status), feed.status.share, detail)
        elif feed.status.state == "trained":
            line.show("Trained.", None, "The policy is saved; space compares it with the single orderings.")
        elif app.resumable:
            ended = "Failed" if feed.error or feed.status.state == "failed" else "Interrupted"
            line.show(
                f"{ended} at {stage_of(feed.status)}.", None, "It is saved: space resumes, c starts anew."
            )
        else:
            line.show("Nothing was trained.", None, "c changes the settings, and 4 the instances.")

    @property
    def _space(self) -> str:
        app = self.shell
        if app.session:
            return "resume" if app.session.playback.paused else "pause"
        if app.following:
            return ""
        return "resume" if app.resumable else "start"

    @property
    def _training(self) -> bool:
        session = self.shell.session
        return bool(
            session
            and not (session.playback.stopped or self._compares)
            and session.status.stage in ("preparing", "training")
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        allowed = {
            "toggle_training": parameters == (self._space,),
            "next": self._training,
            "stop": self._training,
            "inspect": self._training and bool(self.view and self.view.SEARCHES),
            "settings": self.shell.session is None,
            "pace": not self._compares,
            "full_speed": not self._compares,
            "cancel": self.shell.session is not None,
        }
        return allowed.get(action, True)

    def tables(self) -> Sequence[Table]:
        return self.view.tables() if self.view else ()

    def draft(self) -> Task:
        return Task(request=self.shell.request)

    def help_terms(self) -> dict[str, str]:
        return (self.view.TERMS if self.view else {}) | self.TERMS

    async def action_toggle_training(self, _: str) -> None:
        await self.shell.action_toggle_training()

    async def action_full_speed(self) -> None:
        app = self.shell
        if app.session:
            await app.action_hurry()
        elif not (app.following or (app.feed and app.feed.report)):
            await app.start_training(app.resumable or app.request, FULL_SPEED)

    async def action_pace(self, by: int) -> None:
        await self.shell.set_pace(shifted(self.shell.pace, by))

    async def action_next(self) -> None:
        if session := self.shell.session:
            (session.playback.step if session.playback.paused else session.toggle)()
        await self.shell.tick()

    async def action_stop(self) -> None:
        if session := self.shell.session:
            session.stop()
        await self.shell.tick()

    def action_settings(self) -> None:
        app = self.shell

        def show(_: object) -> None:
            if self.is_active and not app.session:
                dialog = SettingsDialog(app.request)
                app.push_screen(dialog, lambda task: app.prepare(task.request) if task else None)

        workers.background(self, load_learners, show)

    def action_cancel(self) -> None:
        if session := self.shell.session:
            session.cancel()

    async def action_inspect(self) -> None:
        """If the training is not at a decision, this is called again once it is."""
        if (session := self.shell.session) is None:
            return
        play = session.playback.twin()
        self._inspecting = play is None
        if play is None:
            session.playback.seek()
            return
        await self.shell.action_show("step")
        self.app.get_screen("step", StepScreen).inspect(play)
