"""Packs an instance's domains and tables into bits, each distinct table once."""

from typing import NamedTuple

import numpy as np

from nextvar.compiler.bits import bit, popcount
from nextvar.compiler.dialect import inline
from nextvar.compiler.pieces import Piece
from nextvar.compiler.structs import Bytes, IntRows, LongRows, Longs, Struct
from nextvar.control import poll
from nextvar.problem.arrays import classify_columns, offsets
from nextvar.problem.instance import Instance, Integers

DIFFERENT = 1  # the table forbids all equal values
NOT_EQUAL = 2  # and nothing else
_SLICE = 5_000_000  # cells, which take some milliseconds


class Tables(NamedTuple):
    """Constraints with equal cells over equal domains share a table."""

    scopes: Integers  # [constraint, side]
    table_of: Integers  # [constraint]
    scope: Integers  # [table, side] of one such constraint
    start: Integers  # [table] in `Instance.cells`

    @classmethod
    def of(cls, instance: Instance, constraints: Integers, *traits: Integers) -> Tables:
        """Domains are equal only if their variables have equal `traits` too."""
        scopes, starts = instance.scopes[constraints], instance.table_start[constraints]
        keys = np.vstack([starts, *(trait[scopes.T] for trait in (instance.domain_start, *traits))])
        table_of, example = classify_columns(keys) if len(starts) else (starts, starts)
        return cls(scopes, table_of, scopes[example], starts[example])

    def lengths(self, extent: Integers) -> Integers:
        """[table, side] the words of that side's rows."""
        return extent[self.scope] * ((extent[self.scope[:, ::-1]] + 63) // 64)


class Packing(Struct):
    # As in the Instance and the Problem:
    values: Longs
    domain_start: Longs
    domain_size: Longs
    cells: Bytes
    bit_of: Longs  # a value whose bit is outside its variable's extent is left out
    first_bit: Longs  # [variable] in `bit_of`
    extent: Longs
    span: Longs

    table_of: Longs  # as in `Tables`
    scope: LongRows
    table_start: Longs

    domains: Longs  # [word]
    first_row: LongRows  # [table, side] the rows of that side's values, in `supports`
    supports: Longs
    slack: IntRows  # [table, side] the most values of that side that one value of the other forbids
    differs: Bytes  # [table]

    # How far packing has got.
    table: int
    side: int
    value: int  # its position in the domain
    forbidden: int  # pairs, on this side so far


def pack(
    instance: Instance,
    tables: Tables,
    bit_of: Integers,
    first_bit: Integers,
    sizes: Integers,
    extent: Integers,
) -> Packing:
    span, lengths, count = (extent + 63) // 64, tables.lengths(extent), len(tables.start)
    packing = Packing(
        values=instance.values,
        domain_start=instance.domain_start,
        domain_size=sizes,
        cells=instance.cells.view(np.uint8),
        bit_of=bit_of,
        first_bit=first_bit,
        extent=extent,
        span=span,
        table_of=tables.table_of,
        scope=tables.scope,
        table_start=tables.start,
        first_row=offsets(lengths.ravel()).reshape(-1, 2),
    ).allocate(domains=int(span.sum()), supports=int(lengths.sum()), slack=(count, 2), differs=count)
    while pack_some(packing):
        poll()
    return packing


@inline
def _pack_row(k: Packing, table: int, side: int, a: int) -> None:
    """Fill in the row of one value, by its position, and note it in the other side's slack."""
    x, y = k.scope[table, side], k.scope[table, 1 - side]
    size, others, own = k.domain_size[y], k.first_bit[y], k.bit_of[k.first_bit[x] + a]
    down, across = (size, 1) if side == 0 else (1, k.domain_size[x])
    if not 0 <= own < k.extent[x]:
        return
    row, cell = k.first_row[table, side] + own * k.span[y], k.table_start[table] + a * down
    if k.bit_of[others] == 0 and k.bit_of[others + size - 1] == size - 1 == k.extent[y] - 1:
        for word in range(k.span[y]):
            bits = 0
            for b in range(min(64, size - 64 * word)):
                bits |= k.cells[cell + (64 * word + b) * across] << b
            k.supports[row + word] = bits
    else:
        for b in range(size):
            value = k.bit_of[others + b]
            if 0 <= value < k.extent[y]:
                k.supports[row + (value >> 6)] |= k.cells[cell + b * across] << (value & 63)
    conflicts = size
    for word in range(k.span[y]):
        conflicts -= popcount(k.supports[row + word])
    k.slack[table, 1 - side] = max(k.slack[table, 1 - side], conflicts)
    k.forbidden += conflicts


@inline
def _classify(k: Packing, table: int, forbidden: int) -> int:
    x, y = k.scope[table, 0], k.scope[table, 1]
    a = b = equal = 0
    while a < k.domain_size[x] and b < k.domain_size[y]:
        left, right = k.values[k.domain_start[x] + a], k.values[k.domain_start[y] + b]
        if left == right:
            if k.cells[k.table_start[table] + a * k.domain_size[y] + b]:
                return 0
            equal += 1
        a += left <= right
        b += right <= left
    return NOT_EQUAL if forbidden == equal else DIFFERENT


@inline
def _pack_domains(k: Packing) -> None:
    first = 0
    for x in range(len(k.span)):
        for a in range(k.domain_size[x]):
            value = k.bit_of[k.first_bit[x] + a]
            if 0 <= value < k.extent[x]:
                k.domains[first + (value >> 6)] |= bit(value)
        first += k.span[x]


@Piece
def pack_some(k: Packing) -> int:
    """A slice of the work; 0 once it is all done."""
    cells = 0
    while k.table < len(k.table_start):
        while k.value < k.domain_size[k.scope[k.table, k.side]]:
            if cells > _SLICE:
                return 1
            _pack_row(k, k.table, k.side, k.value)
            k.value, cells = k.value + 1, cells + k.domain_size[k.scope[k.table, 1 - k.side]]
        if k.side:
            k.differs[k.table] = _classify(k, k.table, k.forbidden)
        k.table, k.side, k.value, k.forbidden = k.table + k.side, 1 - k.side, 0, 0
    _pack_domains(k)
    return 0
