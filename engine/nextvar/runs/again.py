"""The request that trains again on a saved run's instances."""

from typing import Any

from nextvar.job import Files, Generated
from nextvar.runs.folder import RunFolder
from nextvar.runs.locating import Locator
from nextvar.runs.plans import DEFAULT_TEST_SHARE
from nextvar.runs.request import DEFAULT_LIMITS, Request, Source
from nextvar.runs.runs import Run
from nextvar.search.options import SolverChoices, solver_options
lazy from nextvar.runs.sets import Loader


def _source(run: Run, place: int) -> Source:
    origin, folder = run.record.job.sets[place], RunFolder(run.path)
    if isinstance(origin, Generated):
        return origin
    if isinstance(origin, Files):
        return tuple(str(Locator(folder).given(origin, name)) for name in origin.paths)
    return Loader(folder, run.record.job).stored(place)


def request_of(run: Run) -> Request:
    """With a training's own settings, but for a table, whose file the run does not name."""
    job = run.record.job
    first, *tests = (_source(run, place) for place in range(len(job.sets)))
    colours = next((origin.colours for origin in job.sets if isinstance(origin, Files)), None)
    if (training := job.training) is None:
        return Request(instances=first, colours=colours, seed=job.seed, test_share=DEFAULT_TEST_SHARE)
    settings, preset = training.settings, solver_options(solver=job.solver.solver)
    asked: dict[str, Any] = {
        name: getattr(job.solver, name)
        for name in SolverChoices.__annotations__
        if name == "solver" or getattr(job.solver, name) != getattr(preset, name)
    }
    if job.limits != DEFAULT_LIMITS and not training.allowance:
        asked |= {name: getattr(job.limits, name) for name in ("max_nodes", "max_work", "timeout")}
    return Request(
        instances=first,
        tests=tuple(tests),
        colours=colours,
        test_share=training.test_share,
        runs=len(training.names),
        budget=training.budget,
        folds=training.folds,
        start=settings.start,
        subject=job.subject,
        baseline=job.baseline,
        learner=settings.learner,
        cost=None if job.cost_open else settings.cost,
        seed=settings.seed,
        cycles=settings.cycles,
        actions=settings.actions,
        features=settings.features,
        parameters=settings.parameters or None,
        **asked,
    )
