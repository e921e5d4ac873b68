"""The statistics of a paired comparison. The unit is always the instance."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.special import bdtr  # the binomial distribution function

Floats = NDArray[np.float64]

SIGNIFICANCE = 0.05
_BITS = 14
SWAPS = 2**_BITS  # the ways of swapping that are tried, at most
# What a finding needs: six instances that all fall one way just reach it. The test is exact, so at 5% itself
# half of all batches of comparisons between equal methods would hold more than 5% of false findings.
CONVINCING = 1 / 32


class Estimate(NamedTuple):
    ratio: float
    interval: tuple[float, float] | None  # 95%; None with fewer than six instances
    p: float  # two-sided


def ratio_of_totals(costs: Floats, reference: Floats, unit: float) -> Estimate:
    """The ratio, with the p and the interval of one paired permutation test, so that the three agree.

    Were the methods equal, swapping their costs on any subset of the instances would give as likely a
    result. A swap lowers the ratio just when the subset's own ratio is above 1. So p is the share of the
    subsets whose ratio is on the far side of 1, and the middle 95% of their ratios is the interval
    (Hartigan's typical values). It assumes nothing of the costs' distribution.
    """
    order = np.argsort(-abs(costs - reference), kind="stable")
    own, other = (_subset_totals(np.rint(side[order] / unit)).clip(min=1) for side in (costs, reference))
    ratios = np.sort((own / other)[1:])  # the first subset is empty, and counts on both sides
    beyond = 1 + min(np.count_nonzero(ratios <= 1), np.count_nonzero(ratios >= 1))
    tail = int(SIGNIFICANCE / 2 * len(own))
    interval = (float(ratios[tail - 1]), float(ratios[-tail])) if tail else None
    return Estimate(float(own[-1] / other[-1]), interval, min(1.0, 2 * int(beyond) / len(own)))


def _subset_totals(costs: Floats) -> Floats:
    """Totals over every subset, or over `SWAPS` of them. The first is empty and the last is the whole.

    Subset s holds the instances whose code shares an odd number of bits with s. Such subsets form a group
    under swapping, which keeps the test exact, and a Walsh-Hadamard transform sums them all at once.
    """
    bits = min(len(costs), _BITS)
    signed = np.bincount(np.resize(_codes(), len(costs)), costs, 2**bits).astype(float)
    for _ in range(bits):
        even, odd = signed[::2], signed[1::2]
        signed = np.concatenate([even + odd, even - odd])
    totals: Floats = (signed[0] - signed) / 2
    return totals


@cache
def _codes() -> NDArray[np.int64]:
    """A bit of its own for each of the first instances, which differ most; then odd sets of bits."""
    counts = np.array([code.bit_count() for code in range(SWAPS)])
    mixed = np.random.default_rng(0).permutation(np.flatnonzero((counts % 2 == 1) & (counts > 1)))
    return np.concatenate([np.flatnonzero(counts == 1), mixed])


def convincing(p: float, choices: int = 1) -> bool:
    """With Bonferroni's correction, for a pair that was picked from `choices` by the same costs.

    The bar stops at the least p that `SWAPS` can give, which takes 410 choices.
    """
    return p <= min(CONVINCING, max(SIGNIFICANCE / choices, 2 / SWAPS))


def sign_test(count: int, against: int) -> float:
    """The two-sided p."""
    return min(1.0, 2 * float(bdtr(min(count, against), count + against, 0.5)))


def majority(count: int, against: int) -> bool:
    """Whether `count` exceeds `against` by more than chance would make it."""
    return count > against and sign_test(count, against) <= SIGNIFICANCE


def geometric_mean(costs: Floats, floor: float) -> float:
    """Costs below `floor` count as `floor`: one instance that is decided for free must not zero the mean."""
    return float(np.exp(np.log(np.maximum(costs, floor)).mean()))


def gap_closed(total: float, single_best: float, virtual_best: float) -> float | None:
    """0 at the single best's total and 1 at the virtual best's; None where the two are equal."""
    return (single_best - total) / (single_best - virtual_best) if single_best > virtual_best else None
