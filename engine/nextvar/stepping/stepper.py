"""Moving through a search. Going back replays it from a saved state, so every route sees the same search."""

from bisect import insort
from collections.abc import Callable
from typing import NamedTuple

from nextvar.control import Cancelled, poll
from nextvar.lowering.atoms import NO_ATOM
from nextvar.policies.play import SLICE, Play
from nextvar.search.events import BUDGET, CLOSED, DECISION, END, FAILURE, RESTART, SOLUTION
from nextvar.search.moves import DECIDING
from nextvar.search.options import NO_LIMITS
from nextvar.search.problem import NONE
from nextvar.search.result import Result
from nextvar.stepping.jumps import DeadEnd, dead_end, jumps_back
from nextvar.stepping.shape import Profile, Shape, note_path, profile_of
from nextvar.stepping.tree import Node, Tree, offset

DETAIL = 1_000  # a long move records this many nodes at each end, and passes the rest at full speed
_SAVED_STATES = 8
_SAVE_AFTER = 0.004  # seconds of searching
_LEAST_WORK = 64  # of a branch
_STOPS = 1 << DECISION | 1 << FAILURE | 1 << CLOSED


class _Saved(NamedTuple):
    position: int
    play: Play
    event: int
    spent: int
    dead_ends: tuple[DeadEnd, ...]


class Stepper:
    """It stands at a decision, a failure, a solution of an optimisation, or the end.

    `position` is that node's number. An end that is no solution comes past the last node. A cancelled move
    stays where it got to.
    """

    def __init__(self, play: Play, on_the_way: Callable[[Stepper], None] = lambda stepper: None) -> None:
        """Takes over a started `play`. `on_the_way` is called at some of the stops inside a move."""
        play.limits = NO_LIMITS  # a time-out would not replay; the limits on counts live in the search
        self.play, self.tree, self._on_the_way = play, Tree(), on_the_way
        self.result: Result | None = None  # once the end has been seen
        self.solution: Node | None = None  # the one that the result has
        self.cut_off = False  # a limit made that end
        self.last = 0  # the number of the last node, once the end has been seen
        self._solutions = (play.search.problem.objective != NONE) << SOLUTION  # the event, if it is a stop
        self.event = DECISION
        self.spent = 0  # the checks of the propagation that led here
        self.dead_ends: tuple[DeadEnd, ...] = ()  # those since the node before, under backjumping
        self.node: Node
        play.search.part(Shape)
        self._furthest = play  # of those that it has left behind
        if play.search.phase == DECIDING:
            self._record()
        else:
            self._advance(BUDGET)
        self.first = self.position
        self._saved = [self._state()]

    @property
    def position(self) -> int:
        s = self.play.search
        return s.nodes + offset(s, self.event) + self._past_the_tree

    @property
    def _past_the_tree(self) -> bool:
        s = self.play.search
        return self.event == END and (s.goal != NO_ATOM or (not s.solutions and s.nodes > 0))

    @property
    def on_path(self) -> bool:
        """Whether the search's trail leads to the `node`."""
        return not self._past_the_tree

    def profile(self) -> Profile:
        """Of as much of the search as has been seen."""
        return profile_of(self._further().search)

    def _further(self) -> Play:
        return max(self.play, self._furthest, key=lambda play: play.search.part(Shape).end)

    def forward(self) -> None:
        self._seek_stop(lambda: True)

    def next_decision(self) -> None:
        self._seek_stop(lambda: self.event != FAILURE)

    def next_failure(self) -> None:
        self._seek_stop(lambda: self.event == FAILURE)

    def over(self) -> None:
        """To the first node that is not below this one."""
        top, restarts = self.node, self.play.search.restarts
        begun = int(self.play.search.frames.branch_nodes[top.depth])

        def outside() -> bool:
            s = self.play.search
            moved = top.depth and (s.frames.depth < top.depth or s.frames.branch_nodes[top.depth] != begun)
            return bool(moved or s.restarts != restarts)

        def hurry() -> int:
            if not self._solutions or self.play.search.schedule.restarts:
                return self.play.run(1 << CLOSED | 1 << RESTART, top.depth)
            # A limit on the depth would hide the solutions too.
            while (event := self.play.run(1 << CLOSED | self._solutions)) == CLOSED:
                if self.play.search.frames.depth <= top.depth:
                    break
                poll()
            return event

        self._travel(outside, hurry)

    def to_start(self) -> None:
        self.go_to(self.first)

    def to_end(self) -> None:
        self._travel(lambda: False, lambda: self.play.run(self._solutions))

    def back(self) -> None:
        """The probes after a restart are nodes but not stops, so the stop before may be some way off."""
        start, reach = self.position, 1
        while self.position == start > self.first:
            self.go_to(start - reach)
            reach *= 2
        if reach > 2:
            while self.position < start:
                before = self.position
                self.forward()
            self.go_to(before)

    def previous_decision(self) -> None:
        self.back()
        while self.event == FAILURE and self.position > self.first:
            earlier = self.position - 1
            while earlier in self.tree.nodes and self.tree.nodes[earlier].failed:
                earlier -= 1
            self.go_to(earlier)

    def go_to(self, position: int) -> None:
        """To this node, or as near to it as the first position and the end allow."""
        position = max(position, self.first)
        if position != self.position:
            self._replay(position, lead=1 if position in self.tree.nodes else DETAIL)

    def recover(self) -> None:
        """After a plug-in's error has spoiled the search, return to the last stop before it."""
        position = self.node.number
        self._restore(self._saved[0])
        self.go_to(position)

    def _restore(self, state: _Saved) -> None:
        self._furthest, self.dead_ends = self._further(), state.dead_ends
        self.play, self.event, self.spent = state.play.copy(), state.event, state.spent
        self._record()

    def _replay(self, position: int, lead: int) -> None:
        """Reach the position, recording at least the `lead` nodes before it."""
        begin = max(position - lead, self.first)
        saved = next(state for state in reversed(self._saved) if state.position <= begin)
        if not saved.position <= self.position <= begin:
            self._restore(saved)
        while self.position < position and self.event != END:
            poll()
            ahead = begin - self.position - 2
            if ahead > 0:
                work = min(_LEAST_WORK * ahead, SLICE)
                self._move_on(self.play.run(1 << RESTART | self._solutions, work=work))
            else:
                self._move_on()

    def _seek_stop(self, arrived: Callable[[], bool]) -> None:
        while self.event != END:
            poll()
            self._move_on()
            if arrived():
                return

    def _travel(self, arrived: Callable[[], bool], hurry: Callable[[], int]) -> None:
        start = self.position
        self._seek_stop(lambda: arrived() or self.position >= start + DETAIL)
        hurried = False
        while self.event != END and not arrived():
            poll()
            self._move_on(hurry())
            hurried = True
        if hurried:
            there = self._state()
            try:
                self._replay(there.position, DETAIL)
            except Cancelled:
                self._restore(there)
                raise

    def _move_on(self, hurried_to: int | None = None) -> None:
        self._advance(hurried_to)
        latest = next(state for state in reversed(self._saved) if state.position <= self.position)
        if self.position > latest.position and self.play.seconds - latest.play.seconds > _SAVE_AFTER:
            self._save()
        self._on_the_way(self)

    def _advance(self, hurried_to: int | None) -> None:
        """To the next stop. If nodes have been passed since `node`, `hurried_to` is the event after them."""
        s, f = self.play.search, self.play.search.frames
        checks, event = s.checks, SOLUTION if hurried_to == SOLUTION else BUDGET
        dead_ends = []
        while event in (CLOSED, BUDGET):
            event = self.play.run(_STOPS | self._solutions)
            if event == CLOSED and (left := self.tree.nodes.get(f.branch_nodes[f.depth + 1] + 1 + offset(s))):
                left.jumped = f.jumped
            if event == CLOSED and not f.jumped and jumps_back(self.play):
                dead_ends.append(dead_end(s))
        self.event, self.spent, self.dead_ends = event, s.checks - checks, tuple(dead_ends)
        previous = self.node if hurried_to is None else None
        self._record()
        if previous and not s.cut_off:
            for node in previous.lineage():
                if node is self.node.parent and not self._past_the_tree:
                    break
                node.last = previous.number

    def _record(self) -> None:
        s, tree = self.play.search, self.tree
        s.link(note_path)(s)
        if self._past_the_tree and tree.furthest:
            best = tree.solutions[-1] if tree.solutions else None
            self.node = best or (tree.furthest if s.cut_off else tree.roots[-1])
        else:
            self.node = tree.record(self.play, self.event)
            best = self.node if s.solutions and not self._solutions else None
        if self.event == END:
            self.result, self.solution, self.cut_off = self.result or self.play.result(), best, s.cut_off
            # No root follows a solution that ends the search.
            self.last = s.nodes + offset(s)
            self.last -= bool(best and offset(s) and best.number == self.last - 1)

    def _state(self) -> _Saved:
        return _Saved(self.position, self.play.copy(), self.event, self.spent, self.dead_ends)

    def _save(self) -> None:
        """Saved states thin out with their distance from here, so a short way back is a short replay."""
        saved = self._saved
        insort(saved, self._state(), key=lambda state: state.position)

        def missed(i: int) -> float:
            gap = saved[i + 1].position - saved[i - 1].position
            return gap / (1 + abs(saved[i].position - self.position))

        if len(saved) > _SAVED_STATES:
            del saved[min(range(1, len(saved) - 1), key=missed)]
