"""The compiled loop that plays any policy on the search's two moves."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from nextvar.compiler.dialect import inline
from nextvar.compiler.pieces import Piece
from nextvar.compiler.structs import Constant, Floats, Longs, Routine, Struct, call
from nextvar.lowering.atoms import NO_ATOM
from nextvar.orderings.selection import is_forced, settle_on_variable
from nextvar.policies.insight import Insight
from nextvar.search.events import BUDGET, DECISION
from nextvar.search.moves import open_level
from nextvar.search.state import Search

STALLED = 8  # beside the search's events: the model needs Python before it can answer


class Driver(Struct):
    """What every kind of policy has: its actions and features as routines."""

    advance: Routine[[Search], int]
    arrange_values: Routine[[Search], None]
    respond: Routine[[Search, Driver, int], int]  # to an event; 0 if it stalls, else 1
    listens: Constant  # a bit for each event that `respond` hears
    # The loop returns at these events, once the search is no deeper and no earlier than this.
    stop_events: Constant
    stop_depth: Constant
    stop_decision: Constant

    orderings: list[Routine[[Search], None]]  # [action]
    value_orderings: list[Routine[[Search], None]]
    features: list[Routine[[Search], float]]
    state: Floats  # [feature] at the latest decision, if the policy looked
    answered: int  # the latest decision that has its answer
    uses: Longs  # [action] the decisions that it made


class Model(Struct):
    """What a kind of policy keeps while it plays."""

    def insight(self, s: Search, d: Driver) -> Insight:
        """What it can show of the decision that it has just made."""
        return Insight()

    def path(self, s: Search) -> Sequence[Floats]:
        """The features at the decisions above, as far as it keeps them."""
        return ()


class Responder(NamedTuple):
    """A kind of policy, ready to play."""

    respond: Piece[..., int]  # (search, driver, event, model)
    model: Model
    listens: int = 1 << DECISION
    unstall: Callable[[Any], None] | None = None


@inline
def observe(s: Search, d: Driver) -> None:
    for feature in range(len(d.features)):
        d.state[feature] = call(d.features[feature], s)
    s.work += 8 * len(d.features)


@inline
def choose_values(s: Search, d: Driver, action: int) -> None:
    c = s.choice
    c.action, c.count, c.values_scored = action, 0, False
    if c.atom == NO_ATOM:
        call(d.value_orderings[action], s)
    call(d.arrange_values, s)


@inline
def act(s: Search, d: Driver, action: int) -> None:
    """Answer the decision with this action's variable and values."""
    if not is_forced(s):
        call(d.orderings[action], s)
        settle_on_variable(s)
    choose_values(s, d, action)


@Piece
def drive(s: Search, d: Driver) -> int:
    """A stop at a decision comes after the policy has answered, and before the search takes the answer."""
    while True:
        event = call(d.advance, s)
        fresh = event != DECISION or d.answered != s.decisions
        if fresh and d.listens >> event & 1:
            if not call(d.respond, s, d, event):
                return STALLED
            d.answered = s.decisions
        stop = (
            d.stop_events >> event & 1 and s.frames.depth <= d.stop_depth and s.decisions >= d.stop_decision
        )
        if event >= BUDGET or (fresh and stop):
            return event
        if event == DECISION:
            open_level(s)
            d.uses[s.choice.action] += 1
