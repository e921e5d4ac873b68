"""The links that say what removed a value, and what failed."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from rich.text import Text

from nextvar.reports.tables import one_line
from nextvar_tui.palette import ACCENT, BAD, MUTED
from nextvar_tui.stepping.reasons import Link, Prose, Room
from nextvar_tui.stepping.selection import Selection, cause_of
from nextvar_tui.stepping.words import GLUE, abridged, constraint, counted, name, phrases
lazy from nextvar.stepping.causes import Cause
lazy from nextvar.stepping.choice import Effect
lazy from nextvar.stepping.grounds import grounds_on
lazy from nextvar.stepping.removals import supports_of
lazy from nextvar.stepping.scene import Scene

_LOSSES = 12  # of the selected variable, the latest
_CONSTRAINTS = 64
_GROUNDS = 3


def effect_link(scene: Scene, verbs: tuple[str, str], variable: int, effect: Effect, room: Room) -> Link:
    losses = effect.domains.losses()
    losses[variable : variable + 1] *= variable == effect.wiped
    touched = np.flatnonzero(losses).tolist()
    removed = f"{counted(int(losses.sum()), 'value')} from {counted(len(touched), 'variable')}"
    checks = "" if effect.checks is None else f", in {counted(effect.checks, 'check')}"
    outcome = (
        f"{verbs[0]} {removed if touched else 'nothing else'}" if touched or not effect.failed else verbs[1]
    )
    summary = Text(f"{outcome}{checks}")
    if effect.failed:
        cause = "too few values remain for variables that must all differ"
        if effect.wiped is not None:
            cause = f"{name(scene, effect.wiped)} has no value left"
        elif effect.domains.naming.problem.general:
            cause = "a dead end"
        summary.append(f": {cause} ✗", f"bold {BAD}")
    shown = sorted(touched, key=lambda x: x != effect.wiped)[
        : room.rows + (len(touched) == room.rows + 1) if room.rows > 1 else 0
    ]
    width = max((len(name(scene, x)) for x in shown), default=0)
    rows: list[Text | Prose] = []
    for x in shown:
        wiped = x == effect.wiped
        row = Text.assemble(
            (f"{'✗' if wiped else ' '} {name(scene, x):{width}}", f"bold {BAD}" * wiped),
            (" loses ", MUTED),
            one_line(" ".join(effect.domains.lost(x, room.width))),
        )
        rows.append(row)
        for place, by in enumerate(effect.causes.behind(x)[:_GROUNDS] if room.ample else ()):
            said = f"by {constraint(scene, by)}"
            if not place and row.cell_len + len(said) < room.width:
                row.append(f" {said}", MUTED)
            else:
                rows.append(Prose(Text(said, MUTED), 4))
    if shown and len(touched) > len(shown):
        rows.append(Text(f"  and {counted(len(touched) - len(shown), 'other')}; v picks any one", MUTED))
    return Link("Effect", summary, rows)


def _grounds(scene: Scene, cause: Cause) -> list[str]:
    said = [constraint(scene, ground) for ground in cause.grounds[:_GROUNDS]]
    others = len(cause.grounds) - len(said)
    return [*said, counted(others, "other constraint")] if others else said


def _said(word: str, text: str) -> Prose:
    return Prose(Text.assemble((f"{word} ", MUTED), text))


def _relied_on(scene: Scene, cause: Cause, room: Room) -> Iterator[Prose]:
    for ground in _grounds(scene, cause)[1:]:
        yield _said("with", ground)
    if cause.facts:
        yield _said("given", ", ".join(abridged(phrases(scene, cause.facts), 3 + 2 * room.rows)))


def _place(cause: Cause) -> str:
    return f" at depth {cause.depth}" if cause.depth else " at the root"


def loss_rows(scene: Scene, cause: Cause, room: Room) -> Iterator[Prose]:
    claim = ", ".join(phrases(scene, cause.claims))
    yield Prose(Text.assemble((claim, "bold"), (_place(cause), MUTED)), 0)
    yield _said("by", _grounds(scene, cause)[0])
    yield from _relied_on(scene, cause, room)


def selection_links(scene: Scene, selection: Selection, room: Room) -> Iterator[Link]:
    if selection.code is not None and scene.effect.domains.current:
        yield from _value_links(scene, selection, selection.code, room)
    yield _losses(scene, selection.variable, room)
    yield constraints_link(scene, selection.variable, room)


def support_of(scene: Scene, cause: Cause, x: int, code: int) -> str | None:
    """What the value needed of the other variable, if a constraint on a pair took it."""
    naming = scene.effect.domains.naming
    if (supports := supports_of(naming, cause, x, code)) is None:
        return None
    y, codes = supports
    return (
        f"needs {one_line(naming.among(y, '=∈', codes))}"
        if codes
        else f"goes with no value of {name(scene, y)}"
    )


def _value_links(scene: Scene, selection: Selection, code: int, room: Room) -> Iterator[Link]:
    effect, x = scene.effect, selection.variable
    domains, cause = effect.domains, cause_of(scene, selection)
    title = Text(one_line(domains.naming.claim(x, "=", code)), f"bold {ACCENT}")
    if cause is None and domains.naming.problem.general and domains.is_ruled_out(x, code):
        yield Link("Value", title + Text(" was ruled out by its constraints, before the search"))
        return
    cause = cause or (effect.causes.failure() if x == effect.wiped else None)
    if cause is None:
        yield Link("Value", Text.assemble(title, " is still possible; ← → go to the removed ones"))
        return
    rows = [_said("by", ground) for ground in _grounds(scene, cause)]
    if cause.grounds[0].kind in ("decision", "refutation"):
        rows = [_said("by", f"{_grounds(scene, cause)[0]}, {', '.join(phrases(scene, cause.claims))}")]
    yield Link("Value", Text.assemble(title, f" was removed{_place(cause)}"), rows)
    facts = ", ".join(abridged(phrases(scene, cause.facts), 3 + 2 * room.rows))
    if needed := support_of(scene, cause, x, code):
        yield Link("Support", f"it {needed}", [_said("but", facts)] if facts else [])
    elif facts:
        yield Link("Support", f"it has none, as long as {facts}")


def _losses(scene: Scene, variable: int, room: Room) -> Link:
    effect, title = scene.effect, Text(name(scene, variable), f"bold {ACCENT}")
    if not effect.domains.current:
        return Link("Losses", Text.assemble(title, ": the search is over; step back to see them"))
    most = max(room.rows, _LOSSES)
    causes = list(islice(effect.causes.of(variable), most + 1))
    rows: list[str | Prose] = [row for cause in causes[:most] for row in loss_rows(scene, cause, room)]
    if wiping := variable == effect.wiped and effect.causes.failure():
        rows[:0] = Prose(Text("all the rest", f"bold {BAD}"), 0), _said("by", _grounds(scene, wiping)[0])
    if len(causes) > most:
        rows.append("← → go through these and the earlier ones.")
    elif narrowed := effect.domains.narrowed(variable):
        rows.append(f"Before the search, its constraints ruled out {counted(narrowed, 'value')}.")
    return Link("Losses", Text.assemble("of ", title, ", the latest first" if rows else ": none yet"), rows)


def constraints_link(scene: Scene, variable: int, room: Room) -> Link:
    grounds = list(grounds_on(scene.effect.domains.naming, variable))
    said = [constraint(scene, ground) for ground in grounds[:_CONSTRAINTS]]
    short = max(map(len, said), default=0) + 3 <= room.width // 2
    rows = [Prose(Text(text), 2) for text in said]
    if short and said:  # several to a line
        width = max(map(len, said)) + 2
        rows = [Prose(Text(" ".join(text.ljust(width).replace(" ", GLUE) for text in said)), 2)]
    which = f", of which the first {len(said)}" * (len(said) < len(grounds))
    return Link("Constraints", f"{len(grounds):,} on {name(scene, variable)}{which}", rows)


def failure_link(scene: Scene, room: Room) -> Iterator[Link]:
    effect = scene.effect
    if cause := effect.causes.failure():
        summary = f"{_grounds(scene, cause)[0]} cannot be met"
        yield Link("Cause", summary, list(_relied_on(scene, cause, room)))
    elif effect.wiped is not None and (cause := next(effect.causes.of(effect.wiped), None)):
        last = f"{name(scene, effect.wiped)}'s last value{'s' * (len(cause.claims) > 1)}"
        summary = f"{_grounds(scene, cause)[0]} took {last}"
        yield Link("Cause", summary, list(_relied_on(scene, cause, room)))
