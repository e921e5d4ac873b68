"""Pause, pace and stop: one state machine between the keys and the training's thread."""

import threading
from enum import Enum, auto

from nextvar.control import Control, poll
from nextvar_tui.training.pace import PACES, Pace
lazy from nextvar.policies.play import Play


class Mode(Enum):
    PLAYING = auto()
    STEPPING = auto()  # on to the next `hold`, and PAUSED there
    SEEKING = auto()  # the same, but only a decision will do
    PAUSED = auto()  # at a `hold`, or else wherever the job next polls its control
    CANCELLED = auto()  # for good


class Playback:
    """The training's thread calls `attach`, `expect_holds`, `sleep` and `hold`; the keys call the rest."""

    def __init__(self, pace: str) -> None:
        self.mode, self.pace_name = Mode.PLAYING, pace
        self.stopped = False  # the training is to end early, and the job to go on
        self.holding = False
        self._changed = threading.Condition()
        self._control = Control()
        self._holds_ahead = False
        self._further_steps = 0  # asked for while one was under way
        self._play: Play | None = None  # held at a decision

    @property
    def pace(self) -> Pace:
        return PACES[self.pace_name]

    @property
    def paused(self) -> bool:
        """As the user sees it: it will not go on by itself."""
        return self.mode in (Mode.STEPPING, Mode.SEEKING, Mode.PAUSED)

    @property
    def at_decision(self) -> bool:
        return self._play is not None

    def _enter(self, mode: Mode) -> None:
        with self._changed:
            if self.mode is not Mode.CANCELLED:
                self.mode = mode
            if self.mode is not Mode.PAUSED:
                self.holding, self._play = False, None
            if self.mode is not Mode.STEPPING:
                self._further_steps = 0
            switches = {Mode.CANCELLED: self._control.cancel, Mode.PAUSED: self._control.pause}
            switches.get(self.mode, self._control.resume)()
            self._changed.notify_all()

    def set_pace(self, name: str) -> None:
        with self._changed:
            self.pace_name = name
            self._changed.notify_all()

    def play(self) -> None:
        self._enter(Mode.PLAYING)

    def pause(self) -> None:
        with self._changed:
            if self.mode is Mode.PLAYING:
                self._enter(Mode.STEPPING if self._holds_ahead else Mode.PAUSED)

    def step(self) -> None:
        with self._changed:
            self._further_steps += self.mode is Mode.STEPPING
            self._enter(Mode.STEPPING)

    def seek(self) -> None:
        with self._changed:
            if not self.at_decision:
                self._enter(Mode.SEEKING)

    def stop(self) -> None:
        self.stopped = True
        self.play()

    def cancel(self) -> None:
        self._enter(Mode.CANCELLED)

    def twin(self) -> Play | None:
        """A copy of the search, if it is held at a decision."""
        with self._changed:
            return self._play.copy() if self._play else None

    def attach(self, control: Control) -> None:
        """The job's own control takes over whatever was asked for before the job existed."""
        with self._changed:
            self._control = control
            self._enter(self.mode)

    def expect_holds(self, ahead: bool) -> None:
        """While holds lie ahead a pause waits for the next one, where there is something to see."""
        with self._changed:
            self._holds_ahead = ahead
            if self.paused and ahead == (self.mode is Mode.PAUSED):
                self._enter(Mode.STEPPING if ahead else Mode.PAUSED)

    def sleep(self, seconds: float) -> None:
        """Any change of mode or pace ends the wait."""
        if seconds > 0:
            with self._changed:
                if self.mode is Mode.PLAYING:
                    self._changed.wait(seconds)

    def hold(self, play: Play | None = None) -> None:
        """A place to pause at: between two steps, or at a decision of this search."""
        with self._changed:
            if self._further_steps:
                self._further_steps -= 1
            elif self.paused and (play or self.mode is not Mode.SEEKING):
                self._enter(Mode.PAUSED)
                self.holding, self._play = True, play
                self._changed.wait_for(lambda: not self.holding)
        poll()
