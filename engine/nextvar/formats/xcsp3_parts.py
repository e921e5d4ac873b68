"""The children of one XCSP3 constraint, each parsed once for all the arguments of its group."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, cast

import numpy as np

from nextvar.errors import NextvarError
from nextvar.formats import xml_tree
from nextvar.formats.faults import quoted
from nextvar.formats.operands import PARAMETER, TERM, VARIABLE, Formula, tighten
from nextvar.formats.scanning import integer
from nextvar.formats.xcsp3_variables import Variables
from nextvar.formats.xml_tree import Element
from nextvar.problem.arrays import Integers, merged
from nextvar.problem.constraints import Condition
from nextvar.problem.instance import HOLE
from nextvar.problem.terms import Term, Terms

_RANGE = re.compile(r"(?<![\w\[.+-])([-+]?[0-9]+)\.\.([-+]?[0-9]+)(?![\w\]])")
_CONDITION = re.compile(r"(?i)\((lt|le|ge|gt|eq|ne|in|notin),(.*)\)")
_BRACKET = re.compile(r"[(),]")


@dataclass(frozen=True)
class Arguments:
    """What a template is applied to."""

    rows: Integers  # [constraint, argument]
    named: int  # how many arguments %0, %1 and so on cover; %... stands for the others

    def spell_out(self, text: str, separator: str) -> str:
        if "%..." not in text:
            return text
        return text.replace("%...", separator.join(f"%{i}" for i in range(self.named, self.rows.shape[1])))


def mark_sets(text: str) -> str:
    """Spell `1..3` and `{1,3}` as calls, so that each is one operand."""
    return _RANGE.sub(r"range(\1,\2)", text).replace("{", "set(").replace("}", ")")


@cache
def _grammar(form: str) -> dict[str, tuple[bool, list[str]]]:
    """Whether each child of a form may repeat, and its attributes. The tag "" is the constraint itself."""
    words = [word.split("@") for word in form.split()]
    return {tag.rstrip("*"): (tag.endswith("*"), attributes) for tag, *attributes in words}


class Parts:
    """What the methods return is for the constraint `row` of the group."""

    def __init__(
        self, element: Element, form: str, variables: Variables, arguments: Arguments | None
    ) -> None:
        """The form's first child may be left out around a text that stands alone."""
        self.element, self.variables, self.row = element, variables, 0
        self.count = 1 if arguments is None else len(arguments.rows)
        self._arguments = arguments
        self._parsed: dict[tuple[object, ...], Any] = {}
        self._children: dict[str, list[Element]] = {}
        grammar = _grammar(form)
        xml_tree.check_attributes(element, grammar[""][1] if "" in grammar else ())
        if not len(element):
            self._children[next(iter(grammar))] = [element]
            return
        for child in xml_tree.children(element):
            tag = str(child.tag)
            if tag not in grammar:
                raise xml_tree.unsupported(child)
            repeats, attributes = grammar[tag]
            if tag in self._children and not repeats:
                raise xml_tree.refusal(child, f"a second <{tag}> is not supported in <{element.tag!s}>")
            xml_tree.check_attributes(child, attributes)
            self._children.setdefault(tag, []).append(child)

    def number(self, tag: str) -> int:
        """How many such children there are."""
        return len(self._children.get(tag, ()))

    def one_of(self, *tags: str) -> str:
        found = [tag for tag in tags if tag in self._children]
        if len(found) != 1:
            raise NextvarError(f"<{self.element.tag!s}> needs either " + " or ".join(f"<{t}>" for t in tags))
        return found[0]

    def child(self, tag: str, place: int = 0) -> Element:
        try:
            return self._children[tag][place]
        except LookupError:
            raise NextvarError(f"<{self.element.tag!s}> lacks its <{tag}>") from None

    def text(self, tag: str, place: int = 0) -> str:
        return xml_tree.text(self.child(tag, place))

    def word(self, tag: str, attribute: str, choices: tuple[str, ...]) -> Any:
        """An attribute of a child, or with "" of the constraint. The first choice is the default."""
        given = (self.child(tag) if tag else self.element).get(attribute, choices[0]).strip()
        for choice in choices:
            if given.lower() == choice.lower():
                return choice
        raise NextvarError(f"{attribute} must be one of {', '.join(choices)}, not {quoted(given)}")

    def flag(self, tag: str, attribute: str) -> bool:
        return bool(self.word(tag, attribute, ("false", "true")) == "true")

    def start(self, tag: str, place: int = 0, attribute: str = "startIndex") -> int:
        return integer(self.child(tag, place).get(attribute, self.element.get(attribute, "0")).strip())

    def once[T](self, parse: Callable[..., T], *keys: object) -> T:
        """`parse(*keys)`, worked out once for the group."""
        if (parse, *keys) not in self._parsed:
            self._parsed[parse, *keys] = parse(*keys)
        return cast(T, self._parsed[parse, *keys])

    def codes(self, text: str) -> Integers:
        """[constraint, operand] for the whole group."""
        arguments = self._arguments
        if arguments is None:
            return self.variables.codes(text)[None]
        if text.strip() == "%0 %1" and arguments.rows.shape[1] == 2:
            return arguments.rows
        codes = self.variables.codes(arguments.spell_out(text, " "))
        bound = self.bind(codes)
        for column in (codes >= TERM).nonzero()[0]:
            formula = self.variables.formulas[codes[column] - TERM]
            if formula.leaves.min(initial=0) <= PARAMETER:
                rows = self.bind(formula.leaves)
                bound[:, column] = [self.variables.code_of(Formula(formula.shape, row)) for row in rows]
        return bound

    def formula(self, text: str) -> Formula:
        return self.variables.formula(self._arguments.spell_out(text, ",") if self._arguments else text)

    def bind(self, codes: Integers) -> Integers:
        """The codes once for each row of arguments, with its values in place of the parameters."""
        return codes[None] if self._arguments is None else self.fill(codes, self._arguments.rows)

    def fill(self, codes: Integers, rows: Integers) -> Integers:
        self.variables.spend(len(rows) * len(codes))
        parameters = codes <= PARAMETER
        bound = codes[None].repeat(len(rows), axis=0)
        bound[:, parameters] = rows[:, PARAMETER - codes[parameters]]
        return bound

    def listed(self, text: str) -> Terms:
        if "%" in text:
            return self.variables.terms(self.once(self.codes, text)[self.row])
        terms = self.once(self._fixed, text)
        self.variables.share(len(terms))
        return terms

    def _fixed(self, text: str) -> Terms:
        return self.variables.terms(self.variables.codes(text))

    def terms(self, tag: str, length: int | None = None, place: int = 0) -> Terms:
        terms = self.listed(self.once(self.text, tag, place))
        if length not in (None, len(terms)):
            raise NextvarError(f"<{tag}> has {len(terms)} entries, where {length} are needed")
        return terms

    def term(self, tag: str) -> Term:
        return self.terms(tag, 1)[0]

    def integers(self, tag: str, length: int | None = None) -> tuple[int, ...]:
        """Of a child that is left out, none."""
        return constants(tag, self.terms(tag, length)) if self.number(tag) or length else ()

    def lists(self) -> tuple[Terms, ...]:
        first = self.terms("list")
        return (first, *(self.terms("list", len(first), place) for place in range(1, self.number("list"))))

    def matrix(self, tag: str) -> tuple[Terms, ...]:
        """Rows such as `(a,b)(c,d)`, or a part of an array."""
        matrices = self.once(self.matrices, tag)
        if len(matrices) == 1:
            self.variables.share(matrices.size)
            return self.once(self._rows, tag)
        return tuple(map(self.variables.terms, matrices[self.row]))

    def _rows(self, tag: str) -> tuple[Terms, ...]:
        return tuple(map(self.variables.terms, self.once(self.matrices, tag)[0]))

    def matrices(self, tag: str, holes: bool = False) -> Integers:
        """[constraint, row, column], with one constraint for all where there is no parameter."""
        text = tighten(self.text(tag))
        if text.startswith("(") or not text:
            codes = self.codes if "%" in text else lambda row: self.variables.codes(row)[None]
            rows = [codes(" ".join(row)) for row in tuples(text)]
            if len({row.shape for row in rows}) > 1:
                raise NextvarError(f"the rows of the <{tag}> differ in length")
            return np.stack(rows, axis=1) if rows else np.zeros((1, 0, 0), np.int64)
        cells = self.variables.cells(text)
        if cells.ndim != 2:
            raise NextvarError(f"the <{tag}> {quoted(text)} does not have two dimensions")
        if not holes and (cells == HOLE).any():
            raise NextvarError(f"the <{tag}> {quoted(text)} has a cell without a domain")
        return cells[None]

    def condition(self, place: int = 0, tag: str = "condition") -> Condition:
        return self.condition_in(self.once(self.text, tag, place))

    def condition_in(self, text: str) -> Condition:
        operator, codes = self.once(self._condition, text)
        condition = self.equal_or_among(int(codes[self.row]))
        if (condition.operator == "in") != (operator in ("in", "notin")):
            raise NextvarError(
                f"the operand of the condition {quoted(text.strip())} does not suit {operator}"
            )
        return Condition(operator, condition.operand, condition.ranges)

    def _condition(self, text: str) -> tuple[Any, Integers]:
        match = _CONDITION.fullmatch(tighten(text))
        if not match or (codes := self.codes(mark_sets(match[2]))).shape[1] != 1:
            raise NextvarError(f"expected a condition such as (le,3), found {quoted(text.strip())}")
        return match[1].lower(), codes[:, 0]

    def equal_or_among(self, code: int) -> Condition:
        """`in` for the code of a range or a set, and `eq` for any other."""
        formula = self.variables.formulas[code - TERM] if code >= TERM else None
        if formula is None or not formula.shape.startswith(("range(", "set(")):
            return Condition("eq", self.variables.terms(np.array([code]))[0])
        values = formula.leaves.tolist()
        if formula.shape == "range(#,#)" and max(map(abs, values)) < VARIABLE:
            return Condition("in", ranges=((values[0], values[1]),) if values[0] <= values[1] else ())
        if formula.shape != f"set({','.join('#' * len(values))})" or max(map(abs, [0, *values])) >= VARIABLE:
            raise NextvarError("a range or a set must hold constants")
        return Condition("in", ranges=tuple(map(tuple, merged([(v, v) for v in values]).tolist())))


def constants(tag: str, terms: Terms) -> tuple[int, ...]:
    if set(map(type, terms)) - {int}:
        raise NextvarError(f"<{tag}> must hold constants")
    return cast(tuple[int, ...], terms)


def tuples(text: str) -> list[list[str]]:
    """The entries of `(a,b)(c,add(d,1))`, which has no white space but between tuples."""
    found: list[list[str]] = []
    if text.count("(") == text.count(")(") + 1 and text.startswith("(") and text.endswith(")"):
        return [row.split(",") for row in text[1:-1].split(")(")]
    depth = start = 0
    for mark in _BRACKET.finditer(text):
        if depth == 0:
            if mark[0] != "(" or text[start : mark.start()].strip():
                break
            found.append([])
            start = mark.end()
        elif depth == 1 and mark[0] != "(":
            found[-1].append(text[start : mark.start()])
            start = mark.end()
        depth += (mark[0] == "(") - (mark[0] == ")")
    if depth or text[start:].strip():
        raise NextvarError(f"expected tuples such as (a,b)(c,d), found {quoted(text[start:] or text)}")
    return found
