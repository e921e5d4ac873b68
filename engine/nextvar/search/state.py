"""One search: the structs that every search has, and the parts that pieces bring along."""

from collections.abc import Mapping
from typing import Any, Self, cast

from nextvar.compiler.pieces import Piece
from nextvar.compiler.structs import Constant, Ints, Longs, Routine, Struct
from nextvar.problem.instance import Instance
from nextvar.search.domains import Domains
from nextvar.search.frames import Choice, Frames
from nextvar.search.problem import Problem
from nextvar.search.schedule import Schedule
from nextvar.search.strategy import Strategy
from nextvar.search.weights import Weights

HOOKS = ("on_start", "on_branch", "on_failure", "on_exhausted", "on_restart")


class Part(Struct):
    """State that only some searches need. A piece asks for one by taking it as its last argument."""

    # One that serves only an ordering goes with it, or its hooks would charge the next policy for their work.
    transient = False

    @classmethod
    def of(cls, s: Search) -> Self:
        raise NotImplementedError

    def hooks(self) -> Mapping[str, Piece[..., None]]:
        """Its pieces for the search's `HOOKS`. `on_start` resets it."""
        return {}

    def make_room(self, s: Search) -> None:
        """Compiled code cannot allocate, so it ends its budget early, and Python calls this."""

    def equip(self, s: Search, place: int) -> None:
        """The strategy's late stint in this place is about to have its first turn."""

    def join(self, s: Search) -> None:
        """It is a fresh copy, and `s` its search's. Whatever it keeps in Python is still the original's."""

    def leave(self, s: Search) -> None:
        """If it is `transient`, undo whatever `of` did to the search."""


class Search(Struct):
    problem: Problem
    domains: Domains
    frames: Frames
    choice: Choice
    weights: Weights
    schedule: Schedule

    # The table of propagators, cheapest first; see inference.py.
    propagators: list[Routine[[Search, int], int]]
    cursor: Ints  # [propagator] the trail entries that it has dealt with
    active: int  # the propagators after these have retired
    busy: int  # a bit for each one that has work left although its cursor is at the end
    occasional: Constant  # a bit for each one that works only in some stints, and so is busy at a restart
    resumed: bool  # the running propagator was busy, so its queue is not left over from a failure

    on_start: list[Routine[[Search], None]]
    on_branch: list[Routine[[Search], None]]  # one has been propagated; `moves.has_failed` tells how
    on_failure: list[Routine[[Search], None]]
    on_exhausted: list[Routine[[Search], None]]  # the current level has no branch left
    on_restart: list[Routine[[Search], None]]  # the domains are the root's, and the frames still there

    two_way: Constant
    forward_only: Constant
    counts_checks: Constant
    counting: Constant  # solutions
    report: Constant  # a bit for each event that `advance` returns
    max_nodes: Constant
    max_checks: Constant
    max_work: Constant
    budget: int

    phase: int
    nodes: int
    checks: int
    failures: int
    solutions: int
    decisions: int
    stamp: (
        int  # the decisions of all its starts, by which a part knows whether what it worked out still holds
    )
    restarts: int
    work: int  # effort in about nanoseconds. Every loop charges it, and pausing never changes it
    cut_off: bool
    probes_left: int  # variables still to probe before the search goes on
    probed: int  # variables probed so far, counting each again on every sweep
    random: Longs
    rank: Ints  # [variable] under random ties, the lowest wins
    scratch: Longs  # for any one piece at a time; two words a variable, and a few domains

    solution: Longs  # [variable] the first or the best: values if general, else positions in the domains
    goal: int  # the atom that a better solution meets, or NO_ATOM
    leap: int  # how much better the next one is first asked to be

    def __init__(self, strategy: Strategy, **values: object) -> None:
        super().__init__(**dict.fromkeys(HOOKS, ()), **values)
        self.strategy = strategy
        self.error: BaseException | None = None  # from a plug-in, for Python to raise
        self.instance: Instance  # for plug-ins; `Play` sets it
        self.started = False
        self.looks_back = False  # it only checks a value against those assigned, and removes none ahead
        self.explainers: tuple[Piece[..., None] | None, ...] = ()  # [propagator]
        self._pins = self.problem.pins
        self._parts: dict[type[Part], Part] = {}

    def part[P: Part](self, kind: type[P]) -> P:
        """Made on first use, even in the middle of a search."""
        if kind not in self._parts:
            part = self._parts[kind] = kind.of(self)
            for hook, piece in part.hooks().items():
                routine = self.link(piece)
                setattr(self, hook, (*getattr(self, hook), routine))
                if hook == "on_start" and self.started:
                    routine(self)
        return cast("P", self._parts[kind])

    def drop_transient_parts(self) -> None:
        for kind in [kind for kind in self._parts if kind.transient]:
            part = self._parts.pop(kind)
            part.leave(self)
            for hook in part.hooks():
                setattr(self, hook, [routine for routine in getattr(self, hook) if routine.state is not part])

    def link(self, piece: Piece[..., Any], state: Struct | None = None) -> Routine[..., Any]:
        """The piece, compiled for this problem, with the `Part` that it takes or else with `state`."""
        last = piece.hints[-2]
        return piece.routine(
            self.part(last) if state is None and issubclass(last, Part) else state, self._pins
        )

    def make_room(self) -> None:
        plan = self.schedule
        if plan.unequipped:
            plan.equipped[plan.stint], plan.unequipped = 1, False
            for part in list(self._parts.values()):
                part.equip(self, plan.stint)
        self.frames.make_room()
        if self.problem.general:
            self.domains.trail.make_room()
            for part in self._parts.values():
                part.make_room(self)

    def copy(self, twins: dict[int, Any] | None = None) -> Self:
        twins = {} if twins is None else twins
        twin = super().copy(twins)
        twin._parts = {kind: part.copy(twins) for kind, part in self._parts.items()}
        for part in twin._parts.values():
            part.join(twin)
        return twin
