"""Building an instance in code."""

import math
from collections.abc import Iterable, Mapping
from itertools import compress, product
from numbers import Integral
from typing import Any

import numpy as np

from nextvar.errors import NextvarError
from nextvar.problem import limits
from nextvar.problem.arrays import intervals_of
from nextvar.problem.builder import Builder
from nextvar.problem.constraints import ANY, Condition, Count, Element, Extension, Objective, Sum
from nextvar.problem.instance import Booleans, Instance, Integers
from nextvar.problem.relations import Relation, Tuples
from nextvar.problem.terms import Term, Terms, Variable

Value = int | str
Weighted = str | Iterable[str] | Mapping[str, int]  # a variable, their sum, or a coefficient for each
_PREDICATE_CALLS = limits.Limit(100_000_000, "pairs of values for one Python predicate")
_WIDE_PREDICATE_CALLS = limits.Limit(1_000_000, "tuples for a Python predicate on three variables or more")
_OPERATORS: dict[str, Any] = {"<": "lt", "<=": "le", ">=": "ge", ">": "gt", "==": "eq", "!=": "ne"}


class Model:
    """Variables and constraints, stated one at a time.

    >>> model = Model("pair")
    >>> x, y = model.variable("x", range(3)), model.variable("y", range(3))
    >>> model.constrain(x, y, lambda a, b: a < b)
    >>> model.forbid(y, [2])
    >>> model.build()
    <Instance 'pair': 2 variables, 1 constraints>
    """

    def __init__(self, name: str = "model") -> None:
        self._builder = Builder(name)
        self._truths: dict[int, dict[int, bool]] = {}  # [variable][0 or 1] where it was given as a bool

    def variable(self, name: str, values: Iterable[int] | Iterable[str]) -> str:
        """Declare a variable over integers, truth values or symbols, and return its name."""
        if not isinstance(name, str) or not name:
            raise NextvarError(f"a variable's name must be text that is not empty, not {name!r}")
        builder = self._builder
        if isinstance(values, range) and values and values.step == 1:
            builder.declare([name], builder.interval(_integer(name, values[0]), _integer(name, values[-1])))
            return name
        listed: list[Any] = []
        for value in values:
            listed.append(value)
            limits.DOMAIN_SIZE.check(len(listed))
        if listed and all(isinstance(value, str) for value in listed):
            builder.declare([name], builder.symbolic_domain(listed), symbolic=True)
            return name
        distinct = np.unique(np.array([_integer(name, value) for value in listed], np.int64))
        builder.declare([name], builder.domain(intervals_of(distinct)))
        if truths := {int(value): bool(value) for value in listed if isinstance(value, bool | np.bool_)}:
            self._truths[builder.variables[name]] = truths
            if len(truths) == len(distinct):
                builder.boolean.add(builder.variables[name])
        return name

    def constrain(self, *arguments: Any) -> None:
        """Names, then a predicate: allow the values for which it is true. It is called at once."""
        *names, predicate = arguments
        if not callable(predicate):
            raise NextvarError(f"the last argument of constrain must be a function, not {predicate!r}")
        scope, places = self._scope(names)
        domains = [self._builder.values(variable) for variable in scope]
        (_PREDICATE_CALLS if len(scope) < 3 else _WIDE_PREDICATE_CALLS).check(math.prod(map(len, domains)))
        tuples: Iterable[Iterable[Any]] = product(*map(self._labels, scope))
        if len(scope) < len(places):
            tuples = ([row[place] for place in places] for row in map(tuple, tuples))
        table: Booleans = np.fromiter((bool(predicate(*row)) for row in tuples), np.bool_)
        if len(scope) > 2:
            supports = bool(2 * table.sum() <= table.size)
            self._table(scope, list(compress(product(*domains), table == supports)), allowed=supports)
            return
        rows, columns = [*domains, np.zeros(1, np.int64)][:2]
        table = table.reshape(len(rows), len(columns))

        def look_up(members: Integers, first: Integers, second: Integers) -> Booleans:
            return table[rows.searchsorted(first), columns.searchsorted(second)]

        self._post(look_up, scope)

    def allow(self, *arguments: Any) -> None:
        """Names, then values for one variable or tuples for several: allow only these. `...` is any value."""
        self._list(arguments, allowed=True)

    def forbid(self, *arguments: Any) -> None:
        """As `allow`, but forbid these."""
        self._list(arguments, allowed=False)

    def all_different(self, names: Iterable[str]) -> None:
        variables = [self._number(name) for name in names]
        if len({variable in self._builder.symbolic for variable in variables}) > 1:
            raise NextvarError("all_different cannot mix integer and symbolic variables")
        self._builder.all_different(np.array([variables], np.int64))

    def linear(self, terms: Weighted, operator: str, limit: int | str) -> None:
        """The sum compares so with a number or a variable: `linear({"x": 2, "y": 3}, "<=", 12)`."""
        self._builder.records.append(Sum(*self._weighted(terms), self._condition(operator, limit)))

    def element(self, items: Iterable[int | str], index: str, value: int | str) -> None:
        """`items[index] == value`, counting from 0. The items and the value are numbers or variables."""
        terms = tuple(map(self._term, items))
        self._builder.records.append(
            Element(terms, (len(terms),), (self._term(index),), self._condition("==", value))
        )

    def count(self, names: Iterable[str], value: Value, operator: str, limit: int | str) -> None:
        """How many of the variables take the value compares so with a number or a variable."""
        listed = list(names)
        terms = tuple(Variable(self._number(name)) for name in listed)
        values = tuple({self._value(name, value) for name in listed})  # one, which suits them all
        self._builder.records.append(Count(terms, values, self._condition(operator, limit)))

    def minimise(self, terms: Weighted) -> None:
        """Seek the least value of a variable or a sum, in place of any earlier objective."""
        self._aim(terms, minimise=True)

    def maximise(self, terms: Weighted) -> None:
        """Seek the greatest value of a variable or a sum, in place of any earlier objective."""
        self._aim(terms, minimise=False)

    def build(self) -> Instance:
        """The instance so far. The model can be extended and built again."""
        return self._builder.build()

    def _aim(self, terms: Weighted, *, minimise: bool) -> None:
        objective = Objective(minimise, "sum", *self._weighted(terms))
        if not objective.terms:
            raise NextvarError("an objective needs a variable")
        self._builder.objective = objective

    def _weighted(self, terms: Weighted) -> tuple[Terms, Terms]:
        names = [terms] if isinstance(terms, str) else list(terms)
        weights = list(terms.values()) if isinstance(terms, Mapping) else [1] * len(names)
        return tuple(map(self._term, names)), tuple(map(_constant, weights))

    def _term(self, term: int | str) -> Term:
        if not isinstance(term, str):
            return _constant(term)
        if self._number(term) in self._builder.symbolic:
            raise NextvarError(f"{term!r} is symbolic, where a number is needed")
        return Variable(self._number(term))

    def _condition(self, operator: str, limit: int | str) -> Condition:
        if operator not in _OPERATORS:
            raise NextvarError(f"the operator must be one of {' '.join(_OPERATORS)}, not {operator!r}")
        return Condition(_OPERATORS[operator], self._term(limit))

    def _list(self, arguments: tuple[Any, ...], *, allowed: bool) -> None:
        *names, listed = arguments
        scope, places = self._scope(names)
        rows = []
        for entry in listed:
            values = [entry] if len(names) == 1 else list(entry) if isinstance(entry, Iterable) else []
            if len(values) != len(names):
                what = "pair" if len(names) == 2 else "tuple"
                raise NextvarError(f"{entry!r} is not a {what} of values for {', '.join(map(repr, names))}")
            given = {
                (p, self._value(n, v)) for p, n, v in zip(places, names, values, strict=True) if v is not ...
            }
            if len(row := dict(given)) == len(given):  # else a repeated variable has two values
                rows.append([row.get(place, ANY) for place in range(len(scope))])
        self._table(scope, rows, allowed=allowed)

    def _table(self, scope: list[int], rows: list[Any], *, allowed: bool) -> None:
        tuples = np.array(rows, np.int64).reshape(-1, len(scope))
        if len(scope) > 2:
            self._builder.records.append(Extension(np.array([scope]), tuples, allowed))
        else:
            pairs = np.pad(tuples, ((0, 0), (0, 2 - len(scope))), constant_values=ANY)
            self._post(Tuples(pairs, np.array([len(pairs)]), np.array([allowed])), scope)

    def _post(self, relation: Relation, scope: list[int]) -> None:
        if len(scope) == 1:
            self._builder.restrict(relation, np.array(scope))
        else:
            self._builder.relate(relation, np.array(scope[:1]), np.array(scope[1:]))

    def _scope(self, names: list[str]) -> tuple[list[int], list[int]]:
        """The distinct variables, and each name's place among them."""
        if not names:
            raise NextvarError("a constraint needs a variable")
        scope: dict[int, int] = {}
        places = [scope.setdefault(self._number(name), len(scope)) for name in names]
        return list(scope), places

    def _number(self, name: str) -> int:
        if not isinstance(name, str) or name not in self._builder.variables:
            raise NextvarError(f"variable {name!r} is not declared")
        return self._builder.variables[name]

    def _labels(self, variable: int) -> list[Any]:
        values: list[int] = self._builder.values(variable).tolist()
        if variable not in self._builder.symbolic:
            truths = self._truths.get(variable, {})
            return [truths.get(value, value) for value in values]
        symbols = list(self._builder.symbols)
        return [symbols[value] for value in values]

    def _value(self, name: str, value: Any) -> int:
        if self._number(name) not in self._builder.symbolic:
            return _integer(name, value)
        if value not in self._builder.symbols:
            raise NextvarError(f"{value!r}, given for {name!r}, is not a symbol of any domain")
        return self._builder.symbols[value]


def _constant(value: Any) -> int:
    if not isinstance(value, Integral | np.bool_):
        raise NextvarError(f"expected a whole number, found {value!r}")
    limits.DIGITS.check(len(str(abs(int(value)))))
    return int(value)


def _integer(name: str, value: object) -> int:
    if not isinstance(value, Integral | np.bool_):
        raise NextvarError(f"the values of {name!r} must be all integers or all text; found {value!r}")
    if abs(int(value)) >= 10**limits.DIGITS.most:
        raise NextvarError(f"a value of {name!r} has more than {limits.DIGITS.most} digits")
    return int(value)
