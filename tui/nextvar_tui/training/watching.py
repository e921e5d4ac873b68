"""Showing one learner at a pace: when to take a picture, when to wait, and where it may be paused."""

import math
import time
from collections.abc import Callable

from nextvar.control import poll
from nextvar.learners.base import Learner
from nextvar.stepping.live import SearchView, decisions_made, run_to_decision, view_of
from nextvar_tui.training.feed import Frame
from nextvar_tui.training.playback import Playback
lazy from nextvar.policies.play import Play

_PATIENCE = 15  # decisions that are shown one by one; where the pace skips solves, a long one then speeds up
_LINGER = 6  # decisions' time for which the end of a solve stays in view


class Watching:
    """All of it runs on the training's thread.

    A sequential learner is pictured and paused within its solves, where there is a match to show.
    Any other is between its steps, and may hand over a search that exists only to be shown.
    """

    def __init__(self, learner: Learner, playback: Playback, publish: Callable[[Frame], None]) -> None:
        self.learner, self._playback, self._publish = learner, playback, publish
        self._search: SearchView | None = None
        self._pictured = self._in_view_until = -math.inf
        self._progress, self._stepped = learner.progress, 0.0
        playback.expect_holds(learner.sequential)
        self._picture()

    def after_step(self) -> None:
        learner, playback = self.learner, self._playback
        holding = playback.paused and not learner.sequential
        if holding or learner.progress == 1 or playback.stopped or (not learner.sequential and self._due()):
            self._picture()
        if holding:
            playback.hold()
        cycles, self._progress = (learner.progress - self._progress) * learner.cycles, learner.progress
        playback.sleep(self._stepped + cycles * playback.pace.cycle - time.monotonic())
        self._stepped = time.monotonic()

    def search(self, play: Play) -> None:
        playback = self._playback
        chosen = time.monotonic() >= self._in_view_until + playback.pace.gap
        if self.learner.sequential:
            while not play.finished:
                (self._show_decision if self._in_view(chosen) else self._hurry)(play)
        elif self._in_view(chosen):
            playback.expect_holds(True)
            try:
                while not play.finished and self._in_view(chosen):
                    self._show_decision(play)
            finally:
                playback.expect_holds(False)
        elif self._due():
            self._hurry(play)

    def _in_view(self, chosen: bool) -> bool:
        pace = self._playback.pace
        return self._playback.paused or bool(pace.decision and (chosen or not pace.gap))

    def _hurry(self, play: Play) -> None:
        play.run()
        if self._due():
            self._picture(play)
        poll()

    def _show_decision(self, play: Play) -> None:
        playback, pace, made = self._playback, self._playback.pace, decisions_made(play)
        skipped = max(0, made - _PATIENCE) // 3 if pace.gap and not playback.paused else 0
        deciding = run_to_decision(play, made + 1 + skipped)
        if deciding or play.finished:
            self._picture(play, deciding)
            playback.sleep(pace.decision * (1 if deciding else _LINGER))
            self._in_view_until = time.monotonic()
        elif self._due():
            self._picture(play)
        if deciding:
            playback.hold(play)
        else:
            poll()

    def _due(self) -> bool:
        return time.monotonic() >= self._pictured + self._playback.pace.frame

    def _picture(self, play: Play | None = None, deciding: bool = False) -> None:
        if play:
            self._search = view_of(play, deciding)
        self._publish(Frame(self.learner.snapshot(), self._search))
        self._pictured = time.monotonic()
