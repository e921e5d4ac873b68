"""What a lowered program means, in plain Python: its solutions, and the promises of its kinds."""

from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np

from nextvar.lowering import atoms
from nextvar.lowering.primitives import IMPLIED, LARGEST_SUM, MOST_BITS, Kind
from nextvar.problem.constraints import ANY


def constraints(program):
    scopes, numbers = (
        [items[a:b] for a, b in pairwise(first)]
        for first, items in ((r.first.tolist(), r.items.tolist()) for r in (program.scopes, program.numbers))
    )
    return list(zip(map(Kind, program.kind.tolist()), scopes, numbers, strict=True))


def _atom(atom, low, high):
    """True or False if the bounds decide it, and otherwise None."""
    x, value, relation = atoms.variable_of(atom), atoms.value_of(atom), atoms.relation_of(atom)
    if relation < atoms.EQUAL:
        return None if low[x] < value <= high[x] else (low[x] >= value) == (relation == atoms.AT_LEAST)
    if low[x] <= value <= high[x] and low[x] < high[x]:
        return None
    return (low[x] == value) == (relation == atoms.EQUAL)


def _holds(program, kind, values, numbers):
    match kind:
        case Kind.TABLE:
            table = program.tables[numbers[0]]
            return ((table == values) | (table == ANY)).all(axis=1).any()
        case Kind.DISTINCT | Kind.HALL:
            return all(times == 1 or value in numbers for value, times in Counter(values).items())
        case Kind.CUMULATIVE | Kind.ENERGY:
            tasks = list(zip(values[1::3], values[2::3], values[3::3], strict=True))
            return all(sum(h for o, n, h in tasks if o <= t < o + n) <= values[0] for t in values[1::3])
        case Kind.CIRCUIT:
            moved = {node for node, following in enumerate(values) if node != following}
            node, cycle = min(moved, default=0), set()
            while node not in cycle:
                cycle.add(node)
                node = values[node]
            return cycle == moved
        case Kind.CARDINALITY:
            return values[: len(numbers)] == [values[len(numbers) :].count(value) for value in numbers]


def _ranges(program, kind, scope, numbers, low, high):
    """Ranges that variables must lie in. An empty one says that the constraint is broken."""
    broken, values = [(0, 1, 0)], [low[x] if low[x] == high[x] else None for x in scope]
    if kind == Kind.CLAUSE:
        left = [(atom, truth) for atom in numbers if (truth := _atom(atom, low, high)) is not False]
        if len(left) != 1 or left[0][1]:
            return [] if left else broken
        x, value = atoms.variable_of(left[0][0]), atoms.value_of(left[0][0])
        unequal = low[x] + (low[x] == value), high[x] - (high[x] == value)
        return [
            (
                x,
                *[(value, high[x]), (low[x], value - 1), (value, value), unequal][
                    atoms.relation_of(left[0][0])
                ],
            )
        ]
    if kind == Kind.LINEAR:
        terms = list(zip(numbers, scope, strict=False))
        slack = numbers[-1] - sum(min(a * low[x], a * high[x]) for a, x in terms)
        return [
            (x, low[x], low[x] + slack // a) if a > 0 else (x, high[x] - slack // -a, high[x])
            for a, x in terms
        ]
    if kind == Kind.ELEMENT:
        if values[0] is None:
            return []
        if not 0 <= values[0] - numbers[0] < len(scope) - 2:
            return broken
        x, y = scope[1], scope[2 + values[0] - numbers[0]]
        return [(x, low[y], high[y]), (y, low[x], high[x])]
    if kind in (Kind.EXTREMUM, Kind.PRODUCT):
        if None in values[1:]:
            return []
        result = (
            values[1] * values[2] if kind == Kind.PRODUCT else (max if numbers[0] > 0 else min)(values[1:])
        )
        return [(scope[0], result, result)]
    return [] if None in values or _holds(program, kind, values, numbers) else broken


def solutions(instance, program):
    """Every assignment to all variables, found by halving the ranges."""
    if program.impossible:
        return []
    rows, watchers, found = constraints(program), defaultdict(list), []
    holes = set(map(tuple, program.holes.tolist()))
    for number, (_, scope, _) in enumerate(rows):
        for x in scope:
            watchers[x].append(number)

    def in_network(values):
        return all(
            instance.table(c)[tuple(instance.domain(x).tolist().index(values[x]) for x in instance.scopes[c])]
            for c in program.network
        )

    def search(low, high, queue):
        for _ in range(100 * len(rows)):  # bounds can creep a step at a time
            if not queue:
                break
            for x, least, most in _ranges(program, *rows[queue.pop()], low, high):
                if least > low[x] or most < high[x]:
                    low[x], high[x] = max(low[x], least), min(high[x], most)
                    if low[x] > high[x] or (low[x] == high[x] and (x, low[x]) in holes):
                        return
                    queue.update(watchers[x])
        x = next((x for x in range(len(low)) if low[x] < high[x]), None)
        if x is None and queue:
            search(low, high, queue)
        elif x is None:
            found.extend([tuple(low)] * in_network(low))
        else:
            middle = (low[x] + high[x]) // 2
            for least, most in ((low[x], middle), (middle + 1, high[x])):
                if least < most or (x, least) not in holes:
                    halves = [*low[:x], least, *low[x + 1 :]], [*high[:x], most, *high[x + 1 :]]
                    search(*halves, queue | set(watchers[x]))

    search(program.low.tolist(), program.high.tolist(), set(range(len(rows))))
    return found


def check_promises(instance, program):
    """All that primitives.py lets a propagator take for granted."""
    if program.impossible:
        return
    low, high, wide = program.low.tolist(), program.high.tolist(), program.wide.tolist()
    holes = set(map(tuple, program.holes.tolist()))
    assert all(-atoms.LARGEST_VALUE <= a <= b <= atoms.LARGEST_VALUE for a, b in zip(low, high, strict=True))
    assert (program.high - program.low < MOST_BITS)[~program.wide].all()
    assert all(not wide[x] and low[x] < value < high[x] for x, value in holes)
    assert not program.wide[instance.scopes[program.network]].any()
    assert (np.diff(program.kind) >= 0).all()
    assert len(program.source) == len(program.kind)
    assert ((program.source >= IMPLIED) & (program.source <= len(instance.constraints))).all()
    assert (program.objective is None) == (instance.objective is None)
    for array in (
        program.low,
        program.holes,
        program.kind,
        *program.scopes,
        *program.numbers,
        *program.tables,
    ):
        assert array.dtype == np.int64
        assert array.flags.c_contiguous
    rows = constraints(program)
    for kind, scope, numbers in rows:
        narrow = {
            Kind.TABLE: scope,
            Kind.DISTINCT: scope,
            Kind.CIRCUIT: scope,
            Kind.ELEMENT: scope[:1],
            Kind.CARDINALITY: scope[len(numbers) :],
        }
        assert not any(wide[x] for x in narrow.get(kind, ()))
        if kind in (Kind.LINEAR, Kind.TABLE, Kind.HALL, Kind.CIRCUIT):
            assert len(set(scope)) == len(scope) > 0
        match kind:
            case Kind.CLAUSE:
                assert len(numbers) >= 2
                assert scope == list(map(atoms.variable_of, numbers))
                assert all(_atom(atom, low, high) is None for atom in numbers)
                assert not any(
                    (atoms.variable_of(a), atoms.value_of(a)) in holes for a in numbers if a & atoms.EQUAL
                )
            case Kind.LINEAR:
                terms = list(zip(numbers[:-1], scope, strict=True))
                assert all(numbers[:-1])
                assert sum(abs(a) * max(-low[x], high[x]) for a, x in terms) + abs(numbers[-1]) <= LARGEST_SUM
            case Kind.TABLE:
                assert len(program.tables[numbers[0]]) > 0
                assert program.tables[numbers[0]].shape[1] == len(scope)
            case Kind.CUMULATIVE | Kind.ENERGY:
                assert all(low[x] >= 0 for x in scope[2::3] + scope[3::3])
            case Kind.CIRCUIT:
                assert all(low[x] >= 0 and high[x] < len(scope) for x in scope)
                assert (Kind.DISTINCT, scope, []) in rows
            case Kind.CARDINALITY:
                assert numbers == sorted(set(numbers))
