"""What `lcs-cost` and `scorer` ask of real searches: kinds of instance, costs, and whether a gain is real."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
lazy from scipy.special import stdtrit

from nextvar.learners.base import Settings
from nextvar.policies.play import Play
from nextvar.policies.policy import Policy, RuleTable
from nextvar.policies.solve import Method, evaluate
from nextvar.problem.instance import Instance
from nextvar.search.options import Limits
from nextvar.search.result import Result

VALIDATION_SHARE = 0.25
_CONFIDENCE = 0.95  # one-sided


def split(members: Sequence[int], seed: int) -> tuple[list[int], list[int]]:
    """A seeded division into training and validation. A single instance is for training."""
    shuffled = np.random.default_rng(seed).permutation(members).tolist()
    held = min(len(shuffled) - 1, round(VALIDATION_SHARE * len(shuffled) + 0.25))
    return shuffled[held:], shuffled[:held]


def race(
    instance: Instance, policies: Sequence[Policy], settings: Settings, multiple: float, floor: float
) -> tuple[list[float], int]:
    """Each one's cost, and all their nodes. The first's cost plus `floor`, times `multiple`, is the limit."""
    results = race_results(instance, policies, settings, multiple, floor)
    return settings.measure.charges(results), sum(result.nodes for result in results)


def race_results(
    instance: Instance, policies: Sequence[Policy], settings: Settings, multiple: float, floor: float
) -> list[Result]:
    measure = settings.measure

    def limits(earlier: Sequence[Result]) -> Limits:
        if not earlier:
            return settings.limits
        return measure.capped(settings.limits, multiple * (measure.charge(earlier[0]) + floor))

    methods = [Method(policy, settings.solver) for policy in policies]
    return list(evaluate(instance, methods, limits, settings.seed))


def root_state(instance: Instance, features: tuple[str, ...], settings: Settings) -> list[float] | None:
    """The features at the first decision; None if the instance is settled without one."""
    play = Play(instance, settings.solver)
    play.start(RuleTable(features, ("lex",), ()))
    play.step()
    return play.driver.state.tolist() if play.search.decisions else None


def margin(samples: NDArray[np.float64]) -> float:
    """How far chance may have moved the mean of two or more, in one direction, by Student's t."""
    return float(stdtrit(len(samples) - 1, _CONFIDENCE) * (samples.std(ddof=1) / np.sqrt(len(samples))))


def shows_gain(costs: NDArray[np.float64], baseline: NDArray[np.float64]) -> bool:
    """Whether the total is lower, and the paired costs are lower by more than chance would make them."""
    if len(costs) < 2 or costs.sum() >= baseline.sum():
        return False
    offset = 1 + np.median(baseline)  # so that easy instances, which add little to a total, add little noise
    change = np.log((costs + offset) / (baseline + offset))
    return bool(change.mean() + margin(change) < 0)


def verdict(ratio: float | None, single: str, held_out: int, settings: Settings) -> str:
    """What validation found: the learned policy's cost over the single best's, or None for no gain."""
    where = f"on {held_out} validation instance{'' if held_out == 1 else 's'}"
    if ratio is None:
        return f"No reliable gain {where}, so the policy is {single}."
    return f"{settings.measure.change(ratio)} {single} {where}."
