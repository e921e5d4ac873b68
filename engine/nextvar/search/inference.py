"""Propagation to a fixed point, by the table of propagators.

A propagator is given its cursor on the trail, and returns how far it has now dealt with the trail, or
FAILED once it has blamed the constraint. It may stop early and `call_again`; it must if `is_due`, unless
its work is short. Whenever one has run, the first with anything to do runs next.
"""

from nextvar.compiler.dialect import inline, subroutine
from nextvar.compiler.structs import call
from nextvar.lowering.atoms import NO_ATOM, UNEQUAL, at_least, at_most, relation_of
from nextvar.search.bounds import enforce, high, low
from nextvar.search.domains import mark_assigned, rewind
from nextvar.search.state import Search
from nextvar.search.trail import DECIDED, IMPLIED, is_cramped, restore_cells

FAILED = -1
SETTLED, PAUSED = range(2)
_LONGEST_LEVEL = 1 << 19


@inline
def is_due(s: Search) -> bool:
    """Whether Python should get a turn."""
    return s.work > s.budget


@inline
def call_again(s: Search) -> None:
    s.busy |= 1 << s.domains.trail.author


@subroutine
def undo(s: Search, level: int) -> None:
    """Return to the state in which the level was opened, where all inference had finished."""
    f, t = s.frames, s.domains.trail
    mark = f.trail[level]
    s.work += (t.size - mark) * (14 if s.problem.general else 6)
    rewind(s.domains, mark, f.assigned[level])
    if s.problem.general:
        restore_cells(t, f.saved[level])
    for propagator in range(s.active):
        s.cursor[propagator] = mark
    s.busy = 0


@subroutine
def _collapse(s: Search) -> None:
    """Bounds that creep would fill any trail: in x < y < x, or at the root as the solutions improve.

    Redo the level from where they got to. Propagation brings back a branch's holes, but not the root's,
    whose reasons may be forgotten. Each of those is one entry again, so none is overwritten unread.
    """
    d, t, f, kept, end = s.domains, s.domains.trail, s.frames, s.scratch, s.domains.trail.size
    for x in range(s.problem.variables):
        kept[2 * x], kept[2 * x + 1] = at_least(x, low(d, x)), at_most(x, high(d, x))
    undo(s, f.depth)
    if f.depth:
        t.author = DECIDED if f.tier[f.depth] > f.tier[f.depth - 1] else IMPLIED
        enforce(d, f.atom[f.depth])
        if not f.split[f.depth] and f.variable[f.depth] < d.branched:
            mark_assigned(d, f.variable[f.depth])
    for propagator in range(0 if f.depth else s.active):
        s.cursor[propagator] = 0
    t.author = IMPLIED
    for entry in range(t.size, 0 if f.depth else end):
        if t.atom[entry] != NO_ATOM and relation_of(t.atom[entry]) == UNEQUAL:
            enforce(d, t.atom[entry])
    for i in range(2 * s.problem.variables):
        enforce(d, kept[i])


@inline
def collapse_beyond(s: Search, entries: int) -> None:
    """If the current level has these many more than the headroom, which is enough to redo it."""
    t, f = s.domains.trail, s.frames
    if s.problem.general and t.size - f.trail[f.depth] > t.headroom + entries:
        _collapse(s)


@inline
def settle(s: Search) -> int:
    """SETTLED, FAILED, or PAUSED, when calling it again goes on as if it had not stopped."""
    t, turn = s.domains.trail, 0
    while turn < s.active:
        s.resumed = s.busy >> turn & 1 != 0
        if s.cursor[turn] == t.size and not s.resumed:
            turn += 1
            continue
        if is_due(s) or (s.problem.general and is_cramped(t)):
            return PAUSED
        s.busy &= ~(1 << turn)
        t.author = turn
        reached = call(s.propagators[turn], s, s.cursor[turn])
        if reached == FAILED:
            return FAILED
        s.cursor[turn], turn = reached, 0
        collapse_beyond(s, _LONGEST_LEVEL)
    return SETTLED
