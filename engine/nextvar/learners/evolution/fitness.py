"""The paper's equation 1: the mean, over instances, of the best single heuristic's cost over one's own."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor, Future
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from nextvar.control import poll
from nextvar.execution.seeds import derive
from nextvar.learners.base import Settings
from nextvar.learners.evolution.recall import Player, Recall
from nextvar.learners.evolution.snapshot import Individual
from nextvar.learners.registry import baselines
from nextvar.policies.measures import stopped
from nextvar.policies.play import Play
from nextvar.policies.policy import Fixed, Policy
from nextvar.policies.solve import Method, evaluate
from nextvar.problem.instance import Instance
from nextvar.search.options import Limits
from nextvar.search.result import Result

FIRST_INSTANCES = 5
_RECALL_BYTES = 128 << 20  # for all instances together
_TASK_SOLVES = 32  # enough to hide the cost of a task, few enough that workers finish together


def score(best: int, own: int | None) -> float:
    """One term of equation 1. `own` is None if the search was stopped."""
    return 0.0 if own is None else 1.0 if own == best else best / max(1, own)


def gather[T](submitted: Iterable[Future[T]]) -> list[T]:
    futures = list(submitted)
    try:
        return [future.result() for future in futures]
    finally:
        for future in futures:
            future.cancel()


class Case:
    """A fitness case: one training instance, and the searches that are kept for it."""

    def __init__(self, instance: Instance, settings: Settings, seed: int, room: int) -> None:
        self.instance, self.settings, self.seed, self.room = instance, settings, seed, room
        # A task takes one out while it plays, since a cancelled step's tasks may outlive it.
        self.idle: list[Recall] = []

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Case, (self.instance, self.settings, self.seed, self.room)

    def limits(self, most: float) -> Limits:
        """The user's limits, tightened to stop a search that has cost more than this."""
        return self.settings.measure.capped(self.settings.limits, most)

    def new_play(self) -> Play:
        return Play(self.instance, self.settings.solver)

    def best_single(self) -> int:
        """The least cost of a heuristic that finishes or, if the limits stop them all, of any."""
        settings, read = self.settings, self.settings.measure.read

        def limits(earlier: Sequence[Result]) -> Limits:
            finished = [read(result) for result in earlier if not stopped(result)]
            return self.limits(min(finished)) if finished else settings.limits

        methods = [Method(Fixed(order=action), settings.solver) for action in baselines(settings)]
        results = evaluate(self.instance, methods, limits, self.seed)
        return int(read(min(results, key=lambda result: (stopped(result), read(result)))))


class _Batch(NamedTuple):
    """Some policies on one instance."""

    case: Case
    most: float  # the cost at which they are cut off
    numbers: list[int]


def _run_batches(
    batches: Sequence[_Batch], policies: dict[int, Policy]
) -> list[tuple[int | None, list[int]]]:
    """The cost and the uses of each action, batch by batch and individual by individual."""
    players: dict[int, Player] = {}
    results = []
    for case, most, numbers in batches:
        try:
            recall = case.idle.pop()
        except IndexError:
            like = policies[numbers[0]]
            recall = Recall(case.new_play(), like, case.limits(most), case.seed, case.room)
        for number in numbers:
            poll()
            if number not in players:
                players[number] = Player.of(policies[number], recall.play)
            result, uses = recall.episode(players[number])
            cost = int(case.settings.measure.read(result))
            results.append((None if stopped(result) or cost > most else cost, uses))
        case.idle.append(recall)
    return results


class Fitness:
    """Scores individuals on the training instances, which it takes in one seeded order."""

    def __init__(self, instances: Sequence[Instance], settings: Settings, cutoff: float, cycles: int) -> None:
        self._instances, self._settings, self._cutoff = instances, replace(settings, table=None), cutoff
        self._order = np.random.default_rng(derive(settings.seed, "order")).permutation(len(instances))
        self._cases: dict[int, Case] = {}
        self._room = _RECALL_BYTES // max(100, self.count(cycles))
        self.best: list[int] = []  # [case] the best single heuristic's cost

    def count(self, cycle: int) -> int:
        """How many instances the fitness covers in this cycle."""
        return min(FIRST_INSTANCES + cycle, len(self._instances))

    def case(self, place: int) -> Case:
        if place not in self._cases:
            seed = derive(self._settings.seed, "course", place)  # another label would change every seeded run
            self._cases[place] = Case(self._instances[self._order[place]], self._settings, seed, self._room)
        return self._cases[place]

    def prepare(self, cycle: int, executor: Executor) -> None:
        cases = map(self.case, range(len(self.best), self.count(cycle)))
        self.best = self.best + gather(executor.submit(case.best_single) for case in cases)

    def most(self, place: int) -> float:
        return self._cutoff * self.best[place]

    def scored(
        self,
        individuals: Sequence[Individual],
        policies: dict[int, Policy],
        cycle: int,
        executor: Executor,
    ) -> list[Individual]:
        """Each with the scores that it lacked. One with no policy under its number scores 0 throughout."""
        count = self.count(cycle)
        self.prepare(cycle, executor)
        playing = [(one.number, len(one.scores)) for one in individuals if one.number in policies]
        pairs = [(place, number) for place in range(count) for number, known in playing if known <= place]
        # The newest instance goes first: every individual plays it, so a hard one makes the longest tasks.
        pairs.sort(key=lambda pair: -pair[0])
        tasks = []
        for start in range(0, len(pairs), _TASK_SOLVES):
            numbers: dict[int, list[int]] = {}
            for place, number in pairs[start : start + _TASK_SOLVES]:
                numbers.setdefault(place, []).append(number)
            batches = [_Batch(self.case(place), self.most(place), some) for place, some in numbers.items()]
            tasks.append(
                (batches, {number: policies[number] for some in numbers.values() for number in some})
            )
        answers = gather(executor.submit(_run_batches, *task) for task in tasks)
        results = dict(zip(pairs, (result for answer in answers for result in answer), strict=True))

        def completed(one: Individual) -> Individual:
            places = range(len(one.scores), count)
            if one.number not in policies:
                return replace(one, scores=(0.0,) * count)
            costs = [results[place, one.number][0] for place in places]
            uses = [results[place, one.number][1] for place in places] + (
                [list(one.uses)] if one.uses else []
            )
            return replace(
                one,
                scores=(*one.scores, *map(score, self.best[len(one.scores) :], costs, strict=False)),
                uses=tuple(map(sum, zip(*uses, strict=True))),
                cut_off=one.cut_off + costs.count(None),
            )

        return [completed(one) for one in individuals]
