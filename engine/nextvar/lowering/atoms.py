"""An atom is a claim about one variable, packed into a word: x ≥ v, x < v, x = v or x ≠ v.

`atom ^ 1` is its negation. The functions work on numbers, on NumPy arrays and in compiled code alike.
"""

from nextvar.compiler.dialect import inline
from nextvar.problem.arrays import Integers

AT_LEAST, BELOW, EQUAL, UNEQUAL = range(4)
_VALUE = 23  # the bits below the value
MOST_VARIABLES = (1 << _VALUE - 2) - 1  # auxiliary ones included; the last number is kept for NO_ATOM
LARGEST_VALUE = (1 << 63 - _VALUE) - 2  # of any variable, and its negative the least
NO_ATOM = -1


@inline
def at_least[N: (int, Integers)](x: N, value: N | int) -> N:
    return x << 2 | value << _VALUE


@inline
def at_most[N: (int, Integers)](x: N, value: N | int) -> N:
    return x << 2 | BELOW | value + 1 << _VALUE


@inline
def equal[N: (int, Integers)](x: N, value: N | int) -> N:
    return x << 2 | EQUAL | value << _VALUE


@inline
def unequal[N: (int, Integers)](x: N, value: N | int) -> N:
    return x << 2 | UNEQUAL | value << _VALUE


@inline
def variable_of[N: (int, Integers)](atom: N) -> N:
    return atom >> 2 & MOST_VARIABLES


@inline
def relation_of[N: (int, Integers)](atom: N) -> N:
    return atom & 3


@inline
def value_of[N: (int, Integers)](atom: N) -> N:
    return atom >> _VALUE


@inline
def is_true_of(atom: int, value: int) -> bool:
    return (value == value_of(atom) if atom & EQUAL else value >= value_of(atom)) != bool(atom & 1)


@inline
def itself[N: (int, Integers)](x: N) -> N:
    """A *term* is an atom, which counts 1 if it is true, or this: x's own value. `term ^ 1` is then -x."""
    return at_least(x, LARGEST_VALUE + 1)


@inline
def is_itself(term: int) -> bool:
    return value_of(term) == LARGEST_VALUE + 1
