"""Relations on two variables, given as matrices, that have a better encoding than a table."""

from dataclasses import dataclass

import numpy as np

from nextvar.lowering.atoms import at_least, equal
from nextvar.lowering.comparisons import require, require_between, require_either
from nextvar.lowering.draft import Draft
from nextvar.lowering.forms import Forms
from nextvar.problem.arrays import Booleans, Integers

_FEW = 4  # kinds of rows


def stamp(draft: Draft, scopes: Integers, lengths: Integers, columns: Integers, atoms: Integers) -> None:
    """Post the same clauses on each scope. The atoms are about variable 0, and stand for these columns."""
    draft.expect(len(scopes) * len(atoms))
    draft.ragged_clauses(np.tile(lengths, len(scopes)), (at_least(scopes, 0)[:, columns] | atoms).ravel())


def _conjunction(values: Integers, chosen: Booleans) -> list[int] | None:
    """Atoms about variable 0 that all hold of the chosen values alone, if two are enough."""
    places = chosen.nonzero()[0]
    if not len(places):
        return [at_least(0, int(values[-1]) + 1)]
    first, last = int(values[places[0]]), int(values[places[-1]])
    if len(places) == 1:
        return [equal(0, first)]
    if places[-1] - places[0] < len(places):
        return [at_least(0, first)] * bool(places[0]) + [at_least(0, last + 1) ^ 1] * (not chosen[-1])
    return [equal(0, int(values[chosen.argmin()])) ^ 1] if len(places) == len(values) - 1 else None


@dataclass
class Pairs:
    """Each `as_` method posts the relation on all scopes and says so, or else does nothing."""

    draft: Draft
    scopes: Integers  # [row, 2]
    first: Integers  # ascending values that include those of the first column's variables
    second: Integers
    allowed: Booleans

    def turned(self) -> Pairs:
        return Pairs(self.draft, self.scopes[:, ::-1], self.second, self.first, self.allowed.T)

    def as_implications(self) -> bool:
        """A few clauses, where the first variable's values fall into a few plain sets of like ones."""
        kinds: dict[bytes, list[int]] = {}
        for place, row in enumerate(self.allowed):
            kinds.setdefault(row.tobytes(), []).append(place)
            if len(kinds) > _FEW:
                return False
        clauses: list[list[int]] = []
        for places in kinds.values():
            chosen = np.zeros(len(self.first), np.bool_)
            chosen[places] = True
            given, then = _conjunction(self.first, chosen), _conjunction(self.second, self.allowed[places[0]])
            if then is None or (then and given is None):
                return False
            clauses += [[*(atom ^ 1 for atom in given or ()), result] for result in then]
        lengths = np.array([len(clause) for clause in clauses], np.int64)
        columns = np.zeros(lengths.sum(), np.int64)
        columns[lengths.cumsum() - 1] = 1
        stamp(self.draft, self.scopes, lengths, columns, np.array([a for c in clauses for a in c], np.int64))
        return True

    def as_conflicts(self) -> None:
        i, j = (~self.allowed).nonzero()
        atoms = equal(np.zeros(2, np.int64), np.stack([self.first[i], self.second[j]], axis=1)).ravel() ^ 1
        stamp(self.draft, self.scopes, np.full(len(i), 2), np.arange(len(atoms)) % 2, atoms)

    def as_supports(self) -> None:
        """Each value needs one of its partners, which propagates as much as a table does."""
        i, j = self.allowed.nonzero()
        self.draft.supported.append((self.scopes, np.stack([self.first[i], self.second[j]], axis=1)))
        for side in (self, self.turned()):
            rows = np.flatnonzero(~side.allowed.all(axis=1))
            marks = np.concatenate([np.ones((len(rows), 1), np.bool_), side.allowed[rows]], axis=1)
            i, j = marks.nonzero()
            values = np.where(j == 0, side.first[rows[i]], side.second[j - 1])
            atoms = equal(np.zeros_like(values), values) ^ (j == 0)
            stamp(self.draft, side.scopes, marks.sum(axis=1), np.minimum(j, 1), atoms)

    def as_few_clauses(self) -> bool:
        if not self.draft.most.clauses:
            return False
        if self.as_implications() or self.turned().as_implications():
            return True
        if min(self.allowed.shape) <= 2 and self.allowed.size <= 16 * self.draft.most.clauses:
            self.as_supports()
        elif self.allowed.size - np.count_nonzero(self.allowed) <= self.draft.most.clauses // 4:
            self.as_conflicts()
        else:
            return False
        return True

    def as_linear(self) -> bool:
        """Where it is a range of differences, or of sums, that is allowed or forbidden."""
        most = self.draft.most
        large = max(self.allowed.shape) > most.network
        dense = all(v[-1] - v[0] < 2 * len(v) for v in (self.first, self.second))
        for sign, inside in ((-1, True), (-1, False), (1, True), (1, False)):
            second = sign * self.second[::sign]
            band = _band(self.first, second, (self.allowed if inside else ~self.allowed)[:, ::sign])
            if band is None:
                continue
            low, high = band
            forms = Forms(
                self.scopes, np.tile([1, sign], (len(self.scopes), 1)), np.zeros_like(self.scopes[:, 0])
            )
            one_sided = low == self.first[0] + second[0] or high == self.first[-1] + second[-1]
            if inside and (one_sided or large or (dense and high - low > 2)):
                require_between(self.draft, forms, low, high)
            elif not inside and low == high and large:
                require(self.draft, "ne", forms - low)
            elif not inside and (
                large or (dense and low < high and min(self.allowed.shape) > most.narrow // 4)
            ):
                require_either(self.draft, forms - (low - 1), -forms + (high + 1))
            else:
                return False
            return True
        return False


def _band(first: Integers, second: Integers, marked: Booleans) -> tuple[int, int] | None:
    """The range of the marked pairs' sums, if no other pair's sum lies in it."""
    middle = marked[len(marked) // 2]
    if np.count_nonzero(middle[1:] != middle[:-1]) > 1 + (not middle[0]):
        return None
    marked = np.ascontiguousarray(marked)
    rows = marked.any(axis=1)
    if not rows.any():
        return None
    starts = marked.argmax(axis=1)[rows]
    lengths = marked.view(np.uint8).sum(axis=1, dtype=np.uint32)[rows].astype(np.int64)
    ends = starts + lengths - 1
    # A row is one run if it rises once.
    if np.count_nonzero(marked[:, 1:] > marked[:, :-1]) != np.count_nonzero(starts):
        return None
    low, high = int((first[rows] + second[starts]).min()), int((first[rows] + second[ends]).max())
    within = second.searchsorted(high - first, "right") - second.searchsorted(low - first)
    return (low, high) if within.sum() == lengths.sum() else None
