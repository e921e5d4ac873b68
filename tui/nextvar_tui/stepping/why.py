"""The pane that shows the chain of explanation."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from rich.text import Text
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from nextvar_tui.palette import ACCENT, MUTED
from nextvar_tui.stepping.chain import chain
from nextvar_tui.stepping.extras import extra_links
from nextvar_tui.stepping.reasons import Link, Prose, Room
from nextvar_tui.stepping.selection import Selection
from nextvar_tui.stepping.words import GLUE
from nextvar_tui.widgets.pane import hint_lines, strip_of
lazy from nextvar.stepping.scene import Scene
lazy from nextvar.stepping.whatif import WhatIf

_RAIL = 2
_ABRIDGED = re.compile(r"…|\band [\d,]+ |\bothers\b")


def _railed(blocks: list[list[Text]], spaced: bool) -> list[Text]:
    lines = []
    for place, (first, *body) in enumerate(blocks, 1):
        last = place == len(blocks)
        lines.append(Text.assemble(("● ", ACCENT), first))
        body += [Text()] * (spaced and not last)
        lines += [Text.assemble(("  " if last else "│ ", MUTED), line) for line in body]
    for line in lines:
        if GLUE in line.plain:
            line.plain = line.plain.replace(GLUE, " ")
        line.rstrip()
    return lines


class Why(ScrollView, can_focus=True):
    DEFAULT_CLASSES = "pane"
    DEFAULT_CSS = "Why { overflow-x: hidden; overflow-y: auto; scrollbar-gutter: stable; }"

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Text] = []
        self._scene: Scene | None = None
        self._trials: Sequence[WhatIf] = ()
        self._selected: Selection | None = None

    def show(self, scene: Scene | None, trials: Sequence[WhatIf], selected: Selection | None) -> None:
        self._scene, self._trials, self._selected = scene, trials, selected
        if self.scroll_y:
            self.scroll_home(animate=False, immediate=True)
        self.on_resize()

    def on_resize(self) -> None:
        (width, height), before = self.scrollable_content_region.size, self.lines
        if self._scene is None or width < 24:
            self.lines = hint_lines(self, "Each decision is explained here.")
        else:
            self.lines = self._fitted(self._scene, width - _RAIL, height)
        # A new virtual size lays the screen out again, so it stays put while everything fits.
        self.virtual_size = Size(1, max(len(self.lines), height))
        pairs = enumerate(zip_longest(before, self.lines))
        for y in (y for y, (old, new) in pairs if old != new and y < height + self.scroll_offset.y):
            self.refresh_line(y)

    def _fitted(self, scene: Scene, width: int, height: int) -> list[Text]:
        """With lists as long as there is room for, and then with what else would help."""

        def attempt(rows: int) -> tuple[Room, list[list[Text]]]:
            room = Room(width, rows)
            return room, [
                self._wrapped(link, room) for link in chain(scene, self._trials, self._selected, room)
            ]

        def spare(room: Room, blocks: list[list[Text]]) -> int:
            return height - sum(map(len, blocks)) - room.ample * (len(blocks) - 1)

        for rows in (4, 3, 1) if height > 24 else (3, 1):
            room, blocks = attempt(rows)
            if spare(room, blocks) >= 0 or self._selected:
                break
        cut = any(_ABRIDGED.search(line.plain) for block in blocks for line in block)
        for share in (
            (2, 4) if room.ample and cut else ()
        ):  # a longer list may take two lines a row, or come twice
            if (more := spare(room, blocks) // share) > 0 and spare(*(longer := attempt(rows + more))) >= 0:
                room, blocks = longer
                break
        extras: list[list[Text]] = []
        for link in extra_links(scene, self._selected, room) if spare(room, blocks) > 3 else ():
            if spare(room, [*blocks, *extras, block := self._wrapped(link, room)]) >= 0:
                extras.insert(max(len(extras) - 1, 0), block)  # the first stays last
            if spare(room, [*blocks, *extras]) < 3:
                break
        return _railed([*blocks, *extras], room.ample)

    def _wrapped(self, link: Link, room: Room) -> list[Text]:
        head = Text.assemble((link.title, "bold"), " ", link.summary)
        lines = [head] if head.cell_len <= room.width else list(head.wrap(self.app.console, room.width))
        for row in link.rows:
            if isinstance(row, Text):
                lines.append(row)
                continue
            text, indent = row if isinstance(row, Prose) else Prose(Text(row, MUTED), 0)
            fits = text.cell_len <= room.width - indent
            parts = [text] if fits else text.wrap(self.app.console, room.width - indent)
            lines += [Text(" " * indent) + part for part in parts]
        return lines

    def render_line(self, y: int) -> Strip:
        place = self.scroll_offset.y + y
        line = self.lines[place] if place < len(self.lines) else Text()
        return strip_of(self, line, self.scrollable_content_region.width)
