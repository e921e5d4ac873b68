"""The search tree as a list to move about in."""

from dataclasses import dataclass
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip

from nextvar_tui.palette import ACCENT, BAD, GOOD, MUTED, colour, letter, short
from nextvar_tui.stepping.words import PASSED, name, taken
from nextvar_tui.widgets.pane import entitle
from nextvar_tui.widgets.rows import Rows
lazy from nextvar.stepping.outline import Row
lazy from nextvar.stepping.scene import Scene

_MARKS = {
    "open": ("▾", ""),
    "solution": ("✓", GOOD),
    "failed": ("✗", BAD),
    "exhausted": ("✗", BAD),
    "cut": ("†", ACCENT),
    "gap": ("⋮", MUTED),
    "probes": ("⋮", MUTED),
}
_BESIDE_LABEL = 13  # columns: the cursor, the depth, the ordering and the size


def _objective(row: Row | None) -> str:
    return f" ◆ {row.objective}" if row and row.objective is not None and row.folded is not False else ""


def _is_culprit(scene: Scene, row: Row) -> bool:
    """In the conflict set of the dead end in view."""
    culprits = scene.dead_ends[0].culprits if scene.dead_ends else ()
    above = row.number <= scene.number <= row.number + row.size - 1
    return above and any(depth == row.depth for depth, _ in culprits)


class SearchTree(Rows):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "go to the selected node of the tree", show=False),
        Binding("u", "fold", "unfold", show=False, tooltip="Unfold or fold the selected subtree"),
    ]

    @dataclass
    class Chosen(Message):
        number: int

    @dataclass
    class Flipped(Message):
        number: int

    def __init__(self) -> None:
        super().__init__("The search tree grows here.")
        self.rows: list[Row | None] = []  # None is the decision at hand, which has no branch yet
        self._scene: Scene | None = None
        self._shallowest, self._indent = 0, 1.0
        self._labels: dict[int, Text] = {}  # of the rows in view
        entitle(self, "Search")

    def show(self, scene: Scene | None) -> None:
        same = scene and self._scene and scene.position == self._scene.position
        self._scene, self.rows, here = scene, list(scene.rows if scene else ()), 0
        entitle(
            self,
            f"Search · {scene.effect.domains.instance.name}" if scene else "Search",
            "enter go · u unfold · t shape",
        )
        if scene:
            # Where the node in view is folded away, the row that hides it stands for it.
            here = sum(row.number <= scene.number for row in scene.rows) - 1
            if scene.choice and scene.rows[here].folded is None:
                self.rows.insert(here + 1, None)
        self.refill(len(self.rows), self.cursor if same else here)
        if not same:
            self._reveal()

    def _reveal(self) -> None:
        # With the header above the cursor, and the decision at hand below it.
        self.scroll_to_region(Region(0, self.cursor, 1, 3), animate=False, force=True, immediate=True)

    def _depth(self, row: Row | None) -> int:
        assert self._scene is not None
        return row.depth if row else self._scene.depth + 1

    def render_lines(self, crop: Region) -> list[Strip]:
        """Indents count from the shallowest row in view, and shrink where a row would not fit."""
        if scene := self._scene:
            places = range(self.scroll_offset.y, min(self.scroll_offset.y + self.size.height, len(self.rows)))
            self._labels = {place: self._label(scene, self.rows[place]) for place in places}
            depths = {place: self._depth(self.rows[place]) for place in places}
            self._shallowest = top = min(depths.values(), default=0)
            room = self.scrollable_content_region.width - _BESIDE_LABEL
            fits = [
                (room - self._labels[at].cell_len - len(_objective(self.rows[at]))) / (depths[at] - top)
                for at in places
                if depths[at] > top
            ]
            self._indent = max(min([1, *fits]), 0)
        return super().render_lines(crop)

    def header(self, width: int) -> str:
        return "depth" + "by nodes".rjust(width - 5)

    def row(self, place: int, width: int) -> Text:
        scene, row = self._scene, self.rows[place]
        assert scene is not None
        depth, decision = self._depth(row), row.branch if row else scene.choice
        indent = " " * round((depth - self._shallowest) * self._indent)
        line = Text.assemble((f"{depth:<2} ", MUTED), indent, self._labels[place])
        counts = row and (row.folded or row.fate in PASSED)
        size = ("" if row.exact else "≤") + short(row.size) if row and counts else ""
        right = Text(f" {size}", MUTED)
        if decision:
            action = scene.actions[decision.action]
            right = Text.assemble((f" {letter(action):1}", colour(action)), (f"{size:>6}", MUTED))
        found, room = _objective(row), width - right.cell_len  # a figure is never cut short
        line.truncate(room - len(found), overflow="ellipsis")
        line.append(found, GOOD).pad_right(room - line.cell_len)
        return line + right

    @staticmethod
    def _label(scene: Scene, row: Row | None) -> Text:
        if row is None:
            assert scene.choice is not None
            return Text(f"▸ {name(scene, scene.choice.variable)} = ?", ACCENT)
        mark, tint = _MARKS[row.fate]
        text = (
            taken(scene, row.branch) if row.branch else f"restart {row.restarts}" if row.restarts else "root"
        )
        here = row.number == scene.number and row.fate not in PASSED
        faded = (row.number > scene.number and not scene.at_end) or row.fate in PASSED
        return Text.assemble(
            (f"{mark} ", tint),
            (PASSED.get(row.fate, text), "reverse" if here else MUTED if faded else ""),
            (" +" if row.folded else "", MUTED),
            (" ↳" if row.branch and row.branch.learned else "", ACCENT),
            (" ↰" if row.jumped else "", f"bold {ACCENT}"),
            (" •" if _is_culprit(scene, row) else "", f"bold {ACCENT}"),
        )

    def action_open(self) -> None:
        if self.rows and (row := self.rows[self.cursor]):
            self.post_message(self.Chosen(row.number))

    def action_fold(self) -> None:
        if self.rows and (row := self.rows[self.cursor]):
            self.post_message(self.Flipped(row.number))

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and 0 < offset.y <= self.count - self.scroll_offset.y:
            self.call_later(self.action_open)  # once the list has moved its cursor
