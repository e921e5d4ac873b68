"""The command line. Modules here import the engine lazily, so that `--help` stays quick."""

import gc
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from io import TextIOWrapper
from typing import NoReturn, cast
lazy from importlib.metadata import version

from cyclopts import App, CycloptsError, Parameter, UnusedCliTokensError

from nextvar.errors import NextvarError, NextvarWarning, spelling
from nextvar_tui.cli.messages import BAD_INPUT, complain, flag, say
lazy from nextvar_tui.cli.experiments import parameters_help

_COMMANDS = {
    "open": ("opening:open_app", "Open the app on an instance, a folder of instances or a run."),
    "generate": ("generate:generate", "Write generated instances as XCSP3 files."),
    "info": ("info:info", "Show sizes and measured density, tightness and kappa."),
    "solve": ("solve:solve", "Solve instances."),
    "check": ("check:check", "Check a solution, and name the constraints that it breaks."),
    "train": ("experiments:train", "Learn a policy, and compare it with the single orderings."),
    "compare": ("experiments:compare", "Compare orderings and policies under one solver."),
    "reproduce": ("experiments:reproduce", "Repeat a paper's experiment, with its figures beside ours."),
    "resume": ("experiments:resume", "Carry on an interrupted run."),
    "export": ("experiments:export", "Write a run's tables as CSV, Markdown or LaTeX, or its figures."),
    "explain": ("experiments:explain", "Say what a policy does, in words and formulas."),
    "list": ("listing:list_all", "List orderings, features, learners, plug-ins, shipped policies and runs."),
}


def _version() -> str:
    return version("nextvar")


def _build() -> App:
    app = App(
        name="nextvar",
        help="Learn which variable a constraint solver should branch on next. No command opens the app.",
        usage="Usage: nextvar [COMMAND] [OPTIONS]",
        help_format="plaintext",
        version=_version,
        default_parameter=Parameter(negative=()),
        suppress_keyboard_interrupt=False,
        result_action="return_value",
    )
    for place, (name, (target, summary)) in enumerate(_COMMANDS.items()):
        app.command(f"{__name__}.{target}", name=name, help=summary, sort_key=place)
    return app


@spelling(flag)
def run(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit status."""
    app = _build()
    if not arguments or (arguments[0].startswith("--") and arguments[0] not in ("--help", "--version")):
        arguments = ["open", *arguments]
    if "train" in arguments[:2] and {*app.help_flags} & {*arguments}:
        app.help_epilogue = parameters_help()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", NextvarWarning)
            say_once = cache(say)  # a run may read a file more than once
            warnings.showwarning = lambda message, *_, **__: say_once(f"warning: {message}")
            return app(arguments, print_error=False, exit_on_error=False) or 0
    except UnusedCliTokensError as error:
        unused = " ".join(error.unused_tokens or ())
        complain(f"unexpected {unused!r}: an option takes one value each time, and paths stand together")
        return BAD_INPUT
    except (NextvarError, CycloptsError) as error:
        complain(str(error))
        return BAD_INPUT
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def main() -> NoReturn:
    # Imports make many objects that all stay. A small solve ends before the collector first scans them.
    gc.set_threshold(150_000)
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")  # as standard error does
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, `head` say, has what it wanted
        status = 0
    except OSError as error:
        complain(f"{error.filename or 'output'}: {error.strerror or error}")
        status = BAD_INPUT
    with suppress(OSError):
        sys.stderr.flush()
    os._exit(status)  # everything is written, and taking LLVM apart costs more than a small solve
