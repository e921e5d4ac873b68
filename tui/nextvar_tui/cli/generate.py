"""`nextvar generate`. Its options come from the generators' own descriptions."""

import dataclasses
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

from nextvar.control import Control
from nextvar.errors import NextvarError
from nextvar.execution.executors import governed_pool
from nextvar.execution.storage import disk_errors
from nextvar.problem.generators import MODELS
from nextvar.search.options import FAST, Limits
from nextvar_tui.cli.messages import say
from nextvar_tui.cli.options import Jobs, MaxNodes, Scheduler, Seed
from nextvar_tui.cli.progress import progress
lazy from nextvar.formats import write
lazy from nextvar.job import Generated
lazy from nextvar.runs.sampling import sample


def _model_options() -> Any:
    kinds: dict[str, Any] = {}
    meanings: dict[str, list[str]] = {}
    for model, family in MODELS.items():
        for parameter in family.parameters:
            default = (
                "" if parameter.default is None or parameter.kind is bool else f" ({parameter.default:g})"
            )
            kinds[parameter.name] = parameter.kind
            meanings.setdefault(parameter.name, []).append(f"{model}: {parameter.meaning}{default}.")
    fields = [
        (name, Annotated[kind | None, Parameter(help=" ".join(meanings[name]))], None)
        for name, kind in kinds.items()
    ]
    options = dataclasses.make_dataclass("ModelOptions", fields, frozen=True, kw_only=True)
    options.__module__ = __name__  # cyclopts would take a class of the module `types` for a built-in
    return Parameter(name="*", group=Group("The models' parameters", sort_key=2))(options)


if TYPE_CHECKING:
    from types import SimpleNamespace as ModelOptions
else:
    ModelOptions = _model_options()

_UNSET = ModelOptions()
_MODEL_HELP = " ".join(f"{name}: {family.summary}." for name, family in MODELS.items())


def generate(
    model: Annotated[str, Parameter(help=_MODEL_HELP)],
    /,
    *,
    out: Annotated[Path, Parameter(help="The folder to write to. No file in it is replaced.")],
    count: Annotated[int, Parameter(help="How many instances.")] = 1,
    only: Annotated[Literal["sat", "unsat"] | None, Parameter(help="Keep those with this answer.")] = None,
    seed: Seed = 1,
    max_nodes: MaxNodes = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    parameters: ModelOptions = _UNSET,
) -> None:
    given = {name: value for name, value in vars(parameters).items() if value is not None}
    origin = Generated(model, model, count, seed, given, only)
    existed = out.exists()
    with disk_errors(out, "write"):
        out.mkdir(parents=True, exist_ok=True)
    try:
        # The files appear together at the end, so a failure on the way leaves no part of a set.
        with disk_errors(out, "write"), TemporaryDirectory(prefix=".", dir=out) as drafts:
            with progress() as show, governed_pool(Control(), jobs, scheduler) as pool:
                for done, (_, instance) in enumerate(sample(origin, pool, FAST, Limits(max_nodes)), 1):
                    draft = Path(drafts, f"{instance.name}.xml")
                    write(instance, draft)
                    _require_free(out / draft.name, draft)
                    show("generating", done / count, f"{done:,}/{count:,}")
            for draft in sorted(Path(drafts).iterdir()):
                draft.replace(out / draft.name)
    finally:
        if not existed and not any(out.iterdir()):
            out.rmdir()
    say(f"wrote {count:,} {'instance' if count == 1 else 'instances'} to {out}")


def _require_free(target: Path, draft: Path) -> None:
    if target.exists() and target.read_bytes() != draft.read_bytes():
        raise NextvarError(f"{target}: exists already and is left alone; choose another folder")
