"""Which action a table of rules or a network takes where, and a few boxes that come near to saying so."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.spatial.distance import cdist

from nextvar.policies.policy import Network, RuleTable
from nextvar.reports.statistics import Floats

Selector = RuleTable | Network
Places = NDArray[np.intp]

FEW_RULES = 12  # so few are a short table as they are
SPREAD = 0.05  # of the states that are drawn around rules
_STATES = 4000
_MOST_REGIONS = 12
_CUTS = 100  # a bound is a whole number of hundredths
_WORTHWHILE = 0.005  # the share of the states that a further region must put right
_CELLS = 1 << 22  # distances that are held at once


def conditions(policy: RuleTable) -> Floats:
    return np.array([rule.condition for rule in policy.rules]).reshape(
        len(policy.rules), len(policy.features)
    )


def decide(policy: Selector, states: Floats) -> Places:
    """The action that the kernel takes in each state."""
    if isinstance(policy, Network):
        for layer in map(np.array, policy.layers):
            sums = states @ layer[:, :-1].T + layer[:, -1]
            states = (1 + np.tanh(sums / 2)) / 2
        largest: Places = sums.argmax(axis=1)
        return largest
    if not policy.rules:
        return np.zeros(len(states), np.intp)
    points, fired = conditions(policy), []
    performance = np.array([rule.performance for rule in policy.rules])
    for some in np.array_split(states, 1 + len(states) * len(points) // _CELLS):
        distance = cdist(some, points, "sqeuclidean")
        matched = distance < policy.radius**2
        best = np.where(matched, performance, -np.inf).argmax(axis=1)
        fired.append(np.where(matched.any(axis=1), best, distance.argmin(axis=1)))
    return np.take([rule.action for rule in policy.rules], np.concatenate(fired))


def follows_searches(policy: Selector) -> bool:
    """Many rules come from covering, so they lie where searches have been."""
    return isinstance(policy, RuleTable) and len(policy.rules) > FEW_RULES


def draw_states(policy: Selector, seed: int) -> Floats:
    random, shape = np.random.default_rng(seed), (_STATES, len(policy.features))
    if isinstance(policy, RuleTable) and follows_searches(policy):
        return random.normal(random.choice(conditions(policy), _STATES), SPREAD, shape).clip(0, 1)
    return random.random(shape)


class Region(NamedTuple):
    """The states with low <= feature < high."""

    low: Floats
    high: Floats
    action: int

    def holds(self, states: Floats) -> NDArray[np.bool_]:
        return np.asarray(((self.low <= states) & (states < self.high)).all(axis=1))


def merge(states: Floats, actions: Places) -> list[Region]:
    """The leaves of a classification tree, pruned by the least price of a leaf that leaves few enough."""
    outside = np.full(states.shape[1], np.inf)
    tree, price = _grow(states, actions, -outside, outside, depth=6), _WORTHWHILE * len(states)
    while len(regions := _prune(tree, price)[1]) > _MOST_REGIONS:
        price *= 1.2
    return regions


class _Node(NamedTuple):
    region: Region
    errors: int
    halves: tuple[_Node, ...] = ()


def _grow(states: Floats, actions: Places, low: Floats, high: Floats, depth: int) -> _Node:
    counts = np.bincount(actions)
    leaf = _Node(Region(low, high, int(counts.argmax())), int(len(actions) - counts.max()))
    if not (depth and leaf.errors and (cut := _purest_cut(states, actions))):
        return leaf
    feature, bound = cut
    below, here = states[:, feature] < bound, np.arange(len(low)) == feature
    lower = _grow(states[below], actions[below], low, np.where(here, bound, high), depth - 1)
    upper = _grow(states[~below], actions[~below], np.where(here, bound, low), high, depth - 1)
    return leaf._replace(halves=(lower, upper))


def _purest_cut(states: Floats, actions: Places) -> tuple[int, float] | None:
    """By Gini's index."""
    bounds = np.arange(1, _CUTS) / _CUTS
    counts = np.zeros((states.shape[1], _CUTS, actions.max() + 1))
    np.add.at(counts, (np.arange(states.shape[1]), np.digitize(states, bounds), actions[:, None]), 1)
    below = counts.cumsum(axis=1)[:, :-1]
    sides = np.array([below, np.bincount(actions) - below])
    sizes = sides.sum(axis=3)
    purity = ((sides**2).sum(axis=3) / sizes.clip(min=1)).sum(axis=0) * sizes.all(axis=0)
    if not purity.any():
        return None
    feature, cut = np.unravel_index(purity.argmax(), purity.shape)
    return int(feature), float(bounds[cut])


def _prune(node: _Node, price: float) -> tuple[float, list[Region]]:
    halves = [_prune(half, price) for half in node.halves]
    if halves and (cost := sum(cost for cost, _ in halves)) < node.errors + price:
        return cost, [region for _, regions in halves for region in regions]
    return node.errors + price, [node.region]
