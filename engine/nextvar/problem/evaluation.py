"""The checker's own arithmetic, in Python's integers. None stands for what is undefined."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from nextvar.problem import limits
from nextvar.problem.terms import Call, Parameter, Term, Variable


def _divide(a: int, b: int) -> int | None:
    return None if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _remainder(a: int, b: int) -> int | None:
    return None if b == 0 else abs(a) % abs(b) * (-1 if a < 0 else 1)


def _power(a: int, b: int) -> int | None:
    if b < 0:
        return None if a == 0 else a ** (b % 2) if abs(a) == 1 else 0
    if abs(a) > 1:
        limits.RESULT_BITS.check(b)
    return int(a**b)


_ANY_NUMBER: dict[str, Callable[..., Any]] = {
    "neg": operator.neg,
    "abs": abs,
    "sqr": lambda a: a * a,
    "add": lambda *v: sum(v),
    "sub": operator.sub,
    "mul": lambda *v: math.prod(v),
    "div": _divide,
    "mod": _remainder,
    "pow": _power,
    "min": lambda *v: min(v),
    "max": lambda *v: max(v),
    "dist": lambda a, b: abs(a - b),
    "lt": operator.lt,
    "le": operator.le,
    "ge": operator.ge,
    "gt": operator.gt,
    "eq": lambda *v: len(set(v)) == 1,
    "ne": lambda *v: len(set(v)) == len(v),
    "in": lambda a, *v: a in v,
    "notin": lambda a, *v: a not in v,
    "not": operator.not_,
    "and": lambda *v: all(v),
    "or": lambda *v: any(v),
    "xor": lambda *v: sum(map(bool, v)) % 2,
    "iff": lambda *v: all(v) or not any(v),
    "imp": lambda a, b: not a or bool(b),
    "if": lambda condition, a, b: a if condition else b,
}
_TWO = _ANY_NUMBER | {"add": operator.add, "mul": operator.mul, "eq": operator.eq, "ne": operator.ne}


def apply(name: str, operands: Sequence[int | None]) -> int | None:
    result: int | None = None
    if None not in operands or (name == "if" and operands[0] is not None):
        result = _ANY_NUMBER[name](*operands)
    elif (name == "or" and any(operands)) or (name == "imp" and (operands[0] == 0 or operands[1])):
        result = 1
    elif name == "and" and 0 in operands:
        result = 0
    return result


def value_of(term: Term, values: Sequence[int]) -> int | None:
    if isinstance(term, Call):
        return apply(term.operator, [value_of(operand, values) for operand in term.operands])
    return term if isinstance(term, int) else values[term.index]


def column_of(
    template: Term, variables: list[list[int]], constants: list[list[int]]
) -> tuple[Sequence[int | None], bool]:
    """A template's value in each row of a group, and whether all are defined. The arguments are by column."""
    if isinstance(template, int):
        return [template] * len(variables[0]), True
    if isinstance(template, Variable | Parameter):
        return (variables if isinstance(template, Variable) else constants)[template.index], True
    name = template.operator
    columns, defined = zip(
        *[column_of(each, variables, constants) for each in template.operands], strict=True
    )
    if all(defined):
        column = list(map((_TWO if len(columns) == 2 else _ANY_NUMBER)[name], *columns, strict=True))
        return column, name not in ("div", "mod", "pow") or None not in column
    column = [apply(name, row) for row in zip(*columns, strict=True)]
    return column, None not in column
