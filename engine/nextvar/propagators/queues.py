"""Numbered things that wait their turn, each at most once."""

from typing import Self

from nextvar.compiler.bits import bit, from_bit, highest, lowest, through_lowest
from nextvar.compiler.dialect import inline
from nextvar.compiler.structs import Bytes, Ints, Longs, Struct


class Queue(Struct):
    """First in, first out."""

    ring: Ints
    queued: Bytes  # [thing]
    head: int
    tail: int

    @classmethod
    def of(cls, things: int) -> Self:
        return cls().allocate(ring=1 << things.bit_length(), queued=things)


@inline
def push(q: Queue, thing: int) -> None:
    if not q.queued[thing]:
        q.queued[thing], q.ring[q.tail & len(q.ring) - 1] = 1, thing
        q.tail += 1


@inline
def pop(q: Queue) -> int:
    thing = int(q.ring[q.head & len(q.ring) - 1])
    q.queued[thing] = 0
    q.head += 1
    return thing


@inline
def is_empty(q: Queue) -> bool:
    return q.head == q.tail


@inline
def clear(q: Queue) -> None:
    for slot in range(q.head, q.tail):
        q.queued[q.ring[slot & len(q.ring) - 1]] = 0
    q.head = q.tail = 0


class Sweep(Struct):
    """Like a lift: up through the numbers as far as any waits, and then down again."""

    waiting: Longs  # a bit each
    count: int
    at: int
    falling: bool

    @classmethod
    def of(cls, things: int) -> Self:
        return cls().allocate(waiting=(things >> 6) + 1)


@inline
def summon(w: Sweep, thing: int) -> None:
    w.count += w.waiting[thing >> 6] & bit(thing) == 0
    w.waiting[thing >> 6] |= bit(thing)


@inline
def next_stop(w: Sweep) -> int:
    """Something must be waiting."""
    word = w.at >> 6
    ahead = w.waiting[word] & (through_lowest(bit(w.at)) if w.falling else from_bit(w.at))
    while not ahead:
        if word == (0 if w.falling else len(w.waiting) - 1):
            w.falling = not w.falling
        else:
            word += -1 if w.falling else 1
        ahead = w.waiting[word]
    w.at = 64 * word + (highest(ahead) if w.falling else lowest(ahead))
    w.waiting[word] ^= bit(w.at)
    w.count -= 1
    return w.at


@inline
def dismiss(w: Sweep) -> None:
    for word in range(len(w.waiting) if w.count else 0):
        w.waiting[word] = 0
    w.count, w.at, w.falling = 0, 0, False
