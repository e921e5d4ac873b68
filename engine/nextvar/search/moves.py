"""The search, as a state machine with two moves: `advance` to the next event, and `branch`."""

from nextvar.compiler.bits import bit
from nextvar.compiler.chance import below
from nextvar.compiler.dialect import inline, subroutine
from nextvar.compiler.pieces import Piece
from nextvar.compiler.structs import Routine, call
from nextvar.lowering.atoms import NO_ATOM, at_most, equal, value_of, variable_of
from nextvar.search.bounds import enforce, holds, least, low, reaches
from nextvar.search.domains import (
    keep_only,
    lowest_value,
    mark_assigned,
    narrow,
    remove,
    reset_domains,
    word_of,
)
from nextvar.search.events import BUDGET, CLOSED, DECISION, END, FAILURE, RESTART, SOLUTION
from nextvar.search.inference import FAILED, PAUSED, collapse_beyond, is_due, settle, undo
from nextvar.search.problem import NONE, base_of, is_wide, position_of
from nextvar.search.schedule import is_over, next_stint, reset_schedule
from nextvar.search.state import Search
from nextvar.search.trail import DECIDED, GIVEN, IMPLIED, is_cramped
from nextvar.search.weights import reset_weights

# What the search does next. The first three propagate: what holds at the root, a branch, or a probe.
AT_ROOT, IN_BRANCH, IN_PROBE = range(3)
CONSISTENT = 3  # report a solution, restart or ask for a decision
DECIDING = 4
BRANCHING = 5  # try the current level's next branch, or close the level
FINISHED = 6
_QUIET = 7  # an event that is never reported
_LONGEST_ROOT = 1 << 12


@inline
def _run(hooks: list[Routine[[Search], None]], s: Search) -> None:
    for hook in range(len(hooks)):
        call(hooks[hook], s)


@inline
def _shuffle_ranks(s: Search) -> None:
    for x in range(len(s.rank)):
        other = below(s.random, x + 1)
        s.rank[x] = s.rank[other]
        s.rank[other] = x
    s.work += 3 * len(s.rank)


@Piece
def reset(s: Search, random: int) -> None:
    f = s.frames
    s.random[0] = random
    s.nodes = s.checks = s.failures = s.solutions = s.decisions = s.restarts = s.probes_left = s.probed = 0
    s.work = 2000 + 8 * s.problem.variables + len(s.problem.network.source) + 4 * len(s.problem.member)
    s.cut_off, s.goal, s.leap, s.active, s.busy = False, NO_ATOM, 0, len(s.propagators), 0
    for propagator in range(s.active):
        s.cursor[propagator] = 0
    s.phase = AT_ROOT if reset_domains(s.domains) else FINISHED
    f.depth, f.jump_to, f.chronological, f.jumped, f.lesson = 0, 0, 0, False, NO_ATOM
    _mark(s, 0)
    for word in range(s.problem.words if f.symmetric else 0):
        f.used[0, word] = 0
    reset_weights(s.weights)
    reset_schedule(s.schedule, s.problem.variables + len(s.problem.member) + len(s.problem.network.source))
    _shuffle_ranks(s)
    _run(s.on_start, s)


@inline
def _mark(s: Search, level: int) -> None:
    f, d = s.frames, s.domains
    f.trail[level], f.saved[level], f.assigned[level] = d.trail.size, d.trail.saved, d.assigned_count


@inline
def _is_unused(s: Search, level: int, value: int) -> bool:
    return bool(s.frames.symmetric and s.frames.used[level, value >> 6] & bit(value) == 0)


@subroutine
def _assert(s: Search, atom: int) -> bool:
    """In a binary problem it is x = v, or x ≠ v, which goes for all unused values if v is one."""
    d, x, value = s.domains, variable_of(atom), value_of(atom)
    if s.problem.general:
        return enforce(d, atom)
    if atom & 1 == 0:
        keep_only(d, x, value)
        mark_assigned(d, x)
        return True
    if _is_unused(s, s.frames.depth, value):
        for word in range(s.problem.words):
            kept = word_of(d, x, word) & s.frames.used[s.frames.depth, word]
            if kept != word_of(d, x, word):
                narrow(d, x, word, kept)
    else:
        remove(d, x, value)
    d.wiped = x
    return bool(d.size[x] > 0)


@inline
def _pursue_goal(s: Search) -> bool:
    s.domains.trail.author = GIVEN
    return not s.problem.general or s.goal == NO_ATOM or enforce(s.domains, s.goal)


@inline
def _assignment(s: Search, level: int, branch: int) -> int:
    f, x = s.frames, int(s.frames.variable[level])
    return equal(x, base_of(s.problem, x) + int(f.values[f.first[level] + branch]))


@inline
def _take_branch(s: Search) -> bool:
    f, t, level = s.frames, s.domains.trail, s.frames.depth
    x, tried = f.variable[level], f.tried[level]
    deciding = not f.split[level] or tried == 0
    t.author, t.tier = DECIDED if deciding else IMPLIED, f.tier[level - 1] + deciding
    if not f.split[level]:
        f.atom[level] = _assignment(s, level, tried)
    elif f.lesson != NO_ATOM:
        f.atom[level], t.author, t.detail, f.lesson = f.lesson, f.lesson_author, f.lesson_detail, NO_ATOM
    else:
        f.atom[level] ^= tried
    f.tried[level], f.tier[level], f.branch_nodes[level] = tried + 1, t.tier, s.nodes
    s.nodes += 1
    s.work += 64
    s.weights.attempts[x] += deciding
    s.weights.blamed = NONE
    if f.symmetric:
        for word in range(s.problem.words):
            f.used[level, word] = f.used[level - 1, word]
        f.used[level, value_of(f.atom[level]) >> 6] |= bit(value_of(f.atom[level])) * deciding
    if s.problem.general and not f.split[level] and x < s.domains.branched:
        mark_assigned(s.domains, x)
    return _assert(s, f.atom[level]) and _pursue_goal(s)


@inline
def _conclude_branch(s: Search, failed: bool) -> int:
    f, w = s.frames, s.weights
    x, decided = f.variable[f.depth], f.tier[f.depth] > f.tier[f.depth - 1]
    if decided:
        w.culprit = x if failed else NONE
    if not failed:
        s.phase = CONSISTENT
        _run(s.on_branch, s)
        return _QUIET
    s.failures += 1
    if decided:
        w.failed_attempts[x] += 1
        w.last_failure[x] = s.failures
    s.phase = BRANCHING
    _run(s.on_branch, s)
    _run(s.on_failure, s)
    return FAILURE


@inline
def has_failed(s: Search) -> bool:
    """In `on_branch`. The branch is that of `frames.depth`, and the trail shows it from the level's mark."""
    return s.phase == BRANCHING


@inline
def _cut_off(s: Search) -> int:
    s.cut_off, s.phase = True, FINISHED
    return END


@inline
def _backtrack_or_branch(s: Search) -> int:
    f, level = s.frames, s.frames.depth
    if level == 0:
        s.phase = FINISHED
        return END
    f.jumped = level > f.jump_to
    if f.jumped or f.tried[level] == f.count[level]:
        if not f.jumped:
            _run(s.on_exhausted, s)
        f.depth = level - 1
        return CLOSED
    if s.nodes >= s.max_nodes or s.checks >= s.max_checks or s.work > s.max_work:
        return _cut_off(s)
    if is_due(s):
        return BUDGET
    undo(s, level)
    s.phase = IN_BRANCH
    return _QUIET if _take_branch(s) else _conclude_branch(s, True)


@inline
def _begin_probe(s: Search) -> None:
    """Try a variable's lowest value, as one node, and stay with the variable while that fails.

    Some problems fall to a few hundred such refutations, which a search would find again under every
    branch: an odd cycle of knights' moves, or one impossible clique among many possible ones.
    """
    d, f, x = s.domains, s.frames, s.probed % s.problem.variables
    if d.size[x] == 1:
        s.probed, s.probes_left = s.probed + 1, s.probes_left - 1
        return
    s.nodes += 1
    s.work += 64
    _mark(s, 1)
    value = base_of(s.problem, x) + lowest_value(d, x)
    f.atom[1] = at_most(x, value) if is_wide(s.problem, x) else equal(x, value)
    f.depth = f.tier[1] = f.split[1] = d.trail.tier = 1
    d.trail.author, s.phase = DECIDED, IN_PROBE
    _assert(s, f.atom[1])


@inline
def _at_root(s: Search, atom: int) -> None:
    """Assert what has been shown to hold there, for this value alone."""
    d = s.domains
    d.trail.author = GIVEN
    if not s.problem.general:
        remove(d, variable_of(atom), value_of(atom))
    elif not enforce(d, atom):
        s.phase = FINISHED


@inline
def _conclude_probe(s: Search, failed: bool) -> None:
    undo(s, 1)
    s.frames.depth = s.domains.trail.tier = 0
    s.phase = AT_ROOT if failed else CONSISTENT
    if failed:
        _at_root(s, s.frames.atom[1] ^ 1)
    else:
        s.probed, s.probes_left = s.probed + 1, s.probes_left - 1


@inline
def _propagate(s: Search) -> int:
    if s.schedule.unequipped:
        return BUDGET
    outcome = settle(s)
    if outcome == PAUSED:
        return _cut_off(s) if s.work > s.max_work else BUDGET
    if s.phase == IN_BRANCH:
        return _conclude_branch(s, outcome == FAILED)
    if s.phase == IN_PROBE:
        _conclude_probe(s, outcome == FAILED)
    else:
        s.phase = FINISHED if outcome == FAILED else CONSISTENT
    return _QUIET


@inline
def is_open_decision(s: Search, level: int) -> bool:
    """Whether the level's current branch is an assumption, when the domains are the root's again."""
    f = s.frames
    return bool(f.tier[level] > f.tier[level - 1] and s.domains.size[f.variable[level]] > 1)


@inline
def refuted_at(s: Search, level: int, branch: int) -> int:
    """What follows from the decisions above the level, now that this earlier branch of it has failed."""
    return int(s.frames.atom[level]) if s.frames.split[level] else _assignment(s, level, branch) ^ 1


@inline
def _restart(s: Search) -> int:
    """The refutations above the first decision hold at the root."""
    f, plan = s.frames, s.schedule
    s.phase, depth = AT_ROOT, f.depth
    if depth:
        undo(s, 1)
    plan.was_learning = plan.learn
    if is_over(plan, s.failures, s.work):
        next_stint(plan, s.failures, s.work)
        s.probes_left = min(s.problem.variables, int(plan.interval)) * plan.probing
        s.leap //= 4
        _shuffle_ranks(s)
    _run(s.on_restart, s)
    unconditional = min(1, depth)
    while unconditional < depth and not is_open_decision(s, unconditional):
        unconditional += 1
    f.depth = s.domains.trail.tier = 0
    collapse_beyond(s, _LONGEST_ROOT)
    for level in range(1, unconditional + 1):
        for branch in range(f.tried[level] - 1):
            _at_root(s, refuted_at(s, level, branch))
    if not _pursue_goal(s):
        s.phase = FINISHED
    s.restarts, s.busy = s.restarts + 1, s.busy | s.occasional
    s.work += 100 + 4 * depth
    s.weights.culprit, plan.hurry = NONE, False
    return RESTART


@inline
def _record_solution(s: Search) -> None:
    p, d = s.problem, s.domains
    improving = p.general and p.objective != NONE and not s.counting
    s.phase = BRANCHING if s.counting or improving else FINISHED
    if s.solutions == 0 or improving or s.report >> SOLUTION & 1:
        for x in range(p.variables):
            s.solution[x] = low(d, x) if p.general else position_of(p, x, lowest_value(d, x))
        s.work += p.variables
    if improving:
        s.goal = reaches(p.objective, least(d, p.objective, p.sense) + 1, p.sense)
        if s.schedule.restarts:
            s.phase, s.leap = CONSISTENT, min(2 * s.leap + 1, 1 << 40)
    s.solutions += 1
    s.frames.chronological = s.frames.depth


@inline
def _arrive(s: Search) -> int:
    f, plan = s.frames, s.schedule
    improved = s.problem.general and s.goal != NO_ATOM and not holds(s.domains, s.goal)
    if s.domains.assigned_count == s.problem.variables and not improved:
        _record_solution(s)
        return SOLUTION
    if f.depth + 2 >= len(f.tried) or (s.problem.general and is_cramped(s.domains.trail)):
        return BUDGET
    if s.probes_left and s.nodes < s.max_nodes and not improved:
        _begin_probe(s)
        return _QUIET
    if improved or (f.depth and (plan.hurry or (plan.restarts and is_over(plan, s.failures, s.work)))):
        return _restart(s)
    if not plan.restarts and s.failures >= plan.ends_at:
        next_stint(plan, s.failures, s.work)
    s.decisions, s.stamp = s.decisions + 1, s.stamp + 1
    s.phase = DECIDING
    return DECISION


@Piece
def advance(s: Search) -> int:
    """Search until one of the events in `report` happens, and return it."""
    while True:
        if s.phase == BRANCHING:
            event = _backtrack_or_branch(s)
        elif s.phase <= IN_PROBE:
            event = _propagate(s)
        elif s.phase == CONSISTENT:
            event = _arrive(s)
        else:
            event = DECISION if s.phase == DECIDING else END
        if s.report >> event & 1:
            return event


@inline
def open_level(s: Search) -> None:
    """Answer a decision point with the `choice`."""
    f, c = s.frames, s.choice
    level = f.depth = f.jump_to = f.depth + 1
    first = end = f.first[level - 1] + (0 if f.split[level - 1] else f.count[level - 1])
    split, met_unused = c.atom != NO_ATOM, False
    for i in range(0 if split else c.count):
        unused = _is_unused(s, level - 1, c.values[i])
        if not (unused and met_unused):
            f.values[end] = c.values[i]
            end += 1
        met_unused |= unused
    f.variable[level], f.atom[level], f.action[level], f.split[level] = c.variable, c.atom, c.action, split
    f.first[level], f.count[level], f.tried[level] = first, 2 if split else end - first, 0
    f.nodes[level], f.checks[level] = s.nodes, s.checks
    _mark(s, level)
    s.phase = BRANCHING


@Piece
def branch(s: Search) -> None:
    open_level(s)
