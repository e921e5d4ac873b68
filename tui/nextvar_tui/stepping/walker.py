"""A stepper on a worker. The screen sends it moves, and reads the newest scene."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import methodcaller

from textual.dom import DOMNode
from textual.message import Message

from nextvar.control import Cancelled, Control
from nextvar_tui import workers
lazy from nextvar.policies.play import Play
lazy from nextvar.stepping.outline import Row, outline
lazy from nextvar.stepping.propagation import LAST, Propagation
lazy from nextvar.stepping.scene import Scene, scene_of
lazy from nextvar.stepping.stepper import Stepper
lazy from nextvar.stepping.whatif import WhatIf, what_if

type Move = Callable[[Stepper], object]
_FRAME = 0.2  # seconds between the scenes of a long move
# What the moves between nodes become within a propagation: a direction, and whether to a removal.
_REVISIONS = {
    "forward": (1, False),
    "back": (-1, False),
    "next_decision": (1, True),
    "previous_decision": (-1, True),
}


class Walker:
    @dataclass
    class Rested(Message):
        """It has run out of moves, or one of them failed."""

        walker: Walker
        error: Exception | None = None

    def __init__(
        self, node: DOMNode, begin: Callable[[], Play], numbers: Sequence[int] = (), changed: bool = False
    ) -> None:
        """`changed`: it begins at a what-if's decision."""
        self.scene: Scene | None = None
        self.trials: tuple[WhatIf, ...] = ()  # at the decision in view
        self.busy = False
        self.travelling = False  # in a move so long that it shows its progress
        self.revising = False  # steps go through the propagation that led to the node
        self._node, self._begin, self._numbers, self._changed = node, begin, numbers, changed
        self._propagation: Propagation | None = None
        self._stepper: Stepper | None = None
        self._flipped: frozenset[int] = frozenset()
        self._folded = self._flipped  # as the scene has them
        self._moves: deque[Move] = deque()
        self._control = Control()
        self._lock, self._moving = threading.Lock(), threading.Lock()
        self._shown_at = 0.0
        self.send(lambda stepper: None)

    def send(self, move: Move) -> None:
        """Moves are made in order, except that one ends a long move, which might never end by itself."""
        if self.travelling:
            self.stop()
        with self._lock:
            self._moves.append(move)
            if not self.busy:
                self.busy = True
                rested = partial(self.Rested, self)
                workers.start(self._node, self._work, rested, rested, cancel=self.stop)

    def move(self, move: Move) -> None:
        """To another node."""

        def leaving(stepper: Stepper) -> None:
            self._propagation = None
            move(stepper)

        self.revising = False
        self.send(leaving)

    def step(self, name: str) -> None:
        """By one of the stepper's moves, or by its like within a propagation."""
        if self.revising and name in (*_REVISIONS, "to_start", "to_end"):
            self.send(partial(self._revise, name))
        else:
            self.move(methodcaller(name))

    def revise(self, revising: bool) -> None:
        self.revising = revising
        self.send(partial(self._open, revising))

    def _open(self, revising: bool, stepper: Stepper) -> None:
        self._propagation = Propagation(stepper.play.copy()) if revising and stepper.on_path else None
        self.revising &= stepper.on_path

    def _revise(self, name: str, stepper: Stepper) -> None:
        """Past either end, it goes on in the neighbouring node's."""
        if (propagation := self._propagation) is None:
            return
        if name not in _REVISIONS:
            propagation.go_to(LAST if name == "to_end" else 0)
        elif not propagation.move(*_REVISIONS[name]):
            position, forwards = stepper.position, _REVISIONS[name][0] > 0
            self._propagation = None
            (stepper.forward if forwards else stepper.back)()
            self._open(True, stepper)
            if self._propagation and forwards == (stepper.position == position):
                self._propagation.go_to(LAST)

    def stop(self) -> None:
        with self._lock:
            self._moves.clear()
            self._control.cancel()
            self.travelling = False

    def whole_tree(self) -> Sequence[Row]:
        """With nothing folded. This ends a long move and waits for it, so it is for another worker."""
        self.stop()
        with self._moving:
            return outline(self._stepper, unfolded=True) if self._stepper else ()

    def flip(self, number: int) -> None:
        """Fold or unfold a subtree, until the search is next moved."""

        def move(_: Stepper) -> None:
            self._flipped ^= {number}

        self.send(move)

    def try_out(self, position: int, change: str | int) -> None:
        def move(stepper: Stepper) -> None:
            stepper.go_to(position)
            self._show(stepper)
            others = tuple(trial for trial in self.trials if trial.change != change)
            try:
                for trial in what_if(stepper.play, change):
                    self.trials = (trial, *others)
                    self.travelling = self._overdue
            except Cancelled:
                self.trials = others
                raise

        self.move(move)

    @property
    def _overdue(self) -> bool:
        return not self._control.cancelled and time.monotonic() > self._shown_at + _FRAME

    def _on_the_way(self, stepper: Stepper) -> None:
        if self._overdue:
            self.travelling = True
            self._show(stepper)

    def _show(self, stepper: Stepper) -> None:
        if self.scene and self.scene.position != stepper.position:
            self._flipped, self.trials = frozenset(), ()
        scene = self.scene
        if not (
            scene
            and self._propagation
            and self._flipped == self._folded
            and scene.position == stepper.position
        ):
            scene, self._folded = (
                scene_of(stepper, self._flipped, self._numbers, self._changed),
                self._flipped,
            )
        self.scene = replace(scene, moment=self._propagation.moment()) if self._propagation else scene
        self._shown_at = time.monotonic()

    def _work(self) -> None:
        while move := self._next_move():
            try:
                with self._moving:
                    self._make(move)
            except Exception:
                with self._lock:
                    self._moves.clear()
                    self.busy = self.travelling = False
                raise

    def _next_move(self) -> Move | None:
        with self._lock:
            self.busy, self.travelling, self._control = bool(self._moves), False, Control()
            return self._moves.popleft() if self._moves else None

    def _make(self, move: Move) -> None:
        stepper = self._stepper = self._stepper or Stepper(self._begin(), self._on_the_way)
        self._shown_at = time.monotonic()
        try:
            with self._control.governing():
                move(stepper)
        except Cancelled:
            pass
        except Exception:
            stepper.recover()
            self._show(stepper)
            raise
        self._show(stepper)
