"""What the screens share: the next request, the jobs and their results. It knows no screen."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from textual.app import App
from textual.message import Message

from nextvar.errors import NextvarError
from nextvar.formats.files import holds_graph
from nextvar.policies.policy import Policy
from nextvar.problem.instance import Instance
from nextvar.reports.report import Report
from nextvar.reports.tables import one_line
from nextvar.runs.request import Request, Source
from nextvar.runs.runs import Run, is_run
from nextvar_tui import workers
from nextvar_tui.dialogs.base import Notice, explain
from nextvar_tui.dialogs.picker import colour_picker
from nextvar_tui.experiments.task import Task
from nextvar_tui.preferences import Preferences
from nextvar_tui.training.feed import Feed, Learned
from nextvar_tui.training.follower import Follower
from nextvar_tui.training.kernel import Compiling, await_compiler
from nextvar_tui.training.pace import FULL_SPEED
from nextvar_tui.training.requests import on_instances
from nextvar_tui.training.session import Session
lazy from nextvar_tui.solving.live import Batch, Solve

_LOG_LINES = 1000


@dataclass
class RunEnded(Message):
    feed: Feed
    error: Exception | None = None


@dataclass
class SolvesEnded(Message):
    error: Exception | None = None


class Shell(App[None]):
    def __init__(self, request: Request | None = None, jobs: int | None = None) -> None:
        super().__init__()
        self.request = request or Request()  # the next training
        self.jobs = jobs
        self.preferences = Preferences.load()
        self.compiling: str | None = None  # the piece, while one is being compiled
        self.compiled = 0
        self.printed: deque[str] = deque(maxlen=_LOG_LINES)  # the log: plug-ins' prints, and warnings
        self.feed: Feed | None = None  # what Train shows
        self.report: Report | None = None  # what Results shows
        self.report_folder: Path | None = None  # its run's
        self.queue: list[Task] = []
        self.batches: list[Batch] = []
        self.solves: list[Solve] = []  # what Solve shows; workers add to it
        self._noticed = 0  # of the job's notices
        self._learned_earlier: Learned | None = None
        if self.preferences.theme in self.available_themes:
            self.theme = self.preferences.theme

    async def tick(self) -> None:
        """Bring the screen in view up to date."""
        raise NotImplementedError

    async def action_show(self, name: str) -> None:
        """Afterwards `self.screen` is that screen, mounted."""
        raise NotImplementedError

    def step_through(
        self, load: Callable[[], tuple[Instance, str | Policy | None]], playing: bool = False
    ) -> None:
        """Open an instance on Step, with this order or else the one in use. A worker calls `load`."""
        raise NotImplementedError

    async def open_files(self, path: Path) -> None:
        """List an instance or a folder of them, or open a run."""
        raise NotImplementedError

    def with_colours(self, path: Path, then: Callable[[int | None], object]) -> None:
        """Go on with the number of colours, which is asked for if these files need one."""

        def ask(graph: bool) -> None:
            if graph and not self.request.colours:
                colour_picker().ask(self, then)
            else:
                self.call_later(then, self.request.colours)

        workers.background(self, partial(holds_graph, [path]), ask)

    @property
    def solving(self) -> bool:
        return any(batch.live for batch in self.batches)

    @property
    def learned(self) -> Learned | None:
        """The latest policy that was trained or opened."""
        return (self.feed and self.feed.learned) or self._learned_earlier

    @property
    def policy(self) -> Policy | None:
        return self.learned.policy if self.learned else None

    @property
    def session(self) -> Session | None:
        """The job that this process is working on."""
        return self.feed if isinstance(self.feed, Session) and self.feed.live else None

    @property
    def following(self) -> bool:
        """Train shows a run that another process is working on."""
        return bool(self.feed and self.feed.live and not self.session and self.feed.status.state == "running")

    @property
    def resumable(self) -> Path | None:
        """The run on Train, if it ended before its report."""
        feed = self.feed
        if feed is None or feed.status.state == "finished" or self.session or self.following:
            return None
        return feed.path if feed.path and is_run(feed.path) else None

    @property
    def pace(self) -> str:
        return self.session.playback.pace_name if self.session else self.preferences.pace

    def tell(self, text: str) -> None:
        """In passing, and in the log. Any thread may call it."""
        self.printed.append(text)
        self.notify(one_line(text), severity="warning", markup=False)

    def pass_on_notices(self) -> None:
        for notice in self.session.status.notices[self._noticed :] if self.session else ():
            self._noticed += 1
            self.tell(notice)

    def fail(self, error: BaseException) -> None:
        self.push_screen(Notice("That did not work", explain(error)))

    def on_failed(self, message: workers.Failed) -> None:
        self.fail(message.error)

    def on_done(self, message: workers.Done[object]) -> None:
        self.call_next(message.then, message.result)

    def on_compiling(self, message: Compiling) -> None:
        self.compiling, self.compiled = message.piece, self.compiled + 1
        workers.background(self, await_compiler, partial(self._end_compiling, self.compiled))

    def _end_compiling(self, count: int, _: None) -> None:
        if count == self.compiled:
            self.compiling = None

    def drop_feed(self) -> None:
        if self.feed:
            self.feed.cancel()

    def _watch_feed(self, feed: Feed | None) -> None:
        if self.session:
            self.notify("The run that was under way is saved, and can be resumed on 5.")
        self.drop_feed()
        self._learned_earlier, self.feed = self.learned, feed
        self._noticed = 0
        if feed:
            workers.start(
                self, feed.run, lambda _: RunEnded(feed), partial(RunEnded, feed), cancel=feed.cancel
            )
            workers.start(self, feed.beside, cancel=feed.cancel)

    async def on_run_ended(self, message: RunEnded) -> None:
        if message.feed is self.feed:
            await self._conclude(message.feed, message.error)
        self._take_next()

    def on_solves_ended(self, message: SolvesEnded) -> None:
        if message.error:
            self.fail(message.error)
        self._take_next()

    async def _conclude(self, feed: Feed, error: Exception | None) -> None:
        self.request = feed.again or self.request
        if error:
            self.fail(error)
        elif feed.status.state == "failed":
            self.fail(NextvarError(f"The run failed: {feed.status.message}"))
        elif feed.report:
            self.report, self.report_folder = feed.report, feed.path
            self.clear_notifications()  # its forecasts; the log keeps them
            if self.screen is self.get_screen("train") and not self.queue:
                await self.action_show("results")
            elif self.screen is not self.get_screen("results"):
                self.notify("The run has finished; its results are on 3.")

    def prepare(self, request: Request) -> None:
        """Clear Train for this training."""
        self._watch_feed(None)
        self.request = request

    def train_on(self, instances: Source, colours: int | None = None) -> None:
        """Make these the instances of the next training, and go to Train."""
        self.prepare(replace(on_instances(self.request, instances), colours=colours or self.request.colours))
        self.call_later(self.action_show, "train")

    def _begin(self, task: Task, pace: str = FULL_SPEED) -> None:
        if task.solves:
            self.batches.append(batch := Batch(task, self.solves))
            workers.start(self, batch.run, lambda _: SolvesEnded(), SolvesEnded, cancel=batch.control.cancel)
            return
        if task.command == "train":
            self.request = task.request
        self._watch_feed(Session(replace(task, jobs=task.jobs or self.jobs), pace))

    def _take_next(self) -> None:
        if self.queue and not (self.session or self.solving):
            task = self.queue.pop(0)
            self._begin(task)
            self.notify(f"The next job has begun: {task.label}, on {6 if task.solves else 1}.")

    async def start(self, task: Task, pace: str = FULL_SPEED) -> None:
        """At once, and in view."""
        self._begin(task, pace)
        self.report = self.report if task.solves else None
        await self.action_show("solve" if task.solves else "train")

    async def submit(self, task: Task) -> None:
        """Jobs take turns, since two at once would spoil each other's times."""
        if self.session or self.solving:
            self.queue.append(task)
            self.notify(f"It is number {len(self.queue)} in the queue, which is listed on 5.")
        else:
            await self.start(task)

    async def start_training(self, work: Request | Path, pace: str | None = None) -> None:
        """Start a new run, or resume the one in a folder."""
        task = Task(resume=work) if isinstance(work, Path) else Task(request=work)
        await self.start(task, pace or self.preferences.pace)

    async def open_run(self, path: Path) -> None:
        """A finished run opens on Results, and any other on Train."""
        try:
            run = Run(path)
        except NextvarError as error:
            self.fail(error)
            return

        def show(report: Report) -> None:
            self.report, self.report_folder = report, path

        finished = run.status.state == "finished"
        if finished and self.session:
            workers.background(self, lambda: run.report, show)
        elif not (self.session and self.session.path == path):
            self.report = None
            self._watch_feed(Follower(path))
        await self.action_show("results" if finished else "train")

    async def action_toggle_training(self) -> None:
        if session := self.session:
            session.toggle()
            await self.tick()
        elif not self.following:
            await self.start_training(self.resumable or self.request)

    async def set_pace(self, pace: str) -> None:
        self.preferences.pace = pace
        self.preferences.save()
        if self.session:
            self.session.set_pace(pace)
        await self.tick()

    async def action_hurry(self) -> None:
        """Only the run in hand goes at full speed: the next one starts at the pace that was chosen."""
        if session := self.session:
            session.set_pace(FULL_SPEED)
            if session.playback.paused:
                session.toggle()
            await self.tick()
