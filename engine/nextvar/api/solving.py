"""Solving one instance."""

import os
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Unpack

from nextvar.api.answering import Attempt, Question, Solution
from nextvar.errors import NextvarError, NextvarWarning
from nextvar.execution.seeds import check_seed
from nextvar.orderings.registry import VALUE_ORDERINGS, look_up
from nextvar.policies.files import Order, encode_policy, named, own_solver, resolve
from nextvar.policies.policy import Fixed, Policy
from nextvar.problem.instance import Instance
from nextvar.search.options import FAST, Limits, SolverChoices, SolverOptions, solver_options
from nextvar.search.result import Result
lazy from nextvar.execution.storage import write_new
lazy from nextvar.formats import read

Source = Instance | str | os.PathLike[str]


def ask(
    order: Order | None, choices: SolverChoices, limits: Limits, seed: int, count: bool = False
) -> Question:
    """The user's choices lie over the options that a policy was trained with, or else over `fast`."""
    check_seed(seed)
    policy = None if order is None else resolve(order)
    options = options_of((policy and policy.solver) or FAST, choices)
    policy = policy or Fixed(options.default_order)
    if own := own_solver(policy):  # ties are a way to repeat a method, and no other method
        options = solver_options(own, random_ties=choices.get("random_ties"))
    return Question(policy, options, limits, seed, count)


def options_of(base: SolverOptions, choices: SolverChoices) -> SolverOptions:
    options = solver_options(base, **named(choices))
    look_up(VALUE_ORDERINGS, options.default_values)
    return options


def _load(source: Source) -> Instance:
    return source if isinstance(source, Instance) else read(Path(source))


def solve(
    instance: Source,
    order: Order | None = None,
    *,
    count: bool = False,
    max_nodes: int | None = None,
    max_work: int | None = None,
    timeout: float | None = None,
    seed: int = 1,
    **choices: Unpack[SolverChoices],
) -> Result:
    """Find a solution or the best one, or with `count` count them all.

    `order` is an ordering's or a shipped policy's name, a policy, its file, or a plug-in. A limit gives the
    status UNKNOWN. An optimisation that has a solution by then, or by Ctrl+C, gives SAT and its best.
    """
    attempt = Attempt(ask(order, choices, Limits(max_nodes, timeout, max_work=max_work), seed, count))
    try:
        return attempt.search(partial(_load, instance))
    except KeyboardInterrupt:
        if (result := attempt.result()).objective is None:
            raise
        warnings.warn("interrupted: the result is the best so far", NextvarWarning, stacklevel=2)
        return result


def solutions(
    instance: Source,
    order: Order | None = None,
    *,
    max_nodes: int | None = None,
    max_work: int | None = None,
    timeout: float | None = None,
    seed: int = 1,
    **choices: Unpack[SolverChoices],
) -> Iterator[Solution]:
    """Every solution, each found when it is asked for. Reaching a limit raises, so that none goes missing."""
    attempt = Attempt(ask(order, choices, Limits(max_nodes, timeout, max_work=max_work), seed))
    yield from attempt.solutions(partial(_load, instance))
    if (result := attempt.result()).status == "UNKNOWN":
        raise NextvarError(
            f"a limit ended the search after {result.solutions:,} solutions; there may be more"
        )


def save_policy(policy: Policy, path: str | os.PathLike[str]) -> None:
    """Write a policy file. A file with other content is never replaced."""
    write_new(Path(path).parent, {Path(path).name: encode_policy(policy)})
