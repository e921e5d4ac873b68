"""From an instance to the kernel's `Problem`."""

from collections.abc import Callable
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from nextvar.compiler.lanes import BLOCK
from nextvar.compiler.pieces import clock
from nextvar.lowering.atoms import MOST_VARIABLES
from nextvar.lowering.primitives import Kind, Program
from nextvar.problem.arrays import classify, offsets, stretches
from nextvar.problem.instance import Instance, Integers
from nextvar.search.network import add_dense_rows, add_short_rows, network_of
from nextvar.search.options import SolverOptions
from nextvar.search.problem import MOST_SIZE, MOST_SPARE_VALUE, NONE, Problem
from nextvar.search.supports import NOT_EQUAL, Tables, pack
lazy from nextvar.lowering.lower import Structure

_LOG2 = np.log2(np.maximum(np.arange(64 * 64 + 1), 1))
_GENERAL_ARRAYS = ("low", "high", "wide", "base", "origin", "member", "first_number", "numbers")
_FEW_WORDS, _MANY_WORDS = 1 << 22, 1 << 26  # of supports
_MOST_SPARE = 2048

_prepared: WeakKeyDictionary[Instance, dict[object, Problem]] = WeakKeyDictionary()


def prepare(
    instance: Instance, options: SolverOptions, find: Callable[[Instance], Structure] | None = None
) -> Problem:
    """The instance's tables for these options, built once and kept as long as the instance."""
    known = _prepared.setdefault(instance, {})
    general = not instance.binary or options.wants_clauses
    tables = bool(options.strategy and options.strategy.tables)
    key = (tables, find, general) if general else (options.counts_checks, options.structure)
    if key not in known:
        if general:  # binary problems never need these, and a lazy import would be timed as lowering
            from nextvar.lowering.limits import Thresholds
            from nextvar.lowering.lower import lower
        started = clock()
        if general:
            thresholds = Thresholds(clauses=0) if tables else None
            problem = _general(
                instance, lower(instance, thresholds=thresholds, known=find and find(instance))
            )
        else:
            problem = _binary(instance, options.counts_checks, options.structure)
        problem.arrays, problem.seconds = instance.arrays, clock() - started
        known[key] = problem
    return known[key]


def _starts(lengths: Integers) -> Integers:
    return np.concatenate(([0], lengths.cumsum()))


def _spans(extent: Integers) -> Integers:
    return (extent + 63) // 64


def _laid_out(program: Program | None, extent: Integers, sizes: Integers) -> Problem:
    span = _spans(extent)
    return Problem(
        program,
        variables=len(extent),
        first_spare=len(extent),
        words=span.max(initial=1),
        width=extent.max(initial=1),
        values=sizes[extent > 0].sum(),
        first_value=_starts(extent),
        first_word=_starts(span),
        initial_size=sizes,
        log2=_LOG2,
        objective=NONE,
    )


def _binary(instance: Instance, counts_checks: bool, structure: bool) -> Problem:
    starts, sizes = instance.domain_start, instance.domain_size
    # With an empty domain the search ends before it looks at a constraint.
    tables = Tables.of(instance, np.arange(len(instance.scopes) if sizes.all() else 0))
    bit_of, extent, frame = _number_values(instance, tables, structure)
    p = _laid_out(None, extent, sizes)
    packed = pack(instance, tables, bit_of, starts, sizes, extent)
    p.declared, p.single, p.bit_of, p.frame, p.initial = (
        p.variables,
        p.words == 1,
        bit_of,
        frame,
        packed.domains,
    )
    p.interchangeable = bool((starts == starts[0]).all() and (packed.differs == NOT_EQUAL).all())
    p.patternless = p.width <= 64 and 2 * int(np.count_nonzero(packed.differs == 0)) > len(tables.scopes)
    p.network = network_of(packed, tables.scopes, p.variables, p.width, counts_checks)
    if p.width <= BLOCK:
        add_short_rows(p.network)
    if not counts_checks:
        add_dense_rows(p.network, p.variables, p.width)
    return p.allocate(first_member=1, **dict.fromkeys(_GENERAL_ARRAYS, 0))


def _number_values(instance: Instance, tables: Tables, shared: bool) -> tuple[Integers, Integers, Integers]:
    """Each value's bit, and for each variable one more than its highest bit, and its frame.

    Reasoning on cliques needs equal values on equal bits. All variables share one frame for that,
    unless it would make the domains or the tables much longer.
    """
    starts, sizes = instance.domain_start, instance.domain_size
    if shared and sizes.all():
        bit_of = classify(instance.values - instance.values.min())[0]
        extent = bit_of[starts + sizes - 1] + 1
        own, common = int(tables.lengths(sizes).sum()), int(tables.lengths(extent).sum())
        affordable = max(_FEW_WORDS, 2 * own, min(64 * own, _MANY_WORDS))
        if _spans(extent).sum() <= 2 * _spans(sizes).sum() and common <= affordable:
            return bit_of, extent, np.zeros_like(starts)
    begins = np.zeros(len(instance.values), np.int64)
    begins[starts[sizes > 0]] = starts[sizes > 0]
    return np.arange(len(begins)) - np.maximum.accumulate(begins), np.maximum(sizes, 1), starts


def _with_spares(program: Program) -> Program:
    """For the cores of an objective that may be a sum."""
    count, (first, end) = len(program.low), program.kind.searchsorted((Kind.LINEAR, Kind.LINEAR + 1))
    summed = program.scopes.items[program.scopes.first[first] : program.scopes.first[end]]
    if program.objective is None or program.objective not in summed:
        return program
    zeros = np.zeros(min(2 * count + 16, _MOST_SPARE, MOST_VARIABLES - count), np.int64)
    low, high = np.append(program.low, zeros), np.append(program.high, zeros + MOST_SPARE_VALUE)
    return replace(program, low=low, high=high, wide=np.append(program.wide, zeros == 0))


def _general(instance: Instance, program: Program) -> Problem:
    first_spare, program = len(program.low), _with_spares(program)
    low, high, wide = program.low, program.high, program.wide
    base = low & -64
    extent = np.where(wide, 0, high - base + 1)
    sizes = np.minimum(high - low + 1 - np.bincount(program.holes[:, 0], minlength=len(low)), MOST_SIZE)
    p = _laid_out(program, extent, sizes * (not program.impossible))
    p.general, p.declared, p.low, p.high, p.wide, p.base = (
        1,
        len(instance.variables),
        low,
        high,
        wide.view(np.uint8),
        base,
    )
    p.origin, p.frame, p.first_spare = p.first_word[:-1] - (base >> 6), base, first_spare
    p.initial = _initial_words(p, program.holes)
    p.first_member, p.member = program.scopes.first, program.scopes.items.astype(np.int32)
    p.first_number, p.numbers = program.numbers
    if instance.objective and program.objective is not None:
        p.objective, p.sense = program.objective, -1 if instance.objective.minimise else 1
    _add_network(p, instance, program.network, extent)
    return p


def _initial_words(p: Problem, holes: Integers) -> Integers:
    listed = np.flatnonzero(p.wide == 0)
    words = np.full(p.first_word[-1], -1)
    words[p.first_word[listed]] <<= p.low[listed] & 63
    words[p.first_word[listed + 1] - 1] &= ~(-2 << (p.high[listed] & 63))
    x, value = holes.T
    np.bitwise_and.at(words, p.origin[x] + (value >> 6), ~(1 << (value & 63)))
    return words


def _add_network(p: Problem, instance: Instance, kept: Integers, extent: Integers) -> None:
    """Lowering may have narrowed a domain, so each variable of the network gets bits of its own."""
    tables = Tables.of(instance, kept, p.base[: p.declared], extent[: p.declared])
    used = np.zeros(p.declared, np.bool_)
    used[tables.scopes] = True
    sizes = instance.domain_size * used
    bit_of = instance.values[stretches(instance.domain_start, sizes)] - p.base[: p.declared].repeat(sizes)
    packed = pack(instance, tables, bit_of, offsets(sizes), sizes, extent[: p.declared] * used)
    p.bit_of = bit_of
    p.network = network_of(packed, tables.scopes, p.variables, p.width, by_neighbour=False)
