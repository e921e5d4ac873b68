"""The phase transition: how the share of satisfiable instances and their cost change with tightness."""

import math
from collections.abc import Iterator, Mapping
from statistics import median
from typing import Any, NamedTuple

from nextvar.control import poll
from nextvar.policies.measures import MEASURES
from nextvar.problem.generators import MODELS, crossover, generate_one
from nextvar.runs.plans import default_cost
from nextvar.search.options import Limits, SolverOptions
from nextvar.search.result import Result
lazy from nextvar.policies.solve import solve

POINTS, ROUNDS, MAX_NODES = 13, 25, 100_000
_SPREAD = 0.4  # the sweep covers the crossover, give or take this share of it


class Point(NamedTuple):
    tightness: float
    solves: int
    cut_off: int  # solves that reached the node limit, which makes `median_cost` a lower bound
    satisfiable: float | None  # the share, of those that were decided
    median_cost: float


def predicted_crossover(model: str, given: Mapping[str, float]) -> float | None:
    """The value of `tightness` at which one solution is expected, for the uniformly random models."""
    values: dict[str, Any] = {one.name: one.checked(given.get(one.name)) for one in MODELS[model].parameters}
    if model == "rb":  # Xu and Li's threshold
        return 1 - math.exp(-values["alpha"] / values["r"]) if values["r"] else None
    if model not in ("b", "f") or not values["density"]:
        return None
    real = crossover(values["variables"], values["domain"], values["density"])
    if model == "b":
        return real
    nominal = -math.log(1 - real) / values["density"] if real < 1 else math.inf
    return nominal if nominal <= 1 else None


def sweep(
    model: str, given: Mapping[str, float], centre: float, solver: SolverOptions, seed: int
) -> Iterator[tuple[Point, ...]]:
    """The points so far, after each round of one more instance at every tightness around `centre`."""
    low, high = centre * (1 - _SPREAD), min(centre * (1 + _SPREAD), 1)
    results: dict[float, list[Result]] = {low + (high - low) * i / (POINTS - 1): [] for i in range(POINTS)}
    for round_ in range(ROUNDS):
        for place, (tightness, solved) in enumerate(results.items()):
            poll()
            instance = generate_one(model, seed, round_ * POINTS + place, **{**given, "tightness": tightness})
            solved.append(solve(instance, None, solver, Limits(MAX_NODES)))
        yield tuple(_point(tightness, solved, solver) for tightness, solved in results.items())


def _point(tightness: float, results: list[Result], solver: SolverOptions) -> Point:
    decided = [result.status == "SAT" for result in results if result.status != "UNKNOWN"]
    share = sum(decided) / len(decided) if decided else None
    cost = median(map(MEASURES[default_cost(solver)].read, results))
    return Point(tightness, len(results), len(results) - len(decided), share, cost)
