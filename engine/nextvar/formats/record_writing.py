"""The XCSP3 of the constraints that are not in the network, and of the objective."""

from collections.abc import Iterable, Iterator, Sequence
from typing import assert_never

from nextvar.problem import constraints as c
from nextvar.problem.describing import kind_of
from nextvar.problem.instance import Instance
from nextvar.problem.terms import Call, Parameter, Term, Terms, Variable, call, spell, substitute

Child = tuple[str, str]  # a tag with its attributes, and the text


def element(tag: str, *children: Child) -> list[str]:
    inner = [f"  <{opening}> {text} </{opening.split()[0]}>" for opening, text in children]
    return [f"<{tag}>", *inner, f"</{tag.split()[0]}>"]


def grouped(template: list[str], arguments: Iterable[str]) -> list[str]:
    lines = [*template, *(f"<args> {text} </args>" for text in arguments)]
    return ["<group>", *("  " + line for line in lines), "</group>"]


def _attribute(name: str, value: object, default: object) -> str:
    return "" if value == default else f' {name}="{str(value).lower()}"'


def _unshifted(terms: Terms, attribute: str = "startIndex") -> tuple[Terms, str]:
    """Other tools take only variables as indices, so a shift that all share is spelled as an attribute."""
    shifted = [term.operands for term in terms if isinstance(term, Call) and term.operator == "sub"]
    starts = {start for _, start in shifted}
    if len(shifted) < len(terms) or len(starts) != 1 or not isinstance(start := starts.pop(), int):
        return terms, ""
    return tuple(term for term, _ in shifted), _attribute(attribute, start, 0)


class RecordWriter:
    def __init__(self, instance: Instance, ids: Sequence[str]) -> None:
        self._instance, self._ids = instance, ids

    def _term(self, term: Term) -> str:
        return spell(term, lambda leaf: str(leaf) if isinstance(leaf, int) else self._ids[leaf.index])

    def _list(self, terms: Terms, joint: str = " ") -> str:
        return joint.join(map(self._term, terms))

    def _tuples(self, rows: Iterable[Terms]) -> str:
        return "".join(f"({self._list(row, ',')})" for row in rows)

    def _operand(self, condition: c.Condition) -> str:
        if condition.operator not in ("in", "notin"):
            return self._term(condition.operand)
        if len(condition.ranges) == 1:
            return "{}..{}".format(*condition.ranges[0])
        return f"{{{','.join(str(v) for low, high in condition.ranges for v in range(low, high + 1))}}}"

    def _condition(self, condition: c.Condition) -> Child:
        return "condition", f"({condition.operator},{self._operand(condition)})"

    def _weighted(self, record: c.Sum | c.Objective) -> list[Child]:
        coefficients = [("coeffs", self._list(record.coefficients))] if set(record.coefficients) - {1} else []
        return [("list", self._list(record.terms)), *coefficients]

    def objective(self, objective: c.Objective) -> list[str]:
        tag = "minimize" if objective.minimise else "maximize"
        if objective.kind == "sum" and objective.coefficients == (1,):
            return [f"<{tag}> {self._list(objective.terms)} </{tag}>"]
        children, opening = self._weighted(objective), f'{tag} type="{objective.kind}"'
        if len(children) == 1:  # PyCSP3's parser takes a `list` only with `coeffs`
            return [f"<{opening}> {children[0][1]} </{tag}>"]
        return element(opening, *children)

    def constraint(self, record: c.Constraint) -> list[str]:
        if isinstance(record, c.Intension):
            return self._intension(record)
        if isinstance(record, c.Extension):
            return self._extension(record)
        attributes = ""
        if isinstance(record, c.ExtremumArg):
            attributes = _attribute("rank", record.rank, "any")
        elif isinstance(record, c.NoOverlap):
            attributes = _attribute("zeroIgnored", record.zero_ignored, True)
        elif isinstance(record, c.Lex) and len(record.lists) < 2:
            return []
        return element(kind_of(record) + attributes, *self._children(record))

    def _intension(self, record: c.Intension) -> list[str]:
        template = record.template if isinstance(record.template, Call) else call("ne", record.template, 0)
        rows = list(zip(record.scopes.tolist(), record.constants.tolist(), strict=True))
        if len(rows) == 1 or not self._instance.symbolic.isdisjoint(record.scopes.flat):
            return [f"<intension> {self._symbolic(substitute(template, *row))} </intension>" for row in rows]

        def parameter(leaf: int | Variable | Parameter) -> str:
            if isinstance(leaf, int):
                return str(leaf)
            return f"%{leaf.index + record.scopes.shape[1] * isinstance(leaf, Parameter)}"

        arguments = (" ".join([*(self._ids[x] for x in scope), *map(str, values)]) for scope, values in rows)
        return grouped([f"<intension> {spell(template, parameter)} </intension>"], arguments)

    def _symbolic(self, term: Term) -> str:
        """With each constant that is compared to a symbolic variable as its symbol."""
        words = self._leaves(term, None)
        return spell(term, lambda _: next(words))

    def _leaves(self, term: Term, compared: int | None) -> Iterator[str]:
        if isinstance(term, Call):
            variables = (each.index for each in term.operands if isinstance(each, Variable))
            compared = next((x for x in variables if x in self._instance.symbolic), None)
            for operand in term.operands:
                yield from self._leaves(operand, compared)
        else:
            yield self.value(compared, term) if isinstance(term, int) else self._ids[term.index]

    def value(self, variable: int | None, value: int) -> str:
        symbols = self._instance.symbols
        if variable in self._instance.symbolic and 0 <= value < len(symbols):
            return symbols[value]
        return "*" if value == c.ANY else str(value)

    def _extension(self, record: c.Extension) -> list[str]:
        scopes = record.scopes.tolist()
        rows = [",".join(map(self.value, scopes[0], row, strict=True)) for row in record.tuples.tolist()]
        plain = len(scopes[0]) == 1 and "*" not in rows
        tuples = " ".join(rows) if plain else "".join(f"({row})" for row in rows)
        return self.table(scopes, record.allowed, tuples)

    def table(self, scopes: list[list[int]], allowed: bool, tuples: str) -> list[str]:
        lists = [" ".join(self._ids[x] for x in scope) for scope in scopes]
        listed = lists[0] if len(lists) == 1 else " ".join(f"%{i}" for i in range(len(scopes[0])))
        lines = element("extension", ("list", listed), ("supports" if allowed else "conflicts", tuples))
        return lines if len(lists) == 1 else grouped(lines, lists)

    def _children(self, record: c.Global) -> Iterator[Child]:
        listed = self._list
        match record:
            case c.AllDifferent(terms, excepted) | c.NValues(terms, _, excepted):
                yield "list", listed(terms)
                if excepted:
                    yield "except", listed(excepted)
            case c.AllDifferentLists(lists, tuples):
                yield from (("list", listed(terms)) for terms in lists)
                if tuples:
                    yield "except", self._tuples(tuples)
            case c.Sum():
                yield from self._weighted(record)
            case c.Count(terms, values):
                yield from (("list", listed(terms)), ("values", listed(values)))
            case c.Cardinality(terms, values, occurs, closed):
                yield "list", listed(terms)
                yield "values" + _attribute("closed", closed, False), listed(values)
                yield "occurs", " ".join(map(self._operand, occurs))
            case c.Extremum() | c.ExtremumArg():
                yield "list", listed(record.terms)
            case c.Element():
                yield from self._element(record)
                return
            case c.Lex(lists, strict):
                yield from (("list", listed(terms)) for terms in lists)
                yield "operator", "lt" if strict else "le"
            case c.Channel():
                (first, second_start), (second, first_start) = map(_unshifted, (record.first, record.second))
                yield "list" + first_start, listed(first)
                if record.first != record.second:
                    yield "list" + second_start, listed(second)
            case c.Precedence(terms, order, covered):
                yield from (
                    ("list", listed(terms)),
                    ("values" + _attribute("covered", covered, False), listed(order)),
                )
            case c.Regular(terms, transitions, finals):
                yield "list", listed(terms)
                yield "transitions", "".join(f"(q{a},{value},q{b})" for a, value, b in transitions.tolist())
                yield from (("start", "q0"), ("final", " ".join(f"q{state}" for state in finals)))
            case c.NoOverlap():
                for tag, boxes in ("origins", record.origins), ("lengths", record.lengths):
                    line = all(len(box) == 1 for box in boxes)
                    yield tag, listed(tuple(box[0] for box in boxes)) if line else self._tuples(boxes)
            case c.Cumulative():
                yield from ((tag, listed(getattr(record, tag))) for tag in ("origins", "lengths", "heights"))
            case c.Circuit(terms, size):
                terms, start = _unshifted(terms)
                yield "list" + start, listed(terms)
                if size is not None:
                    yield "size", self._term(size)
            case c.BinPacking():
                yield from self._bin_packing(record)
            case _:
                assert_never(record)
        if condition := getattr(record, "condition", None):
            yield self._condition(condition)

    def _element(self, record: c.Element) -> Iterator[Child]:
        names = ["startIndex"] if len(record.shape) == 1 else ["startRowIndex", "startColIndex"]
        indices, starts = zip(*map(_unshifted, zip(record.indices), names, strict=True), strict=True)
        if len(record.shape) == 1:
            yield "list" + starts[0], self._list(record.terms)
        else:
            rows, width = record.shape
            yield (
                "matrix" + "".join(starts),
                self._tuples(record.terms[i * width :][:width] for i in range(rows)),
            )
        yield "index", " ".join(map(self._list, indices))
        condition = record.condition
        yield (
            ("value", self._operand(condition)) if condition.operator == "eq" else self._condition(condition)
        )

    def _bin_packing(self, record: c.BinPacking) -> Iterator[Child]:
        terms, start = (record.terms, "") if record.used else _unshifted(record.terms)
        yield from (("list", self._list(terms)), ("sizes", self._list(record.sizes)))
        operators = {load.operator for load in record.loads}
        if record.used:
            yield self._condition(record.used)
        elif operators in ({"eq"}, {"le"}) and not start:
            yield "loads" if "eq" in operators else "limits", " ".join(map(self._operand, record.loads))
        else:
            yield "conditions" + start, "".join(self._condition(load)[1] for load in record.loads)
