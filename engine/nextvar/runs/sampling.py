"""Drawing generated instances, all of them or only those with a given answer."""

from collections.abc import Iterator
from functools import partial
from itertools import count

from nextvar.control import poll
from nextvar.errors import NextvarError, Option
from nextvar.execution.executors import in_order
from nextvar.execution.pool import Pool
from nextvar.execution.seeds import check_seed
from nextvar.job import Generated
from nextvar.papers import load_protocol
from nextvar.problem.generators import generate_one
from nextvar.problem.instance import Instance
from nextvar.search.options import NO_LIMITS, Limits, SolverOptions
from nextvar.search.result import Result
lazy from nextvar.policies.solve import solve  # a set without `only` needs no kernel

MAX_COUNT = 1_000_000

# Giving up depends on counts alone, so that it is the same on every machine: after this many misses
# in a row, or after fewer once they have been this costly.
_MISSES, _COSTLY_MISSES, _COSTLY_NODES = 500, 30, 1_000_000


def draw(origin: Generated, index: int) -> Instance:
    family, _, paper = origin.model.partition(":")
    if family == "paper":
        return load_protocol(paper).draw(origin.seed, index, **origin.parameters)
    return generate_one(origin.model, origin.seed, index, **origin.parameters)


def sample(
    origin: Generated, pool: Pool, solver: SolverOptions, limits: Limits = NO_LIMITS
) -> Iterator[tuple[int, Instance]]:
    """The set's instances, each with its index among the model's draws."""
    check_seed(origin.seed)
    if not 1 <= origin.count <= MAX_COUNT:
        raise NextvarError(Option("count"), f" must be from 1 to {MAX_COUNT:,}, not {origin.count}")
    if origin.only not in (None, "sat", "unsat"):
        raise NextvarError(Option("only"), f" must be sat or unsat, not {origin.only!r}")
    if origin.only is None:
        for index in range(origin.count):
            poll()
            yield index, draw(origin, index)
        return
    found = misses = nodes = 0
    for index, (instance, result) in enumerate(
        in_order(pool, partial(_decide, origin, solver, limits), count())
    ):
        if result.status == "UNKNOWN":
            raise NextvarError(
                Option("only", origin.only), f": {instance.name} was not decided within the limit"
            )
        if result.status == origin.only.upper():
            yield index, instance
            found, misses, nodes = found + 1, 0, 0
            if found == origin.count:
                return
            continue
        misses, nodes = misses + 1, nodes + result.nodes
        if misses >= _MISSES or (misses >= _COSTLY_MISSES and nodes >= _COSTLY_NODES):
            raise NextvarError(
                Option("only", origin.only),
                f": {misses} instances of model {origin.model} in a row were "
                f"{result.status}; {'loosen' if origin.only == 'sat' else 'tighten'} its parameters",
            )


def _decide(origin: Generated, solver: SolverOptions, limits: Limits, index: int) -> tuple[Instance, Result]:
    instance = draw(origin, index)
    return instance, solve(instance, None, solver, limits)
