"""Progress on standard error: a bar in a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from nextvar.compiler.activity import listen
from nextvar_tui.cli.messages import say

Show = Callable[[str, float, str], None]  # the stage, its share done, and a detail

_LOG_SECONDS = 15
_BAR_SECONDS = 0.05


def announce_compiling() -> AbstractContextManager[None]:
    told = False

    def tell(piece: str) -> None:
        nonlocal told
        if not told:
            told = True
            say("compiling the search kernel, which is then cached ...")

    return listen(tell)


@contextmanager
def progress() -> Iterator[Show]:
    with announce_compiling(), _bar() if sys.stderr.isatty() else _log() as show:
        yield show


def _throttled(show: Show, seconds: float) -> Show:
    last_stage, due = "", 0.0

    def sometimes(stage: str, share: float, detail: str) -> None:
        nonlocal last_stage, due
        if stage != last_stage or time.monotonic() >= due:
            last_stage, due = stage, time.monotonic() + seconds
            show(stage, share, detail)

    return sometimes


@contextmanager
def _log() -> Iterator[Show]:
    yield _throttled(lambda stage, share, detail: say(f"{stage} {share:.0%} {detail}".rstrip()), _LOG_SECONDS)


@contextmanager
def _bar() -> Iterator[Show]:
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.fields[detail]}", markup=False),
    )
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task("starting", total=1, detail="")

    def show(stage: str, share: float, detail: str) -> None:
        with suppress(OSError):  # the terminal was closed
            if stage != bar.tasks[0].description:
                bar.reset(task, description=stage, detail=detail)
            bar.update(task, completed=share, detail=detail)

    bar.start()
    try:
        yield _throttled(show, _BAR_SECONDS)
    finally:
        with suppress(OSError):
            bar.stop()
