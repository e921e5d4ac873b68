"""What constraints are applied to, coded as integers so that thousands are handled as one array.

A constant is its own code. The other kinds lie beyond every constant.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from struct import Struct

import numpy as np

from nextvar.control import poll
from nextvar.errors import NextvarError
from nextvar.formats.expressions import tree
from nextvar.formats.faults import Fault, quoted
from nextvar.formats.scanning import INTEGER, integer
from nextvar.problem import limits
from nextvar.problem.arrays import classify_columns, groups
from nextvar.problem.builder import Builder
from nextvar.problem.instance import Integers
from nextvar.problem.relations import Relation, nothing
from nextvar.problem.terms import Term, Terms, Variable

VARIABLE = 2**61  # plus the variable's number
TERM = 2**62  # plus an expression's place in `Operands.formulas`
PARAMETER = -(2**61)  # minus i, for a template's parameter i
CONSTANT, FIRST, SECOND = range(3)  # an operand's role in a constraint; further variables count on

pack = Struct("=q").pack
_ROLES_AT_ONCE = 2**16
_LEAF = re.compile(r"(?<![^(,])([^(),]++)(?!\()")
_PIECE = re.compile(r"(?s).{1,500000}\S*")  # splitting a piece at a time bounds the memory for tokens


@dataclass(frozen=True)
class Formula:
    """An expression. Those that differ only in their leaves have one shape, such as `ne(#,add(#,#))`."""

    shape: str
    leaves: Integers


class _Terms(dict[int, Term]):
    """The term of each code."""

    def __init__(self, formulas: list[Formula]) -> None:
        self._formulas = formulas

    def __missing__(self, code: int) -> Term:
        if code <= PARAMETER:
            raise NextvarError("there is a %-parameter outside a <group> or <slide>")
        term: Term = code if code < VARIABLE else Variable(code - VARIABLE)
        if code >= TERM:
            poll()
            formula = self._formulas[code - TERM]
            term = tree(formula.shape, map(self.__getitem__, formula.leaves.tolist()))
        self[code] = term
        return term


class Operands(dict[str, bytes]):
    """Each token's codes, packed, worked out when it is first met."""

    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.formulas: list[Formula] = []
        self._terms = _Terms(self.formulas)
        self._spent = self._shared = 0

    def __missing__(self, token: str) -> bytes:
        poll()
        variable = self.builder.variables.get(token)
        self[token] = codes = self.resolve(token) if variable is None else pack(VARIABLE + variable)
        return codes

    def resolve(self, token: str) -> bytes:
        """The codes of a token that is not a variable's name."""
        if INTEGER.fullmatch(token):
            return pack(integer(token))
        raise NextvarError(f"variable {quoted(token)} is not declared")

    def spend(self, count: int) -> None:
        """Account for entries before they are written out: a short text can stand for very many."""
        poll()
        self._spent += count
        limits.OPERANDS.check(self._spent)

    def share(self, count: int) -> None:
        """Account for one more use of a list that is held once, but hashed and stored at each use."""
        self._shared += count
        limits.SHARED_OPERANDS.check(self._shared)

    def unspent(self) -> int:
        return limits.OPERANDS.most - self._spent

    def packed(self, text: str) -> bytes:
        """The codes of a list of tokens."""
        if len(text) < 1_000_000:
            return self._join(list(map(self.__getitem__, text.split())))
        return b"".join(self._join(list(map(self.__getitem__, p[0].split()))) for p in _PIECE.finditer(text))

    def codes(self, text: str) -> Integers:
        return np.frombuffer(self.packed(tighten(text) if "(" in text else text), np.int64)

    def formula(self, text: str) -> Formula:
        punctuation, leaves = split_leaves(text)
        parts = list(map(self.__getitem__, leaves))
        codes = np.frombuffer(self._join(parts), np.int64)
        marks = ["#" if len(part) == 8 else ",".join("#" * (len(part) // 8)) for part in parts]
        return Formula("".join(map(str.__add__, punctuation, [*marks, ""], strict=True)), codes)

    def code_of(self, formula: Formula) -> int:
        self.formulas.append(formula)
        return TERM + len(self.formulas) - 1

    def terms(self, codes: Integers) -> Terms:
        return tuple(map(self._terms.__getitem__, codes.tolist()))

    def _join(self, parts: list[bytes]) -> bytes:
        self.spend(sum(map(len, parts)) // 8)
        return b"".join(parts)


def tighten(text: str) -> str:
    """Drop the white space inside expressions, and keep that between them."""
    text = " ".join(text.split())
    if " " not in text:
        return text
    return text.replace(" (", "(").replace("( ", "(").replace(" ,", ",").replace(", ", ",").replace(" )", ")")


def split_leaves(expression: str) -> tuple[list[str], list[str]]:
    """The text around an expression's leaves, and the leaves."""
    if "#" in expression:
        raise NextvarError("the expression has a misplaced '#'")
    pieces = _LEAF.split(tighten(expression))
    return pieces[::2], pieces[1::2]


@dataclass(frozen=True)
class Batch:
    """Constraints in which each operand has the same role."""

    roles: list[int]  # [operand]
    operands: Integers  # [operand, constraint]
    indices: Integers  # [constraint] its row among those that were split

    @property
    def arity(self) -> int:
        return max(self.roles)

    def scopes(self) -> Integers:
        """[constraint, arity] the distinct variables, in the order in which they first stand."""
        firsts = {role: place for place, role in reversed(list(enumerate(self.roles)))}
        variables = self.operands[[firsts[role] for role in range(FIRST, self.arity + 1)]] - VARIABLE
        return np.ascontiguousarray(variables.T)

    def post(self, builder: Builder, relation: Relation, members: Integers) -> None:
        """For an arity of at most 2."""
        if self.arity == 2:
            first, second = self.scopes().T
            builder.relate(relation, first, second, members)
        elif self.arity == 1:
            builder.restrict(relation, self.scopes()[:, 0], members)
        elif not relation(members, zeros := np.zeros((len(members), 1, 1), np.int64), zeros).all():
            builder.restrict(nothing, np.zeros(1, np.int64))  # any domain can carry a plain falsehood


def batches(rows: Integers, lines: Integers, construct: str) -> Iterator[Batch]:
    """Split constraints, one a row, by the roles of their operands."""
    operands = np.ascontiguousarray(rows.T)
    if operands.min() <= PARAMETER or operands.max() >= TERM:
        line = lines[((operands <= PARAMETER) | (operands >= TERM)).any(axis=0).argmax()]
        raise Fault(line, f"{construct} has a %-parameter or an expression where none is allowed")
    is_variable = operands >= VARIABLE
    first = operands[is_variable.argmax(axis=0), np.arange(len(rows))]
    is_other = is_variable & (operands != first)
    others = operands * is_other
    roles = is_variable.astype(np.int64) + is_other
    wide = (is_other & (others != others.max(axis=0))).any(axis=0).nonzero()[0]
    step = max(1, _ROLES_AT_ONCE // len(operands))
    for top in range(0, len(wide), step):
        poll()
        roles[:, wide[top : top + step]] = _roles(rows[wide[top : top + step]]).T
    for indices in groups(classify_columns(roles)[0]):
        poll()
        chosen = operands if len(indices) == len(rows) else operands.take(indices, axis=1)
        yield Batch(roles[:, indices[0]].tolist(), chosen, indices)


def _roles(rows: Integers) -> Integers:
    """For any number of variables, by sorting each row."""
    row, places = np.arange(len(rows))[:, None], np.arange(rows.shape[1])
    order = rows.argsort(axis=1, kind="stable")
    ascending = rows[row, order]
    run_start = np.maximum.accumulate((np.diff(ascending, axis=1, prepend=0) != 0) * places, axis=1)
    first_place = np.empty_like(order)
    first_place[row, order] = order[row, run_start]
    is_variable = rows >= VARIABLE
    roles: Integers = (is_variable & (first_place == places)).cumsum(axis=1)[row, first_place] * is_variable
    return roles


@dataclass
class Pile:
    """Rows of operands of one width, each with the line that it comes from."""

    packed: list[bytes] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)

    def add(self, packed: bytes, line: int) -> None:
        self.packed.append(packed)
        self.lines.append(line)

    def rows(self, width: int) -> Integers:
        return np.frombuffer(b"".join(self.packed), np.int64).reshape(-1, width)

    def spread(self, labels: list[int], width: int) -> Integers:
        """A label for each call of `add`, as one for each row."""
        return np.repeat(labels, np.array(list(map(len, self.packed))) // (8 * width))
