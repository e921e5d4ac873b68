"""`nextvar check`."""

from typing import Annotated

from cyclopts import Parameter

from nextvar.reports.tables import one_line
from nextvar_tui.cli.options import Colours
lazy from nextvar.api.checking import judge
lazy from nextvar.formats import read

_BROKEN = 1


def check(
    instance: Annotated[str, Parameter(help="An instance file.")],
    solution: Annotated[
        str,
        Parameter(
            help="A file of v lines or of one --json line; - is standard input.", allow_leading_hyphen=True
        ),
    ],
    /,
    *,
    colours: Colours = None,
) -> int:
    faults, objective = judge(read(instance, colours), solution)
    for fault in faults:
        print(one_line(f"broken: {fault}"))
    if not faults:
        print("valid" if objective is None else f"valid, objective {objective}")
    return _BROKEN if faults else 0
