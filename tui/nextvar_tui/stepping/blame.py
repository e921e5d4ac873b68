"""The links for going back: a conflict set, the jump that follows from it, and a learned clause."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from nextvar.lowering.atoms import NO_ATOM, variable_of
from nextvar_tui.palette import ACCENT, MUTED
from nextvar_tui.stepping.reasons import Link, Prose, Room
from nextvar_tui.stepping.words import GLUE, abridged, counted, name, phrases
lazy from nextvar.stepping.causes import Lesson
lazy from nextvar.stepping.jumps import DeadEnd
lazy from nextvar.stepping.scene import Scene


def _conflict_set(scene: Scene, end: DeadEnd, room: Room) -> str:
    latest = end.culprits[-3 - 3 * room.rows :]
    members = ["…"] * (len(latest) < len(end.culprits)) + [phrases(scene, [atom])[0] for _, atom in latest]
    return f"{{{', '.join(members)}}}"


def _way(scene: Scene, end: DeadEnd, room: Room) -> Text:
    if not end.culprits:
        return Text("no decision is to blame, so the search is over")
    depth, atom = end.culprits[-1]
    way = Text.assemble("to ", (name(scene, variable_of(atom)), f"bold {ACCENT}"), f" at depth{GLUE}{depth}")
    over = ", ".join(abridged([name(scene, x) for x in end.skipped], 3 + 2 * room.rows))
    return way.append(f", over {over}" if over else ", one level up")


def dead_end_links(scene: Scene, ends: Sequence[DeadEnd], room: Room) -> Iterator[Link]:
    """What follows from a failure of a variable's last value."""
    for place, end in enumerate(ends[: 1 + room.rows]):
        blames = f"{name(scene, end.variable)} has no branch left{' either' * bool(place)}"
        rows = [Prose(Text.assemble(("its conflict set is ", MUTED), _conflict_set(scene, end, room)))]
        yield Link("Dead end", blames, rows)
        yield Link("Backjump" if end.skipped else "Back", _way(scene, end, room))
    if len(ends) > 1 + room.rows:
        yield Link("At last", _way(scene, ends[-1], room))


def arrival_link(scene: Scene, room: Room) -> Iterator[Link]:
    """At the node after a jump."""
    jumps = [end for end in scene.jumped if end.skipped and end.culprits]
    if jumps and not scene.at_end:
        end = jumps[-1]
        blames = f"{name(scene, end.variable)}'s conflict set was {_conflict_set(scene, end, room)}"
        summary = Text.assemble(f"came from {name(scene, end.variable)} ", _way(scene, end, room))
        yield Link("Backjump", summary, [blames])
    elif scene.branch and scene.branch.learned and scene.choice:
        yield Link("Taught", f"the last failure's clause brought the search back to depth {scene.depth - 1}")


def lesson_links(scene: Scene, lesson: Lesson, room: Room) -> Iterator[Link]:
    if lesson.claim == NO_ATOM:
        yield Link("Lesson", "the failure depends on no decision")
        yield Link("Next", "nothing is left to search")
        return
    claim, most = phrases(scene, [lesson.claim])[0], 3 + 2 * room.rows
    condition = (
        f"if {', '.join(abridged(phrases(scene, lesson.facts), most))}, then " if lesson.facts else "always "
    )
    negated = [phrases(scene, [atom ^ 1])[0] for atom in lesson.facts[:most]]
    clause = " ∨ ".join([*negated, *["…"] * (len(lesson.facts) > most), claim])
    rows = [f"As a clause: {clause}"] * bool(lesson.facts and room.rows > 1)
    yield Link("Lesson", Text.assemble(condition, (claim, "bold")), rows)
    place = f"depth {lesson.depth}" if lesson.depth else "the root"
    undone = counted(scene.depth - lesson.depth, "level")
    yield Link("Next", f"undo {undone}, back to {place}, and go on with {claim}")
