"""The files of one `solve`: read here in turn, searched on a pool, and answered in the order given."""

from collections.abc import Iterator
from contextlib import nullcontext, suppress
from functools import partial
from typing import NamedTuple

from nextvar.api.answering import Attempt, Question
from nextvar.control import Cancelled, ChildControl, Control, TimeUp, deadline, wall_clock
from nextvar.errors import NextvarError, Unsupported, containing
from nextvar.execution.executors import governed_pool, in_order
from nextvar.problem.instance import Instance
from nextvar.search.result import Result
from nextvar_tui.cli.answers import Answer, Output
from nextvar_tui.cli.options import Work
from nextvar_tui.cli.progress import announce_compiling
from nextvar_tui.cli.reading import Files
from nextvar_tui.cli.signals import cancelling_on_signals

_UNREAD = Result("UNKNOWN", None, 0, 0, None, 0.0)


class _Task(NamedTuple):
    name: str
    content: Instance | Result | NextvarError  # the last two if the reading settled it
    load_seconds: float
    # Neither of these can travel to a cluster.
    answer: Answer | None = None
    stop: Control | None = None


def _attempt(question: Question, every: bool, task: _Task) -> Result | NextvarError:
    if not isinstance(instance := task.content, Instance):
        return instance
    attempt = Attempt(question, task.answer, task.load_seconds)
    try:
        with containing(task.name), task.stop.governing() if task.stop else nullcontext():
            if not (every and task.answer):
                return attempt.search(lambda: instance)
            for solution in attempt.solutions(lambda: instance):
                task.answer.found(solution)
            return attempt.result()
    except NextvarError as error:
        if isinstance(error.__cause__, OSError):  # of the output, which the next file would meet too
            raise error.__cause__ from None
        return error


class Batch:
    def __init__(self, files: Files, question: Question, output: Output, every: bool) -> None:
        self.files, self.question, self.output, self.every = files, question, output, every
        # A signal cancels `stop` alone, so that the searches under way still hand in what they have.
        self.control = Control()
        self.stop = ChildControl(self.control)

    def run(self, work: Work) -> int:
        jobs, scheduler = 1 if work.jobs is None and len(self.files.names) == 1 else work.jobs, work.scheduler
        if self.every:  # a later file's solutions would have to wait in memory
            jobs, scheduler = 1, None
        local = scheduler is None
        with (
            announce_compiling(),
            governed_pool(self.control, jobs, scheduler) as pool,
            cancelling_on_signals(self.stop if local else self.control) as received,
            suppress(Cancelled),
        ):
            for outcome in in_order(pool, partial(_attempt, self.question, self.every), self._tasks(local)):
                if isinstance(outcome, NextvarError):
                    name, problem = self.output.first.name, str(outcome)
                    self.files.report(problem if name in problem else f"{name}: {problem}")
                if isinstance(outcome, Unsupported):
                    self.output.first.refuse(str(outcome))
                elif isinstance(outcome, Result):
                    self.output.first.conclude(outcome)
                self.output.advance()
        return 128 + received[0] if received else self.files.status

    def _tasks(self, local: bool) -> Iterator[_Task]:
        for name in self.files.names:
            if self.stop.cancelled:
                return
            began = wall_clock()
            task = _Task(name, self._read(name), wall_clock() - began)
            answer = self.output.add(name, task.load_seconds)
            yield task._replace(answer=answer, stop=self.stop) if local else task

    def _read(self, name: str) -> Instance | Result | NextvarError:
        try:
            with self.stop.governing(), deadline(self.question.limits.timeout):
                return self.files.read(name)
        except TimeUp, Cancelled:
            return _UNREAD
        except NextvarError as error:
            return error
