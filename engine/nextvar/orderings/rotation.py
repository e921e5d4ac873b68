"""`auto`: the ordering and the value ordering that the strategy names for the current stint."""

from collections.abc import Callable
from functools import lru_cache
from typing import Self

from nextvar.compiler.pieces import Piece
from nextvar.compiler.structs import Routine, call
from nextvar.lowering.atoms import variable_of
from nextvar.orderings.selection import best_variable, is_suggested
from nextvar.search.problem import NONE
from nextvar.search.state import Part, Search
from nextvar.search.strategy import Stint, Strategy
lazy from nextvar.orderings.annotation import directed, urgent_first
lazy from nextvar.orderings.scores import scoring_values, scoring_variables
lazy from nextvar.orderings.walk import walking

Ordering = Routine[[Search], None]


class Rotation(Part):
    """A stint's entry is its cheap ordering until the stint is equipped."""

    transient = True

    variables: list[Routine[[Search], None]]  # [stint]
    values: list[Routine[[Search], None]]

    @classmethod
    def of(cls, s: Search) -> Self:
        return cls(variables=[], values=[])

    def equip(self, s: Search, place: int) -> None:
        stint = s.strategy.stints[place]
        self.variables = [
            _variables(s, stint, one) if i == place else one for i, one in enumerate(self.variables)
        ]
        self.values = [_values(s, stint, one) if i == place else one for i, one in enumerate(self.values)]


@Piece
def variable_in_turn(s: Search, rotation: Rotation) -> None:
    c = s.choice
    if is_suggested(s):
        c.variable, c.atom, c.forced = variable_of(s.schedule.suggestion), s.schedule.suggestion, True
        return
    call(rotation.variables[s.schedule.stint], s)
    if s.problem.general and s.schedule.auxiliaries and c.variable == NONE:
        c.variable = best_variable(s, s.problem.variables)


@Piece
def values_in_turn(s: Search, rotation: Rotation) -> None:
    call(rotation.values[s.schedule.stint], s)


# Imports are most of start-up, and a short search by default needs none of the late ones below.
def _variables(s: Search, stint: Stint, ordering: Ordering) -> Ordering:
    if s.strategy.annotated:
        ordering = urgent_first(s, ordering)
    if stint.variable_score:
        ordering = scoring_variables(s, stint, ordering)
    return ordering


def _values(s: Search, stint: Stint, ordering: Ordering) -> Ordering:
    if stint.value_score:
        ordering = scoring_values(s, stint, ordering)
    if s.strategy.arrays:
        ordering = directed(s, ordering)
    if stint.walk and not s.problem.general:
        ordering = walking(s, stint, ordering)
    return ordering


@lru_cache(64)
def _elaborate(strategy: Strategy) -> bool:
    return strategy.annotated or any(stint.scores or stint.walk for stint in strategy.stints)


def _equipped(
    s: Search, cheap: list[Ordering], equip: Callable[[Search, Stint, Ordering], Ordering]
) -> list[Ordering]:
    if not _elaborate(s.strategy):
        return cheap
    each = zip(s.strategy.stints, cheap, s.schedule.equipped.tolist(), strict=True)
    return [equip(s, stint, one) if ready else one for stint, one, ready in each]


def rotate_orderings(s: Search, cheap: list[Ordering]) -> Ordering:
    s.part(Rotation).variables = _equipped(s, cheap, _variables)
    return s.link(variable_in_turn)


def rotate_values(s: Search, cheap: list[Ordering]) -> Ordering:
    s.part(Rotation).values = _equipped(s, cheap, _values)
    return s.link(values_in_turn)
