"""The lowering of an instance: its records are sorted into batches of one shape, and each is encoded."""

import sys
from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from nextvar.control import poll
from nextvar.lowering import choosing, counting, differences, scheduling, sequences, tables
from nextvar.lowering.arithmetic import extremum, product, variable
from nextvar.lowering.conditions import forms_of
from nextvar.lowering.domains import Impossible
from nextvar.lowering.draft import Draft
from nextvar.lowering.expressions import Rows
from nextvar.lowering.finishing import finish, impossible
from nextvar.lowering.limits import Thresholds
from nextvar.lowering.permutations import implied_sums
from nextvar.lowering.primitives import IMPLIED, UNWRITTEN, Program
from nextvar.lowering.shapes import Shape, constants_of, integers, take_apart, template_of
from nextvar.problem import constraints as written
from nextvar.problem.arrays import Integers
from nextvar.problem.instance import Instance
from nextvar.problem.limits import NESTING
from nextvar.problem.terms import Parameter

_FRAMES = 25  # that a level of an expression can take, with the test that it is defined


def _extensions(draft: Draft, records: list[written.Extension]) -> None:
    draft.source = draft.source.repeat([len(r.scopes) for r in records])
    tables.table(draft, np.concatenate([r.scopes for r in records]), records[0].tuples, records[0].allowed)


def _lists(lists: tuple[tuple[object, ...], ...]) -> tuple[int, int]:
    return len(lists), len(lists[0]) if lists else 0


def _operator(record: Any) -> Hashable:
    return record.condition.operator, type(record.condition.operand) is int


# For each kind, its encoder and what the records of a batch have in common. Those that narrow domains
# come first, as the encodings of the others depend on domains.
_ENCODERS: dict[type, tuple[Callable[[Draft, list[Any]], None], Callable[[Any], Hashable] | None]] = {
    written.Element: (
        choosing.elements,
        lambda r: (r.shape, _operator(r), all(type(t) is int for t in r.terms)),
    ),
    written.Extension: (_extensions, lambda r: (id(r.tuples), r.allowed)),
    written.Regular: (sequences.regulars, lambda r: (len(r.terms), r.transitions.tobytes(), r.finals)),
    written.Channel: (differences.channels, lambda r: (len(r.first), len(r.second))),
    written.Circuit: (differences.circuits, None),
    written.Extremum: (choosing.extrema, lambda r: (len(r.terms), r.largest, _operator(r))),
    written.ExtremumArg: (choosing.extremum_places, lambda r: (len(r.terms), r.largest, r.rank)),
    written.Cardinality: (counting.cardinalities, lambda r: (len(r.terms), r.values, r.closed)),
    written.Sum: (counting.sums, lambda r: len(r.terms).bit_length()),
    written.Count: (counting.counts, lambda r: (len(r.terms), len(r.values), _operator(r))),
    written.NValues: (counting.values_taken, lambda r: (len(r.terms), r.excepted, _operator(r))),
    written.BinPacking: (counting.bin_packings, None),
    written.AllDifferent: (differences.all_different, lambda r: (len(r.terms), r.excepted)),
    written.AllDifferentLists: (differences.different_lists, None),
    written.Lex: (sequences.lex, lambda r: (_lists(r.lists), r.strict)),
    written.Precedence: (sequences.precedences, lambda r: (len(r.terms), r.values, r.covered)),
    written.NoOverlap: (scheduling.no_overlaps, lambda r: (_lists(r.origins), r.zero_ignored)),
    written.Cumulative: (scheduling.cumulatives, None),
}


class Structure(NamedTuple):
    """What is known of an instance beyond its constraints: values to leave out, and more constraints."""

    variables: Integers
    values: Integers
    records: list[written.Constraint]


def lower(
    instance: Instance, thresholds: Thresholds | None = None, known: Structure | None = None
) -> Program:
    """A program whose solutions are the instance's, each with one value for every auxiliary variable."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _FRAMES * NESTING.most))
    try:
        draft = Draft(instance, thresholds or Thresholds())
        for x, intervals in instance.wide.items():
            if len(intervals) > 1:
                each = np.full(len(intervals) - 1, x)
                draft.clauses(
                    draft.at_least(each, intervals[:-1, 1] + 1) ^ 1, draft.at_least(each, intervals[1:, 0])
                )
        network = tables.network(draft, instance)
        if known:
            if len(known.values):
                draft.strike(known.variables, known.values)
            _globals(draft, tuple(known.records), UNWRITTEN)
        _intensions(draft, instance.constraints)
        _globals(draft, instance.constraints)
        _globals(draft, tuple(implied_sums(draft, instance.constraints)), IMPLIED)
        scheduling.add_disjunctions(draft)
        draft.source = np.full(1, len(instance.constraints))
        return finish(draft, network, _objective(draft, instance.objective) if instance.objective else None)
    except Impossible:
        return impossible(len(instance.variables))


def _intensions(draft: Draft, records: tuple[written.Constraint, ...]) -> None:
    alike: dict[Shape, list[tuple[Integers, Integers, Integers]]] = defaultdict(list)
    for number, record in enumerate(records):
        if isinstance(record, written.Intension):
            poll()
            variables: dict[int, int] = {}
            leaves: list[int | Parameter] = []
            shape, count = take_apart(record.template, variables, leaves), len(record.scopes)
            constants = constants_of(leaves, record.constants)
            alike[shape].append((np.full(count, number), record.scopes[:, list(variables)], constants))
    for shape, members in alike.items():
        draft.source, scopes, constants = map(np.concatenate, zip(*members, strict=True))
        rows, template = Rows(draft, scopes, constants), template_of(shape)
        rows.require_defined(template)
        rows.require(template)


def _globals(draft: Draft, records: tuple[written.Constraint, ...], source: int | None = None) -> None:
    """`source` is for records that are not the instance's own."""
    batches: dict[type, dict[Hashable, list[int]]] = {kind: defaultdict(list) for kind in _ENCODERS}
    for number, record in enumerate(records):
        if not isinstance(record, written.Intension):
            shape = _ENCODERS[type(record)][1]
            batches[type(record)][shape(record) if shape else number].append(number)
    for kind, alike in batches.items():
        for numbers in alike.values():
            poll()
            draft.source = integers(numbers) if source is None else np.full(len(numbers), source)
            _ENCODERS[kind][0](draft, [records[number] for number in numbers])


def _objective(draft: Draft, objective: written.Objective) -> int:
    terms = product(draft, forms_of(draft, objective.terms), forms_of(draft, objective.coefficients))
    match objective.kind:
        case "sum":
            value = terms.sums(1)
        case "product":
            value = reduce(partial(product, draft), (terms[i : i + 1] for i in range(len(terms))))
        case "nValues":
            value = counting.number_of_values(draft, terms, 1)
        case kind:
            value = extremum(draft, kind == "maximum", terms, 1)
    return int(variable(draft, value)[0])
