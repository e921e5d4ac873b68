"""Where tasks run: in the caller, on threads or on a Dask cluster, behind one interface."""

import contextvars
import os
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from importlib.util import find_spec

from nextvar.control import Control, poll
from nextvar.errors import NextvarError, Option
from nextvar.execution.pool import POLL_SECONDS, Pool
lazy from nextvar.execution.cluster import Cluster

MAX_JOBS = 1024


class Inline(Pool):
    """Runs each task at once, in the caller's thread."""

    @property
    def window(self) -> int:
        return 1

    def submit[**P, T](self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        future: Future[T] = Future()
        future.set_result(function(*args, **kwargs))
        return future


class Threads(ThreadPoolExecutor, Pool):
    """Threads whose tasks stay under the `Control` that governed their submission."""

    @property
    def workers(self) -> int:
        return self._max_workers

    def submit[**P, T](self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        context = contextvars.copy_context()
        return super().submit(lambda: context.run(function, *args, **kwargs))


def cores() -> int:
    # A batch system grants a job some of a machine's cores, and only the affinity mask says which.
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def check_jobs(jobs: int | None) -> None:
    if jobs is not None and not 1 <= jobs <= MAX_JOBS:
        raise NextvarError(Option("jobs"), f" must be from 1 to {MAX_JOBS}, not {jobs}")


@contextmanager
def open_executor(jobs: int | None = None, scheduler: str | None = None) -> Iterator[Pool]:
    """Threads, or a scheduler's cluster. Leaving the block drops the tasks that still wait."""
    check_jobs(jobs)
    executor: Pool
    if scheduler is not None:
        if find_spec("distributed") is None:
            raise NextvarError(Option("scheduler"), " needs Dask: install nextvar with its extra `cluster`")
        executor = Cluster(scheduler)
    else:
        executor = Inline() if jobs == 1 else Threads(jobs or cores())
    try:
        yield executor
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def governed_pool(control: Control, jobs: int | None, scheduler: str | None) -> Iterator[Pool]:
    """An executor under `control`, which is cancelled on leaving, so that no task outlives the block."""
    with open_executor(jobs, scheduler) as pool, control.governing():
        try:
            yield pool
        finally:
            control.cancel()


def first_done[T](futures: Collection[Future[T]]) -> set[Future[T]]:
    """Wait until some of these are done, under the governing control."""
    while not (done := wait(futures, POLL_SECONDS, FIRST_COMPLETED).done):
        poll()
    return done


def in_order[Item, T](pool: Pool, function: Callable[[Item], T], items: Iterable[Item]) -> Iterator[T]:
    """Like `map`, but takes items only as workers come free, so they may be large or endless."""
    pending: deque[Future[T]] = deque()
    try:
        for item in items:
            poll()
            pending.append(pool.submit(function, item))
            while pending and (len(pending) >= pool.window or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
