"""The domains at one moment, and what the latest propagation did to them."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from nextvar.lowering.atoms import NO_ATOM
from nextvar.problem.arrays import intervals_of
from nextvar.problem.instance import Booleans, Instance, Integers
from nextvar.search.problem import Problem
from nextvar.stepping.naming import Naming
from nextvar.stepping.replay import words_at
lazy from nextvar.policies.play import Play

REMOVED_EARLIER, JUST_REMOVED, AVAILABLE, ASSIGNED = range(4)
_SPELLED = 4  # a general problem's longer lists of values go as ranges


class Snapshot(NamedTuple):
    words: Integers
    sizes: Integers  # [variable]
    low: Integers  # [variable] of a general problem
    high: Integers

    def has(self, p: Problem, x: int, codes: Integers) -> Integers:
        if not p.general:
            return np.asarray(self.words[p.first_word[x] + (codes >> 6)] >> (codes & 63) & 1)
        within = (self.low[x] <= codes) & (codes <= self.high[x]) & (self.sizes[x] > 0)
        bits = 1 if p.wide[x] else self.words.take(p.origin[x] + (codes >> 6), mode="clip") >> (codes & 63)
        return np.asarray(within * (bits & 1))


@dataclass(frozen=True)
class Domains:
    """Of the declared variables. Rows are unpacked on demand, as a screen shows few of a large instance's."""

    naming: Naming
    before: Snapshot
    now: Snapshot
    assigned: Booleans
    current: bool = True  # otherwise the search has ended elsewhere, and its trail does not lead here

    @property
    def instance(self) -> Instance:
        return self.naming.instance

    def row(self, variable: int) -> Integers:
        """The standing of each of the variable's values, which `naming.is_listed` says are few enough."""
        codes = self.naming.codes(variable)
        before, now = (then.has(self.naming.problem, variable, codes) for then in (self.before, self.now))
        standing: Integers = before + now * (1 + self.assigned[variable])
        return standing

    def standings(self, variable: int) -> list[tuple[int, int, int]]:
        """The `row`, with each value and its code."""
        columns = self.instance.domain(variable), self.naming.codes(variable), self.row(variable)
        return list(zip(*(column.tolist() for column in columns), strict=True))

    @cached_property
    def least(self) -> Integers:
        """[variable] its least value, if it has one."""
        p, instance = self.naming.problem, self.instance
        if p.general:
            return self.now.low[: p.declared]
        first, words = p.first_word[:-1], self.now.words[: p.first_word[-1]].view(np.uint64)
        word = np.minimum.reduceat(np.where(words, np.arange(len(words)), len(words) - 1), first)
        initial = p.initial[: len(words)].view(np.uint64)
        before = np.append(0, np.bitwise_count(initial).cumsum()).astype(np.int64)
        below = np.bitwise_count(initial[word] & ~words[word] & (words[word] - np.uint64(1)))
        places = instance.domain_start + before[word] - before[first] + below
        return np.append(instance.values, 0).take(places, mode="clip")

    def lost(self, variable: int, most: int = 100) -> list[str]:
        """The first values that it has just lost. Of very many, the ranges beyond its bounds."""
        x, before, now = variable, self.before, self.now
        if self.naming.is_listed(x):
            values = self.instance.domain(x)[self.row(x) == JUST_REMOVED]
            if len(values) <= _SPELLED or not self.naming.problem.general:
                return [str(self.instance.label(x, value)) for value in values[:most]]
            ranges = intervals_of(values)[:most].tolist()
        elif now.sizes[x]:
            ranges = [(before.low[x], now.low[x] - 1), (now.high[x] + 1, before.high[x])]
        else:
            ranges = [(before.low[x], before.high[x])]
        label = partial(self.naming.label, x)
        return [label(a) if a == b else f"{label(a)}..{label(b)}" for a, b in ranges if a <= b]

    def is_ruled_out(self, variable: int, code: int) -> bool:
        """By lowering, in a general problem."""
        p = self.naming.problem
        return not first_snapshot(p).has(p, variable, np.array(code))

    def narrowed(self, variable: int) -> int:
        """How many of its values lowering has ruled out."""
        p = self.naming.problem
        if not p.general:
            return 0
        return int(self.instance.domain_size[variable] - _size(self.naming, first_snapshot(p), variable))

    def sizes(self) -> Integers:
        return self.now.sizes[: len(self.assigned)]

    def losses(self) -> Integers:
        """How many values each variable has just lost."""
        return self.before.sizes[: len(self.assigned)] - self.sizes()


def _size(naming: Naming, then: Snapshot, x: int) -> int:
    """The kernel's own count takes in the gaps of a domain that it was given as intervals."""
    if not naming.problem.wide[x]:
        return int(then.has(naming.problem, x, naming.codes(x)).sum())
    first, last = naming.instance.intervals(x).T
    return int((np.minimum(last, then.high[x]) - np.maximum(first, then.low[x]) + 1).clip(0).sum())


def first_snapshot(p: Problem) -> Snapshot:
    """Of a general problem, as lowering leaves it."""
    return Snapshot(p.initial, p.initial_size.astype(np.int64), p.low, p.high)


def snapshot_of(p: Problem, words: Integers) -> Snapshot:
    """Of a binary problem."""
    counts = np.bitwise_count(words[: p.first_word[-1]].view(np.uint64)).astype(np.int64)
    return Snapshot(words, np.add.reduceat(counts, p.first_word[:-1]), words[:0], words[:0])


def rewound(play: Play, mark: int) -> Snapshot:
    """The domains when the trail was this long."""
    p, d, words = play.search.problem, play.search.domains, words_at(play.search, mark)
    if not p.general:
        return snapshot_of(p, words)
    t, since = d.trail, np.arange(mark, d.trail.size)
    sizes, low, high = d.size.astype(np.int64), d.bound[::4].copy(), d.bound[1::4].copy()
    since = since[t.atom[since] != NO_ATOM]
    np.maximum.at(sizes, t.variable[since], t.sizes[since])
    np.minimum.at(low, t.variable[since], t.low[since])
    np.maximum.at(high, t.variable[since], t.high[since])
    then, instance = Snapshot(words, sizes, low, high), play.instance
    if p.initial_size.all():
        np.copyto(sizes, high - low + 1, where=p.wide > 0)  # the kernel caps them
        for x in np.flatnonzero(instance.high - instance.low >= instance.domain_size).tolist():
            if p.wide[x] or x in instance.wide:
                sizes[x] = _size(Naming(instance, p), then, x)
    return then


def domains_of(play: Play, wiped: int | None = None) -> Domains:
    """An optimisation that has ended is shown at its best solution, and a search without one at its root."""
    s, f = play.search, play.search.frames
    naming = Naming(play.instance, s.problem)
    assigned = s.domains.assigned[: s.problem.declared].astype(np.bool_)
    if play.finished and s.goal != NO_ATOM:
        values = s.solution.copy()
        best = Snapshot(np.full_like(s.domains.bits, -1), np.ones_like(values), values, values)
        return Domains(naming, best, best, np.ones_like(assigned), current=False)
    if play.finished and s.nodes and not s.solutions:
        root = rewound(play, min(int(f.trail[1]), s.domains.trail.size))
        return Domains(naming, root, root, np.zeros_like(assigned), current=False)
    now = rewound(play, s.domains.trail.size)
    if wiped is not None and s.problem.general:  # the kernel stops short of emptying it
        now.sizes[wiped], assigned[wiped] = 0, False
    return Domains(naming, rewound(play, int(f.trail[f.depth]) if f.depth else 0), now, assigned)
