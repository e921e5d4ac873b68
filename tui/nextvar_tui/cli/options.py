"""Options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, cast

from cyclopts import Group, Parameter

from nextvar.search.options import Branching, Preset, Propagation, SolverChoices
lazy from nextvar.orderings.plugins import load_plugin

_SOLVER = Group("Solver", sort_key=2)
_WORK = Group("Where the work runs", sort_key=3)

Paths = Annotated[list[str], Parameter(name="PATH", help="Instance files, or folders of them.")]
Colours = Annotated[
    int | None, Parameter(name=["--colours", "--colors"], help="Turn a graph file into a colouring instance.")
]
Seed = Annotated[int, Parameter(help="Decides everything that is random.")]
Json = Annotated[bool, Parameter(name="--json", help="Print one JSON object a line.", show_default=False)]
Out = Annotated[Path | None, Parameter(help="The run folder; by default a new one in your data folder.")]
Plugins = Annotated[
    tuple[Path, ...],
    Parameter(
        name="--plugin", help="A Python file of orderings and features; repeatable.", show_default=False
    ),
]
Jobs = Annotated[int | None, Parameter(help="Threads to use; by default one for each core.")]
Scheduler = Annotated[str | None, Parameter(help="The address of a Dask scheduler to send the work to.")]
MaxNodes = Annotated[int | None, Parameter(help="Stop one solve after this many nodes.")]


def _switch(name: str, meaning: str) -> Parameter:
    return Parameter(negative=f"--no-{name}", help=meaning)


@Parameter(name="*", group=_SOLVER)
@dataclass(frozen=True, kw_only=True)
class Solver:
    solver: Annotated[Preset | None, Parameter(help="A preset, which the options below override.")] = None
    propagation: Annotated[
        Propagation | None, Parameter(help="bt only checks backwards; bitwise counts no checks.")
    ] = None
    branching: Annotated[Branching | None, Parameter(help="Each value in turn, or x = v and x ≠ v.")] = None
    values: Annotated[str | None, Parameter(help="A value ordering; see `nextvar list`.")] = None
    backjump: Annotated[bool | None, _switch("backjump", "Conflict-directed backjumping.")] = None
    restarts: Annotated[bool | None, _switch("restarts", "Restarts with nogoods.")] = None
    last_conflict: Annotated[
        bool | None, _switch("last-conflict", "Retry the variable that last failed.")
    ] = None
    structure: Annotated[bool | None, _switch("structure", "Use cliques and interchangeable values.")] = None
    learn: Annotated[bool | None, _switch("learn", "Learn a clause from each failure.")] = None
    random_ties: Annotated[bool | None, _switch("random-ties", "Ties between variables go by --seed.")] = None
    timeout: Annotated[float | None, Parameter(help="Stop one solve after these seconds.")] = None
    max_nodes: MaxNodes = None
    max_work: Annotated[
        int | None, Parameter(help="Stop one solve after this much work: about nanoseconds.")
    ] = None

    def choices(self) -> SolverChoices:
        return cast(SolverChoices, {name: getattr(self, name) for name in SolverChoices.__annotations__})


@Parameter(name="*", group=_WORK)
@dataclass(frozen=True, kw_only=True)
class Work:
    jobs: Jobs = None
    scheduler: Scheduler = None
    plugin: Plugins = ()


NO_CHOICES = Solver()
HERE = Work()


def load_plugins(files: tuple[Path, ...]) -> None:
    for file in files:
        load_plugin(file)
