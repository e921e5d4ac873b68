"""From a draft to a program: clauses are simplified, and each variable gets its representation."""

import numpy as np

from nextvar.lowering import limits
from nextvar.lowering.atoms import AT_LEAST, BELOW, EQUAL, UNEQUAL, relation_of, value_of, variable_of
from nextvar.lowering.domains import Impossible
from nextvar.lowering.draft import NOTHING, Batch, Draft
from nextvar.lowering.primitives import UNWRITTEN, Kind, Program, Rows
from nextvar.problem.arrays import Booleans, Integers, offsets, stretches

_EMPTY = Batch(NOTHING, NOTHING, NOTHING, NOTHING, NOTHING)


def impossible(variables: int) -> Program:
    zeros, none = np.zeros(variables, np.int64), _rows(NOTHING, NOTHING)
    holes = NOTHING.reshape(0, 2)
    return Program(
        True, zeros, zeros, zeros > 0, holes, NOTHING, NOTHING, none, none, NOTHING, (), holes, None
    )


def finish(draft: Draft, network: Integers, objective: int | None) -> Program:
    _add_halls(draft)
    clauses = _joined(draft.batches.pop(Kind.CLAUSE, []))
    clauses = _simplified(draft, clauses, draft.settled(clauses.numbers))
    clauses = _without_units(draft, clauses)
    wide, holes = _represent(draft, clauses.numbers)
    clauses = _joined([clauses, *draft.batches[Kind.CLAUSE]])
    draft.batches[Kind.CLAUSE] = [
        clauses._replace(arities=clauses.counts, scopes=variable_of(clauses.numbers))
    ]
    whole = _joined([batch for kind in Kind for batch in draft.batches[kind]])
    return Program(
        False,
        draft.low[: draft.count],
        draft.high[: draft.count],
        wide,
        holes,
        network,
        np.arange(len(Kind)).repeat([sum(len(b.source) for b in draft.batches[kind]) for kind in Kind]),
        _rows(whole.arities, whole.scopes),
        _rows(whole.counts, whole.numbers),
        whole.source,
        tuple(tuples for _, tuples in draft.tables.values()),
        np.concatenate(draft.views),
        objective,
        tuple(draft.supported),
    )


def _joined(batches: list[Batch]) -> Batch:
    return Batch(*map(np.concatenate, zip(_EMPTY, *batches, strict=True)))


def _rows(lengths: Integers, items: Integers) -> Rows:
    return Rows(np.append(0, lengths.cumsum()), items)


def _add_halls(draft: Draft) -> None:
    """Reasoning on bounds pays only where sums of three or more numbers read and move them."""
    summed, linears = (
        np.zeros(draft.count, np.bool_),
        _joined(draft.batches[Kind.LINEAR] if draft.different else []),
    )
    numbers = np.add.reduceat(draft.extent(linears.scopes) > 2, offsets(linears.arities), dtype=np.int64)
    summed[linears.scopes[(numbers > 2).repeat(linears.arities)]] = True
    for source, scopes in draft.different:
        rows = 2 * (summed[scopes] | (draft.extent(scopes) == 1)).sum(axis=1) > scopes.shape[1]
        rows &= summed[scopes].any(axis=1)
        draft.source = source[rows]
        draft.post(Kind.HALL, scopes[rows])
    draft.source = np.full(1, UNWRITTEN)


def _simplified(draft: Draft, clauses: Batch, atoms: Integers) -> Batch:
    """The clauses over these settled atoms, without what is true or false."""
    if not len(atoms):
        return clauses
    starts = offsets(clauses.counts)
    change = np.append(-1, atoms[1:] ^ atoms[:-1])  # 0 for a repeat, and 1 for a negation
    change[starts] = -1
    needed = ~np.logical_or.reduceat((atoms == draft.true) | (change == 1), starts)
    kept = (atoms != draft.false) & (change != 0) & needed.repeat(clauses.counts)
    counts = np.add.reduceat(kept, starts, dtype=np.int64)[needed]
    if not counts.all():
        raise Impossible
    return Batch(clauses.source[needed], NOTHING, NOTHING, counts, atoms[kept])


def _without_units(draft: Draft, clauses: Batch) -> Batch:
    """Lone atoms narrow domains once. To go on could take a pass for each link of a chain, so those that are
    left get a second atom, which a linear constraint makes false as soon as the search begins.
    """
    units = clauses.numbers[offsets(clauses.counts)[clauses.counts == 1]]
    if len(units):
        x, relation, value = variable_of(units), relation_of(units), value_of(units)
        holes = relation == UNEQUAL
        high = np.where(holes | (relation == AT_LEAST), draft.high[x], value - (relation == BELOW))
        draft.tighten(x, np.where(holes | (relation == BELOW), draft.low[x], value), high)
        if (holes := holes & (draft.extent(x) <= draft.most.holes)).any():
            draft.strike(x[holes], value[holes])
        moved = np.zeros(draft.count, np.bool_)
        moved[x] = True
        atoms = clauses.numbers
        stale = moved[variable_of(atoms)]
        atoms[stale] = draft.settled(atoms[stale])
        clauses = _simplified(draft, clauses, atoms)
    lone = clauses.counts == 1
    if not lone.any():
        return clauses
    never = draft.booleans(1)
    draft.post(Kind.LINEAR, variable_of(never)[:, None], np.array([1, 0]))
    atoms = np.insert(clauses.numbers, offsets(clauses.counts)[lone] + 1, never[0])
    return clauses._replace(counts=clauses.counts + lone, numbers=atoms)


def _represent(draft: Draft, atoms: Integers) -> tuple[Booleans, Integers]:
    """Which variables are wide, and the holes of the others. Gaps in wide ones are posted as clauses."""
    every = np.arange(draft.count)
    extent = draft.extent(every)
    gapped = draft.size(every) < extent
    asked = gapped.copy()
    asked[variable_of(atoms[atoms & EQUAL > 0])] = True
    wide = extent > np.where(asked, draft.most.holes, draft.most.narrow)
    wide[np.concatenate([NOTHING, *draft.held])] = False
    limits.BITS.check(int(extent[~wide].sum()))
    owner, values = draft.values(every[gapped])
    gaps = ((owner[1:] == owner[:-1]) & (values[1:] > values[:-1] + 1)).nonzero()[0]
    x, first, after = every[gapped][owner[gaps]], values[gaps] + 1, values[gaps + 1]
    far = wide[x]
    draft.clauses(draft.at_least(x[far], first[far]) ^ 1, draft.at_least(x[far], after[far]))
    widths = (after - first)[~far]
    draft.expect(int(widths.sum()))
    return wide, np.stack([x[~far].repeat(widths), stretches(first[~far], widths)], axis=1)
