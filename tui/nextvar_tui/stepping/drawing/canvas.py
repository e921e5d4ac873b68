"""Cells to draw on, and what every drawing needs to know."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from rich.cells import cell_len, get_character_cell_size

from nextvar.reports.tables import one_line
from nextvar_tui.palette import ACCENT, BAD
from nextvar_tui.stepping.selection import Selection

if TYPE_CHECKING:
    from nextvar.stepping.domains import Domains


class Look(NamedTuple):
    domains: Domains
    concerned: int | None  # the variable that the search is busy with
    selection: Selection | None
    blamed: frozenset[int]

    @property
    def focus(self) -> int | None:
        """What must be in view."""
        return self.selection.variable if self.selection else self.concerned

    def name(self, x: int) -> str:
        return one_line(self.domains.naming.name(x))

    def label(self, x: int, value: int) -> str:
        return one_line(str(self.domains.instance.label(x, value)))

    def mark(self, x: int) -> tuple[str, str]:
        """One character and its style, which single a variable out with colour and without."""
        if not self.domains.sizes()[x]:
            return "✗", f"bold {BAD}"
        if x == self.concerned:
            return "▶", f"bold {ACCENT}"
        return ("•", f"bold {ACCENT}") if x in self.blamed else (" ", "")

    def lit(self, x: int, code: int | None = None) -> str:
        """What the selection adds to the style of a variable, or of one of its values."""
        chosen = self.selection and self.selection.variable == x and code in (None, self.selection.code)
        return " reverse" if chosen else ""


class Canvas:
    """Whatever falls outside it is dropped."""

    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self.rows = [([" "] * width, [""] * width) for _ in range(height)]  # characters and styles
        self._targets: list[tuple[int, int, int, int, Selection]] = []

    def put(self, x: int, y: int, text: str, style: str = "") -> None:
        if 0 <= y < self.height and 0 <= x < self.width:
            cells = _cells(text)
            if len(cells) > (room := self.width - x):
                cells = (*cells[: room - 1], cells[room - 1] if cells[room] else " ")
            characters, styles = self.rows[y]
            characters[x : x + len(cells)], styles[x : x + len(cells)] = cells, [style] * len(cells)

    def target(self, x: int, y: int, width: int, height: int, selection: Selection) -> None:
        """A click there selects this. Later ones lie on top."""
        self._targets.append((x, y, width, height, selection))

    def at(self, x: int, y: int) -> Selection | None:
        hits = (
            one
            for left, top, wide, high, one in self._targets[::-1]
            if 0 <= x - left < wide and 0 <= y - top < high
        )
        return next(hits, None)

    def runs(self, y: int) -> Iterator[tuple[str, str]]:
        """A line as texts with their styles."""
        (characters, styles), cell = self.rows[y], 0
        for style, run in groupby(styles):
            end = cell + len(list(run))
            yield "".join(characters[cell:end]), style
            cell = end

    def text(self) -> list[str]:
        return ["".join(characters) for characters, _ in self.rows]


@lru_cache(maxsize=4096)
def _cells(text: str) -> tuple[str, ...]:
    """A wide character is followed by an empty cell."""
    if cell_len(text) == len(text):
        return tuple(text)
    return tuple(cell for one in text for cell in (one, "")[: get_character_cell_size(one)])


def window(count: int, room: int, focus: int) -> range:
    """As many as there is room for, around the focus. It moves by halves, so the picture mostly stays put."""
    room = max(min(room, count), 1)
    stride = max(room // 2, 1)
    first = min(max((focus - room // 4) // stride * stride, 0), count - room)
    return range(first, first + room)


def extent(noun: str, shown: range, count: int) -> list[str]:
    """For the caption, if they are not all."""
    return [f"{noun} {shown[0]}–{shown[-1]} of {count:,}"] * (len(shown) < count)
