"""The operands of global constraints, and what those ask of the numbers that they compute."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from nextvar.lowering.arithmetic import variable
from nextvar.lowering.comparisons import holds, require, require_between
from nextvar.lowering.draft import Draft, Selection, beside, part
from nextvar.lowering.expressions import Rows
from nextvar.lowering.forms import Forms, tidy
from nextvar.lowering.logic import all_of, any_of
from nextvar.lowering.shapes import Shape, integers, take_apart, template_of
from nextvar.problem.arrays import Integers
from nextvar.problem.constraints import Condition, Ranges
from nextvar.problem.terms import Call, Parameter, Term, Variable


def forms_of(draft: Draft, terms: Sequence[Term]) -> Forms:
    """The operands of constraints, which are thereby required to be defined."""
    kinds, count = set(map(type, terms)), len(terms)
    if kinds <= {int}:
        return Forms.fixed(integers(terms))
    if kinds == {Variable}:
        return Forms.of(np.array([term.index for term in terms]))  # type: ignore[union-attr]
    x = np.array([term.index if type(term) is Variable else -1 for term in terms])[:, None]
    constants = Forms.fixed(integers([term if type(term) is int else 0 for term in terms])).constant
    parts: list[tuple[Selection, Forms]] = [(slice(None), Forms(x.clip(0), (x >= 0) * 1, constants))]
    alike: dict[Shape, list[tuple[int, list[int], list[int | Parameter]]]] = defaultdict(list)
    for place, term in enumerate(terms if Call in kinds else ()):
        if type(term) is Call:
            variables: dict[int, int] = {}
            numbers: list[int | Parameter] = []
            shape = take_apart(term, variables, numbers)
            alike[shape].append((place, list(variables), numbers))
    for shape, members in alike.items():
        places, scopes, parameters = map(integers, zip(*members, strict=True))
        with draft.within(places, count):
            rows, template = Rows(draft, scopes, parameters), template_of(shape)
            rows.require_defined(template)
            forms = tidy(draft, rows.value(template))
            if forms.width * count > 16 * (count + forms.variables.size):  # it would widen all the others
                forms = Forms.of(variable(draft, forms))
            parts.append((places, forms))
    return Forms.gather(count, parts)


def joined(draft: Draft, lists: Iterable[Iterable[Term]]) -> Forms:
    return forms_of(draft, list(chain.from_iterable(lists)))


@dataclass
class Conditions:
    """One for each row."""

    draft: Draft
    kinds: list[tuple[str, Ranges]]
    kind: Integers
    operands: Forms

    @staticmethod
    def of(draft: Draft, conditions: Sequence[Condition]) -> Conditions:
        kinds: dict[tuple[str, Ranges], int] = {}
        kind = integers([kinds.setdefault((c.operator, c.ranges), len(kinds)) for c in conditions])
        return Conditions(draft, list(kinds), kind, forms_of(draft, [c.operand for c in conditions]))

    def repeat(self, times: int) -> Conditions:
        return Conditions(self.draft, self.kinds, self.kind.repeat(times), self.operands.repeat(times))

    def are(self, *operators: str) -> bool:
        return all(operator in operators for operator, _ in self.kinds)

    def are_at_least(self, least: int) -> bool:
        strict = integers([operator == "gt" for operator, _ in self.kinds])[self.kind]
        fixed = self.are("ge", "gt") and not self.operands.live.any()
        return fixed and bool((self.operands.constant + strict == least).all())

    def targets(self) -> Integers | None:
        """Variables that the numbers are to equal."""
        return variable(self.draft, self.operands) if self.are("eq") else None

    def _cases(self) -> Iterator[tuple[str, Integers, Selection]]:
        for kind, rows in self.draft.cases(self.kind):
            operator, ranges = self.kinds[kind]
            yield operator, integers(ranges).reshape(-1, 2), rows

    def require(self, forms: Forms, unless: Integers | None = None) -> None:
        draft = self.draft
        for operator, ranges, rows in self._cases():
            f, escapes = forms[rows], part(unless, rows)
            if operator not in ("in", "notin"):
                require(draft, operator, f - self.operands[rows], escapes)
                continue
            if operator == "in":
                if not len(ranges):
                    draft.clauses(np.full(len(f), draft.false), escapes)
                    continue
                require_between(draft, f, int(ranges[0, 0]), int(ranges[-1, 1]), escapes)
                ranges = beside(ranges[:-1, 1] + 1, ranges[1:, 0] - 1)
            if len(ranges):
                draft.clauses(
                    _inside(draft, f, ranges) ^ 1, None if escapes is None else escapes.repeat(len(ranges), 0)
                )

    def hold(self, forms: Forms) -> Integers:
        draft, atoms = self.draft, np.empty(len(forms), np.int64)
        for operator, ranges, rows in self._cases():
            f = forms[rows]
            if operator in ("in", "notin"):
                inside = all_of(draft, _inside(draft, f, ranges)).reshape(len(f), len(ranges))
                atoms[rows] = any_of(draft, inside) ^ (operator == "notin")
            else:
                atoms[rows] = holds(draft, operator, f - self.operands[rows])
        return atoms


def _inside(draft: Draft, forms: Forms, ranges: Integers) -> Integers:
    """[row × range, 2] atoms that are both true where the form lies in the range."""
    if forms.width > 1:
        forms = Forms.of(variable(draft, forms))
    each, (low, high) = forms.repeat(len(ranges)), np.tile(ranges, (len(forms), 1)).T
    atoms = beside(holds(draft, "ge", each - low), holds(draft, "le", each - high))
    return np.where((low == high)[:, None], holds(draft, "eq", each - low)[:, None], atoms)


def matches(draft: Draft, forms: Forms, values: Forms, count: int) -> Integers:
    """[run, value, form] whether they are equal, within each of `count` equal runs of both."""
    shape = count, len(values) // count, len(forms) // count
    draft.expect(len(values) * shape[2])
    places = np.broadcast_to(np.arange(len(forms)).reshape(count, 1, shape[2]), shape)
    return holds(draft, "eq", forms[places] - values.repeat(shape[2])).reshape(shape)


def takes(draft: Draft, forms: Forms, values: Integers, count: int) -> Integers:
    """`matches`, with the same constants for all runs."""
    return matches(draft, forms, Forms.fixed(np.tile(values, count)), count)


def takes_any(draft: Draft, forms: Forms, values: Sequence[int]) -> Integers:
    """[form, value]"""
    return takes(draft, forms, integers(values), len(forms) or 1).reshape(len(forms), len(values))
