"""The one way to make an `Instance`: every reader and generator posts its constraints here.

An instance is binary if it can be: allDifferent becomes pairs, and every table is filled. Otherwise the
network takes only the small tables, and the other constraints stay as they were written.
"""

import copy
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec
import numpy as np

from nextvar.control import poll
from nextvar.errors import NextvarError
from nextvar.problem import limits
from nextvar.problem.arrays import classify, index_pairs, intervals_of, values_of
from nextvar.problem.constraints import AllDifferent, Constraint, Extension, Intension, Objective
from nextvar.problem.domains import Domains, DomainStore
from nextvar.problem.instance import Booleans, Instance, Integers
from nextvar.problem.naming import implied_arrays
from nextvar.problem.relations import Relation, Written, different, nothing
from nextvar.problem.tabulation import Posting, TooCostly, tabulate
from nextvar.problem.terms import Variable, variables_in

_SMALL_CELLS = 50_000_000  # in all the tables of an instance that is not binary, equal ones too


class Pairwise(NamedTuple):
    """Constraints that are their pairs in a binary instance, and records in any other."""

    pairs: int
    post_pairs: Callable[[Builder], None]
    records: Callable[[], Iterable[Constraint]]


class Builder:
    """Collects variables and whole arrays of constraints. Nothing is evaluated until `build`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.variables: dict[str, int] = {}  # each name's number, in declaration order
        self.symbols: dict[str, int] = {}  # the value that stands for each symbol
        self.symbolic: set[int] = set()
        self.boolean: set[int] = set()
        self.arrays: dict[str, Integers] = {}  # where none is declared, the names imply them
        self.records: list[Constraint] = []
        self.pairwise: list[Pairwise] = []
        self.objective: Objective | None = None
        self._domains = DomainStore()
        self._domain_of: list[int] = []
        self._unary: list[Posting] = []
        self._binary: list[Posting] = []
        self._constraints = 0

    def domain(self, intervals: Integers) -> int:
        """The number of the domain with these ranges, which are ascending and apart."""
        return self._domains.number(intervals)

    def interval(self, low: int, high: int) -> int:
        """The number of the domain from `low` to `high` inclusive."""
        return self.domain(np.array([[low, high]], np.int64))

    def symbolic_domain(self, symbols: Iterable[str]) -> int:
        values = {self.symbols.setdefault(symbol, len(self.symbols)) for symbol in symbols}
        limits.DOMAIN_SIZE.check(len(values))
        return self.domain(intervals_of(np.array(sorted(values), np.int64)))

    def declare(self, names: Iterable[str], domain: int, *, symbolic: bool = False) -> None:
        """Add variables that share a domain."""
        variables = self.variables
        first = len(variables)
        for number, name in enumerate(names, first):
            if variables.setdefault(name, number) != number:
                raise NextvarError(f"variable {name!r} is declared twice")
            if number == limits.VARIABLES.most:
                limits.VARIABLES.check(number + 1)
        self._domain_of += [domain] * (len(variables) - first)
        if symbolic:
            self.symbolic.update(range(first, len(variables)))

    def values(self, variable: int) -> Integers:
        """A variable's domain as declared."""
        limits.DOMAIN_SIZE.check(self._domains.sizes[self._domain_of[variable]])
        return values_of(self._domains.intervals[self._domain_of[variable]])

    def restrict(self, relation: Relation, variables: Integers, members: Integers | None = None) -> None:
        """Post unary constraints; without `members`, all are member 0 of the relation."""
        self._post(self._unary, relation, variables, variables, members)

    def relate(
        self, relation: Relation, first: Integers, second: Integers, members: Integers | None = None
    ) -> None:
        """Post binary constraints, each on two different variables."""
        self._post(self._binary, relation, first, second, members)

    def all_different(self, lists: Integers) -> None:
        """The variables in each row differ from one another."""

        def post_pairs(builder: Builder) -> None:
            first, second = (lists.take(side, axis=1).ravel() for side in index_pairs(lists.shape[1]).T)
            repeated = first == second
            if repeated.any():
                builder.restrict(nothing, first[repeated])
                first, second = first[~repeated], second[~repeated]
            builder.relate(different, first, second)

        def records() -> list[AllDifferent]:
            return [AllDifferent(tuple(map(Variable, row))) for row in lists.tolist()]

        self.pairwise.append(Pairwise(lists.size * (lists.shape[1] - 1) // 2, post_pairs, records))

    def _post(
        self,
        postings: list[Posting],
        relation: Relation,
        first: Integers,
        second: Integers,
        members: Integers | None,
    ) -> None:
        self._constraints += len(first)
        limits.CONSTRAINTS.check(self._constraints)
        if len(first):
            members = np.zeros(len(first), np.int64) if members is None else members
            postings.append(Posting(relation, first, second, members))

    def build(self) -> Instance:
        if not self.variables:
            raise NextvarError("the instance has no variables")
        widest = self._domains.widest_listed(np.array(self._domain_of))
        narrow = max(self._domains.sizes[number] for number in set(self._domain_of)) <= widest
        few = self._constraints + sum(each.pairs for each in self.pairwise) <= limits.CONSTRAINTS.most
        if narrow and few and not self.records and self.objective is None:
            expanded = copy.copy(self)
            expanded._unary, expanded._binary, expanded.records = self._unary[:], self._binary[:], []
            for each in self.pairwise:
                poll()
                each.post_pairs(expanded)
            if not expanded.records:
                with suppress(TooCostly):
                    return expanded._assemble(widest, [], binary=True)
        records = self.records + [record for each in self.pairwise for record in each.records()]
        return self._assemble(widest, records, binary=False)

    def _assemble(self, widest: int, records: list[Constraint], *, binary: bool) -> Instance:
        numbers, postings = np.array(self._domain_of), self._binary
        if self._unary:
            self._apply_unary(numbers, widest, records)
        domains = self._domains.lay_out(numbers, widest)
        if postings and not binary:
            postings = _keep_small(postings, domains, records)
        network = tabulate(postings, domains, patient=not binary)
        names = tuple(self.variables)
        return Instance(
            self.name,
            names,
            domains.values,
            domains.start,
            domains.size,
            *network,
            symbols=tuple(self.symbols),
            symbolic=frozenset(self.symbolic),
            boolean=frozenset(self.boolean),
            arrays=self.arrays or implied_arrays(names, self.symbolic),
            unmentioned=self._unmentioned(records),
            wide={x: self._domains.intervals[numbers[x]] for x in domains.wide.nonzero()[0].tolist()},
            constraints=tuple(records),
            objective=self.objective,
        )

    def _apply_unary(self, numbers: Integers, widest: int, records: list[Constraint]) -> None:
        """Change each variable's domain number to that of what the unary constraints leave."""
        # A stand-in with one value is their second variable, so that unary tables are made like the others.
        domains = self._domains.lay_out(np.append(numbers, self.interval(0, 0)), widest)
        postings = [_split(posting, ~domains.wide[posting.first], 1, records) for posting in self._unary]
        postings = [
            posting._replace(second=np.full_like(posting.first, len(numbers))) for posting in postings
        ]
        scopes, cells, starts = tabulate(postings, domains, patient=True)
        shrunk = scopes[:, 0]
        classes, examples = classify(starts * len(self._domains.sizes) + numbers[shrunk])
        left = []
        for variable, start in zip(shrunk[examples].tolist(), starts[examples].tolist(), strict=True):
            poll()
            values = domains.values[domains.start[variable] :][: domains.size[variable]]
            left.append(self.domain(intervals_of(values[cells[start : start + len(values)]])))
        numbers[shrunk] = np.array(left, np.int64)[classes]

    def _unmentioned(self, records: Sequence[Constraint]) -> frozenset[int]:
        unmentioned = np.ones(len(self.variables), np.bool_)
        for posting in self._unary + self._binary:
            unmentioned[posting.first] = unmentioned[posting.second] = False
        parts: dict[int, object] = {0: self.objective}  # by identity, since a group shares its lists
        for record in records:
            poll()
            if isinstance(record, (Intension, Extension)):
                unmentioned[record.scopes] = False
            else:
                parts |= {id(part): part for part in msgspec.structs.astuple(record)}
        mentioned: set[int] = set()
        for part in parts.values():
            poll()
            mentioned.update(variables_in(part))
        return frozenset(unmentioned.nonzero()[0].tolist()) - mentioned


def _keep_small(postings: list[Posting], domains: Domains, records: list[Constraint]) -> list[Posting]:
    """The constraints whose tables are small enough, one by one and all together."""
    sizes = np.where(domains.wide, np.inf, np.maximum(domains.size, 1))
    areas = [sizes[posting.first] * sizes[posting.second] for posting in postings]
    ascending = np.sort(np.concatenate(areas))
    too_large = np.append(ascending[ascending.cumsum() > _SMALL_CELLS], np.inf)[0]
    return [
        _split(p, (area < too_large) & (area <= p.relation.small), 2, records)
        if isinstance(p.relation, Written)
        else _split(p, area < np.inf, 2, records)
        for p, area in zip(postings, areas, strict=True)
    ]


def _split(posting: Posting, kept: Booleans, arity: int, records: list[Constraint]) -> Posting:
    """The kept constraints of a posting. The others are added to the records."""
    poll()
    if kept.all():
        return posting
    relation, first, second, members = posting
    if not isinstance(relation, Written):  # its variables are wide only because all domains are too large
        raise limits.VALUES.refusal()
    records += relation.records(members[~kept], np.stack([first, second][:arity], axis=1)[~kept])
    return Posting(relation, first[kept], second[kept], members[kept])
