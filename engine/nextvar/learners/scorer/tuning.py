"""One expert's training: audition the built-ins and a few openings, then evolve weights from the best."""

from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
lazy from cmaes import CMA  # it brings scipy.stats, which `train --help` must not wait for

from nextvar.execution.seeds import derive
from nextvar.learners.base import Settings
from nextvar.learners.registry import actions_of
from nextvar.learners.scorer.snapshot import BatchCosts
from nextvar.orderings.registry import PAIRED_VALUES
from nextvar.policies.policy import TRAITS, Expert

_ORDERINGS, _VALUES, _OPENINGS, _EVOLUTION = range(4)  # the stages
_AUDITION = {_ORDERINGS: 300, _VALUES: 300, _OPENINGS: 1000}  # instances, at most
_AUDITION_CUT_OFF = 30.0
_CUT_OFF = 6.0
_INHERITED = -1  # in place of an opening
_SIGMA = 0.3
_SHAPE = np.array([1.0, 1.0, 0.5, -0.2])  # where the look-ahead's exponents start
_SHAPE_SCALE = np.array([0.7, 0.5, 0.2, 0.5])
_BELIEF_TRAITS = 3  # the last ones
_WORTHWHILE = 0.97  # a value ordering must save this much to replace a cheaper one

# Where CMA-ES may begin, as weights and belief levels. Costs are so noisy that from a poor opening it
# wanders more than it descends. The first is the starting action itself.
_LOOK_AHEAD = {"domain": 3.0, "pressure": -1.5, "look-ahead": 1.5}
OPENINGS: list[tuple[dict[str, float], int]] = [
    ({"start": 1.0}, 0),
    ({"start": 1.0, "look-ahead": 1.0}, 0),
    (_LOOK_AHEAD, 0),
    (_LOOK_AHEAD | {"log first belief": -3.0}, 3),
    (_LOOK_AHEAD | {"first belief": -3.0}, 2),
    (_LOOK_AHEAD | {"first belief": -3.0}, 1),
]


class Tuning(msgspec.Struct):
    """All that an expert's training has to remember. CMA-ES is rebuilt from `asked` and `fitness`."""

    centre: tuple[float, ...]
    training: list[int]
    validation: list[int]
    start: str
    stage: int = _ORDERINGS
    opening: int = 0
    typical: float = 0.0  # the starting action's median cost
    asked: list[list[list[float]]] = []  # [generation, candidate] the genes; the last await their fitness
    fitness: list[list[float]] = []
    history: list[BatchCosts] = []
    inherited: Expert | None = None  # of the policy to start from. It settles the auditions that it has won


class Round(NamedTuple):
    """Searches to run: every expert on every instance, cut off at `multiple` times the first."""

    instances: list[int]
    experts: list[Expert]
    multiple: float


class Tuner:
    def __init__(self, tuning: Tuning, settings: Settings, parameters: dict[str, float]) -> None:
        self.tuning, self.settings, self.parameters = tuning, settings, parameters
        self._means: list[NDArray[np.float64]] = []
        if not self.auditioning:
            self._begin_evolution()

    @property
    def auditioning(self) -> bool:
        return self.tuning.stage < _EVOLUTION

    def _begin_evolution(self) -> None:
        seed = derive(self.settings.seed, "cma", self.tuning.training[0]) % 2**32
        population = int(self.parameters["population"])
        self._strategy = CMA(
            self._unchanged(self.tuning.opening), _SIGMA, seed=seed, population_size=population
        )
        self._ask()
        for fitness in self.tuning.fitness:
            self._tell(fitness)

    def _ask(self) -> None:
        """Saved candidates outrank a new draw, which depends on the eigenvectors that a processor finds.

        The draw is made all the same, for the generator's sake. Format 1 saved none, and has only that.
        """
        drawn = [self._strategy.ask().tolist() for _ in range(self._strategy.population_size)]
        if len(self.tuning.asked) == self._strategy.generation:
            self.tuning.asked.append(drawn)

    def _tell(self, fitness: list[float]) -> None:
        asked = np.array(self.tuning.asked[self._strategy.generation])
        self._strategy.tell(list(zip(asked, fitness, strict=True)))
        self._means.append(self._strategy.mean.copy())
        self._ask()

    def plain(self, action: str | None = None) -> Expert:
        return Expert(self.tuning.centre, action or self.tuning.start)

    def _opening(self, opening: int) -> tuple[dict[str, float], int, NDArray[np.float64]]:
        """Its weights, belief levels and exponents."""
        if opening == _INHERITED and (expert := self.tuning.inherited):
            return expert.weights, expert.belief_levels, np.array(expert.shape)
        return *OPENINGS[opening], _SHAPE

    def _unchanged(self, opening: int) -> NDArray[np.float64]:
        return np.zeros(len(_SHAPE) + len(TRAITS) - (0 if self._opening(opening)[1] else _BELIEF_TRAITS))

    def _expert(self, opening: int, genes: NDArray[np.float64]) -> Expert:
        """The genes are changes to the look-ahead's exponents, then to the opening's weights."""
        first, levels, origin = self._opening(opening)
        changes = zip(TRAITS, genes[len(_SHAPE) :].tolist(), strict=False)
        weights = {trait: round(first.get(trait, 0) + change, 5) for trait, change in changes}
        tightness, size, sharpness, curvature = (
            (origin + _SHAPE_SCALE * genes[: len(_SHAPE)]).round(5).tolist()
        )
        shape = tightness, size, abs(sharpness), min(1.0, curvature)
        return Expert(self.tuning.centre, self.tuning.start, weights, shape, levels)

    def opened(self, opening: int) -> Expert:
        return self._expert(opening, self._unchanged(opening))

    def untrained(self) -> Expert:
        return self.tuning.inherited or self.plain()

    def learned(self) -> Expert:
        """The mean of the last third of the means, which evens out the noise of the mini-batches."""
        if not self.tuning.fitness:
            return self.untrained()
        generations = self._strategy.generation
        return self._expert(self.tuning.opening, np.mean(self._means[2 * generations // 3 :], axis=0))

    def _contestants(self) -> list[Expert]:
        tuning = self.tuning
        order, _, values = tuning.start.partition("+")
        if tuning.stage == _ORDERINGS:
            return [self.plain()] if tuning.inherited else list(map(self.plain, actions_of(self.settings)))
        if tuning.stage == _VALUES:
            return [self.plain(), *(self.plain(f"{order}+{other}") for other in PAIRED_VALUES)]
        # Beliefs are dear, so the model gets them where the values use them, or come in a fixed order.
        believes = (self.settings.solver.values or values) in ("belief", "lex")
        return [self.opened(i) for i, (_, levels) in enumerate(OPENINGS) if believes or not levels]

    def next_round(self) -> Round:
        tuning = self.tuning
        if self.auditioning:
            return Round(tuning.training[: _AUDITION[tuning.stage]], self._contestants(), _AUDITION_CUT_OFF)
        random = np.random.default_rng(derive(self.settings.seed, "batch", len(tuning.fitness)))
        batch = random.permutation(tuning.training)[: int(self.parameters["batch"])].tolist()
        candidates = [
            self._expert(tuning.opening, genes)
            for genes in (self._strategy.mean, *np.array(tuning.asked[-1]))
        ]
        return Round(batch, [self.plain(), *candidates], _CUT_OFF)

    def learn(self, costs: NDArray[np.float64]) -> None:
        """Take the round's costs, a row for each instance."""
        tuning, totals = self.tuning, costs.sum(axis=0) + 1
        # The offset makes hard instances count for more, as they do in a total, but not for everything.
        fitness = np.log(costs + tuning.typical + 1).mean(axis=0)
        if tuning.stage == _EVOLUTION:
            self._tell(fitness[2:].tolist())
            tuning.fitness.append(fitness[2:].tolist())
            ratios = totals[1:] / totals[0]
            best_and_median = np.quantile(ratios[1:], (0, 0.5)).tolist()
            tuning.history.append(BatchCosts(len(tuning.fitness), float(ratios[0]), *best_and_median))
            return
        if tuning.stage == _OPENINGS:
            tuning.opening, tuning.stage = int(fitness.argmin()), _EVOLUTION
            self._begin_evolution()
            return
        best = int(totals.argmin())
        if tuning.stage == _VALUES and totals[best] > _WORTHWHILE * totals[0]:
            best = 0
        tuning.start, tuning.typical = self._contestants()[best].start, float(np.median(costs[:, best]))
        if tuning.inherited and any(tuning.inherited.weights.values()):
            tuning.opening, tuning.stage = _INHERITED, _EVOLUTION
            self._begin_evolution()
            return
        values_are_open = tuning.stage == _ORDERINGS and not (self.settings.solver.values or tuning.inherited)
        tuning.stage = _VALUES if values_are_open else _OPENINGS
