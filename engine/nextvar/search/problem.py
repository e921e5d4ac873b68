"""An instance as the kernel reads it."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, cast

from nextvar.compiler.bits import bit, popcount, through_lowest
from nextvar.compiler.dialect import inline
from nextvar.compiler.pieces import Pins
from nextvar.compiler.structs import Bytes, Constant, Floats, Ints, Longs, Struct
from nextvar.lowering.primitives import Program
from nextvar.search.network import Network

NONE = -1
MOST_SIZE = 1 << 30  # what the size of a wider domain is taken to be
MOST_SPARE_VALUE = 1 << 38


class Problem(Struct, shared=True):
    """Searches on any thread share it. Domains are bitsets, and the network knows a value by its bit.

    A `general` problem has more than a network. Its variables also have bounds, a wide one nothing else,
    and a value's bit is its distance from the variable's `base`.
    """

    general: Constant
    single: Constant  # every domain is one word, so the variable's number is its word's
    variables: Constant
    declared: Constant  # the instance's own come first
    # From here on they are wide, in no constraint, and count as assigned: a search may give them a meaning.
    first_spare: Constant
    words: Constant  # of the longest domain
    width: Constant  # one more than the highest bit of any variable
    values: Constant  # the sum of the sizes of the domains that have bits
    interchangeable: Constant  # all domains are equal and every constraint is not-equal
    patternless: Constant  # it looks random: short domains, and hardly a table used twice
    seconds: float  # what it took to build this

    network: Network
    bit_of: Longs  # [like Instance.values] ascending within a domain
    frame: Longs  # [variable] two variables of one frame give equal values the same bit
    first_value: Longs  # [variable + 1] first_value[x] + v numbers all the bits of all variables
    first_word: Longs  # [variable + 1]
    initial: Longs  # [word]
    initial_size: Ints  # [variable]
    log2: Floats  # of small whole numbers

    # General problems only.
    low: Longs  # [variable] at the start
    high: Longs
    wide: Bytes
    base: Longs  # [variable] a multiple of 64, so that equal values have the same bit in their words
    origin: Longs  # [variable] value v is in word `origin + (v >> 6)`
    objective: Constant  # its variable, or NONE
    sense: Constant  # 1 to maximise, -1 to minimise
    first_member: Longs  # [constraint + 1] as in the `Program`
    member: Ints
    first_number: Longs
    numbers: Longs

    def __init__(self, program: Program | None, **values: object) -> None:
        super().__init__(**values)
        self.program = program
        self.arrays: dict[str, Longs] = {}  # as the instance has them
        self._derived: dict[object, Any] = {}

    @cached_property
    def longest_scope(self) -> int:
        return int((self.first_member[1:] - self.first_member[:-1]).max(initial=0))

    @property
    def pins(self) -> Pins:
        """What pieces are specialised to. Each has a variant for those of these that it reads."""
        n = self.network
        shape = ("short", n.short), ("lane_bits", n.lane_bits), ("lane_count", n.lane_count)
        return ("general", self.general), ("single", self.single), *shape

    def derived[T](self, derive: Callable[[Problem], T]) -> T:
        """Read-only tables that some part of a search needs, worked out once for all searches."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return cast("T", self._derived[derive])


@inline
def first_word(p: Problem, x: int) -> int:
    return x if p.single else int(p.first_word[x])


@inline
def span_of(p: Problem, x: int) -> int:
    """The words of x's domain; loops over them vanish from a piece that pins `single`."""
    return 1 if p.single else int(p.first_word[x + 1] - p.first_word[x])


@inline
def base_of(p: Problem, x: int) -> int:
    """What atoms call the value of x's lowest bit."""
    return int(p.base[x]) if p.general else 0


@inline
def is_wide(p: Problem, x: int) -> bool:
    return bool(p.general and p.wide[x])


@inline
def members_of(p: Problem, constraint: int) -> range:
    return range(p.first_member[constraint], p.first_member[constraint + 1])


@inline
def position_of(p: Problem, x: int, value: int) -> int:
    """Where the value is in x's domain, as the instance lists it."""
    first = first_word(p, x)
    position = popcount(p.initial[first + (value >> 6)] & through_lowest(bit(value))) - 1
    for word in range(value >> 6):
        position += popcount(p.initial[first + word])
    return position
