"""A point of a learning curve: what a policy of one cycle costs over the training set."""

from collections.abc import Sequence
from typing import NamedTuple

from nextvar.control import poll
from nextvar.execution.seeds import derive
from nextvar.learners.base import Settings
from nextvar.policies.files import own_solver
from nextvar.policies.measures import stopped
from nextvar.policies.policy import Policy, RuleTable
from nextvar.problem.instance import Instance
lazy from nextvar.policies.play import Play


class Point(NamedTuple):
    cycle: int
    cost: float  # a solve that a limit stopped counts twice
    cut_off: int


class CostOnSet:
    """Importing this compiles nothing."""

    def __init__(self, instances: Sequence[Instance], settings: Settings) -> None:
        self._instances, self._settings = instances, settings
        self._plays: dict[int, Play] = {}  # making one takes longer than a small solve

    def point(self, cycle: int, policy: Policy) -> Point:
        settings, results, responder = self._settings, [], None
        actions, features = policy.action_names(), policy.feature_names()
        solver = own_solver(policy) or settings.solver
        for place, instance in enumerate(self._instances):
            poll()
            if place not in self._plays or self._plays[place].options != solver:
                self._plays[place] = Play(instance, solver)
            play = self._plays[place]
            if responder is None or not isinstance(policy, RuleTable):  # its rules suit any search
                responder = play.responder_for(policy)
            play.start_with(
                responder, actions, features, settings.limits, derive(settings.seed, "solve", place)
            )
            play.finish()
            results.append(play.result(named=False))
        return Point(cycle, sum(map(settings.measure.charge, results)), sum(map(stopped, results)))
