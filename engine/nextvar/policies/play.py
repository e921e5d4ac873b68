"""One policy on one search, from Python: event by event, or to the end."""

import copy
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from nextvar.compiler.pieces import clock
from nextvar.compiler.structs import c_function
from nextvar.control import poll, wall_clock
from nextvar.lowering.atoms import NO_ATOM
from nextvar.orderings.registry import FEATURES, ORDERINGS, VALUE_ORDERINGS, Action, look_up
from nextvar.orderings.selection import arrange_values, pick_variable
from nextvar.policies.driver import STALLED, Driver, Responder, drive
from nextvar.policies.insight import Insight
from nextvar.policies.policy import Policy
from nextvar.policies.responders import RESPONDERS
from nextvar.problem.instance import Instance, Integers
from nextvar.propagators.assembly import new_search, start
from nextvar.search.events import BUDGET, END, ESSENTIAL, EVERYTHING
from nextvar.search.moves import advance
from nextvar.search.options import NO_LIMITS, Limits, SolverOptions
from nextvar.search.preparing import prepare
from nextvar.search.problem import NONE
from nextvar.search.result import Result, Status
from nextvar.search.state import Search
lazy from nextvar.problem.checking import broken, objective_value
lazy from nextvar.propagators.restating import structure_of

SLICE = 4_000_000  # of work, which is a few milliseconds


class Play:
    """Made once for an instance; `start` then plays any number of policies on it, one after another."""

    def __init__(self, instance: Instance, options: SolverOptions, count: bool = False) -> None:
        self.instance = instance
        self.options = options
        find = None
        if instance.binary and options.wants_clauses and options.structure and not count:
            find = structure_of
        problem, started = prepare(instance, options, find), clock()
        self.search: Search = new_search(problem, options, count)
        self._setting_up = problem.seconds + clock() - started  # each policy is charged for it
        self.search.instance = instance
        self._drive: Callable[[], int]
        self.driver = Driver()
        self.actions: Sequence[str] = ()
        self.features: Sequence[str] = ()
        self.responder: Responder
        self.policy: Policy | None = None  # None while a learner's own responder explores
        self.limits = NO_LIMITS
        self.seconds = 0.0  # of CPU
        self._waited = 0.0  # real seconds, which is what a time-out limits
        self.finished = False

    @property
    def counts_checks(self) -> bool:
        return bool(self.search.counts_checks)

    def responder_for(self, policy: Policy) -> Responder:
        return RESPONDERS[type(policy)](policy, self.search, [*map(self.values_of, policy.action_names())])

    def start(self, policy: Policy, limits: Limits = NO_LIMITS, seed: int = 0) -> None:
        self.start_with(
            self.responder_for(policy), policy.action_names(), policy.feature_names(), limits, seed
        )
        self.policy = policy

    def start_with(
        self,
        responder: Responder,
        actions: Sequence[str],
        features: Sequence[str],
        limits: Limits,
        seed: int = 0,
    ) -> None:
        s = self.search
        s.started = False  # so that a part which is linked now starts once, with the rest
        if (actions, features) != (self.actions, self.features):
            self.actions, self.features = actions, features
            s.drop_transient_parts()
            self.driver = Driver(advance=s.link(advance), arrange_values=s.link(arrange_values))
            self.driver.allocate(state=len(features), uses=len(actions))
            self._link()
        self.driver.uses[:] = self.driver.answered = 0
        self.policy, self.limits, self.finished, self.responder = None, limits, False, responder
        self.driver.respond, self.driver.listens = (
            s.link(responder.respond, responder.model),
            responder.listens,
        )
        self._bind()
        started = clock()
        start(s, limits, seed)
        self.seconds = self._waited = self._setting_up + clock() - started
        self._raise_plugin_error()

    def _link(self) -> None:
        s, d = self.search, self.driver
        d.orderings = [look_up(ORDERINGS, Action.of(action).order).link(s) for action in self.actions]
        d.value_orderings = [
            look_up(VALUE_ORDERINGS, self.values_of(action)).link(s) for action in self.actions
        ]
        d.features = [look_up(FEATURES, name).link(s) for name in self.features]

    def _bind(self) -> None:
        """An agent calls the driver at every decision, so the call's checks are made once."""
        s, routine = self.search, self.search.link(drive)
        self._drive = partial(c_function(routine.code, routine.signature), s.address, self.driver.address)

    def values_of(self, action: str) -> str:
        """A value ordering that the user chose outranks the action's own."""
        return self.options.values or Action.of(action).values or self.options.default_values

    def copy(self) -> Play:
        """A twin that goes on from here by itself. Nothing done to one touches the other."""
        twin, twins = copy.copy(self), dict[int, Any]()
        twin.search, twin.driver = self.search.copy(twins), self.driver.copy(twins)
        twin.responder = self.responder._replace(model=self.responder.model.copy(twins))
        twin._bind()
        return twin

    def run(self, events: int = 0, depth: int = sys.maxsize, decision: int = 0, work: int = SLICE) -> int:
        """Search for one budget at most, and return the event that stopped it.

        It stops at the `events` (a bit each) that happen no deeper than `depth` and no earlier than the
        numbered `decision`. At a decision the policy's answer waits in the search, and may be replaced.
        """
        if self.finished:
            return END
        s, d = self.search, self.driver
        if self.limits.timeout is not None and self._waited >= self.limits.timeout:
            self.cut_short()
        d.stop_events, d.stop_depth, d.stop_decision = events, depth, decision
        s.report, s.budget = ESSENTIAL | d.listens | events, min(s.work + work, s.max_work)
        started, began = clock(), wall_clock()
        while (event := self._drive()) == STALLED and self.responder.unstall:
            self.responder.unstall(self.responder.model)
        if event == BUDGET:
            s.make_room()
        self.seconds, self._waited = self.seconds + clock() - started, self._waited + wall_clock() - began
        self._raise_plugin_error()
        self.finished = event == END
        return int(event)

    def cut_short(self) -> None:
        """Have the search end, as at a limit, as soon as it runs again."""
        self.search.max_work = 0

    def step(self) -> int:
        """Go on to the very next event."""
        while (event := self.run(EVERYTHING)) == BUDGET:
            pass
        return event

    def finish(self) -> None:
        while self.run() != END:
            poll()

    def insight(self) -> Insight:
        return self.responder.model.insight(self.search, self.driver)

    def consult(self, action: str) -> int:
        """At a decision, the variable that this action would pick; the choice then has its scores.

        That spoils the choice, and `random` draws from the search's generator, so consult a `copy`.
        """
        s = self.search
        s.choice.variable, s.choice.explained = NONE, True
        look_up(ORDERINGS, Action.of(action).order).link(s)(s)
        s.link(pick_variable)(s)
        self._raise_plugin_error()
        return s.choice.variable

    def override(self, variable: int) -> None:
        """At a decision, branch on this free variable instead, with the same value ordering."""
        s, c = self.search, self.search.choice
        c.variable, c.atom, c.count, c.values_scored = variable, NO_ATOM, 0, False
        self.driver.value_orderings[c.action](s)
        self.driver.arrange_values(s)
        self._raise_plugin_error()

    def _raise_plugin_error(self) -> None:
        error, self.search.error = self.search.error, None
        if error:
            raise error

    def checked_solution(self) -> tuple[Integers, int | None]:
        """The values of the search's solution and its objective, checked against the instance as written."""
        s, instance = self.search, self.instance
        found = s.solution[: s.problem.declared].copy()
        if not s.problem.general:
            if not instance.accepts(found):
                raise AssertionError(f"{instance.name}: the search's solution breaks a constraint")
            return instance.values[instance.domain_start + found], None
        if faults := broken(instance, found):
            raise AssertionError(f"{instance.name}: the search's solution breaks {faults[0]}")
        if s.goal == NO_ATOM:
            return found, None
        if (objective := objective_value(instance, found)) != s.solution[s.problem.objective]:
            raise AssertionError(
                f"{instance.name}: the search's solution has another objective than it thinks"
            )
        return found, objective

    def result(self, named: bool = True) -> Result:
        """The answer so far. Without `named`, a solution is checked but not spelled out."""
        s, solution, objective = self.search, None, None
        complete = self.finished and not s.cut_off
        status: Status = "UNKNOWN" if not complete else "SAT" if s.solutions else "UNSAT"
        if s.solutions:
            values, objective = self.checked_solution()
            if objective is not None:
                status = "OPTIMUM" if complete else "SAT"
            solution = self.instance.named(values) if named and status != "UNKNOWN" else None
        checks = s.checks if self.counts_checks else None
        return Result(
            status, solution, s.solutions, s.nodes, checks, self.seconds, s.work, objective, s.solutions
        )
