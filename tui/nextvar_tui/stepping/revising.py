"""The links for one step of a propagation: the arc, what it removed, and the queue."""

from collections.abc import Iterator

from rich.text import Text

from nextvar.lowering.atoms import value_of
from nextvar_tui.palette import ACCENT, BAD, MUTED
from nextvar_tui.stepping.causes import failure_link, loss_rows, support_of
from nextvar_tui.stepping.reasons import Link, Prose, Room
from nextvar_tui.stepping.words import GLUE, constraint, counted, name, phrases, taken
lazy from nextvar.stepping.grounds import Ground
lazy from nextvar.stepping.propagation import Moment
lazy from nextvar.stepping.scene import Scene


def revising_links(scene: Scene, moment: Moment, room: Room) -> Iterator[Link]:
    general = scene.domains.naming.problem.general
    if moment.arc:
        yield from _revision(scene, moment, *moment.arc, room)
    elif moment.number == 0:
        start = (
            f"the branch {taken(scene, scene.branch)}" if scene.branch else "the root, before any decision"
        )
        yield Link("Start", start)
    if not moment.arc and moment.causes and (moment.number or not scene.branch):
        rows = [row for cause in moment.causes for row in loss_rows(scene, cause, room)]
        yield Link("Change", "by a constraint" if general else "not by an arc", rows)
    if not general:
        yield _queue(scene, moment, room)
    if moment.last and scene.effect.failed and moment.domains.sizes().all():
        yield Link("Fails", Text("propagation cannot go on from here", f"bold {BAD}"))
        yield from failure_link(scene, room)
    if room.ample and not general and moment.checks is None:
        yield Link("Note", Text("The solver revises in another order, and reaches the same domains.", MUTED))


def _revision(scene: Scene, moment: Moment, x: int, y: int, room: Room) -> Iterator[Link]:
    rows: list[str | Prose] = [Prose(Text(constraint(scene, Ground("pair", (min(x, y), max(x, y))))))]
    if moment.checks:
        rows.append(Prose(Text(f"{counted(moment.checks[0], 'check')}, {moment.checks[1]:,} so far", MUTED)))
    yield Link(
        "Revise", Text.assemble((name(scene, x), f"bold {ACCENT}"), f" against {name(scene, y)}"), rows
    )
    if not moment.causes:
        yield Link("Keeps", f"every value: each has a support in {name(scene, y)}")
        return
    (cause,) = moment.causes
    rows = []
    for claim in cause.claims[: 2 * room.rows]:
        said = Text(phrases(scene, [claim ^ 1])[0], "bold")
        rows.append(Prose(Text.assemble(said, " ", support_of(scene, cause, x, value_of(claim)) or "")))
    if facts := phrases(scene, cause.facts):
        rows.append(Prose(Text.assemble(("but ", MUTED), ", ".join(facts))))
    summary = Text(f"{counted(len(cause.claims), 'value')} without support")
    if not moment.domains.sizes()[x]:
        summary.append(f": {name(scene, x)} has none left ✗", f"bold {BAD}")
    yield Link("Removes", summary, rows)


def _queue(scene: Scene, moment: Moment, room: Room) -> Link:
    if not moment.domains.sizes().all():
        return Link("Queue", f"is dropped, with {counted(moment.waiting, 'arc')} still in it")
    if not moment.waiting:
        return Link("Queue", "is empty" + ": propagation is done" * moment.last)
    arcs, cells = [], 0
    for place, (x, y) in enumerate(moment.queue):
        new = place >= moment.waiting - moment.added
        arcs.append(Text(f"{'+' if new else GLUE}{name(scene, x)}→{name(scene, y)}", ACCENT if new else ""))
        if (cells := cells + arcs[-1].cell_len + 2) > room.width * (room.rows + 1):
            break
    arcs[0].stylize("reverse")
    listing = Text(" ").join([*arcs, *[Text("…", MUTED)] * (len(arcs) < moment.waiting)])
    added = f", {moment.added:,} just added (+)" if moment.added else ""
    return Link("Queue", f"has {counted(moment.waiting, 'arc')}{added}", [Prose(listing, 1)])
