"""The commands that write or read a run folder."""

import textwrap
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from nextvar.errors import NextvarError
from nextvar.learners.parameters import PARAMETERS
from nextvar.search.result import Cost, Count
from nextvar_tui.cli.options import (
    HERE,
    NO_CHOICES,
    Colours,
    Out,
    Paths,
    Plugins,
    Seed,
    Solver,
    Work,
    load_plugins,
)
lazy from nextvar.reports.explanation import explanation
lazy from nextvar.runs.plans import plan
lazy from nextvar.runs.request import Request
lazy from nextvar.runs.runs import Run
lazy from nextvar_tui.cli.running import carry_out

RunPath = Annotated[Path, Parameter(name="RUN", help="A run folder.")]
_COST_HELP = "What to minimise; by default checks, or nodes where none are counted."
Name = Annotated[str | None, Parameter(help="What `nextvar list` and the app call the run.")]
Subject = Annotated[
    str | None, Parameter(help="The method that the verdict is about; by default the best policy.")
]
Baseline = Annotated[
    str | None, Parameter(help="The method that it is set against; by default the single best.")
]


def _repeated(name: str, meaning: str) -> Parameter:
    return Parameter(name=name, help=f"{meaning}; repeatable.", show_default=False)


def train(
    learner: Annotated[str, Parameter(help="lcs, lcs-cost, messy, neuro, scorer or strategy.")],
    paths: Paths,
    /,
    *,
    out: Out = None,
    name: Name = None,
    test: Annotated[tuple[str, ...], _repeated("--test", "Instances to test on, never trained on")] = (),
    test_share: Annotated[float, Parameter(help="Hold out this share of the instances for testing.")] = 0.0,
    folds: Annotated[
        int | None, Parameter(help="Cross-validate; the policy is trained on everything.")
    ] = None,
    start: Annotated[str | None, Parameter(help="A saved policy of this learner, to begin from.")] = None,
    subject: Subject = None,
    baseline: Baseline = None,
    cost: Annotated[Count | None, Parameter(help=_COST_HELP)] = None,
    seed: Seed = 1,
    runs: Annotated[int, Parameter(help="Independent runs; the best in training is kept.")] = 1,
    cycles: Annotated[int | None, Parameter(help="Cycles of each run; by default the learner's own.")] = None,
    budget: Annotated[float | None, Parameter(help="Seconds of training, for all runs together.")] = None,
    actions: Annotated[tuple[str, ...], _repeated("--action", "An ordering that the learner may use")] = (),
    features: Annotated[tuple[str, ...], _repeated("--feature", "A feature that the learner sees")] = (),
    assignments: Annotated[
        tuple[str, ...], _repeated("--set", "NAME=VALUE, a parameter of the learner")
    ] = (),
    table: Annotated[Path | None, Parameter(help="A CSV training table for neuro.")] = None,
    compare: Annotated[
        bool, Parameter(negative="--no-compare", help="End with the comparison, or leave it for `resume`.")
    ] = True,
    colours: Colours = None,
    solver: Solver = NO_CHOICES,
    work: Work = HERE,
) -> int:
    return _start(
        out,
        solver,
        work,
        compare,
        learner=learner,
        instances=paths,
        tests=[test] if test else [],
        test_share=test_share,
        name=name,
        folds=folds,
        start=start,
        subject=subject,
        baseline=baseline,
        cost=cost,
        seed=seed,
        runs=runs,
        cycles=cycles,
        budget=budget,
        actions=actions,
        features=features,
        parameters=dict(map(_assignment, assignments)),
        table=table,
        colours=colours,
    )


def _start(out: Path | None, solver: Solver, work: Work, compare: bool = True, **asked: Any) -> int:
    load_plugins(work.plugin)
    return carry_out(plan(Request(**vars(solver), **asked)), out, work, compare)


def _assignment(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name.strip(), float(value)
    except ValueError:
        raise NextvarError(f"--set {text}: expected NAME=NUMBER") from None


def compare(
    paths: Annotated[Paths, Parameter(show_default=False)] = [],  # noqa: B006 (never changed)
    /,
    *,
    orders: Annotated[list[str], _repeated("--order", "An ordering, a policy, or default for plain solve")],
    cost: Annotated[Cost | None, Parameter(help=_COST_HELP)] = None,
    seeds: Annotated[int | None, Parameter(help="Run each method this many times, with random ties.")] = None,
    extend: Annotated[
        Path | None, Parameter(help="A finished run to add the orders to, in place of paths.")
    ] = None,
    subject: Subject = None,
    baseline: Baseline = None,
    out: Out = None,
    name: Name = None,
    seed: Seed = 1,
    colours: Colours = None,
    solver: Solver = NO_CHOICES,
    work: Work = HERE,
) -> int:
    return _start(
        out,
        solver,
        work,
        command="compare",
        instances=paths,
        orders=orders,
        seeds=seeds,
        extend=extend,
        subject=subject,
        baseline=baseline,
        name=name,
        cost=cost,
        seed=seed,
        colours=colours,
    )


def reproduce(
    paper: Annotated[str, Parameter(help="lcs or neuro.")],
    /,
    *,
    out: Out = None,
    name: Name = None,
    quick: Annotated[bool, Parameter(help="Smaller sets and fewer cycles.", show_default=False)] = False,
    seed: Seed = 1,
    solver: Solver = NO_CHOICES,
    work: Work = HERE,
) -> int:
    return _start(out, solver, work, command="reproduce", paper=paper, quick=quick, seed=seed, name=name)


def resume(run: RunPath, /, *, work: Work = HERE) -> int:
    load_plugins(work.plugin)
    return carry_out(run, None, work)


def export(
    run: RunPath,
    /,
    *,
    out: Annotated[Path, Parameter(help="The folder to write to. No file in it is replaced.")],
    format: Annotated[
        Literal["csv", "markdown", "latex", "svg", "pdf", "png"],
        Parameter(help="The last three write the figures, the others the tables."),
    ] = "csv",
) -> None:
    print(*Run(run).export(out, format), sep="\n")


def explain(
    policy: Annotated[str, Parameter(help="A policy file, a training run, a shipped policy or an ordering.")],
    /,
    *,
    plugin: Plugins = (),
) -> None:
    load_plugins(plugin)
    print(explanation(policy))


def parameters_help() -> str:
    lines = ["The learners' parameters, for --set NAME=VALUE, with their defaults:"]
    for learner, parameters in PARAMETERS.items():
        lines += ["", learner]
        for name, one in parameters.items():
            setting, meaning = (
                f"  {name}={one.default:g} ",
                f"{one.meaning}; from {one.low:g} to {one.high:g}",
            )
            lines += textwrap.wrap(meaning, 78, initial_indent=f"{setting:18}", subsequent_indent=" " * 18)
    return "\n".join(lines)
