"""Training, comparing and reproducing. Each writes a run folder, by default in the user's data folder."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict, Unpack

from nextvar.errors import NextvarError, NextvarWarning
from nextvar.reports.export import FigureFormat, Format
from nextvar.runs.pipeline import Hooks
from nextvar.runs.plans import Plan, plan
from nextvar.runs.request import Order, PathLike, Request, Source
from nextvar.runs.runner import Runner
from nextvar.runs.runs import Run
from nextvar.runs.status import Status
from nextvar.search.options import SolverChoices
from nextvar.search.result import Cost
lazy from nextvar.reports.explanation import explanation


class _Execution(TypedDict, total=False):
    jobs: int | None
    scheduler: str | None
    progress: Callable[[Status], None] | None


# The keywords that each function takes, for type checkers. `Request` has their defaults.
class _Keywords(_Execution, SolverChoices, total=False):
    out: PathLike | None
    name: str | None
    seed: int
    max_nodes: int | None
    max_work: int | None
    timeout: float | None


class _VerdictKeywords(_Keywords, total=False):
    cost: Cost | None
    colours: int | None
    subject: str | None
    baseline: str | None


class _CompareKeywords(_VerdictKeywords, total=False):
    seeds: int | None
    extend: PathLike | None


class _TrainKeywords(_VerdictKeywords, total=False):
    folds: int | None
    start: Order | None
    test_share: float
    runs: int
    cycles: int | None
    budget: float | None
    actions: Sequence[str]
    features: Sequence[str]
    parameters: Mapping[str, float] | None
    table: PathLike | None


def train(
    learner: str,
    instances: Source,
    *,
    test: Source | None = None,
    compare: bool = True,
    **keywords: Unpack[_TrainKeywords],
) -> Run:
    """Learn a policy from instances or from paths, and compare it with the learner's baselines.

    Without `compare` the run has a policy and no report, until it is resumed.
    """
    tests = () if test is None else (test,)
    return _start(_TrainKeywords, keywords, compare, learner=learner, instances=instances, tests=tests)


def compare(
    instances: Source = (),
    orders: Sequence[Order] | Mapping[str, Order] = (),
    **keywords: Unpack[_CompareKeywords],
) -> Run:
    """Run every ordering or policy on every instance, under one solver. A mapping gives them names.

    With `extend`, the instances, options and first methods are those of that run, whose solves are reused.
    """
    return _start(_CompareKeywords, keywords, command="compare", instances=instances, orders=orders)


def reproduce(paper: str, *, quick: bool = False, **keywords: Unpack[_Keywords]) -> Run:
    """Repeat a paper's experiment."""
    return _start(_Keywords, keywords, command="reproduce", paper=paper, quick=quick)


def resume(run: PathLike, **keywords: Unpack[_Execution]) -> Run:
    """Carry an interrupted run to its end. A finished one is left as it is."""
    return _finish(run, **keywords)


def export(run: Run | PathLike, out: PathLike, format: Format | FigureFormat = "csv") -> list[Path]:
    """Write a finished run's tables, or its figures, into the folder `out`, and return the files."""
    return (run if isinstance(run, Run) else Run(run)).export(out, format)


def explain(policy: Order) -> str:
    """What a policy does, in words and formulas: enough to write it for another solver."""
    return explanation(policy)


def _start(allowed: type, keywords: Mapping[str, Any], compare: bool = True, **asked: Any) -> Run:
    execution: dict[str, Any] = {}
    for name, value in keywords.items():
        if name not in allowed.__annotations__:
            known = ", ".join(sorted(allowed.__annotations__))
            raise NextvarError(f"unknown keyword '{name}': choose from {known}", field=name)
        (asked if name in Request.__annotations__ else execution)[name] = value
    return _finish(plan(Request(**asked)), compare=compare, **execution)


def _finish(
    work: Plan | PathLike,
    out: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[Status], None] | None = None,
    compare: bool = True,
) -> Run:
    runner = Runner(work, out, jobs=jobs, scheduler=scheduler)
    (runner.run if compare else runner.train)(Hooks(on_status=progress))
    assert runner.path is not None
    run = Run(runner.path)
    for problem in (run.report if compare else run.record).problems:
        warnings.warn(f"left out: {problem}", NextvarWarning, stacklevel=4 if isinstance(work, Plan) else 3)
    return run
