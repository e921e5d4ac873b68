"""What a comparison takes over from a finished run that it extends."""

from dataclasses import dataclass, fields
from pathlib import Path

from msgspec.structs import replace

from nextvar.errors import NextvarError, Option, blaming
from nextvar.execution.storage import disk_errors, read_json
from nextvar.job import RANDOM_CONTROL, Files, Record, Stored, recordable
from nextvar.policies.files import DEFAULT, PLAIN_SOLVE, load_policy
from nextvar.policies.policy import Fixed, Policy, RandomChoice
from nextvar.problem.instance import Instance
from nextvar.reports.report import Report
from nextvar.runs.folder import RunFolder
from nextvar.runs.request import Request
from nextvar.runs.tracing import traced
lazy from nextvar.runs.sets import Loader

_FREE = {"command", "name", "extend", "orders", "cost", "subject", "baseline"}  # these change no solve


@dataclass(frozen=True)
class Earlier:
    path: Path
    record: Record  # its sets lead to where the files are now
    report: Report
    policies: dict[str, Policy]
    stored: dict[int, list[Instance]]
    journal: bytes


def earlier_run(request: Request) -> Earlier:
    assert request.extend is not None
    folder = RunFolder(Path(request.extend))
    with blaming("extend"):
        record = folder.record()
        job = record.job
        if not folder.report_file.exists():
            raise NextvarError(
                f"{folder.path}: only a finished run can be extended; `nextvar resume` it first"
            )
        if job.training and job.training.folds:
            raise NextvarError(
                f"{folder.path}: a cross-validation cannot be extended: its rows pool policies"
            )
        _refuse_changes(request, record)
        report, loader = read_json(folder.report_file, Report), Loader(folder, job)
        loader.check_files(record)
        sets = tuple(
            replace(one, directory=recordable(str(loader.locator.given(one, ".").absolute())))
            if isinstance(one, Files)
            else one
            for one in job.sets
        )
        stored = {place: loader.stored(place) for place, one in enumerate(sets) if isinstance(one, Stored)}
        with disk_errors(folder.journal_file, "read"):
            journal = folder.journal_file.read_bytes() if folder.journal_file.exists() else b""
        policies = {name: _policy(name, folder, record) for name in report.costs[0].whole().solves}
    return Earlier(
        folder.path, replace(record, job=replace(job, sets=sets)), report, policies, stored, journal
    )


def _refuse_changes(request: Request, record: Record) -> None:
    """Solves that were made under other options could not be set against the new ones."""
    job, unasked = record.job, Request()
    for name in (field.name for field in fields(Request) if field.name not in _FREE):
        asked = getattr(request, name)
        owner = next((one for one in (job.solver, job.limits, job, job.sets[0]) if hasattr(one, name)), None)
        if asked in (getattr(unasked, name), [], getattr(owner, name, None)):
            continue
        if name == "instances":
            raise NextvarError(Option("extend"), " uses the run's own instances, so give no others")
        raise NextvarError(Option(name), " cannot differ from that of the run given with ", Option("extend"))


def _policy(name: str, folder: RunFolder, record: Record) -> Policy:
    """Just as the run had it, or its solves would not be recognised."""
    if (training := record.job.training) is None:
        return load_policy(folder.given_policy(record.job.methods.index(name)))
    if name == RANDOM_CONTROL:
        return RandomChoice(actions=training.baselines)
    if folder.trained_policy(name).exists():
        return traced(load_policy(folder.trained_policy(name)), folder.path)
    return PLAIN_SOLVE if name == DEFAULT else Fixed(name)
