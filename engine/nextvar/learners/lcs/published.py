"""The classifier system of Ortiz-Bayliss, Terashima-Marín and Conant-Pablos, exactly as published."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from nextvar.errors import NextvarError, Option
from nextvar.learners.base import Settings, Watcher
from nextvar.learners.lcs.exploring import explore, reward_solution
from nextvar.learners.lcs.system import ClassifierSystem
from nextvar.learners.parameters import PARAMETERS
from nextvar.policies.policy import Rule, RuleTable
from nextvar.problem.instance import Instance
from nextvar.search.events import DECISION
from nextvar.search.result import Result


class Lcs(ClassifierSystem):
    default_cycles = 100
    rules_are_classifiers = True
    parameters = PARAMETERS["lcs"]

    def __init__(self, instances: Sequence[Instance], settings: Settings) -> None:
        # The reward is for the branch that ends in a solution, so an optimisation is explored to its first.
        super().__init__(
            [replace(one, objective=None) if one.objective else one for one in instances], settings
        )

    @classmethod
    def check(cls, settings: Settings) -> None:
        super().check(settings)
        if settings.solver.branching != "d-way":
            raise NextvarError(
                "lcs needs ",
                Option("branching", "d-way"),
                ", as its reward counts a node's values; or use lcs-cost",
            )

    def explore(self, watcher: Watcher | None) -> Result:
        population = self.population
        population.ga_rate = self.parameter("ga-rate")
        # Until the reward, a solve only appends classifiers and draws random numbers.
        before = population.rules.count, population.births, population.random[0]
        try:
            play = self.solve(explore, 1 << DECISION, self.settings.limits, watcher)
            result = play.result(named=False)
            self._require_a_solution(result)
        except BaseException:
            population.rules.count, population.births, population.random[0] = before
            population.rules.matched_count = 0
            raise
        if result.status == "SAT":
            reward_solution(play.search, population)
        return result

    def _require_a_solution(self, last: Result) -> None:
        if self.tally.solves + 1 != len(self.instances) or self.tally.solved or last.status == "SAT":
            return
        if self.tally.cut_off or last.status == "UNKNOWN":
            raise NextvarError(
                "lcs learns only from solutions, and found none within the limits: raise ",
                Option("max_nodes"),
                ", or use lcs-cost",
            )
        raise NextvarError(
            "the training set has no satisfiable instance, and lcs learns only from solutions: "
            "use lcs-cost or scorer"
        )

    def survivors(self) -> NDArray[np.bool_]:
        return self.population.columns()["active"].astype(np.bool_)

    def rule_numbers(self) -> tuple[int, ...]:
        return tuple(self.population.columns()["number"].tolist())

    def policy(self) -> RuleTable:
        columns = self.population.columns()
        conditions = zip(*columns["condition"].T.tolist(), strict=True)
        rules = map(
            Rule, conditions, columns["action"].tolist(), columns["performance"].tolist(), strict=True
        )
        return self.table(tuple(rules))
