"""The kinds of constraint in XCSP3 that may be binary. Each is posted for a whole group at once."""

import re
from collections.abc import Callable

import numpy as np

from nextvar.control import poll
from nextvar.errors import NextvarError
from nextvar.formats import hybrid, xml_tree
from nextvar.formats.extensions import Extensions, Table
from nextvar.formats.faults import quoted
from nextvar.formats.intensions import Intensions, Meaning, formula_of
from nextvar.formats.operands import PARAMETER, TERM, VARIABLE, batches
from nextvar.formats.pairwise import Pairs
from nextvar.formats.scanning import intervals
from nextvar.formats.xcsp3_globals import GLOBALS, all_different_lists, all_equal_lists, order
from nextvar.formats.xcsp3_parts import Arguments, Parts
from nextvar.formats.xcsp3_variables import IDENTIFIER, Variables
from nextvar.formats.xml_tree import Element
from nextvar.problem.arrays import groups
from nextvar.problem.instance import HOLE, Integers
from nextvar.problem.relations import Within, nothing
from nextvar.problem.terms import call

_COLUMN = re.compile(r"c[0-9]+(?:-c?[0-9]+)?")


class Constraints:
    def __init__(self, variables: Variables) -> None:
        self._variables = variables
        self._builder = variables.builder
        self._intensions = Intensions(variables)
        self._pairs = Pairs(variables)
        self._extensions = Extensions(self._builder, lambda arity: (b"(#" + b",#" * (arity - 1) + b")", b""))
        self._kinds = {
            "extension": ("list supports conflicts @type", self._extension),
            "intension": ("function", self._intension),
            "allDifferent": ("list* matrix except", self._all_different),
            "allEqual": ("list* except", self._all_equal),
            "ordered": ("list lengths operator @case", self._ordered),
            "instantiation": ("list values", self._instantiation),
        }

    def reads(self, element: Element) -> bool:
        return element.tag in self._kinds or element.tag in GLOBALS

    def add(self, element: Element, arguments: Arguments | None) -> None:
        tag = str(element.tag)
        if tag in self._kinds:
            form, post = self._kinds[tag]
            post(Parts(element, form, self._variables, arguments))
        elif tag in GLOBALS:
            form, meaning = GLOBALS[tag]
            self._each(Parts(element, form, self._variables, arguments), meaning)
        else:
            raise xml_tree.refusal(element, f"the constraint {xml_tree.name(element)} is not supported")

    def post(self) -> None:
        self._extensions.post()
        self._intensions.post(self._builder)
        self._pairs.post()

    def _each(self, parts: Parts, meaning: Callable[[Parts], Meaning]) -> None:
        for row in range(parts.count):
            poll()
            parts.row = row
            self._intensions.add_meaning(str(parts.element.tag), meaning(parts), xml_tree.line(parts.element))

    def _extension(self, parts: Parts) -> None:
        kind, operands = parts.one_of("supports", "conflicts"), parts.codes(parts.text("list"))
        tuples = parts.child(kind)
        text, allowed = xml_tree.text(tuples), kind == "supports"
        arity, line = operands.shape[1], xml_tree.line(parts.element)
        if not arity:
            raise NextvarError("the <list> of the <extension> is empty")
        typed = parts.element.get("type")
        if typed is not None and not typed.startswith("hybrid"):
            raise xml_tree.refusal(parts.element, f"type={quoted(typed)} is not supported on <extension>")
        if self._builder.symbols:
            text = IDENTIFIER.sub(self._symbol, text)
        if typed or (self._variables.formulas and operands.max() >= TERM):
            matches = hybrid.matches(text, arity)
            formula = formula_of(matches if allowed else call("not", matches))
            columns = formula.leaves >= VARIABLE
            formula.leaves[columns] = PARAMETER - (formula.leaves[columns] - VARIABLE)
            self._intensions.add(
                "extension", formula.shape, parts.fill(formula.leaves, operands).tobytes(), line
            )
        elif arity == 1 and "(" not in text and "*" not in text:
            self._unary(operands, Within(intervals(text), allowed), line)
        else:
            text = "(*)" if arity == 1 and text.strip() == "*" else text
            number = self._extensions.number(Table(text, arity, allowed, xml_tree.line(tuples)))
            self._extensions.add(number, arity, operands.tobytes(), line)

    def _symbol(self, match: re.Match[str]) -> str:
        if match[0] in self._builder.symbols:
            return str(self._builder.symbols[match[0]])
        if _COLUMN.fullmatch(match[0]):
            return match[0]
        raise NextvarError(f"{quoted(match[0])} is not a value of any domain")

    def _unary(self, operands: Integers, relation: Within, line: int) -> None:
        for batch in batches(operands, np.full(len(operands), line), "extension"):
            if batch.arity:
                self._builder.restrict(relation, batch.scopes()[:, 0])
            elif not relation(batch.indices, batch.operands, batch.operands).all():
                self._builder.restrict(nothing, np.zeros(1, np.int64))

    def _intension(self, parts: Parts) -> None:
        formula, line = parts.formula(parts.text("function")), xml_tree.line(parts.element)
        self._intensions.add("intension", formula.shape, parts.bind(formula.leaves).tobytes(), line)

    def _all_different(self, parts: Parts) -> None:
        kind, line = parts.one_of("list", "matrix"), xml_tree.line(parts.element)
        if parts.number("list") > 1:
            self._each(parts, all_different_lists)
            return
        excepted = parts.codes(parts.text("except")) if parts.number("except") else None
        if kind == "list":
            self._pairs.add("ne", parts.codes(parts.text("list")), excepted, line)
            return
        matrices, of_array = parts.matrices("matrix", holes=True), "(" not in parts.text("matrix")
        for number in range(parts.count):
            matrix = matrices[number % len(matrices)]
            self._variables.spend(matrix.size)
            for lines in matrix, matrix.T:
                present = (lines != HOLE) | (not of_array)
                lengths = present.sum(axis=1)
                for alike in groups(lengths):
                    lists = lines[alike][present[alike]].reshape(len(alike), lengths[alike[0]])
                    self._pairs.add(
                        "ne", lists, None if excepted is None else excepted[[number] * len(alike)], line
                    )

    def _all_equal(self, parts: Parts) -> None:
        if parts.number("list") > 1:
            self._each(parts, all_equal_lists)
            return
        operands = parts.codes(parts.text("list"))
        if parts.number("except"):  # an excepted value would break a chain
            self._pairs.add("eq", operands, parts.codes(parts.text("except")), xml_tree.line(parts.element))
        else:
            self._link(parts, "eq(#,#)", operands[:, :-1], operands[:, 1:])

    def _ordered(self, parts: Parts) -> None:
        operator, operands = order(parts), parts.codes(parts.text("list"))
        before, after = operands[:, :-1], operands[:, 1:]
        if not parts.number("lengths"):
            self._link(parts, operator + "(#,#)", before, after)
            return
        lengths = parts.codes(parts.text("lengths"))
        if lengths.shape != before.shape:
            raise NextvarError(f"<ordered> has {operands.shape[1]} variables and {lengths.shape[1]} lengths")
        self._link(parts, operator + "(add(#,#),#)", before, lengths, after)

    def _instantiation(self, parts: Parts) -> None:
        operands, values = (parts.codes(parts.text(tag)) for tag in ("list", "values"))
        if operands.shape != values.shape:
            raise NextvarError(
                f"<instantiation> has {operands.shape[1]} variables and {values.shape[1]} values"
            )
        self._link(parts, "eq(#,#)", operands, values)

    def _link(self, parts: Parts, shape: str, *columns: Integers) -> None:
        """One constraint for each position of these equal-sized arrays."""
        leaves = np.stack([column.ravel() for column in columns], axis=1)
        self._intensions.add(str(parts.element.tag), shape, leaves.tobytes(), xml_tree.line(parts.element))
