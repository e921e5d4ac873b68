"""A program under construction. Constraints are posted in batches, a row for each."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from nextvar.control import poll
from nextvar.lowering import limits
from nextvar.lowering.domains import Domains, Impossible, row_keys
from nextvar.lowering.primitives import UNWRITTEN, Kind
from nextvar.problem.arrays import Booleans, Integers, groups
from nextvar.problem.instance import Instance

Selection = Integers | slice
NOTHING = np.zeros(0, np.int64)


class Batch(NamedTuple):
    """Constraints of one kind, end to end. Clauses have no scopes until they are final."""

    source: Integers
    arities: Integers
    scopes: Integers
    counts: Integers
    numbers: Integers


class Draft(Domains):
    """`source` names the written constraints in hand. Every array that is posted or split gives each of
    them, in that order, an equal share of its rows; `within` and `cases` keep that so for other selections.
    """

    def __init__(self, instance: Instance, thresholds: limits.Thresholds) -> None:
        super().__init__(instance)
        self.most = thresholds
        self.source = np.full(1, UNWRITTEN)
        self.batches: dict[Kind, list[Batch]] = defaultdict(list)
        self.tables: dict[tuple[int, bytes], tuple[int, Integers]] = {}  # by arity and content, with a number
        self.held: list[Integers] = []  # variables that must not be wide
        self.different: list[tuple[Integers, Integers]] = []  # sources and scopes that may yet get a HALL
        self.resources: list[tuple[int, Integers]] = []  # the source and the scope of each written CUMULATIVE
        self.views = [NOTHING.reshape(0, 2)]  # as a `Program` has them
        self.supported: list[tuple[Integers, Integers]] = []  # likewise
        self._known: dict[Hashable, dict[bytes, int]] = defaultdict(dict)
        self._entries = 0

    def sources(self, count: int) -> Integers:
        share, rest = divmod(count, len(self.source) or 1)
        assert not rest, "the rows are not those of the constraints in hand"
        return self.source.repeat(share)

    @contextmanager
    def within(self, rows: Selection, count: int) -> Iterator[None]:
        """Work on these rows out of `count`."""
        outer, self.source = self.source, self.sources(count)[rows]
        try:
            yield
        finally:
            self.source = outer

    def cases(self, keys: Integers | Booleans) -> Iterator[tuple[int, Selection]]:
        """Each distinct key with its rows, to be worked on before the next is asked for."""
        poll()
        if len(keys) and (keys == keys[0]).all():
            yield int(keys[0]), slice(None)
            return
        for rows in groups(np.asarray(keys, np.int64)):
            poll()
            with self.within(rows, len(keys)):
                yield int(keys[rows[0]]), rows

    def shared(self, name: Hashable, keys: Integers, make: Callable[[Integers], Integers]) -> Integers:
        """A number for each row of keys. `make` gets one row for each key that is new under this name."""
        known, spelled = self._known[name], row_keys(keys)
        new = {key: row for row, key in enumerate(spelled) if key not in known}
        if new:
            rows = np.fromiter(new.values(), np.int64, len(new))
            with self.within(rows, len(keys)):
                known.update(zip(new, make(rows).tolist(), strict=True))
        return np.fromiter(map(known.__getitem__, spelled), np.int64, len(spelled))

    def constants(self, values: Integers) -> Integers:
        return self.shared("constant", values[:, None], lambda rows: self.fresh(values[rows], values[rows]))

    def hold(self, x: Integers) -> None:
        limits.EXTENT.check(int(self.extent(x).max(initial=0)))
        self.held.append(x.ravel())

    def expect(self, entries: int) -> None:
        """Refuse an encoding before its arrays are made."""
        limits.ENTRIES.check(self._entries + entries)

    def add(
        self, kind: Kind, arities: Integers, scopes: Integers, counts: Integers, numbers: Integers
    ) -> None:
        poll()
        self._entries += len(scopes) + len(numbers)
        self.expect(0)
        if len(counts):
            self.batches[kind].append(Batch(self.sources(len(counts)), arities, scopes, counts, numbers))

    def post(self, kind: Kind, scopes: Integers, numbers: Integers = NOTHING) -> None:
        """`numbers` has a row for each scope, or is one row for all."""
        count, arity = scopes.shape
        numbers = np.broadcast_to(numbers, (count, numbers.shape[-1]))
        self.add(
            kind, np.full(count, arity), scopes.ravel(), np.full(count, numbers.shape[1]), numbers.ravel()
        )

    def post_tables(self, scopes: Integers, tables: Sequence[Integers]) -> None:
        """The scopes take the tables in turn."""
        numbers = []
        for tuples in tables:
            key = scopes.shape[1], tuples.tobytes()
            if key not in self.tables:
                self.tables[key] = len(self.tables), np.ascontiguousarray(tuples)
                self._entries += tuples.size
            numbers.append(self.tables[key][0])
        self.hold(scopes)
        self.post(Kind.TABLE, scopes, np.resize(numbers, (len(scopes), 1)))

    def clauses(self, *columns: Integers | None) -> None:
        atoms = beside(*columns)
        if len(atoms) and not atoms.shape[1]:
            raise Impossible
        self.ragged_clauses(np.full(len(atoms), atoms.shape[1]), atoms.ravel())

    def ragged_clauses(self, lengths: Integers, atoms: Integers) -> None:
        self.add(Kind.CLAUSE, NOTHING, NOTHING, lengths, atoms)


def beside(*columns: Integers | None) -> Integers:
    """One matrix from vectors and matrices."""
    return np.concatenate([c[:, None] if c.ndim == 1 else c for c in columns if c is not None], axis=1)


def part(array: Integers | None, rows: Selection) -> Integers | None:
    return None if array is None else array[rows]
