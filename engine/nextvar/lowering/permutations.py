"""What follows from a permutation's total, which is known however its values are arranged."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from nextvar.control import poll
from nextvar.lowering.domains import Domains
from nextvar.problem.constraints import AllDifferent, Condition, Constraint, Sum
from nextvar.problem.terms import Call, Term, Terms, Variable

_MOST_DIVISIONS = 4  # of one permutation, such as a square's rows, its columns and its blocks


class _Part(NamedTuple):
    variables: set[int]
    result: Terms  # which add up to what the variables do


def implied_sums(domains: Domains, records: tuple[Constraint, ...]) -> Iterator[Sum]:
    """Where equations add up disjoint parts of a permutation, their results and the rest make its total.

    No propagator sees that, as each sees one equation, and clauses learn it only case by case.
    """
    starting: dict[int, list[_Part]] = defaultdict(list)
    for record in records:
        if isinstance(record, Sum) and (part := _part(record)):
            starting[min(part.variables)].append(part)
    for record in records if starting else ():
        if not isinstance(record, AllDifferent) or record.excepted or not (scope := _variables(record.terms)):
            continue
        poll()
        inside = [part for x in sorted(scope) for part in starting[x] if part.variables <= scope]
        values = domains.union(np.array(sorted(scope)), len(scope)) if inside else None
        if values is None or len(values) != len(scope):
            continue
        for rest, results in _divisions(scope, inside):
            if 2 * len(rest) <= len(scope):  # a longer sum would seldom be tight
                terms = (*results, *map(Variable, sorted(rest)))
                yield Sum(terms, (1,) * len(terms), Condition("eq", int(values.sum())))


def _part(record: Sum) -> _Part | None:
    if record.condition.operator != "eq" or not set(record.coefficients) <= {1, -1}:
        return None
    signed = list(zip(record.terms, record.coefficients, strict=True))
    variables = _variables(tuple(term for term, sign in signed if sign == 1))
    result = (record.condition.operand, *(term for term, sign in signed if sign == -1))
    return _Part(variables, result) if variables and Call not in map(type, result) else None


def _variables(terms: Terms) -> set[int]:
    """Empty unless the terms are distinct variables."""
    found = {term.index for term in terms if isinstance(term, Variable)}
    return found if len(found) == len(terms) else set()


def _divisions(scope: set[int], parts: Iterable[_Part]) -> list[tuple[set[int], list[Term]]]:
    """Each part joins the first division that has room for it. Gives what each leaves, and its results."""
    divisions: list[tuple[set[int], list[Term]]] = [(set(scope), []) for _ in range(_MOST_DIVISIONS)]
    for part in parts:
        for rest, results in divisions:
            if part.variables <= rest:
                rest -= part.variables
                results += part.result
                break
    return divisions
