"""From the author of a change on the trail to the constraint, as the instance has it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nextvar.lowering.primitives import IMPLIED
from nextvar.problem.constraints import Extension, Intension, Objective
from nextvar.problem.terms import variables_in
from nextvar.search.problem import Problem
from nextvar.search.state import Search
from nextvar.stepping.naming import Naming
from nextvar.stepping.wording import pair_words, record_words
lazy from nextvar.propagators.clauses import Clauses
lazy from nextvar.propagators.cliques import Cliques
lazy from nextvar.propagators.linear import Linear

_PLAIN = {
    "decision": "the decision",
    "refutation": "the failure of the opposite branch",
    "goal": "the need to beat the best solution",
    "root": "what the search has proved outright",
    "learned": "a clause learned earlier",
    "cut": "a bound on the objective, by the linear relaxation or by cores",
    "nogood": "a nogood from an earlier run",
    "symmetry": "symmetry: the values are interchangeable",
    "total": "the total of a permutation, and the sums of its parts",
    "domain": "a domain, or a constraint on a pair",
}
_LISTED = 5


class Ground(NamedTuple):
    kind: str  # "written", "pair", "clique" or one of `_PLAIN`
    scope: tuple[int, ...] = ()  # of a pair or a clique
    source: int = 0  # of a written constraint, as in the `Program`
    rows: tuple[int, ...] = (0,)  # of its group: it is one of these

    def describe(self, naming: Naming) -> str:
        known = naming.problem.derived(_described)
        if self not in known:
            known[self] = self._words(naming)
        return known[self]

    def _words(self, naming: Naming) -> str:
        if self.kind == "written" and (record := naming.written(self.source)):
            text = record_words(naming, record, self.rows[0])
            if isinstance(record, Objective):
                return f"the objective, {text}"
            return text if len(self.rows) == 1 else f"one of {len(self.rows):,} like {text}"
        names = [naming.name(x) for x in self.scope]
        if self.kind == "pair":
            return pair_words(naming, *self.scope)
        if self.kind == "clique":
            listed = names if len(names) <= _LISTED else [*names[: _LISTED - 2], "…", names[-1]]
            return f"the clique {', '.join(listed)}, which all differ"
        return _PLAIN[self.kind]


def _described(_: Problem) -> dict[Ground, str]:
    return {}


def _mentions(_: Problem) -> dict[int, frozenset[int]]:
    return {}


def grounds_on(naming: Naming, x: int) -> Iterator[Ground]:
    """The constraints of a declared variable, and the objective if it is in that."""
    instance, mentions = naming.instance, naming.problem.derived(_mentions)
    for source, record in enumerate((*instance.constraints, instance.objective)):
        if isinstance(record, Intension | Extension):
            rows = np.flatnonzero(record.scopes == x) // record.scopes.shape[1]
            yield from (Ground("written", source=source, rows=(row,)) for row in rows.tolist())
            continue
        if source not in mentions:
            mentions[source] = frozenset(variables_in(record))
        if x in mentions[source]:
            yield Ground("written", source=source)
    for scope in instance.scopes[np.flatnonzero(instance.scopes == x) // 2].tolist():
        yield Ground("pair", tuple(scope))


def ground_of(s: Search, naming: Naming, propagator: str, detail: int) -> Ground:
    """Propagators are imported only if the search has them."""
    match propagator:
        case "network":
            n = s.problem.network
            return Ground("pair", tuple(sorted((int(n.source[detail]), int(n.target[detail])))))
        case "clique":
            c = s.part(Cliques)
            members = c.member[c.first_member[detail] : c.first_member[detail + 1]]
            return Ground("clique", tuple(sorted(members.tolist())))
        case "clause":
            constraint = s.part(Clauses).constraint(detail)
            return Ground("learned") if constraint is None else written(naming, constraint)
        case "linear":
            return written(naming, s.part(Linear).sums.first_constraint + detail)
        case "constraint":
            return written(naming, detail)
    return Ground(propagator if propagator in ("nogood", "cut") else "decision")  # singletons remove nothing


def written(naming: Naming, constraint: int) -> Ground:
    """Lowering keeps the record but not the row, which is known by its variables."""
    p = naming.problem
    assert p.program is not None
    source, variables = int(p.program.source[constraint]), set[int]()
    if source == IMPLIED:
        return Ground("total")
    record = naming.written(source) if source >= 0 else None
    if source >= 0 and not isinstance(record, Intension | Extension):
        return Ground("written", source=source)
    for x in naming.scope(constraint):
        meaning = x >= p.declared and naming.meaning(x)
        variables.update(meaning.variables if meaning else [x] * (x < p.declared))
    if source < 0:
        return Ground("pair", tuple(sorted(variables))) if len(variables) == 2 else Ground("domain")
    assert isinstance(record, Intension | Extension)
    rows = np.arange(len(record.scopes))
    for x in variables:
        having = (record.scopes[rows] == x).any(axis=1)
        rows = rows[having] if having.any() else rows
    return Ground("written", source=source, rows=tuple(rows.tolist()))
