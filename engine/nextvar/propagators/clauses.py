"""Clauses over atoms, with two watches each: the model's, the learned ones, and the nogoods of restarts.

In the `store` a clause is a header and then its atoms, the watched two first.
"""

from collections.abc import Mapping
from typing import Self

import numpy as np

from nextvar.compiler.dialect import inline, subroutine
from nextvar.compiler.pieces import Piece
from nextvar.compiler.structs import Constant, Longs
from nextvar.lowering.atoms import AT_LEAST, BELOW, EQUAL, NO_ATOM, UNEQUAL, relation_of, value_of
from nextvar.lowering.primitives import Kind
from nextvar.propagators.watches import END, START, WATCH, Watches, bucket_of, clear, list_of, put, watch
from nextvar.search.bounds import bounds_after, canonical, enforce, holds
from nextvar.search.inference import FAILED, is_due
from nextvar.search.moves import is_open_decision, refuted_at
from nextvar.search.problem import members_of
from nextvar.search.reasons import Question, give
from nextvar.search.state import Part, Search
from nextvar.search.trail import is_cramped
from nextvar.search.weights import blame_constraint

# The header. A model's clause has its constraint in place of GLUE, the tiers that a learned one spans.
_LENGTH, _GLUE, _USED, HEADER = range(4)
# On the number of clauses that are not the model's. It rises each time that they reach it.
_FIRST_LIMIT, _LIMIT_STEP, _LAST_LIMIT = 2000, 300, 60_000
_MOST_WORDS = 1 << 20  # of those clauses, unless they are fewer than the first limit
_LITTER, _FREE_LITTER = 6, 1 << 18  # the pool may be this many times its watches, and these words more
_NOGOOD_WORDS = 1 << 16  # of one restart
_AGES = 256
_ALWAYS_WATCHED = 2  # glue


class Clauses(Part):
    watches: Watches
    store: Longs
    own: Constant  # the model's constraints that are clauses, which are its first
    own_end: int  # where they end in the store
    end: int
    count: int  # of the others
    limit: int
    lessons: int  # clauses added so far, which is the clock that they age by
    thinned_at: int
    ages: Longs

    @classmethod
    def of(cls, s: Search) -> Self:
        p = s.problem
        own = int(np.count_nonzero(p.program.kind == Kind.CLAUSE)) if p.program else 0
        clauses = cls(watches=Watches.of(p), own=own, end=p.first_member[own] + HEADER * own)
        clauses.watches.end = 8 * WATCH * own
        clauses.allocate(store=0, ages=_AGES).make_room(s)
        return clauses

    def hooks(self) -> Mapping[str, Piece[..., None]]:
        return {"on_start": load_clauses, "on_restart": revise_store}

    def in_use(self) -> dict[str, int]:
        return {"store": self.end}

    def atoms(self, clause: int) -> list[int]:
        return list(self.store[clause + HEADER :][: self.store[clause + _LENGTH]].tolist())

    def constraint(self, clause: int) -> int | None:
        """None unless the clause is the model's."""
        return int(self.store[clause + _GLUE]) if clause < self.own_end else None

    def make_room(self, s: Search) -> None:
        store, pool = _room_needed(
            self.end, self.watches.end, self.own + self.count, len(s.domains.trail.atom)
        )
        if store > len(self.store):
            self.extend(2 * store, "store")
        if pool > len(self.watches.pool):
            self.watches.extend(pool + pool // 2, "pool")


@inline
def _room_needed(store: int, pool: int, clauses: int, entries: int) -> tuple[int, int]:
    """For one trail entry, one failure and one restart. A list's moves take four times its length at most."""
    return store + entries + HEADER + _NOGOOD_WORDS, pool + 8 * WATCH * (clauses + _NOGOOD_WORDS // 5 + 1)


@inline
def _attach(c: Clauses, clause: int) -> None:
    first, second = c.store[clause + HEADER], c.store[clause + HEADER + 1]
    tagged = 2 * clause + (c.store[clause + _LENGTH] == 2)
    for atom, other in ((first, second), (second, first)):
        watch(c.watches, atom ^ 1, other, tagged)


@inline
def _is_full(c: Clauses) -> bool:
    return c.count > c.limit or (c.count > _FIRST_LIMIT and c.end - c.own_end > _MOST_WORDS)


@inline
def _is_littered(c: Clauses) -> bool:
    """A list never gives back its room, and watches move from list to list."""
    return c.watches.end > _LITTER * 2 * WATCH * (c.own + c.count) + _FREE_LITTER


@subroutine
def add_clause(s: Search, c: Clauses, length: int, glue: int) -> int:
    """Adopt the atoms that were written after the next header, and return the clause."""
    clause = c.end
    c.store[clause + _LENGTH], c.store[clause + _GLUE], c.store[clause + _USED] = length, glue, c.lessons
    c.end, c.count = clause + HEADER + length, c.count + 1
    c.lessons += 1
    if length > 1:
        _attach(c, clause)
    s.schedule.hurry |= _is_full(c) or _is_littered(c)
    s.work += 40
    return clause


@Piece
def load_clauses(s: Search, c: Clauses) -> None:
    p = s.problem
    clear(c.watches)
    c.end, c.limit = 0, c.own
    for constraint in range(c.own):
        slots = members_of(p, constraint)
        for i in range(len(slots)):
            c.store[c.end + HEADER + i] = canonical(p, p.numbers[p.first_number[constraint] + i])
        c.count = 0
        add_clause(s, c, len(slots), constraint)
    c.own_end, c.count, c.limit, c.thinned_at = c.end, 0, _FIRST_LIMIT, 0
    c.lessons = 0


@inline
def _age(s: Search, c: Clauses, clause: int) -> int:
    """Below _AGES. A clause that spans few tiers ages slowly."""
    idle, glue = c.lessons - c.store[clause + _USED], c.store[clause + _GLUE]
    return int(min(_AGES - 1, idle * min(glue * glue, 49) // (c.lessons - c.thinned_at + 1)))


@inline
def _age_limit(s: Search, c: Clauses) -> tuple[int, int]:
    """The greatest age in the livelier half of the learned clauses, and how many of that age are in it."""
    for age in range(_AGES):
        c.ages[age] = 0
    clause = c.own_end
    while clause < c.end:
        c.ages[_age(s, c, clause)] += 1
        clause += HEADER + c.store[clause + _LENGTH]
    oldest, spare = 0, min(c.count, c.limit) // 2
    while oldest < _AGES - 1 and c.ages[oldest] < spare:
        oldest, spare = oldest + 1, spare - c.ages[oldest]
    return oldest, spare


@inline
def _move_up(s: Search, c: Clauses, clause: int) -> None:
    """Keep a learned clause, less its atoms that are false at the root, unless that leaves it useless."""
    store, end = c.store, c.end + HEADER
    length, glue, used = store[clause + _LENGTH], store[clause + _GLUE], store[clause + _USED]
    for slot in range(clause + HEADER, clause + HEADER + length):
        if holds(s.domains, store[slot]):
            return
        store[end] = store[slot]
        end += not holds(s.domains, store[slot] ^ 1)
    if end > c.end + HEADER + 1:
        store[c.end + _LENGTH], store[c.end + _GLUE], store[c.end + _USED] = end - c.end - HEADER, glue, used
        if s.schedule.learn or glue <= _ALWAYS_WATCHED:
            _attach(c, c.end)
        c.end, c.count = end, c.count + 1


@inline
def _rebuild(s: Search, c: Clauses) -> None:
    """At the root. A search that does not learn is better off without the looser clauses, which then rest."""
    oldest, spare, clause, end = _AGES, 0, 0, c.end
    full = _is_full(c)
    if full:
        oldest, spare = _age_limit(s, c)
        c.limit = min(c.limit + _LIMIT_STEP * (c.count > c.limit), _LAST_LIMIT)
    s.work += clear(c.watches) + 2 * end
    while clause < c.own_end:
        if not (holds(s.domains, c.store[clause + HEADER]) or holds(s.domains, c.store[clause + HEADER + 1])):
            _attach(c, clause)
        clause += HEADER + c.store[clause + _LENGTH]
    c.end, c.count = c.own_end, 0
    while clause < end:
        age, following = _age(s, c, clause), clause + HEADER + c.store[clause + _LENGTH]
        spare -= age == oldest
        if age < oldest or (age == oldest and spare >= 0):
            _move_up(s, c, clause)
        clause = following
    if full:
        c.thinned_at = c.lessons


@inline
def _record_nogoods(s: Search, c: Clauses) -> None:
    """Each refutation follows from the decisions above it (Lecoutre et al., 2007)."""
    p, f, last = s.problem, s.frames, c.end + _NOGOOD_WORDS
    for level in range(2, f.depth + 1):
        for branch in range(f.tried[level] - 1):
            if c.end + HEADER + level > last:
                return
            c.store[c.end + HEADER], length = canonical(p, refuted_at(s, level, branch)), 1
            for above in range(level - 1, 0, -1):
                if is_open_decision(s, above):
                    c.store[c.end + HEADER + length] = canonical(p, f.atom[above] ^ 1)
                    length += 1
            if length > 1:
                add_clause(s, c, length, 1)
            s.work += 2 * level


@Piece
def revise_store(s: Search, c: Clauses) -> None:
    if _is_full(c) or _is_littered(c) or s.schedule.learn != s.schedule.was_learning:
        _rebuild(s, c)
    if not s.schedule.was_learning:
        _record_nogoods(s, c)


@inline
def _find_watch(s: Search, store: Longs, first: int) -> int:
    """The slot of an atom that is not false, after the watched two; 0 if there is none."""
    for slot in range(first + 2, first + store[first - HEADER + _LENGTH]):
        s.work += 1
        if not holds(s.domains, store[slot] ^ 1):
            return slot
    return 0


@subroutine
def _visit(s: Search, c: Clauses, at: int, shared: bool) -> bool:
    """Go through a list whose atom has become true, or, if it is `shared`, some of whose atoms may have."""
    d, w, store = s.domains, c.watches, c.store
    kept, end, consistent = w.lists[at + START], w.lists[at + END], True
    s.work += 3 + (end - kept) // 3
    for slot in range(kept, end, WATCH):
        atom, other, tagged = w.pool[slot], w.pool[slot + 1], w.pool[slot + 2]
        if consistent and not holds(d, other) and (not shared or holds(d, atom)):
            first, spare = (tagged >> 1) + HEADER, 0
            if not tagged & 1:
                s.work += 48
                other = store[first] ^ store[first + 1] ^ atom ^ 1
                if holds(d, other):
                    kept = put(w, kept, atom, other, tagged)
                    continue
                spare = _find_watch(s, store, first)
            if spare:
                store[first], store[first + 1], store[spare] = other, store[spare], atom ^ 1
                atom = store[first + 1] ^ 1
                if list_of(w, atom) != at:
                    watch(w, atom, other, tagged)
                    continue
            else:
                d.trail.detail = tagged >> 1
                consistent = enforce(d, other)
        kept = put(w, kept, atom, other, tagged)
    w.lists[at + END] = kept
    return consistent


@inline
def _visit_range(s: Search, c: Clauses, x: int, relation: int, first: int, last: int) -> bool:
    """The lists of one relation for these values."""
    w = c.watches
    if first > last or not w.relations[x] >> relation & 1:
        return True
    for bucket in range(bucket_of(w, x, first), bucket_of(w, x, last) + 1, 4):
        at = 4 * (bucket + relation)
        s.work += 8
        if w.lists[at + START] < w.lists[at + END] and not _visit(s, c, at, w.shift[x] > 0):
            return False
    return True


@inline
def _wake(s: Search, c: Clauses, entry: int) -> bool:
    """Visit the lists of all the atoms that became true at this entry."""
    t = s.domains.trail
    x, atom, before, after = t.variable[entry], t.atom[entry], t.low[entry], t.high[entry]
    if relation_of(atom) == UNEQUAL:
        return _visit_range(s, c, x, UNEQUAL, value_of(atom), value_of(atom))
    low, high = bounds_after(s.domains, entry)
    if c.watches.relations[x] < 1 << EQUAL and after - before == 1:  # a Boolean, mostly
        at = 4 * (bucket_of(c.watches, x, after) + (high == before))
        empty = c.watches.lists[at + START] == c.watches.lists[at + END]
        return bool(empty or _visit(s, c, at, c.watches.shift[x] > 0))
    return (
        _visit_range(s, c, x, AT_LEAST, before + 1, low)
        and _visit_range(s, c, x, BELOW, high + 1, after)
        and _visit_range(s, c, x, EQUAL, high, low)
        and _visit_range(s, c, x, UNEQUAL, before, low - 1)
        and _visit_range(s, c, x, UNEQUAL, high + 1, after)
    )


@Piece
def propagate_clauses(s: Search, since: int, c: Clauses) -> int:
    t = s.domains.trail
    while since < t.size:
        store, pool = _room_needed(c.end, c.watches.end, c.own + c.count, len(t.atom))
        if store > len(c.store) or pool > len(c.watches.pool):
            s.budget = -1
        if is_due(s) or is_cramped(t):
            break
        s.work += 20
        if t.atom[since] != NO_ATOM and c.watches.relations[t.variable[since]] and not _wake(s, c, since):
            if t.detail < c.own_end:
                blame_constraint(s.weights, c.store[t.detail + _GLUE])
            return FAILED
        since += 1
    return since


@Piece
def explain_clause(s: Search, q: Question, c: Clauses) -> None:
    first = q.detail + HEADER
    c.store[q.detail + _USED] = c.lessons
    for slot in range(first, first + c.store[q.detail + _LENGTH]):
        if c.store[slot] != q.claim:
            give(q, c.store[slot] ^ 1)
