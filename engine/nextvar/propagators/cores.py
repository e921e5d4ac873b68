"""Raising the cost from below, by cores (OLL on integers, after Gange et al., 2020).

The cost is a weighted sum of terms, and the search first assumes that each is at its *floor*. Terms that
cannot all be there are a *core*. A spare variable then stands for how far their sum is above their floors,
which is at least 1, and takes over the weight that they share. So the floors come to add up to the optimum.
"""

from collections.abc import Mapping
from typing import Self

import numpy as np

from nextvar.compiler.dialect import inline, subroutine
from nextvar.compiler.pieces import Piece
from nextvar.compiler.structs import Bytes, Constant, Ints, Longs, Struct
from nextvar.lowering.atoms import NO_ATOM, itself, variable_of
from nextvar.lowering.costs import weighted_terms
from nextvar.propagators.cuts import BOUND, HEADER, LENGTH, Cuts, apply_cut, least_of, most_of, up_to
from nextvar.propagators.learning import Analysis, decisions_behind
from nextvar.propagators.queues import Sweep, dismiss, next_stop, summon
from nextvar.search.bounds import enforce, holds
from nextvar.search.inference import FAILED, call_again
from nextvar.search.problem import MOST_SPARE_VALUE, NONE, Problem
from nextvar.search.schedule import credit, retire
from nextvar.search.state import Part, Search
from nextvar.search.trail import GIVEN, set_cell

_ROOM = 1 << 16  # for the terms of all cores
_MOST_TRIMMED = 64  # terms in a core that is worth making smaller
_PATIENCE, _TRIAL = 300, 20  # failures, after which an agenda gives no core; and one that is being trimmed


class Costs(Struct, shared=True):
    cost: Constant  # the objective or its negative, as a term
    term: Longs
    weight: Longs
    constant: Constant


def _costs(p: Problem) -> Costs:
    """With no terms if the objective is no sum, or one too large for the spare variables."""
    assert p.program is not None
    cost = itself(p.objective) ^ (p.sense > 0)
    weights, constant = weighted_terms(p.program, cost)
    x = variable_of(np.array(list(weights), np.int64))
    size = (abs(p.low[x]) + abs(p.high[x]) + 1.0) @ np.array(list(weights.values()), float) + abs(constant)
    if len(x) < 2 or size >= MOST_SPARE_VALUE or p.first_spare == p.variables:
        weights, constant = {}, 0
    return Costs(cost=cost, term=list(weights), weight=list(weights.values()), constant=constant)


class Cores(Part):
    costs: Costs
    analysis: Analysis
    cuts: Cuts
    first: Constant  # its words in the cuts' store
    cell: Constant  # how far along the agenda all holds

    # The costs' terms, and then the spare variables in use. The cost is at least their sum and `constant`.
    count: int
    constant: int
    term: Longs
    weight: Longs
    floor: Longs
    number: Ints  # [variable] of its term, or NONE
    cut: Ints  # [term + 1] where the cut begins that makes a spare variable the sum of its core
    first_use: Ints  # [term] in such a cut, or NONE
    next_use: Ints  # [use]
    user: Ints  # [use] the term whose cut it is
    uses: int
    # Terms whose cuts are to be applied. A sum comes after its terms, so one sweep up carries all lower
    # bounds, and one down all upper ones. In a queue's order they would creep.
    sweep: Sweep

    # Light terms and new ones wait, which makes for better cores.
    stratum: int  # the least weight that is assumed
    next_weight: int  # the greatest below it, or 0
    awake: int  # the terms that may be assumed
    agenda: Ints
    agenda_count: int
    core: Ints  # the latest, while it is trimmed: each of its terms in turn is left out of the agenda
    core_count: int
    needed: int  # its first terms, which could not be left out
    marked: Bytes  # [term]
    failures: int  # since the agenda was last changed
    seen: int  # the search's failures at the latest call
    restarts: int  # at the latest visit to the root
    waiting: bool  # for the next one

    @classmethod
    def of(cls, s: Search) -> Self:
        p, cuts = s.problem, s.part(Cuts)
        costs = p.derived(_costs)
        terms = len(costs.term) + p.variables - p.first_spare
        own = cls(costs=costs, analysis=s.part(Analysis), cuts=cuts, sweep=Sweep.of(terms))
        own.first, own.cell = cuts.reserve(3 * _ROOM, terms + 1), s.domains.trail.reserve(1, 1)
        own.allocate_each(
            terms + 1, "term", "weight", "floor", "cut", "first_use", "agenda", "core", "marked"
        )
        return own.allocate(number=p.variables, next_use=_ROOM, user=_ROOM)

    def hooks(self) -> Mapping[str, Piece[..., None]]:
        return {"on_start": reset_cores}


@inline
def _add_term(own: Cores, term: int, weight: int, floor: int) -> None:
    i = own.number[variable_of(term)] = own.count
    own.term[i], own.weight[i], own.floor[i], own.first_use[i], own.count = term, weight, floor, NONE, i + 1


@Piece
def reset_cores(s: Search, own: Cores) -> None:
    costs = own.costs
    for x in range(len(own.number)):
        own.number[x] = NONE
    own.count = own.uses = own.core_count = own.failures = own.seen = own.stratum = 0
    for i in range(len(costs.term)):
        _add_term(own, costs.term[i], costs.weight[i], -MOST_SPARE_VALUE)
        own.stratum = max(own.stratum, costs.weight[i] + 1 >> 1)
    own.constant, own.awake, own.cut[own.count], own.restarts = costs.constant, own.count, own.first, NONE
    dismiss(own.sweep)


@inline
def _use(own: Cores, i: int, user: int) -> None:
    own.next_use[own.uses], own.user[own.uses], own.first_use[i] = own.first_use[i], user, own.uses
    own.uses += 1


@inline
def _adopt_core(s: Search, own: Cores) -> bool:
    """False if there is no room for it."""
    store, new, size, shared, floors = own.cuts.store, own.count, own.core_count, own.weight[own.core[0]], 0
    spare, cut = s.problem.first_spare + new - len(own.costs.term), own.cut[new]
    own.core_count, own.failures = 0, 0
    if size == 1:
        own.floor[own.core[0]] += 1
        return True
    if spare == s.problem.variables or own.uses + size >= _ROOM:
        return False
    for k in range(size):
        shared = min(shared, own.weight[own.core[k]])
    _add_term(own, itself(spare), shared, 1)
    for k in range(size + 1):
        i = own.core[k] if k < size else new
        store[cut + HEADER + 2 * k], store[cut + HEADER + 2 * k + 1] = own.term[i] ^ (i == new), 1
        own.weight[i], floors = own.weight[i] - shared * (i < new), floors + own.floor[i] * (i < new)
        _use(own, i, new)
    store[cut + LENGTH], store[cut + BOUND], own.cut[new + 1] = size + 1, floors, cut + HEADER + 2 * size + 2
    own.constant += shared * floors
    summon(own.sweep, new)
    return True


@subroutine
def _lift(s: Search, term: int, value: int) -> bool:
    d = s.domains
    return value <= least_of(d, term) or enforce(d, up_to(term, min(value, most_of(d, term) + 1)))


@inline
def _take_stock(s: Search, own: Cores) -> bool:
    """Raise the floors and the cost, and keep each term from costing more than is left."""
    d, cost, total = s.domains, own.costs.cost, 0
    for k in range(own.core_count):
        if least_of(d, own.term[own.core[k]]) > own.floor[own.core[k]]:
            own.core_count = 0
    trimmed = own.needed >= own.core_count or not 1 < own.core_count <= _MOST_TRIMMED
    if own.core_count and trimmed and not _adopt_core(s, own):
        own.count = own.awake = 0  # it gives up, or it would find this core for ever
        return True
    for i in range(own.count):
        if not _lift(s, own.term[i], own.floor[i]):
            return False
        own.floor[i] = least_of(d, own.term[i])
        total += own.weight[i] * own.floor[i]
    least, total = least_of(d, cost), total + own.constant
    if not _lift(s, cost, total):
        return False
    credit(s.schedule, least_of(d, cost) - least, most_of(d, cost) - least)
    for i in range(own.count):
        if own.weight[i]:
            _lift(s, own.term[i] ^ 1, -own.floor[i] - (most_of(d, cost) - total) // own.weight[i])
    s.work += 50 + 20 * own.count
    return True


@inline
def _draw_up_agenda(s: Search, own: Cores) -> None:
    own.agenda_count, own.next_weight, own.waiting = 0, 0, False
    for k in range(own.core_count or own.awake):
        i = own.core[k] if own.core_count else k
        if own.floor[i] == most_of(s.domains, own.term[i]) or (own.core_count and k == own.needed):
            continue
        if own.weight[i] >= own.stratum:
            own.agenda[own.agenda_count], own.agenda_count = i, own.agenda_count + 1
        else:
            own.next_weight = max(own.next_weight, own.weight[i])


@inline
def _assumption(own: Cores, i: int) -> int:
    return up_to(own.term[i], own.floor[i] + 1) ^ 1


@inline
def _find_core(s: Search, own: Cores, broken: int) -> bool:
    """False if the reason is some other decision. The terms keep their order, so the needed stay first."""
    a, pure, count, needed = own.analysis, True, 0, 0
    own.marked[broken] = 1
    for k in range(decisions_behind(s, a, _assumption(own, broken) ^ 1)):
        atom = s.domains.trail.claim[a.marked[k]]
        i = own.number[variable_of(atom)]
        pure = pure and i != NONE and atom == _assumption(own, i)
        own.marked[i if pure else broken] = 1
    for k in range(own.agenda_count):
        count += own.marked[own.agenda[k]]
    pure = pure and count == a.marked_count + 1
    count = 0
    for k in range(own.agenda_count if pure else 0):
        if own.marked[own.agenda[k]]:
            own.core[count], count = own.agenda[k], count + 1
            needed += own.core_count > 0 and k < own.needed
    for i in range(own.count):
        own.marked[i] = 0
    if pure:
        own.core_count, own.needed, own.failures = count, needed, 0
    s.work += own.count + 3 * own.agenda_count
    return pure


@inline
def _move_on(s: Search, own: Cores) -> bool:
    """These assumptions give no core soon. False if there are no more to make."""
    own.failures = 0
    if own.core_count:
        own.needed += 1
    elif own.awake < own.count:
        own.awake = own.count
    elif own.next_weight:
        own.stratum = own.next_weight + 1 >> 1
    else:
        return False
    return True


@inline
def _assume(s: Search, own: Cores) -> None:
    """Suggest the next assumption, or ask for a restart with a new agenda."""
    d, t, plan = s.domains, s.domains.trail, s.schedule
    done = first = t.cells[own.cell]
    while done < own.agenda_count and holds(d, _assumption(own, own.agenda[done])):
        done += 1
    if done > first:
        set_cell(t, own.cell, done)
    s.work += 10 + 4 * (done - first)
    if done == own.agenda_count:
        tired = own.failures >= (_TRIAL if own.core_count else _PATIENCE)
        if tired or not done or d.assigned_count == s.problem.variables:
            own.waiting, plan.hurry = True, _move_on(s, own) or plan.hurry
    elif holds(d, _assumption(own, own.agenda[done]) ^ 1):
        own.waiting, plan.hurry = True, _find_core(s, own, own.agenda[done]) or plan.hurry
    else:
        plan.suggestion = _assumption(own, own.agenda[done])


@Piece
def propagate_cores(s: Search, since: int, own: Cores) -> int:
    """The cuts are applied only in its own stints, so all are looked at after a restart."""
    t, reached, author = s.domains.trail, s.domains.trail.size, s.domains.trail.author
    if not s.schedule.cores:
        return reached
    if own.count == 0:
        retire(s.schedule)
        return reached
    own.failures += s.failures - own.seen if own.restarts == s.restarts else 0
    own.seen = s.failures
    if not s.resumed:
        dismiss(own.sweep)
    if t.tier == 0:
        t.author = GIVEN
        if not _take_stock(s, own):
            return FAILED
        t.author = author
        _draw_up_agenda(s, own)
        for i in range(len(own.costs.term), own.count if own.restarts != s.restarts else 0):
            summon(own.sweep, i)
        own.restarts = s.restarts
    for entry in range(since, reached):
        i = own.number[t.variable[entry]]
        use = NONE if i == NONE or t.atom[entry] == NO_ATOM else own.first_use[i]
        while use != NONE:
            summon(own.sweep, own.user[use])
            use, s.work = own.next_use[use], s.work + 3
    s.work += 2 * (reached - since)
    while own.sweep.count and t.size == reached:
        if not apply_cut(s, own.cuts.store, own.cut[next_stop(own.sweep)]):
            return FAILED
    if own.sweep.count:
        call_again(s)
    elif t.size == reached and not own.waiting:
        _assume(s, own)
    return reached
