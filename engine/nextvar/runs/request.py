"""What a user asks for, as the command line, Python and the app's form all state it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, cast

from nextvar.job import Generated
from nextvar.learners.base import DEFAULT_MAX_NODES
from nextvar.policies import files
from nextvar.problem.instance import Instance
from nextvar.search.options import (
    NO_LIMITS,
    PAPER,
    Branching,
    Limits,
    Preset,
    Propagation,
    SolverChoices,
    SolverOptions,
    solver_options,
)
from nextvar.search.result import Cost

PathLike = str | os.PathLike[str]
Order = PathLike | files.Order
Source = Generated | PathLike | Sequence[PathLike] | Sequence[Instance]

DEFAULT_LIMITS = Limits(DEFAULT_MAX_NODES)  # one hard file must not hang the rest


@dataclass(frozen=True, kw_only=True)
class Request:
    """Unchecked: `plans.plan` makes a job of it, or raises an error whose `field` is one of these.

    The names are Python's keywords. None leaves a choice to the solver's preset, the learner or the paper.
    """

    command: Literal["train", "compare", "reproduce"] = "train"
    name: str | None = None  # the run's, for lists of runs
    instances: Source = ()
    colours: int | None = None
    cost: Cost | None = None
    seed: int = 1
    # The two methods that the verdict is about; by default the costs choose them
    subject: str | None = None
    baseline: str | None = None
    # The solver
    solver: Preset | None = None
    propagation: Propagation | None = None
    branching: Branching | None = None
    values: str | None = None
    backjump: bool | None = None
    restarts: bool | None = None
    last_conflict: bool | None = None
    structure: bool | None = None
    learn: bool | None = None
    random_ties: bool | None = None
    # The limits of one solve
    max_nodes: int | None = None
    max_work: int | None = None
    timeout: float | None = None
    # train
    learner: str = "lcs"
    tests: Sequence[Source] = ()  # each makes a test set
    test_share: float = 0.0
    runs: int = 1
    cycles: int | None = None
    budget: float | None = None
    actions: Sequence[str] = ()
    features: Sequence[str] = ()
    parameters: Mapping[str, float] | None = None
    table: PathLike | None = None
    folds: int | None = None
    start: Order | None = None  # a policy of the same learner
    # compare
    orders: Sequence[Order] | Mapping[str, Order] = ()
    seeds: int | None = None  # each method runs this many times, with random ties
    extend: PathLike | None = None  # a finished run, which gives the instances, options and first methods
    # reproduce
    paper: str = "lcs"
    quick: bool = False

    def solver_options(self, base: SolverOptions = PAPER) -> SolverOptions:
        choices = {name: getattr(self, name) for name in SolverChoices.__annotations__}
        return solver_options(base, **files.named(cast(SolverChoices, choices)))

    def limits(self, default: Limits = DEFAULT_LIMITS) -> Limits:
        given = Limits(self.max_nodes, self.timeout, max_work=self.max_work)
        return default if given == NO_LIMITS else given
