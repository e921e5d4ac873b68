"""What every method cost on every instance of a set."""

import math
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from statistics import fmean
from typing import Self

import msgspec
import numpy as np

from nextvar.policies.measures import MEASURES, stopped
from nextvar.reports.statistics import Floats
from nextvar.reports.tables import LIMIT_MARK, Cell, Column, Table
from nextvar.search.result import Cost, Result, Status

MEDIAN = "MEDIAN"
VIRTUAL_BEST = "virtual best"
RANDOM_CHOICE = "random choice"

PENALTY_NOTE = (
    f"{LIMIT_MARK} Includes solves stopped by a limit. Each counts as twice what it spent (PAR2), or twice "
    "what a method that it is set against needed to finish, if that is more."
)
_SEEDS_NOTE = (
    "An instance's cost is its mean over the seeds, and it counts as solved if every seed solves it."
)


class Solve(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    status: Status
    checks: int | float | None
    nodes: int | float
    seconds: float
    work: int | float | None = None  # format version 1 did not count it
    objective: int | None = None
    maximised: bool = False
    by_seed: tuple[Solve, ...] = ()  # the solves that this is the mean of

    @classmethod
    def of(cls, r: Result, maximised: bool = False) -> Self:
        return cls(r.status, r.checks, r.nodes, r.seconds, r.work, r.objective, maximised)

    @staticmethod
    def mean(solves: Sequence[Solve]) -> Solve:
        """An instance's seeds as one sample: stopped if any is, with their median objective."""
        if len(solves) == 1:
            return solves[0]
        middle = sorted(solves, key=Solve.loss)[len(solves) // 2]
        unproved = "UNKNOWN" if middle.objective is None else "SAT"
        counted = [name for name in MEASURES if getattr(middle, name) is not None]
        means = {name: fmean(getattr(one, name) for one in solves) for name in counted}
        status = unproved if any(map(stopped, solves)) else middle.status
        return msgspec.structs.replace(middle, status=status, by_seed=tuple(solves), **means)

    @property
    def each(self) -> tuple[Solve, ...]:
        return self.by_seed or (self,)

    def loss(self) -> float:
        """The objective, turned so that less is better; infinite without one."""
        return math.inf if self.objective is None else -self.objective if self.maximised else self.objective


def charges(measure: Cost, solves: Sequence[Solve]) -> list[float]:
    """For solves of one instance that are all set against each other. Each seed is charged by itself."""
    if not solves[0].by_seed:
        return MEASURES[measure].charges(solves)
    by_seed = map(MEASURES[measure].charges, zip(*(solve.by_seed for solve in solves), strict=True))
    return list(map(fmean, zip(*by_seed, strict=True)))


def total_of(costs: Floats) -> float:
    """A whole number stays one."""
    total = float(costs.sum())
    return int(total) if total.is_integer() else total


class Costs(msgspec.Struct, frozen=True):
    name: str  # the set's
    instances: list[str]
    solves: dict[str, list[Solve]]  # [method][instance]
    seen: dict[str, list[int]] = {}  # [method] the instances that it was trained on
    copies: list[int] = []  # the instances that repeat an earlier one
    apart: dict[str, list[Solve]] = {}  # the methods of another solver, which only work and seconds can rank
    families: list[str] = []  # [instance]; none in format version 1
    seed: int = 1  # the first, if there are several
    sampled_from: int = 0  # the size of the whole set, if these are only some of it

    def __post_init__(self) -> None:
        if any(len(solves) != len(self.instances) for solves in self.solves.values()):
            raise ValueError(f"set {self.name} lacks some solves")

    @property
    def measures(self) -> tuple[Cost, ...]:
        """Those that every solve was counted in."""
        solves = [solve for row in self.solves.values() for solve in row]
        return tuple(name for name in MEASURES if all(getattr(one, name) is not None for one in solves))

    @property
    def size(self) -> str:
        sample = f", sampled from {self.sampled_from:,}" if self.sampled_from else ""
        return f"n = {len(self.instances):,}{sample}" + (f", {self.seeds} seeds" if self.seeds > 1 else "")

    @property
    def seeds(self) -> int:
        return len(next(iter(self.solves.values()))[0].each)

    def caveats(self) -> list[str]:
        """What a reader of any table of totals must know."""
        notes = [_SEEDS_NOTE] if self.seeds > 1 else []
        if trained := [f"{name} on {len(seen):,}" for name, seen in self.seen.items() if seen]:
            notes.append(f"Flattered by having been trained on these instances: {', '.join(trained)}.")
        return notes

    def whole(self) -> Costs:
        return msgspec.structs.replace(self, solves=self.solves | self.apart, apart={})

    def limits_hit(self, method: str) -> int:
        return sum(map(stopped, self.solves[method]))

    def unseen(self, *methods: str) -> list[int]:
        """The distinct instances that none of these methods was trained on."""
        excluded = set(self.copies).union(*(self.seen.get(method, ()) for method in methods))
        return [place for place in range(len(self.instances)) if place not in excluded]

    def charged(self, measure: Cost, baselines: Sequence[str] = ()) -> dict[str, Floats]:
        """Each method's cost an instance, followed by the yardsticks that two or more baselines give.

        All methods are set against each other here. A pair's figures come from `contrast` instead.
        """
        by_instance = [charges(measure, row) for row in zip(*self.solves.values(), strict=True)]
        charged = dict(zip(self.solves, np.array(by_instance).T, strict=True))
        if len(baselines) > 1:
            singles = np.array([charged[name] for name in baselines])
            charged[MEDIAN] = np.median(singles, axis=0)
            charged[RANDOM_CHOICE] = singles.mean(axis=0)
            charged[VIRTUAL_BEST] = singles.min(axis=0)
        return charged

    def penalised(self, name: str, baselines: Sequence[str]) -> bool:
        """Whether a penalty enters the costs of this method or yardstick."""
        if name in self.solves:
            return self.limits_hit(name) > 0
        stops = np.array([list(map(stopped, self.solves[one])) for one in baselines])
        enough = {MEDIAN: (len(baselines) + 1) // 2, RANDOM_CHOICE: 1, VIRTUAL_BEST: len(baselines)}
        return bool(stops.sum(axis=0).max() >= enough[name])

    def cheapest(self, methods: Iterable[str], measure: Cost) -> str:
        """Of the methods that finish most instances, the one that spends least on them; the first of equals.

        So no third method, and no instance that stops them all, decides between two. On an optimisation,
        falling short of the best objective among these methods counts as much as a stop.
        """
        methods = list(methods)
        bests = [min(map(Solve.loss, row)) for row in zip(*(self.solves[m] for m in methods), strict=True)]

        def rank(method: str) -> tuple[int, float]:
            finished = [one for solve in self.solves[method] for one in solve.each if not stopped(one)]
            misses = sum(solve.loss() > best for solve, best in zip(self.solves[method], bests, strict=True))
            return self.seeds * misses - len(finished), sum(map(MEASURES[measure].read, finished))

        return min(methods, key=rank)


_FIELDS = ("status", "checks", "nodes", "seconds", "work", "objective")


def costs_table(sets: Iterable[Costs]) -> Table:
    rows: list[list[Cell]] = [
        [costs.name, instance, method, *(getattr(solve, field) for field in _FIELDS), family, seed]
        for costs in sets
        for i, (instance, family) in enumerate(zip_longest(costs.instances, costs.families, fillvalue=""))
        for method, solves in (costs.solves | costs.apart).items()
        for seed, solve in enumerate(solves[i].each, costs.seed)
    ]
    names = (Column(title, "text") for title in ("set", "instance", "method", "status"))
    first = (*names, Column("checks"), Column("nodes"), Column("seconds", "seconds"))
    later = Column("work"), Column("objective"), Column("family", "text"), Column("seed")
    # A run of format version 1, which has no work, exports the table that it saved.
    columns = first if all(row[len(first)] is None for row in rows) else (*first, *later)
    return Table(
        "costs", "Every solve", columns, [row[: len(columns)] for row in rows], detail=True, listing=True
    )
