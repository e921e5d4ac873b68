"""The variable, or the one value of it, that the user is asking about."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from typing import NamedTuple

from textual.message import Message

from nextvar.lowering.atoms import variable_of
lazy from nextvar.stepping.causes import Cause
lazy from nextvar.stepping.removals import removed
lazy from nextvar.stepping.scene import Scene


class Selection(NamedTuple):
    variable: int
    code: int | None = None


@dataclass
class Picked(Message):
    """By a click, perhaps on nothing."""

    selection: Selection | None


def concerned(scene: Scene) -> int | None:
    """The declared variable that the search is busy with."""
    if moment := scene.moment:
        claims = [cause.claims[0] for cause in moment.causes]
        x = moment.arc[0] if moment.arc else variable_of(claims[0]) if claims else None
    elif scene.choice:
        x = scene.choice.variable
    else:
        x = scene.effect.wiped
        x = scene.branch.variable if x is None and scene.branch and scene.effect.failed else x
    return x if x is not None and x < len(scene.domains.assigned) else None


def next_variable(scene: Scene, selection: Selection, by: int) -> Selection:
    return Selection((selection.variable + by) % len(scene.domains.assigned))


def next_value(scene: Scene, selection: Selection, by: int) -> Selection:
    """Round the variable's removed values, and the variable as a whole."""
    x, code = selection
    codes = removed(scene.effect, x) if scene.effect.domains.current else []
    if code is None:
        place = 0 if by > 0 else len(codes) - 1
    else:
        place = bisect_right(codes, code) if by > 0 else bisect_left(codes, code) - 1
    return Selection(x, codes[place] if 0 <= place < len(codes) else None)


def cause_of(scene: Scene, selection: Selection) -> Cause | None:
    if selection.code is None or not scene.effect.domains.current:
        return None
    return scene.effect.causes.of_value(selection.variable, selection.code)


def blamed(scene: Scene, selection: Selection | None) -> frozenset[int]:
    """The variables that what Why says is put down to."""
    atoms: tuple[int, ...] = ()
    if scene.moment and scene.moment.arc:
        return frozenset(scene.moment.arc[1:])
    if scene.moment:
        atoms = tuple(atom for cause in scene.moment.causes for atom in cause.facts)
    elif selection and (cause := cause_of(scene, selection)):
        atoms = cause.facts
    elif scene.dead_ends and not selection:
        atoms = tuple(atom for _, atom in scene.dead_ends[0].culprits)
    return frozenset(map(variable_of, atoms))
