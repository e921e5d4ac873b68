"""The plug-ins of one search, with their objects: the Python side of callbacks.py."""

import copy
from collections.abc import Generator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nextvar.errors import NextvarError
from nextvar.orderings.plugin_calls import HOOKS, Target, bare, explain, is_class, place_of
from nextvar.orderings.plugin_problem import Problem
from nextvar.orderings.plugin_state import State, Window
from nextvar.orderings.printing import diverting_prints
from nextvar.search.state import Search

# What compiled code asks for. The first four are `HOOKS`.
ASSIGN, BRANCH, FAILURE, RESTART, START, SCORES, VALUES, FEATURE, NAN = range(9)


class Guests:
    """An exception cannot cross compiled code, so it waits on the search, which stops at its next budget."""

    def __init__(self, s: Search, message: NDArray[np.int64]) -> None:
        self.names: list[str] = []
        self.targets: list[Target] = []
        self._callees: list[Target] = []  # a function itself, and a class's object
        self._hooks: list[list[Target]] = []  # [hook]
        self._problem, self._window, self._message = Problem(s.instance), Window(s), message
        self._scores = s.choice.score[: s.problem.declared]
        self._running: Target = place_of  # whatever an error is to be placed in

    def twin(self, s: Search, message: NDArray[np.int64]) -> Guests:
        twin = Guests(s, message)
        twin.names, twin.targets, twin._problem = [*self.names], [*self.targets], self._problem
        for name, target, callee in zip(self.names, self.targets, self._callees, strict=False):
            try:
                twin._callees.append(callee if callee is target else copy.deepcopy(callee))
            except Exception as error:
                cause = NextvarError(f"the object of '{name}' cannot be copied, as stepping needs: {error}")
                raise explain(cause, *place_of(target)) from None
        twin._gather_hooks()
        return twin

    def serve(self) -> Generator[float, int]:
        """Compiled code calls `send`. Ctrl+C is raised where Python next runs, and so inside the `try`."""
        # Assigned variables often divide by zero, and their scores are never read.
        respond, answer = np.errstate(all="ignore")(self._respond), 0.0
        while True:
            try:
                while True:
                    request = yield answer
                    with diverting_prints:
                        answer = respond(request)
            except GeneratorExit:
                return
            except BaseException as error:
                answer = self._stop(error)

    def _stop(self, error: BaseException) -> float:
        s = self._window.search()
        assert s is not None
        interrupted = isinstance(error, KeyboardInterrupt)
        s.error, s.budget = error if interrupted else explain(error, *place_of(self._running)), -1
        return 0.0

    def _respond(self, request: int) -> float:
        window = self._window
        s = window.search()
        assert s is not None
        if s.error:
            return 0.0
        guest, variable, value, depth, nodes, failures, failed = self._message.tolist()
        window.turn += 1
        state = State(window, depth, nodes, failures, failed)
        if request <= RESTART:
            if request == ASSIGN:
                self._tell(request, state, variable, self._value(s, variable, value))
            elif request == RESTART:
                self._tell(request, state)
            else:
                self._tell(request, state, variable)
            return 0.0
        if request == START:
            self._start(guest)
            return 0.0
        callee = self._running = self._callees[guest]
        if request == SCORES:
            self._scores[...] = self._numbers(guest, callee(state), window.count, "variable")
            return 0.0
        if request == VALUES:
            return self._order_values(s, guest, variable, callee(state, variable))
        if request == FEATURE:
            return self._feature(guest, callee(state))
        raise NextvarError(f"'{self.names[guest]}' returned NaN for an unassigned variable")

    def _tell(self, hook: int, *arguments: object) -> None:
        for method in self._hooks[hook]:
            self._running = method
            method(*arguments)

    def _value(self, s: Search, variable: int, value: int) -> int:
        """A binary problem's message has the value's position in the domain."""
        instance = s.instance
        return (
            value if s.problem.general else instance.values.item(instance.domain_start.item(variable) + value)
        )

    def _start(self, first: int) -> None:
        """Make new objects for the plug-ins from this one on."""
        del self._callees[first:]
        for target in self.targets[first:]:
            if not is_class(target):
                self._callees.append(target)
            elif bare(target).__init__ is object.__init__:
                self._running = target
                self._callees.append(target())
            else:
                self._running = bare(target).__init__
                self._callees.append(target(self._problem))
        self._gather_hooks()

    def _gather_hooks(self) -> None:
        self._hooks = [[getattr(one, hook) for one in self._callees if hasattr(one, hook)] for hook in HOOKS]

    def _as_numbers(self, guest: int, answer: object) -> NDArray[Any]:
        numbers = np.asarray(answer)
        if numbers.dtype.kind not in "biuf":
            raise NextvarError(f"'{self.names[guest]}' returned {repr(numbers.tolist())[:60]}, not numbers")
        return numbers

    def _numbers(self, guest: int, answer: object, count: int, each: str) -> NDArray[Any]:
        scores = self._as_numbers(guest, answer)
        if scores.shape != (count,):
            raise NextvarError(
                f"'{self.names[guest]}' must return {count} scores, one a {each}, not shape {scores.shape}"
            )
        return scores

    def _order_values(self, s: Search, guest: int, variable: int, answer: object) -> float:
        """Gives the place of the best, which is all that a wide variable needs."""
        c, count = s.choice, self._window.size.item(variable)
        scores = self._numbers(guest, answer, count, "value of state.domain(variable)")
        best = scores.argmin()  # the first NaN, if there is one
        if scores[best] != scores[best]:
            raise NextvarError(f"'{self.names[guest]}' returned NaN for a value")
        if c.values_scored:
            c.value_score[c.values[:count]] = scores
        return float(best)

    def _feature(self, guest: int, answer: object) -> float:
        number = self._as_numbers(guest, answer)
        if number.shape or not 0 <= float(number) <= 1:
            raise NextvarError(f"'{self.names[guest]}' must return one number in [0, 1], not {number!s:.60}")
        return float(number)
