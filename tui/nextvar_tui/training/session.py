"""A job run by the app: the command line's own runner, with hooks that publish how it goes."""

from collections.abc import Sequence
from functools import partial

from nextvar.learners.base import Learner
from nextvar.learners.curve import CostOnSet, Point
from nextvar.learners.registry import GENERAL_VIEW, LEARNERS
from nextvar.reports.costs import Costs
from nextvar.runs.runs import Run
from nextvar.runs.status import Status
from nextvar_tui.experiments.task import Task
from nextvar_tui.training.curve import Curve
from nextvar_tui.training.feed import Feed, Frame, Learned
from nextvar_tui.training.pace import FULL_SPEED
from nextvar_tui.training.playback import Playback
from nextvar_tui.training.requests import plan_of
from nextvar_tui.training.watching import Watching
lazy from nextvar.policies.play import Play
lazy from nextvar.runs.pipeline import Hooks
lazy from nextvar.runs.runner import Runner


class Session(Feed):
    """Starts the run that is asked for, or resumes the run in a folder."""

    def __init__(self, task: Task, pace: str) -> None:
        super().__init__(task.resume)
        self.playback, self.curve = Playback(pace), Curve()
        self.task = task
        self._runner: Runner | None = None
        self._watching: Watching | None = None
        self._cycle = 0

    @property
    def hurried(self) -> bool:
        training = self._watching is not None and self.status.stage == "training"
        return training and self.playback.pace_name == FULL_SPEED and not self.playback.paused

    @property
    def points(self) -> Sequence[Point]:
        return self.curve.points

    def set_pace(self, pace: str) -> None:
        self.playback.set_pace(pace)
        self._ration_curve()

    def toggle(self) -> None:
        (self.playback.play if self.playback.paused else self.playback.pause)()
        self._ration_curve()

    def stop(self) -> None:
        """Keep what has been learned, and compare it."""
        self.curve.cancel()
        self.playback.stop()
        if self._runner:
            self._runner.stop()

    def cancel(self) -> None:
        """The run saves a checkpoint, and can be resumed."""
        self.curve.cancel()
        self.playback.cancel()

    def _ration_curve(self) -> None:
        """It rests during the comparison too, whose times it would distort."""
        resting = self._watching is not None and (self.playback.paused or self.status.stage != "training")
        (self.curve.control.pause if resting else self.curve.control.resume)()
        self.curve.sparing = self.hurried

    def beside(self) -> None:
        self.curve.serve()

    def work(self) -> None:
        try:
            task = self.task
            if task.resume:
                self._open(Run(task.resume))
                runner = Runner(task.resume, jobs=task.jobs, scheduler=task.scheduler)
            else:
                planned = plan_of(task.request)
                self.job, runner = (
                    planned.job,
                    Runner(planned, task.out, jobs=task.jobs, scheduler=task.scheduler),
                )
            self._runner = runner
            self.playback.attach(runner.control)
            if self.playback.stopped:
                runner.stop()
            baselines = self._on_baselines if task.compare else None
            hooks = Hooks(self._on_status, self._on_search, self._on_step, baselines)
            (runner.run if task.compare else runner.train)(hooks)
        finally:
            self._watching = None
            self._ration_curve()
            self.curve.close()
        assert runner.path is not None
        if task.compare:
            self._finish(Run(runner.path))
        else:
            self._learn_last(Run(runner.path).policy, self.learned)

    def _on_baselines(self, costs: Costs) -> None:
        self.baselines = costs

    def _on_frame(self, frame: Frame) -> None:
        self.frame = frame

    def _on_search(self, play: Play) -> None:
        assert self._watching is not None
        self._watching.search(play)

    def _on_status(self, status: Status) -> None:
        assert self._runner is not None
        before, self.path, self.status = self.status, self._runner.path, status
        if status.stage != before.stage:
            if before.stage == "preparing" and self.path:  # the instances have a say in the cost
                self.job = Run(self.path).record.job
            self._ration_curve()
            if status.stage != "training":
                self.playback.expect_holds(False)

    def _on_step(self, learner: Learner) -> None:
        if self._watching is None or learner is not self._watching.learner:
            self._watching, self._cycle = Watching(learner, self.playback, self._on_frame), learner.cycle
            # The others chart a measure of their own, and need every core.
            if learner.sequential or LEARNERS[learner.settings.learner].view == GENERAL_VIEW:
                self.curve.restart(partial(self._cost_on_training_set, learner))
            self._ration_curve()
        if learner.cycle != self._cycle or self.playback.stopped:
            self.learned = Learned(learner.policy(), learner.rule_numbers())
            self._cycle = learner.cycle
            self.curve.submit(learner.cycle, self.learned.policy)
        self._watching.after_step()

    def _cost_on_training_set(self, learner: Learner) -> CostOnSet:
        """As the baselines have it: a learner may set some aside to validate, or drop their objectives."""
        assert self.path is not None
        run = Run(self.path)
        whole = len(learner.instances) == len(run.record.instances[0].members)
        same = whole and learner.settings.cost == "checks"  # which only instances without an objective have
        return CostOnSet(learner.instances if same else run.training_set(), learner.settings)
