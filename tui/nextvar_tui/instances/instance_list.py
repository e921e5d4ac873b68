"""The instances in view, with their sizes and measured features."""

from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.message import Message

from nextvar.reports.tables import one_line, show
from nextvar_tui.instances.listing import COLUMNS, Entry, Listing, cells_of
from nextvar_tui.palette import BAD
from nextvar_tui.stepping.words import counted
from nextvar_tui.widgets.pane import entitle
from nextvar_tui.widgets.rows import Rows

_SHORT_TITLES = {"variables": "vars", "constraints": "constr.", "max domain": "domain", "mean domain": "mean"}
_TITLES = [_SHORT_TITLES.get(column.title, column.title) for column in COLUMNS[1:]]
_WIDTHS = [8, 10, 8, 7, 8, 10, 7]
_LONGEST_NAME = 48


class InstanceList(Rows):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "step", key_display="enter", tooltip="Step through the selected instance")
    ]

    class Chosen(Message):
        """The selected instance is wanted on Step."""

    def __init__(self) -> None:
        super().__init__("")
        self.listing: Listing | None = None

    @property
    def selected(self) -> Entry | None:
        return self.listing.entries[self.cursor] if self.listing and self.count else None

    def show(self, listing: Listing) -> None:
        fresh, self.listing, count = listing is not self.listing, listing, len(listing.entries)
        hint = "No instances. g generates some, and o opens a file." if listing.complete else "Working…"
        if fresh or (count, hint) != (self.count, self.hint):
            self.hint = hint
            bad = sum(entry.measures is None for entry in listing.entries[:count]) if listing.complete else 0
            size = counted(count - bad, "instance") + f", {bad:,} unreadable" * bool(bad)
            title = f"{listing.title} · {size}{'' if listing.complete else '…'}"
            entitle(self, title, "l teaching · c training set · n colours")
            arrived = range(0 if fresh else self.count, count if listing.chosen else 0)
            chosen = (place for place in arrived if listing.entries[place].path == listing.chosen)
            self.refill(count, next(chosen, 0 if fresh else self.cursor))

    @staticmethod
    def _name_cell(name: str, width: int) -> Text:
        cell = Text(one_line(name))
        cell.truncate(min(max(width - sum(_WIDTHS), 8), _LONGEST_NAME), overflow="ellipsis", pad=True)
        return cell

    def header(self, width: int) -> str:
        return self._name_cell("instance", width).plain + "".join(
            map(str.rjust, _TITLES, _WIDTHS, strict=True)
        )

    def row(self, place: int, width: int) -> Text:
        assert self.listing is not None
        entry = self.listing.entries[place]
        if entry.measures is None:
            return Text.assemble(self._name_cell(entry.name, width), (f" ✗ {one_line(entry.problem)}", BAD))
        cells = (
            show(value, column.kind).rjust(room)
            for value, column, room in zip(cells_of(entry.measures), COLUMNS[1:], _WIDTHS, strict=True)
        )
        return Text.assemble(self._name_cell(entry.name, width), *cells)

    def action_open(self) -> None:
        self.post_message(self.Chosen())
