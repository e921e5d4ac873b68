"""The instance, as a plug-in sees it."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nextvar.errors import NextvarError
from nextvar.problem.constraints import Extension, Intension
from nextvar.problem.instance import Booleans, Instance, Integers
from nextvar.problem.terms import variables_in
lazy from nextvar.problem.describing import kind_of

MOST_LISTED = 1 << 24  # values of a domain that are written out for a plug-in


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    array.setflags(write=False)
    return array


def check_variable(x: int, count: int) -> None:
    if not (isinstance(x, int | np.integer) and 0 <= x < count):
        raise NextvarError(f"a variable is a number from 0 to {count - 1}, not {x!r:.60}")


def check_listable(size: int, name: str) -> None:
    if size > MOST_LISTED:
        raise NextvarError(f"{name} has more than the {MOST_LISTED:,} values that can be listed")


class Constraint(tuple[int, ...]):
    """Its variables, each once."""

    kind = "binary"  # or else its name in XCSP3

    @classmethod
    def of(cls, kind: str, scope: Iterable[int]) -> Self:
        constraint = cls(scope)
        constraint.kind = kind
        return constraint

    @property
    def scope(self) -> tuple[int, ...]:
        return tuple(self)


class Problem:
    """Read-only. A variable is its place in `names`, and a value is a number, as in `Instance.label`."""

    def __init__(self, instance: Instance) -> None:
        self.instance, self.names = instance, instance.variables

    def __repr__(self) -> str:
        return f"<Problem of {self.instance!r}>"

    def __deepcopy__(self, _: object) -> Self:
        return self

    def domain(self, x: int) -> Integers:
        """Its values before the search, ascending."""
        check_variable(x, len(self.names))
        check_listable(self.instance.domain_size[x], self.names[x])
        return read_only(self.instance.domain(x).view())

    def neighbours(self, x: int) -> Integers:
        """The other variables of its constraints, ascending."""
        check_variable(x, len(self.names))
        return np.array(sorted(set().union(*self._constraints_on[x]) - {x}), np.int64)

    def table(self, x: int, y: int) -> Booleans:
        """Whether the binary constraint on the two allows `domain(x)[i]` with `domain(y)[j]`, at [i, j]."""
        rows, columns = len(self.domain(x)), len(self.domain(y))
        if x == y:
            raise NextvarError(f"a table needs two variables, not {self.names[x]} twice")
        constraint = self._pairs.get((min(x, y), max(x, y)))
        if constraint is None:
            return np.broadcast_to(True, (rows, columns))
        table = self.instance.table(constraint)
        return read_only(table if x < y else table.T)

    @cached_property
    def constraints(self) -> tuple[Constraint, ...]:
        found = list(map(Constraint, self.instance.scopes.tolist()))
        for record in self.instance.constraints:
            if isinstance(record, Intension | Extension):
                scopes = record.scopes.tolist()
            else:
                scopes = [sorted(set(variables_in(record)))]
            found += [Constraint.of(kind_of(record), scope) for scope in scopes]
        return tuple(found)

    @cached_property
    def _pairs(self) -> dict[tuple[int, int], int]:
        return {(x, y): constraint for constraint, (x, y) in enumerate(self.instance.scopes.tolist())}

    @cached_property
    def _constraints_on(self) -> list[list[Constraint]]:
        on: list[list[Constraint]] = [[] for _ in self.names]
        for constraint in self.constraints:
            for x in constraint:
                on[x].append(constraint)
        return on
