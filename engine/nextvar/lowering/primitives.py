"""What lowering hands to the search: variables, and constraints of a few kinds."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from nextvar.problem.arrays import Booleans, Integers

MOST_BITS = 1 << 17  # from the least to the greatest value of a variable that is not wide
LARGEST_SUM = 1 << 61  # of |coefficient × value| over a linear constraint's terms, with its bound
# Sources that are no record: the network or a domain; a sum that follows from a permutation's total.
UNWRITTEN, IMPLIED = -1, -2


class Kind(IntEnum):
    """Each has a scope of variables and a row of numbers. A constant is a variable with one value.

    A variable may stand in a scope more than once, and may be wide, unless the kind says otherwise.
    """

    # One of the numbers, which are atoms, is true. The scope is the atoms' variables, one for each. There
    # are at least two, and none is true or false in the initial domains.
    CLAUSE = 0
    # Σ coefficient × variable ≤ bound. The numbers are the coefficients, none 0, and then the bound. The
    # variables are distinct. A guard is one more term, with a coefficient that just lifts the bound.
    LINEAR = 1
    # The scope, distinct and not wide, matches a tuple of `tables[numbers[0]]`.
    TABLE = 2
    # No value but the numbers is taken twice. Values are struck out as variables become fixed. None is wide.
    DISTINCT = 3
    # The scope's variables, which are distinct, all differ. It reasons on bounds (Hall intervals) alone.
    HALL = 4
    # The scope is an index, not wide, a result, and then the list, where the index counts from numbers[0].
    ELEMENT = 5
    # The scope's first is the greatest of the others if numbers[0] is 1, and the least if it is -1. Bounds.
    EXTREMUM = 6
    # The scope's first is the product of the other two. Bounds.
    PRODUCT = 7
    # The scope is a capacity, then the origin, length and height of each task, the last two never negative.
    # The heights of the tasks that run at any one time add up to no more than the capacity. Time-tabling.
    CUMULATIVE = 8
    # As `constraints.Circuit`, on distinct variables within 0..n-1, not wide, which a DISTINCT keeps apart.
    CIRCUIT = 9
    # For k numbers, which ascend, the scope's first k count how many of the others, not wide, take each.
    CARDINALITY = 10
    # The scope of a CUMULATIVE, which other constraints enforce. It only looks for overloaded windows.
    ENERGY = 11


class Rows(NamedTuple):
    """Row i is `items[first[i] : first[i + 1]]`."""

    first: Integers
    items: Integers


@dataclass(frozen=True)
class Program:
    """The instance's variables come first. Each auxiliary one is a function of them, so counts stay right."""

    impossible: bool  # lowering has shown that there is no solution, and the rest need not mean anything
    low: Integers  # [variable] a value of its domain, as `high` is
    high: Integers
    wide: Booleans  # [variable] it is held as two bounds, and can lose no value between them
    holes: Integers  # [hole, 2] a variable that is not wide, and a value between its bounds that it lacks
    network: Integers  # the constraints of the instance's network that stay in it; no variable is wide

    kind: Integers  # [constraint] ascending
    scopes: Rows
    numbers: Rows
    # [constraint] its record in `Instance.constraints`, UNWRITTEN or IMPLIED. One more than the last
    # is the objective.
    source: Integers
    tables: tuple[Integers, ...]  # [tuple, arity] at least one tuple; ANY matches every value

    # [row, 2] an auxiliary Boolean and an atom. It is 1 when one of its atoms, all on one variable, is true.
    views: Integers

    objective: int | None  # the variable that equals the instance's objective

    # Binary tables that became a clause for each value: the scopes [row, 2], and their tuples.
    supported: tuple[tuple[Integers, Integers], ...] = ()
