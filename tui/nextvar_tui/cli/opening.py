"""`nextvar` and `nextvar open`."""

import os
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from nextvar.errors import NextvarError
from nextvar.search.options import Limits
from nextvar_tui.cli.options import Colours, Jobs, MaxNodes, Plugins, Seed, load_plugins
lazy from nextvar.execution.executors import check_jobs
lazy from nextvar.execution.seeds import check_seed
lazy from nextvar_tui.app import run


def open_app(
    path: Annotated[Path | None, Parameter(help="An instance, a folder of instances or a run.")] = None,
    /,
    *,
    colours: Colours = None,
    seed: Seed = 1,
    plugin: Plugins = (),
    jobs: Jobs = None,
    max_nodes: MaxNodes = None,
) -> None:
    if path is not None and not path.exists():
        raise NextvarError(f"{path}: no such file or folder")
    check_seed(seed)
    check_jobs(jobs)
    Limits(max_nodes)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise NextvarError("the app needs a terminal; `nextvar --help` lists the commands that need none")
    load_plugins(plugin)
    os.environ.setdefault("TEXTUAL_FPS", "120")  # a key may take three frames to show, and waits for each
    run(path, colours=colours, seed=seed, jobs=jobs, max_nodes=max_nodes)
