"""Pausing and cancelling work from another thread."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Cancelled(Exception):
    """Raised inside work whose `Control` was cancelled."""


class Control:
    """A switch that long work looks at, through `poll`, between its budgets."""

    def __init__(self) -> None:
        self._running = threading.Event()
        self._running.set()
        self.cancelled = False

    @property
    def paused(self) -> bool:
        return not self._running.is_set()

    def pause(self) -> None:
        if not self.cancelled:
            self._running.clear()

    def resume(self) -> None:
        self._running.set()

    def cancel(self) -> None:
        self.cancelled = True
        self._running.set()

    def poll(self) -> None:
        if self.paused:
            with untimed():
                self._running.wait()
        if self.cancelled:
            raise Cancelled

    @contextmanager
    def governing(self) -> Iterator[None]:
        """Put the work of this block, and the tasks that it hands to threads, under this switch."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


class ChildControl(Control):
    """Pauses and ends with its parent, and can also be ended alone: by `cancel` or by a deadline."""

    def __init__(self, parent: Control) -> None:
        super().__init__()
        self.parent = parent
        self.deadline = math.inf  # on the clock of `time.monotonic`

    def poll(self) -> None:
        self.parent.poll()
        if self.cancelled or time.monotonic() >= self.deadline:
            raise Cancelled


_current: ContextVar[Control | None] = ContextVar("control", default=None)


def poll() -> None:
    """Block while the governing control is paused, and raise `Cancelled` once it is cancelled."""
    control = _current.get()
    if control is not None:
        control.poll()
    if _timing.end < math.inf and wall_clock() > _timing.end:
        raise TimeUp


class TimeUp(Exception):
    """Raised by `poll` inside a `deadline` that has passed."""


class _Timing(threading.local):
    paused = 0.0  # the seconds that this thread has spent `untimed`
    end = math.inf


_timing = _Timing()


def wall_clock() -> float:
    """Real seconds, by a clock that stands still while this thread compiles or is paused."""
    return time.perf_counter() - _timing.paused


@contextmanager
def untimed() -> Iterator[None]:
    before = wall_clock()
    try:
        yield
    finally:
        _timing.paused = time.perf_counter() - before


@contextmanager
def deadline(seconds: float | None) -> Iterator[None]:
    """Have `poll` raise `TimeUp` on this thread once the block has taken this long."""
    outer = _timing.end
    _timing.end = min(outer, math.inf if seconds is None else wall_clock() + seconds)
    try:
        yield
    finally:
        _timing.end = outer
