"""Saved runs: listing, reading, following, exporting and deleting them."""

import os
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import cast, get_args

from nextvar.errors import NextvarError, NextvarWarning
from nextvar.execution.folders import known_folders, sole_writer
from nextvar.execution.storage import read_json, write_new
from nextvar.job import Record
from nextvar.learners.history import History, history_of
from nextvar.reports.export import FigureFormat, Format, export_tables
from nextvar.reports.report import Report
from nextvar.runs.erasing import erase
from nextvar.runs.folder import RunFolder
from nextvar.runs.status import Status
lazy from nextvar.learners.base import Learner
lazy from nextvar.policies.files import load_policy
lazy from nextvar.policies.policy import Policy
lazy from nextvar.problem.instance import Instance
lazy from nextvar.reports.figures import render_figures
lazy from nextvar.reports.notebook import run_html
lazy from nextvar.runs.sets import Loader
lazy from nextvar.runs.tracing import traced
lazy from nextvar.runs.training import restore_learner


class Run:
    """A read-only view of a run folder, which another process may be writing."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._folder = RunFolder(self.path)
        self.record: Record = self._folder.record()
        self._instances: list[Instance] = []

    def __repr__(self) -> str:
        return f"<Run {str(self.path)!r}: {self.record.job.label}, {self.status.state}>"

    def __fspath__(self) -> str:
        """So a run stands for its folder: to extend it, or as the policy that it trained."""
        return os.fspath(self.path)

    def _repr_html_(self) -> str:
        status = self.status
        title, state = self.name or self.record.job.label, f"{status.state} {_detail(status)}".strip()
        return run_html(title, f"{self.path}: {state}", self.report if status.state == "finished" else None)

    @property
    def name(self) -> str:
        """Empty unless the user gave it one."""
        return self._folder.name()

    @property
    def status(self) -> Status:
        """Read afresh each time; cheap enough to poll."""
        return self._folder.status()

    @property
    def report(self) -> Report:
        if not self._folder.report_file.exists():
            raise NextvarError(
                f"{self.path}: has no tables yet, being unfinished; `nextvar resume` continues it"
            )
        return read_json(self._folder.report_file, Report)

    @property
    def policy(self) -> Policy:
        """The policy to use: with several runs, the best on the training set."""
        if self.record.job.training is None:
            raise NextvarError(f"{self.path}: a comparison trains no policy")
        return traced(load_policy(self._folder.policy_file), self.path)

    def training_set(self) -> list[Instance]:
        """Of a run that is past preparing. The first call reads the instances."""
        if not self._instances:
            self.record = self._folder.record()
            self._instances = Loader(self._folder, self.record.job).keep(self.record.instances[0])
        return self._instances

    def learner(self) -> Learner | None:
        """The training run under way (else the last), restored from its checkpoint, for its `snapshot`.

        None before the first checkpoint. The first call reads the training instances.
        """
        if (training := self.record.job.training) is None:
            return None
        saved = {
            run: found for run, name in enumerate(training.names) if (found := self._folder.checkpoint(name))
        }
        if not saved:
            return None
        run = next((run for run, found in saved.items() if found.reached.progress < 1), max(saved))
        return restore_learner(self.training_set(), training.settings_of(run), bytes(saved[run].state))

    def export(self, out: str | os.PathLike[str], format: Format | FigureFormat = "csv") -> list[Path]:
        """Write the tables, or in a picture's format the figures, into the folder `out`."""
        report = self.report
        if format not in get_args(FigureFormat):
            return export_tables(report.all_tables(), Path(out), cast(Format, format))
        policy = load_policy(self._folder.policy_file) if self.record.job.training else None
        return write_new(
            Path(out), render_figures(report, self._histories(), policy, cast(FigureFormat, format))
        )

    def _histories(self) -> dict[str, History]:
        histories, training = {}, self.record.job.training
        for run, name in enumerate(training.names if training else ()):
            assert training is not None
            try:
                if (saved := self._folder.checkpoint(name)) and saved.result and saved.result.history:
                    histories[name] = saved.result.history
                elif saved:
                    learner = restore_learner(
                        self.training_set(), training.settings_of(run), bytes(saved.state)
                    )
                    histories[name] = history_of(learner.snapshot(), learner.settings.cost)
            except NextvarError as error:
                warnings.warn(f"no learning curve of {name}: {error}", NextvarWarning, stacklevel=3)
        return histories


@dataclass(frozen=True)
class Listed:
    path: Path
    label: str
    created: str  # ISO 8601
    state: str  # a status's state, or "damaged"
    detail: str  # how far it is, or what is wrong with it
    name: str = ""


def _detail(status: Status) -> str:
    details = {"finished": "", "failed": status.message, "trained": status.message}
    return details.get(status.state, f"{status.stage} {status.share:.0%}")


def is_run(path: Path) -> bool:
    return os.path.isfile(RunFolder(path).record_file)  # noqa: PTH113 (Path.is_file raises where access is denied)


def list_runs() -> list[Listed]:
    """The runs in the user's data folder and those kept elsewhere, newest first."""
    listed = []
    for path in filter(is_run, known_folders()):
        try:
            run = Run(path)
        except NextvarError as error:
            listed.append(Listed(path, "", "", "damaged", str(error)))
            continue
        status = run.status
        listed.append(
            Listed(path, run.record.job.label, run.record.created, status.state, _detail(status), run.name)
        )
    return sorted(listed, key=lambda one: (one.created, one.path), reverse=True)


def _folder_of(path: Path) -> RunFolder:
    if not is_run(path):
        raise NextvarError(f"{path}: not a run: it has no run.json")
    return RunFolder(path)


def rename_run(path: Path, name: str) -> None:
    """Also while a process works on it. The folder stays where it is, and an empty name is none."""
    _folder_of(path).save_name(name)


def delete_run(path: Path) -> None:
    """Refused while a process works on it. Files that the user added to it are kept."""
    folder = _folder_of(path)
    with sole_writer(path):
        erase(folder)
