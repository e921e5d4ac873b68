"""The kernel's variables, values and atoms, in the instance's own words."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from nextvar.lowering.atoms import BELOW, at_least, relation_of, value_of, variable_of
from nextvar.lowering.primitives import Kind
from nextvar.problem.constraints import Constraint, Objective
from nextvar.problem.instance import Instance, Integers
from nextvar.search.problem import Problem
lazy from nextvar.problem.describing import kind_of

_LISTED = 9  # values of a set
_FEW = 4096  # a domain that may be written out
_LONGEST = 3  # terms or atoms in what a Boolean stands for
_SEARCHED = 400  # of a variable's constraints, for its meaning


class Meaning(NamedTuple):
    """What an auxiliary Boolean says of the instance's variables."""

    false: str
    true: str
    variables: tuple[int, ...]
    constraints: tuple[int, ...]  # the kernel's, by which it says so


_Rows = dict[int, list[int]]  # some of the kernel's constraints, with their numbers


def relation_and_value(atom: int) -> tuple[str, int]:
    return "≥≤=≠"[relation_of(atom)], value_of(atom) - (relation_of(atom) == BELOW)


def _occurrences(p: Problem) -> tuple[Integers, Integers]:
    """Where each variable's constraints begin, and all of them, by variable."""
    order = p.member.argsort(kind="stable")
    first = np.append(0, np.bincount(p.member, minlength=p.variables).cumsum())
    return first, np.arange(len(p.first_member) - 1).repeat(np.diff(p.first_member))[order]


def _meanings(_: Problem) -> dict[int, Meaning | None]:
    return {}


class Naming(NamedTuple):
    """A code is what the kernel's atoms call a value: in a binary problem its bit, and otherwise itself."""

    instance: Instance
    problem: Problem

    def name(self, variable: int) -> str:
        p = self.problem
        if variable < p.declared:
            name = self.instance.variables[variable]
            return f"v{name}" if name.isdigit() else name  # a graph's vertex would read as a value
        if variable == p.objective:
            return "objective"
        if variable >= p.first_spare:
            return f"core~{variable - p.first_spare + 1}"
        if meaning := self.meaning(variable):
            return f"[{meaning.true}]"
        owner = self.owner(variable)
        kind = "aux" if owner is None else "objective" if isinstance(owner, Objective) else kind_of(owner)
        return f"{kind}~{variable - p.declared}"

    def owner(self, variable: int) -> Constraint | Objective | None:
        """The first written constraint that an auxiliary variable serves."""
        assert self.problem.program is not None
        sources = self.problem.program.source[self._constraints_on(variable)]
        return self.written(int(sources[sources >= 0].min())) if (sources >= 0).any() else None

    def written(self, source: int) -> Constraint | Objective | None:
        records = self.instance.constraints
        return records[source] if source < len(records) else self.instance.objective

    def codes(self, variable: int) -> Integers:
        """Of a declared variable's values. Those of a wide one are written out."""
        if self.problem.general:
            return self.instance.domain(variable)
        start = self.instance.domain_start[variable]
        return self.problem.bit_of[start : start + self.instance.domain_size[variable]]

    def is_listed(self, variable: int) -> bool:
        """Whether its `codes` are cheap."""
        if variable >= self.problem.declared:
            return False
        return variable not in self.instance.wide or self.instance.domain_size[variable] <= _FEW

    def label(self, variable: int, code: int) -> str:
        if variable >= self.problem.declared:
            return str(code)
        if not self.problem.general:
            code = self.instance.domain(variable)[np.searchsorted(self.codes(variable), code)]
        return str(self.instance.label(variable, code))

    def claim(self, variable: int, relation: str, code: int) -> str:
        if variable >= self.problem.declared and (meaning := self.meaning(variable)):
            return meaning.true if (code > 0) != (relation == "≠") else meaning.false
        if relation in "≥≤" and self.problem.general:
            low, high = self.problem.low[variable], self.problem.high[variable]
            relation = "=" if code == (high if relation == "≥" else low) and high == low + 1 else relation
        return f"{self.name(variable)} {relation} {self.label(variable, code)}"

    def spell(self, atoms: Iterable[int]) -> list[str]:
        """That they all hold, in few phrases: the atoms on one variable are put together."""
        by_variable = defaultdict(list)
        for atom in sorted(set(atoms), key=lambda atom: (variable_of(atom), atom)):
            by_variable[variable_of(atom)].append(relation_and_value(atom))
        return [phrase for x, claims in by_variable.items() for phrase in self._together(x, claims)]

    def _together(self, x: int, claims: list[tuple[str, int]]) -> list[str]:
        name, codes = self.name(x), {one: [v for sign, v in claims if sign == one] for one in "≥≤=≠"}
        low, high = max(codes["≥"] + codes["="], default=None), min(codes["≤"] + codes["="], default=None)
        if x >= self.problem.declared and self.meaning(x):
            return list(dict.fromkeys(self.claim(x, *claim) for claim in claims))
        symbolic = x in self.instance.symbolic
        if self.is_listed(x) and (len(codes["≠"]) > 1 or symbolic):
            every = self.codes(x)
            kept = ~np.isin(every, codes["≠"])
            kept &= (low is None or every >= low) & (high is None or every <= high)
            if 0 < kept.sum() <= max(len(codes["≠"]), symbolic * len(every)):
                return [self.among(x, "=∈", every[kept].tolist())]
        if low is not None and high is not None:
            phrases = [self.claim(x, "=", low) if low == high else f"{low} ≤ {name} ≤ {high}"]
        else:
            phrases = [self.claim(x, sign, end) for sign, end in (("≥", low), ("≤", high)) if end is not None]
        holes = [v for v in codes["≠"] if (low is None or v >= low) and (high is None or v <= high)]
        return [*phrases, self.among(x, "≠∉", holes)] if holes else phrases

    def among(self, x: int, signs: str, codes: list[int]) -> str:
        """`signs` are those for one value and for several."""
        if len(codes) == 1:
            return self.claim(x, signs[0], codes[0])
        labels = [self.label(x, code) for code in codes[:_LISTED]]
        if len(codes) > _LISTED:
            labels[-2:] = "…", self.label(x, codes[-1])
        return f"{self.name(x)} {signs[1]} {{{', '.join(labels)}}}"

    def scope(self, constraint: int) -> list[int]:
        """Of one of the kernel's."""
        p = self.problem
        return list(p.member[p.first_member[constraint] : p.first_member[constraint + 1]].tolist())

    def _constraints_on(self, variable: int) -> Integers:
        first, constraints = self.problem.derived(_occurrences)
        return constraints[first[variable] : first[variable + 1]]

    def meaning(self, b: int) -> Meaning | None:
        """Read off the constraints that define it, where they tie it to declared variables alone."""
        p, known = self.problem, self.problem.derived(_meanings)
        if b in known or b == p.objective or (p.low[b], p.high[b]) != (0, 1):
            return known.get(b)
        assert p.program is not None
        rows: dict[int, _Rows] = defaultdict(dict)
        for c in self._constraints_on(b)[:_SEARCHED].tolist():
            scope = self.scope(c)
            if len(scope) <= _LONGEST + 1 and all(x == b or x < p.declared for x in scope):
                rows[p.program.kind[c]][c] = p.numbers[p.first_number[c] : p.first_number[c + 1]].tolist()
        known[b] = self._disjunction(b, rows[Kind.CLAUSE]) or self._inequality(b, rows[Kind.LINEAR])
        return known[b]

    def _inequality(self, b: int, rows: _Rows) -> Meaning | None:
        """It is true with a sum at most something, and false with the same sum above that."""
        if_true, if_false = {}, {}
        for c, (*weights, bound) in rows.items():
            terms = dict(sorted(zip(self.scope(c), weights, strict=True)))
            if (guard := terms.pop(b)) > 0:
                if_true[tuple(terms.items())] = bound - guard, c
            else:
                if_false[tuple((x, -weight) for x, weight in terms.items())] = -bound, c
        for form, (most, c) in if_true.items():
            least, other = if_false.get(form, (most, c))
            if form and least > most:
                false = self._at_most([(x, -weight) for x, weight in form], -least)
                return Meaning(false, self._at_most(list(form), most), tuple(x for x, _ in form), (c, other))
        return None

    def _at_most(self, terms: list[tuple[int, int]], bound: int) -> str:
        def side(sign: int) -> str:
            parts = [f"{abs(w)}*" * (abs(w) > 1) + self.name(x) for x, w in terms if w * sign > 0]
            return " + ".join(parts + [str(abs(bound))] * (bound * sign < 0)) or "0"

        return f"{side(1)} ≤ {side(-1)}"

    def _disjunction(self, b: int, rows: _Rows) -> Meaning | None:
        """It implies that one of some atoms holds, and each of them implies it."""
        true, clauses = at_least(b, 1), {frozenset(atoms): c for c, atoms in rows.items()}
        for c, clause in rows.items():
            atoms = [atom for atom in clause if variable_of(atom) != b]
            converses = [frozenset((true, atom ^ 1)) for atom in atoms]
            if atoms and true ^ 1 in clause and all(one in clauses for one in converses):
                false = " and ".join(self.spell(atom ^ 1 for atom in atoms))
                either = " or ".join(phrase for atom in atoms for phrase in self.spell([atom]))
                defining = c, *(clauses[one] for one in converses)
                return Meaning(false, either, tuple(map(variable_of, atoms)), defining)
        return None
