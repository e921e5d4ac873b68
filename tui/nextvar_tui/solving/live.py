"""Solves under way. Their threads replace values whole, and the screen polls them."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from nextvar.api.answering import Attempt, Follower, Question
from nextvar.api.live import LiveAttempt, Progress
from nextvar.control import Cancelled, Control
from nextvar.errors import NextvarError, containing
from nextvar.execution.executors import governed_pool, in_order
from nextvar.problem.instance import Instance, Integers
from nextvar.search.result import Result
from nextvar_tui.experiments.task import Task
from nextvar_tui.instances.listing import loaders
from nextvar_tui.training.requests import items_of, question_of

_SAMPLES, _FIRST_INTERVAL = 400, 0.02  # when so many are kept, every other one goes
_MOST_VALUES = 5_000_000  # of all the solutions that one solve keeps

Values = tuple[int | str, ...]


class Shape(NamedTuple):
    """What is kept of an instance, to lay its solutions out."""

    variables: tuple[str, ...]
    arrays: Mapping[str, Integers]
    goal: str  # "minimise", "maximise", or empty


class Solve(Follower):
    def __init__(self, name: str, load: Callable[[], Instance], batch: Batch) -> None:
        self.name, self.load, self.batch = name, load, batch
        self.begun = False
        self.shape: Shape | None = None  # once it has been read
        self.now = Progress()
        self.samples: tuple[Progress, ...] = ()
        self.bests: list[tuple[float, int]] = []  # the seconds and the objective of each improvement
        self.solutions: list[Values] = []  # checked; the screen reads them once there is a result
        self.result: Result | None = None
        self.error = ""
        self.stopped = self.full = False  # by the user; by having no room for more solutions
        self._attempt: LiveAttempt | None = None
        self._interval = _FIRST_INTERVAL

    @property
    def ended(self) -> bool:
        return bool(self.result or self.error) or not self.batch.live

    def improved(self, objective: int) -> None:
        assert self._attempt is not None
        self.now = self._attempt.progress()
        self.bests.append((self.now.seconds, objective))

    def searched(self, seconds: float, nodes: int, solutions: int) -> None:
        assert self._attempt is not None
        self.now = now = self._attempt.progress()
        if not self.samples or now.seconds >= self.samples[-1].seconds + self._interval:
            if len(self.samples) == _SAMPLES:
                self.samples, self._interval = self.samples[::2], 2 * self._interval
            self.samples = (*self.samples, now)

    def read(self) -> Instance:
        self.begun, instance = True, self.load()
        goal = "" if instance.objective is None else "minimise" if instance.objective.minimise else "maximise"
        self.shape = Shape(tuple(instance.variables), instance.arrays, goal)
        return instance

    def search(self, question: Question, every: bool) -> None:
        self._attempt = attempt = LiveAttempt(question, self)
        try:
            with containing(self.name):
                result = self._every(attempt) if every else attempt.search(self.read)
            self.searched(0, 0, 0)
            self.conclude(result)
        except NextvarError as error:
            self.error = str(error)
        finally:
            self._attempt = None  # and with it the search's memory

    def _every(self, attempt: Attempt) -> Result:
        for solution in attempt.solutions(self.read):
            self.solutions.append(tuple(solution.values()))
            if len(self.solutions) * len(solution) >= _MOST_VALUES:
                self.full = True
                break
        return attempt.result()

    def conclude(self, result: Result) -> None:
        if result.solution is not None and not self.solutions:
            self.solutions = [tuple(result.solution.values())]
        if result.objective is not None and result.objective not in (best for _, best in self.bests[-1:]):
            self.bests.append((self.now.seconds, result.objective))
        self.stopped, self.result = self.batch.control.cancelled, result


def _afar(question: Question, named: tuple[str, Instance]) -> Result | str:
    try:
        with containing(named[0]):
            return Attempt(question).search(lambda: named[1])
    except NextvarError as error:
        return str(error)


class Batch:
    """The solves of one task, which it adds to `listed`. Cancelling `control` leaves each its best so far."""

    def __init__(self, task: Task, listed: list[Solve]) -> None:
        self.task, self.control, self._listed = task, Control(), listed
        self.question: Question | None = None
        self._ended = threading.Event()

    @property
    def live(self) -> bool:
        return not self._ended.is_set()

    def run(self) -> None:
        task = self.task
        scheduler = None if task.every else task.scheduler  # solutions cannot come back one by one
        try:
            with suppress(Cancelled), governed_pool(self.control, task.jobs or 1, scheduler) as pool:
                self.question = question = question_of(task.request, task.count)
                solves = [Solve(*found, self) for found in loaders(items_of(task.request), task.request)]
                self._listed += solves
                if scheduler is None:
                    list(in_order(pool, lambda solve: solve.search(question, task.every), solves))
                    return
                sent: list[Solve] = []
                for place, answer in enumerate(in_order(pool, partial(_afar, question), _read(solves, sent))):
                    if isinstance(answer, str):
                        sent[place].error = answer
                    else:
                        sent[place].now = Progress(answer.seconds, answer.nodes, solutions=answer.solutions)
                        sent[place].conclude(answer)
        finally:
            self._ended.set()


def _read(solves: list[Solve], sent: list[Solve]) -> Iterator[tuple[str, Instance]]:
    for solve in solves:
        try:
            instance = solve.read()
        except NextvarError as error:
            solve.error = str(error)
        else:
            sent.append(solve)
            yield solve.name, instance
