"""The whole search tree as an icicle: time runs across, depth runs down, and a block is a subtree."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np
from rich.cells import cell_len
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message

from nextvar_tui.palette import ACCENT, GOOD, MUTED, short
from nextvar_tui.stepping.drawing.canvas import Canvas
from nextvar_tui.stepping.drawing.easel import Easel
from nextvar_tui.stepping.tints import INK
from nextvar_tui.stepping.words import taken
from nextvar_tui.widgets.pane import entitle
lazy from nextvar.stepping.scene import Scene

if TYPE_CHECKING:
    from nextvar.stepping.shape import Columns, Profile

_ICE, _PATH, _SOLVED = ("#5b9be8", "#477fc9"), ("#f0b452", "#d99a33"), ("#7fcf97", "#5cb878")  # by turns
_WIDEST_NODE, _ZOOM, _TALLEST_LEVEL = 18, 4, 6
_LABELLED = 60  # the largest subtrees among Search's rows


class Label(NamedTuple):
    number: int
    depth: int
    text: str


class Tree(NamedTuple):
    profile: Profile
    here: int | None  # the number of the node to mark
    depth: int = -1  # down to which its path is coloured
    solutions: Sequence[int] = ()
    labels: Sequence[Label] = ()


def tree_of(scene: Scene) -> Tree:
    rows = sorted((row for row in scene.rows if row.branch), key=lambda row: -row.size)[:_LABELLED]
    labels = [Label(row.number, row.depth, taken(scene, row.branch)) for row in rows if row.branch]
    return Tree(scene.profile, scene.number, scene.depth, scene.solved_at, labels)


class Icicle(Easel, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "move(-1)", "earlier", show=False, tooltip="In Shape, an earlier place"),
        Binding("right", "move(1)", "later", show=False, tooltip="In Shape, a later place"),
        Binding("pageup", "move(-10)", show=False),
        Binding("pagedown", "move(10)", show=False),
        Binding("down", "zoom(1)", "closer", show=False, tooltip="In Shape, look closer"),
        Binding("up", "zoom(-1)", "further", show=False, tooltip="In Shape, look from further off"),
        Binding("enter", "go", "go there", show=False, tooltip="In Shape, go to the place"),
    ]

    @dataclass
    class Chosen(Message):
        icicle: Icicle
        number: int

    def __init__(self) -> None:
        super().__init__("The whole tree is drawn here.")
        self.cursor = 0  # a node's number
        self._tree: Tree | None = None
        self._span: tuple[int, int] | None = None  # the numbers in view, if they are not all
        self._columns: Columns | None = None
        self._title: str | Text = "Shape"
        self._margin = 0
        self._depths: list[int] = []  # [row]
        self._entitle(False)

    def show(self, tree: Tree | None, title: str | Text = "Shape") -> None:
        if not (tree and self._tree and tree.here == self._tree.here):
            self.cursor = min(tree.here or 0, tree.profile.end - 1) if tree else 0
        if self._span and not (tree and self._span[0] <= self.cursor < self._span[1] <= tree.profile.end):
            self._span = None
        self._tree, self._title = tree, title
        self._entitle(self.has_focus)
        self.redraw()

    def _entitle(self, focused: bool) -> None:
        keys = "←→ pick · ↓↑ zoom · enter go" if focused else "click a place to go there"
        entitle(self, self._title, keys)

    def watch_has_focus(self, focused: bool) -> None:
        super().watch_has_focus(focused)
        self._entitle(focused)
        self.redraw()

    def _column(self, number: int) -> int:
        """The first of those that hold this node."""
        assert self._columns is not None
        starts = self._columns.start[:-1]
        return int(np.searchsorted(starts, starts[max(int(np.searchsorted(starts, number, "right")) - 1, 0)]))

    def draw(self, canvas: Canvas) -> bool:
        if (tree := self._tree) is None:
            return False
        width, height = canvas.width, canvas.height
        first, end = self._span or (0, tree.profile.end)
        self._margin = margin = len(str(tree.profile.bottom.max())) + 1
        room, bins = width - margin, (end - 1 >> tree.profile.shift) - (first >> tree.profile.shift) + 1
        count = min(room, bins * _WIDEST_NODE)
        self._columns = columns = tree.profile.columns(first, end, count)
        # The levels that everything in view shares say nothing, where rows are short.
        rows, deepest = height - 2, max(int(columns.bottom.max()), 0)
        top = (
            0
            if deepest < rows
            else max(int(columns.top[columns.start[:-1] > first].min(initial=deepest)) - 1, 0)
        )
        levels = deepest - top + 1
        rows = min(rows, levels * min(max(rows // levels, 1), _TALLEST_LEVEL))
        self._depths = [top + row * levels // rows for row in range(rows)]
        for row in range(rows):
            self._draw_row(canvas, tree, columns, row, crowded=bins > count or tree.profile.shift > 0)
        self._draw_axis(canvas, tree, columns, first, end)
        return True

    def _draw_row(self, canvas: Canvas, tree: Tree, columns: Columns, row: int, crowded: bool) -> None:
        depth, margin = self._depths[row], self._margin
        first_of_level = row == 0 or self._depths[row - 1] < depth
        begins = (columns.top <= depth) & columns.fresh
        ends, block = np.append(begins[1:], True), begins.cumsum()
        glyphs = np.where(
            columns.bottom < depth, " ", np.where(ends, np.where(begins & crowded, "▒", "▊"), "█")
        )
        marked = (
            tree.here is not None
            and columns.start[0] <= tree.here < columns.start[-1]
            and depth <= tree.depth
        )
        on_path = block == (block[self._column(tree.here or 0)] if marked else -1)
        turn = sorted(set(self._depths)).index(depth) % 2
        colours = _ICE[turn], (_SOLVED if tree.here in tree.solutions else _PATH)[turn]
        x = 0
        for lit, run in groupby(on_path.tolist()):
            cells = len(list(run))
            canvas.put(margin + x, row, "".join(glyphs[x : x + cells].tolist()), colours[lit])
            x += cells
        canvas.put(0, row, str(depth).rjust(margin - 1) * first_of_level, MUTED)
        for label in tree.labels if first_of_level else ():
            if label.depth == depth and columns.start[0] <= label.number < columns.start[-1]:
                start = self._column(label.number)
                own = np.flatnonzero((block == block[start]) & (columns.bottom >= depth))
                if len(own) > cell_len(label.text) + 1 and (depth == self._depths[0] or begins[start]):
                    canvas.put(
                        margin + int(own[0]),
                        row,
                        f" {label.text}",
                        f"{INK} on {colours[on_path[start].item()]}",
                    )

    def _draw_axis(self, canvas: Canvas, tree: Tree, columns: Columns, first: int, end: int) -> None:
        y, margin, count = len(self._depths), self._margin, len(columns.top)
        marks = [(number, "◆", GOOD) for number in tree.solutions] + [(tree.here, "▲", f"bold {ACCENT}")]
        canvas.put(margin, y, "─" * count, MUTED)
        for number, mark, style in (*marks, *[(self.cursor, "┃", "bold reverse")] * self.has_focus):
            if number is not None and first <= number < end:
                canvas.put(margin + self._column(number), y, mark, style)
        y, last = y + 1, short(end - 1) if end - first > 10**6 else f"{end - 1:,}"
        canvas.put(margin, y, f"node {first:,}", MUTED)
        if count > len(last) + len(f"node {first:,}"):
            canvas.put(margin + count - len(last), y, last, MUTED)
        if self.has_focus:
            column = self._column(self.cursor)
            text = f" node {self.cursor:,} · depth {columns.top[column]}"
            text += f" to {columns.bottom[column]} " if columns.bottom[column] > columns.top[column] else " "
            canvas.put(
                max(min(margin + column - len(text) // 2, canvas.width - len(text)), 0),
                y,
                text,
                "bold reverse",
            )

    def action_move(self, by: int) -> None:
        if (columns := self._columns) and (tree := self._tree):
            places = np.flatnonzero(columns.fresh)
            place = int(np.searchsorted(places, self._column(self.cursor))) + by
            if self._span and not 0 <= place < len(places):
                self.cursor = min(max(self._span[by > 0] - (by < 0), 0), tree.profile.end - 1)
                self._centre(tree, self._span[1] - self._span[0])
            else:
                self.cursor = int(columns.number[places[min(max(place, 0), len(places) - 1)]])
            self.redraw()

    def _centre(self, tree: Tree, length: int) -> None:
        first = min(max(self.cursor - length // 2, 0), tree.profile.end - length)
        self._span = (first, first + length) if length < tree.profile.end else None

    def action_zoom(self, by: int) -> None:
        if tree := self._tree:
            first, end = self._span or (0, tree.profile.end)
            least = max(self.size.width // _ZOOM, 1) << tree.profile.shift
            self._centre(tree, max(int((end - first) / _ZOOM**by), least))
            self.redraw()

    def action_go(self) -> None:
        if self._tree:
            self.post_message(self.Chosen(self, self.cursor))

    def on_click(self, event: events.Click) -> None:
        """On a block, it goes to that subtree's root; anywhere else, to the shallowest node of the column."""
        offset, columns = event.get_content_offset(self), self._columns
        if offset and columns and self._tree and 0 <= (column := offset.x - self._margin) < len(columns.top):
            if offset.y < len(self._depths) and columns.bottom[column] >= self._depths[offset.y]:
                column = int(
                    np.flatnonzero(columns.top[: column + 1] <= self._depths[offset.y]).max(initial=0)
                )
            self.cursor = int(columns.number[column])
            self.action_go()
