"""Constraints given as expressions, gathered by shape so that each shape is posted once."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from nextvar.control import poll
from nextvar.errors import NextvarError
from nextvar.formats.expressions import Expression, tree
from nextvar.formats.faults import placed
from nextvar.formats.operands import CONSTANT, FIRST, TERM, VARIABLE, Batch, Formula, Operands, Pile, batches
from nextvar.problem.arrays import classify, classify_columns, groups
from nextvar.problem.builder import Builder
from nextvar.problem.constraints import Constraint, Intension
from nextvar.problem.instance import Integers
from nextvar.problem.terms import Parameter, Term, Variable, spell

Meaning = Iterator[Constraint | Term]  # of a global constraint: records, and expressions that must be true


def formula_of(term: Term) -> Formula:
    leaves = []

    def mark(leaf: int | Variable | Parameter) -> str:
        leaves.append(leaf if isinstance(leaf, int) else VARIABLE + leaf.index)
        return "#"

    return Formula(spell(term, mark), np.array(leaves, np.int64))


class Intensions:
    def __init__(self, operands: Operands) -> None:
        self._operands = operands
        self._pending: dict[tuple[str, str], Pile] = defaultdict(Pile)

    def add(self, construct: str, shape: str, leaves: bytes, line: int) -> None:
        """One constraint for each row of the packed leaves. `construct` names them in messages."""
        if "#" not in shape:
            raise NextvarError("the expression has no operands")
        if leaves:
            self._pending[construct, shape].add(leaves, line)

    def add_meaning(self, construct: str, meaning: Meaning, line: int) -> None:
        for part in meaning:
            if isinstance(part, Term):
                formula = formula_of(part)
                self._operands.spend(len(formula.leaves))
                self.add(construct, formula.shape, formula.leaves.tobytes(), line)
            else:
                self._operands.builder.records.append(part)

    def post(self, builder: Builder) -> None:
        while self._pending:
            poll()
            (construct, shape), pile = self._pending.popitem()
            leaves, lines = pile.rows(shape.count("#")), pile.spread(pile.lines, shape.count("#"))
            try:
                if leaves.max() >= TERM:
                    self._substitute(construct, shape, leaves, lines)
                    continue
                for batch in batches(leaves, lines, construct):
                    template, constants = _template(shape, batch)
                    if batch.arity > 2:
                        builder.records.append(Intension(template, batch.scopes(), constants))
                        continue
                    members, examples = classify_columns(constants.T)
                    relation = Expression(template, constants[examples], lines[batch.indices[0]])
                    batch.post(builder, relation, members)
            except NextvarError as error:
                raise placed(error, lines[0]) from None

    def _substitute(self, construct: str, shape: str, leaves: Integers, lines: Integers) -> None:
        """Add the constraints again, with the expressions among their leaves written into the shape."""
        nested = leaves >= TERM
        classes, examples = classify(leaves[nested] - TERM)
        terms = [self._operands.formulas[code - TERM] for code in leaves[nested][examples].tolist()]
        shapes: dict[str, int] = {}
        term_of, shape_of = np.full(leaves.shape, -1), np.full(leaves.shape, -1)
        term_of[nested] = classes
        shape_of[nested] = np.array([shapes.setdefault(term.shape, len(shapes)) for term in terms])[classes]
        for rows in groups(classify_columns(np.vstack([shape_of.T, lines]))[0]):
            inner, columns = [], []
            for column, example in enumerate(term_of[rows[0]].tolist()):
                if example < 0:
                    inner.append("#")
                    columns.append(leaves[rows, column, None])
                    continue
                inner.append(terms[example].shape)
                self._operands.spend(len(rows) * len(terms[example].leaves))
                used, firsts = classify(term_of[rows, column])
                columns.append(np.stack([terms[t].leaves for t in term_of[rows[firsts], column]])[used])
            written = "".join(map(str.__add__, shape.split("#"), [*inner, ""], strict=True))
            self.add(construct, written, np.hstack(columns).tobytes(), int(lines[rows[0]]))


def _template(shape: str, batch: Batch) -> tuple[Term, Integers]:
    """The batch's template, and its [constraint, parameter] constants."""
    operands = batch.operands
    shared = (operands == operands[:, :1]).all(axis=1).tolist()
    parameters: dict[bytes, int] = {}
    places: list[int] = []
    leaves: list[Term] = []
    for place, (role, example) in enumerate(zip(batch.roles, operands[:, 0].tolist(), strict=True)):
        if role != CONSTANT:
            leaves.append(Variable(role - FIRST))
        elif shared[place]:
            leaves.append(example)
        else:
            parameter = parameters.setdefault(operands[place].tobytes(), len(places))
            if parameter == len(places):
                places.append(place)
            leaves.append(Parameter(parameter))
    return tree(shape, leaves), np.ascontiguousarray(operands[places].T)
