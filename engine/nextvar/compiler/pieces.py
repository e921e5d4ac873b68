"""Compiled functions, each built on first use, cached on disk and linked to the others by address.

So a search compiles only the propagators and the orderings that it uses, and a Python plug-in is one
more address. Compiled code neither allocates nor raises.
"""

import functools
import threading
import time
from collections.abc import Callable
from typing import Any, cast

from nextvar.compiler import activity, cache
from nextvar.compiler.dialect import backend
from nextvar.compiler.fingerprints import survey
from nextvar.compiler.structs import Routine, Struct, WiringError, c_function, passed, signature_of
from nextvar.control import untimed

Pins = tuple[tuple[str, int], ...]


class Piece[**P, R]:
    """A compiled function of structs, ints and floats. Calling it from Python releases the GIL."""

    _keeps_gil = False

    def __init__(self, function: Callable[P, R]) -> None:
        self.function = function
        self.hints = list(function.__annotations__.values())  # the arguments' types, then the result's
        self.signature = signature_of(*self.hints)
        self._variants: dict[Pins, int] = {}

    def address(self, pins: Pins = ()) -> int:
        """Where the machine code is. The pinned `Constant` fields that it reads are compiled in."""
        if pins not in self._variants:
            started = time.thread_time()
            with untimed(), activity.building:
                self._variants[pins] = self._load(pins)
            _loading.seconds += time.thread_time() - started
        return self._variants[pins]

    def _load(self, pins: Pins) -> int:
        fingerprint, names = survey(self.function)
        pins = tuple(pin for pin in pins if pin[0] in names)

        def build(symbol: str) -> bytes:
            activity.announce(self.function.__name__)
            return bytes(backend("building:machine_code")(self.function, self.hints, pins, symbol))

        return cache.load(self.function.__name__, f"{fingerprint} {pins}", build)

    def routine(self, state: Struct | None = None, pins: Pins = ()) -> Routine[..., R]:
        """For a field that compiled code calls. `state`, if given, is its last argument."""
        code = self.address(pins)
        if state is None:
            return Routine(code, self.signature)
        if type(state) is not self.hints[-2]:
            raise WiringError(f"{self.function.__name__} does not take a {type(state).__name__}")
        return Routine(code, (*self.signature[:-2], self.signature[-1]), state)

    @functools.cached_property
    def _entry(self) -> Any:
        return c_function(self.address(), self.signature, self._keeps_gil)

    def __call__(self, *arguments: P.args, **_: P.kwargs) -> R:
        return cast("R", self._entry(*passed(arguments, self.signature)))


class BriefPiece[**P, R](Piece[P, R]):
    """One that keeps the GIL, because winning it back from another thread would take longer than the call."""

    _keeps_gil = True


class _Loading(threading.local):
    seconds = 0.0


_loading = _Loading()


def clock() -> float:
    """This thread's CPU seconds, less those that it spent compiling or loading pieces."""
    return time.thread_time() - _loading.seconds
