"""`nextvar solve`."""

import time
from typing import Annotated

from cyclopts import Parameter
from msgspec.structs import replace

from nextvar.search.options import Limits
from nextvar_tui.cli.options import HERE, NO_CHOICES, Colours, Json, Paths, Seed, Solver, Work, load_plugins
lazy from nextvar.api.solving import ask
lazy from nextvar_tui.cli.answers import Output
lazy from nextvar_tui.cli.batch import Batch
lazy from nextvar_tui.cli.reading import Files


def solve(
    paths: Paths,
    /,
    *,
    order: Annotated[str | None, Parameter(help="An ordering, a shipped policy or a policy file.")] = None,
    count: Annotated[bool, Parameter(help="Count all solutions.", show_default=False)] = False,
    every: Annotated[bool, Parameter(name="--all", help="Print every solution.", show_default=False)] = False,
    as_json: Json = False,
    colours: Colours = None,
    seed: Seed = 1,
    solver: Solver = NO_CHOICES,
    work: Work = HERE,
) -> int:
    load_plugins(work.plugin)
    limits = Limits(solver.max_nodes, solver.timeout, max_work=solver.max_work)
    files = Files(paths, colours)
    if limits.timeout and len(files.names) == 1:
        # Whoever runs one process a file times the process. A short limit still leaves time to search.
        limits = replace(limits, timeout=limits.timeout - min(time.thread_time(), limits.timeout / 4))
    question = ask(order, solver.choices(), limits, seed, count)
    header = f"solver {question.options.describe()}, order {order or question.options.default_order}"
    return Batch(files, question, Output(header, as_json, count or every), every).run(work)
