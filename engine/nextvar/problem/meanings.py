"""What each global constraint and objective means, evaluated on one value for each variable."""

import math
from collections import Counter
from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import assert_never

import numpy as np

from nextvar.problem import constraints as c
from nextvar.problem.arrays import Integers
from nextvar.problem.evaluation import apply, value_of
from nextvar.problem.terms import Term, Terms, Variable


class _Undefined(Exception):
    pass


class Evaluator:
    def __init__(self, values: list[int]) -> None:
        self._values = values
        self._known: dict[int, list[int]] = {}  # by identity, since a group shares its lists

    def _value(self, term: Term) -> int:
        if isinstance(term, int):
            return term
        value = value_of(term, self._values)
        if value is None:
            raise _Undefined
        return int(value)

    def _list(self, terms: Terms) -> list[int]:
        if id(terms) not in self._known:
            values = self._values
            self._known[id(terms)] = [
                values[t.index] if type(t) is Variable else self._value(t) for t in terms
            ]
        return self._known[id(terms)]

    def _meets(self, value: int, condition: c.Condition) -> bool:
        if condition.operator in ("in", "notin"):
            return any(low <= value <= high for low, high in condition.ranges) == (condition.operator == "in")
        return bool(apply(condition.operator, (value, self._value(condition.operand))))

    def _products(self, record: c.Sum | c.Objective) -> list[int]:
        return list(map(int.__mul__, self._list(record.terms), self._list(record.coefficients), strict=True))

    def objective(self, objective: c.Objective) -> int | None:
        try:
            products = self._products(objective)
        except _Undefined:
            return None
        return _KINDS[objective.kind](products)

    def accepts(self, record: c.Global) -> bool:
        try:
            return self._holds(record)
        except _Undefined:
            return False

    def _holds(self, record: c.Global) -> bool:
        values, meets = self._list, self._meets
        match record:
            case c.Sum():
                return meets(sum(self._products(record)), record.condition)
            case c.AllDifferent(terms, excepted):
                return {value for value, n in Counter(values(terms)).items() if n > 1} <= set(excepted)
            case c.AllDifferentLists(lists, tuples):
                return {row for row, n in Counter(tuple(values(t)) for t in lists).items() if n > 1} <= set(
                    tuples
                )
            case c.Count(terms, wanted, condition):
                return meets(sum(map(set(values(wanted)).__contains__, values(terms))), condition)
            case c.NValues(terms, condition, excepted):
                return meets(len(set(values(terms)) - set(excepted)), condition)
            case c.Cardinality(terms, wanted, occurs, closed):
                counts, keys = Counter(values(terms)), values(wanted)
                right = all(meets(counts[key], each) for key, each in zip(keys, occurs, strict=True))
                return right and (not closed or counts.keys() <= set(keys))
            case c.Extremum(largest, terms, condition):
                return bool(terms) and meets((max if largest else min)(values(terms)), condition)
            case c.ExtremumArg(largest, terms, rank, condition):
                best = (max if largest else min)(listed := values(terms), default=None)
                places = [place for place, value in enumerate(listed) if value == best]
                ranked = {"any": places, "first": places[:1], "last": places[-1:]}[rank]
                return any(meets(place, condition) for place in ranked)
            case c.Element(terms, shape, indices, condition):
                listed, place = values(terms), 0
                for index, length in zip(values(indices), shape, strict=True):
                    if not 0 <= index < length:
                        return False
                    place = place * length + index
                return meets(listed[place], condition)
            case c.Lex(lists, strict):
                return all(a < b if strict else a <= b for a, b in pairwise(list(map(values, lists))))
            case c.Channel(first, second):
                back = values(second)
                return all(0 <= j < len(back) and back[j] == i for i, j in enumerate(values(first)))
            case c.Precedence(terms, order, covered):
                seen = tuple(filter(set(order).__contains__, dict.fromkeys(values(terms))))
                return seen == (order if covered else order[: len(seen)])
            case c.Regular(terms, transitions, finals):
                return _spells(values(terms), transitions, finals)
            case c.NoOverlap(origins, lengths, zero_ignored):
                boxes = zip(map(values, origins), map(values, lengths), strict=True)
                return _apart([box for box in boxes if not zero_ignored or all(box[1])])
            case c.Cumulative(origins_, lengths_, heights, condition):
                changes: Counter[int] = Counter()
                for origin, length, height in zip(*map(values, (origins_, lengths_, heights)), strict=True):
                    changes[origin] += height
                    changes[origin + max(length, 0)] -= height
                loads = accumulate((changes[time] for time in sorted(changes)), initial=0)
                return all(meets(load, condition) for load in set(loads))
            case c.Circuit(terms, size):
                nodes = _cycle(values(terms))
                return nodes > 0 and (size is None or nodes == self._value(size))
            case c.BinPacking(terms, sizes, conditions, used):
                bins: Counter[int] = Counter()
                for place, weight in zip(values(terms), sizes, strict=True):
                    bins[place] += weight
                right = all(meets(bins[place], each) for place, each in enumerate(conditions))
                return right and (used is None or all(meets(load, used) for load in bins.values()))
        assert_never(record)


_KINDS: dict[str, Callable[[list[int]], int]] = {
    "sum": sum,
    "product": math.prod,
    "minimum": min,
    "maximum": max,
    "nValues": lambda values: len(set(values)),
}


def _spells(word: list[int], transitions: Integers, finals: tuple[int, ...]) -> bool:
    sources, labels, targets = transitions.T
    states = np.zeros(1 + max(sources.max(initial=0), targets.max(initial=0), *finals), np.bool_)
    states[0] = True
    for value in word:
        taken = states[sources] & (labels == value)
        states[:] = False
        states[targets[taken]] = True
    return bool(states[list(finals)].any())


def _apart(boxes: list[tuple[list[int], list[int]]]) -> bool:
    """A sweep along the first dimension, which compares each box only with those not yet passed."""
    open_boxes: list[tuple[list[int], list[int]]] = []
    for origin, length in sorted(boxes):
        open_boxes = [(o, n) for o, n in open_boxes if o[0] + n[0] > origin[0]]
        for other in open_boxes:
            if all(a + m > b and b + n > a for a, m, b, n in zip(origin, length, *other, strict=True)):
                return False
        open_boxes.append((origin, length))
    return True


def _cycle(successors: list[int]) -> int:
    """The length of the one cycle that is no self-loop, or 0 if the successors are anything else."""
    moved = [node for node, successor in enumerate(successors) if node != successor]
    if not moved or sorted(successors) != list(range(len(successors))):
        return 0
    node, length = successors[moved[0]], 1
    while node != moved[0]:
        node, length = successors[node], length + 1
    return length if length == len(moved) else 0
