"""The links that Why adds where it has room to spare."""

from collections.abc import Iterator

from rich.text import Text

from nextvar_tui.palette import ACCENT, MUTED
from nextvar_tui.stepping.causes import constraints_link
from nextvar_tui.stepping.reasons import Link, Room
from nextvar_tui.stepping.selection import Selection, concerned
from nextvar_tui.stepping.words import name
lazy from nextvar.stepping.choice import Choice
lazy from nextvar.stepping.scene import Scene

_REVISING = {"→ ←": "one step on or back", "n b": "a removal on or back", "a": "back to the nodes"}
_SELECTING = {"→ ←": "why each lost value went", "↓ ↑": "another variable", "v": "back to the search"}
_ANYWHERE = {
    "v": "why has a value gone?",
    "a": "how did propagation get here?",
    "t": "what shape has the whole tree?",
    "c": "how does another method do?",
}


def extra_links(scene: Scene, selection: Selection | None, room: Room) -> Iterator[Link]:
    """The most wanted first."""
    keys = _REVISING if scene.moment else _SELECTING if selection else _ANYWHERE
    if keys is _ANYWHERE and scene.choice:
        keys = keys | {"w": "what if it chose otherwise?"}
    if not scene.effect.domains.current:
        keys = {"b": "back into the search"} | {key: _ANYWHERE[key] for key in "tc"}
    yield Link(
        "Keys",
        "",
        [Text.assemble((f"  {key:4}", f"bold {ACCENT}"), (what, MUTED)) for key, what in keys.items()],
    )
    if not (scene.moment or selection):
        if scene.choice:
            yield _ranking(scene, scene.choice)
        if (x := concerned(scene)) is not None:
            yield constraints_link(scene, x, room)


def _ranking(scene: Scene, choice: Choice) -> Link:
    chosen = scene.actions[choice.action].partition("+")[0]
    ranking = next((one for one in choice.rankings if one.ordering == chosen), choice.rankings[0])
    names = [name(scene, x) for x, _ in ranking.best]
    wide, long = max(map(len, names)), max(map(len, ranking.figures))
    rows = [
        Text(f"  {text:{wide}}  {figure:>{long}}", "" if place < ranking.tied else MUTED)
        for place, (text, figure) in enumerate(zip(names, ranking.figures, strict=True))
    ]
    return Link("Ranking", Text.assemble(f"by {ranking.ordering}: ", (ranking.unit, MUTED)), rows)
