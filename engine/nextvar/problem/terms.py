"""What constraints are applied to: constants, variables and expression trees.

Arithmetic is exact, and any value but 0 is true. `div` rounds towards zero, `mod` has the dividend's
sign, and `pow` with a negative exponent rounds like `div`. With several operands `eq` and `iff` mean all
equal, `ne` all different and `xor` an odd number true. `in` and `notin` have the set's elements after
their first operand. formats/operators.py has each operator's number of operands.

A division by zero (`div`, `mod`, or 0 to a negative power) is *undefined*, and so is an operator with an
undefined operand, except where the defined operands settle the result, in whichever order they stand:

    or(...)       is 1 if a defined operand is true
    and(...)      is 0 if a defined operand is false
    imp(a, b)     is or(not(a), b)
    if(c, a, b)   needs only c and the branch that c takes

A constraint or objective with an undefined term is broken.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

import msgspec


class Record(msgspec.Struct, frozen=True, tag=True, array_like=True, gc=False):
    """Stored runs hold a record as its class's name and its fields in order, so neither may change."""


class Variable(Record, frozen=True):
    index: int  # in `Instance.variables`; in a template, a column of the group's `scopes`


class Parameter(Record, frozen=True):
    index: int  # a column of the group's `constants`; found only in templates


class Call(Record, frozen=True):
    operator: str  # as XCSP3 spells it
    operands: tuple[Term, ...]


Term = int | Variable | Parameter | Call
Terms = tuple[Term, ...]


def call(operator: str, *operands: Term) -> Call:
    return Call(operator, operands)


def any_of(operands: Iterable[Term]) -> Term:
    return _joined("or", tuple(operands), 0)


def all_of(operands: Iterable[Term]) -> Term:
    return _joined("and", tuple(operands), 1)


def _joined(operator: str, operands: Terms, empty: int) -> Term:
    return Call(operator, operands) if len(operands) > 1 else operands[0] if operands else empty


def within(term: Term, ranges: Sequence[Sequence[int]]) -> Term:
    """Whether the term lies in one of these inclusive ranges."""
    points = [low for low, high in ranges if low == high]
    spans = [call("and", call("ge", term, low), call("le", term, high)) for low, high in ranges if low < high]
    return any_of([call("in", term, *points), *spans] if points or not spans else spans)


def spell(term: Term, leaf: Callable[[int | Variable | Parameter], str]) -> str:
    """In XCSP3's notation. The leaves are asked for from left to right."""
    if not isinstance(term, Call):
        return leaf(term)
    operands = [spell(operand, leaf) for operand in term.operands]
    if term.operator in ("in", "notin"):
        operands[1:] = [f"set({','.join(operands[1:])})"]
    return f"{term.operator}({','.join(operands)})"


def substitute(template: Term, scope: Sequence[int], constants: Sequence[int]) -> Term:
    """One row of a group as an expression over the instance's variables."""
    match template:
        case Variable(column):
            return Variable(scope[column])
        case Parameter(column):
            return constants[column]
        case Call(operator, operands):
            return Call(operator, tuple(substitute(operand, scope, constants) for operand in operands))
    return template


def variables_in(part: object) -> Iterator[int]:
    """The variables in a term, a record or a tuple of them, with repeats and in no particular order."""
    pending = [part]
    while pending:
        inner = pending.pop()
        if type(inner) is Variable:
            yield inner.index
        elif type(inner) is tuple:
            pending += inner
        elif type(inner) is not int and isinstance(inner, Record):
            pending += msgspec.structs.astuple(inner)
