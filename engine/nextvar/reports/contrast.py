"""One method set against another. Nothing here depends on any third method."""

from functools import cached_property
from typing import Literal

import numpy as np

from nextvar.policies.measures import MEASURES, stopped
from nextvar.reports import statistics
from nextvar.reports.costs import Costs, charges
from nextvar.reports.statistics import Estimate
from nextvar.search.result import Cost

Finding = Literal["better", "worse", "unclear"]
Doubt = Literal[
    "seen", "unsolved", "tied", "noise", "few", "chance", "narrow", "picked", "mixed", "objectives"
]


class Contrast:
    """On the distinct instances that neither was trained on. With none, on all, and then it finds nothing."""

    def __init__(self, costs: Costs, method: str, reference: str, measure: Cost) -> None:
        self.costs, self.method, self.reference, self.measure = costs, method, reference, MEASURES[measure]
        self.unseen = costs.unseen(method, reference)
        places = self.unseen or costs.unseen()
        own, other = costs.solves[method], costs.solves[reference]
        self.counted = [
            place for place in places if not all(map(stopped, own[place].each + other[place].each))
        ]
        self.neither = len(places) - len(self.counted)
        sides = [[solves[place] for place in self.counted] for solves in (own, other)]
        self.stops = {
            name: sum(map(stopped, side)) for name, side in zip((method, reference), sides, strict=True)
        }
        self.pairs = list(zip(*sides, strict=True))
        self.own, self.other = (
            np.array([charges(measure, pair) for pair in self.pairs], float).reshape(-1, 2).T
        )
        self.wins, self.losses = int((self.own < self.other).sum()), int((self.own > self.other).sum())
        self.ties = len(self.counted) - self.wins - self.losses
        # The optimisations on which the method ends with a better objective, and with a worse one.
        self.ahead = sum(own[place].loss() < other[place].loss() for place in places)
        self.behind = sum(own[place].loss() > other[place].loss() for place in places)
        self.size = len(places)

    @cached_property
    def estimate(self) -> Estimate:
        return statistics.ratio_of_totals(self.own, self.other, self.measure.unit)

    @property
    def totals(self) -> tuple[float, float]:
        return float(self.own.sum()), float(self.other.sum())

    @property
    def geometric_ratio(self) -> float:
        own, other = (statistics.geometric_mean(side, self.measure.unit) for side in (self.own, self.other))
        return own / other

    def in_time(self) -> Contrast:
        return Contrast(self.costs, self.method, self.reference, "seconds")

    def doubt(self, choices: int = 1) -> Doubt | None:
        """Why the difference may not be real. These costs picked the pair from `choices` pairs."""
        ratio, interval, p = self.estimate
        agreeing, opposing = (self.wins, self.losses) if ratio < 1 else (self.losses, self.wins)
        backing, belying = (self.ahead, self.behind) if ratio < 1 else (self.behind, self.ahead)
        doubts: dict[Doubt, bool] = {
            "seen": not self.unseen,
            "unsolved": not self.counted,
            "tied": not self.wins + self.losses,
            "noise": self.measure.within_noise(*self.totals),
            "few": interval is None,
            "chance": p > statistics.SIGNIFICANCE,
            "narrow": not statistics.convincing(p),
            "picked": not statistics.convincing(p, choices),
            "mixed": statistics.majority(opposing, agreeing),
            "objectives": belying > 0 and belying >= backing,
        }
        return next((doubt for doubt, holds in doubts.items() if holds), None)

    def by_objectives(self, choices: int = 1) -> bool:
        """Whether the objectives settle it, whatever the effort. Being a second test doubles the choices."""
        if not self.unseen or self.ahead == self.behind:
            return False
        return statistics.convincing(statistics.sign_test(self.ahead, self.behind), 2 * choices)

    def finding(self, choices: int = 1) -> Finding:
        if self.by_objectives(choices):
            return "better" if self.ahead > self.behind else "worse"
        return "unclear" if self.doubt(choices) else "better" if self.estimate.ratio < 1 else "worse"
