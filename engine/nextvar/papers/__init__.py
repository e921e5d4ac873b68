"""The papers' experiments. Each is one module with a `PROTOCOL`, named in `PROTOCOLS`."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from nextvar.errors import NextvarError

if TYPE_CHECKING:
    from nextvar.job import Job
    from nextvar.problem.instance import Instance
    from nextvar.reports.report import Report
    from nextvar.reports.tables import Table

PROTOCOLS = {
    "lcs": "nextvar.papers.lcs",
    "neuro": "nextvar.papers.neuro",
}


@dataclass(frozen=True)
class Protocol:
    job: Callable[[int, bool], Job]  # from the seed and `--quick`
    draw: Callable[..., Instance]  # (seed, index, **parameters), for sets of the model "paper:NAME"
    tables: Callable[[Job, Report], list[Table]]  # the paper's tables, from the general report
    assumptions: tuple[str, ...]


def load_protocol(name: str) -> Protocol:
    if name not in PROTOCOLS:
        raise NextvarError(f"no experiment is called {name!r}; choose from {', '.join(PROTOCOLS)}")
    protocol: Protocol = importlib.import_module(PROTOCOLS[name]).PROTOCOL
    return protocol
