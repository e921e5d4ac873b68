"""A list of things to tick, whose first row asks for one more."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message

from nextvar.reports.tables import one_line
from nextvar_tui.dialogs.picker import Pick
from nextvar_tui.palette import ACCENT, GOOD, MUTED
from nextvar_tui.widgets.pane import entitle
from nextvar_tui.widgets.rows import Rows

_ALIGNED = 13  # columns of a name, which a longer one overruns


class Ticks[T](Rows):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("space", "tick")]

    class Changed(Message):
        pass

    class Accepted(Message):
        pass

    @dataclass
    class More(Message):
        ticks: Rows

    def __init__(self, more: str, *, id: str) -> None:
        super().__init__("", id=id)
        self.picks: Sequence[Pick[T]] = ()
        self._more, self._title, self._advice = more, "", ""
        self._ticked: list[T] = []  # in the order of ticking; some may not be on offer just now
        self._single, self._width_of_names = False, 0

    @property
    def ticked(self) -> list[T]:
        offered = [pick.value for pick in self.picks]
        ticked = [value for value in self._ticked if value in offered]
        return ticked[-1:] if self._single else ticked

    def offer(self, title: str, advice: str, picks: Sequence[Pick[T]], single: bool = False) -> None:
        self._title, self._advice, self.picks, self._single = title, advice, picks, single
        self._width_of_names = min(max((len(pick.name) for pick in picks), default=0), _ALIGNED)
        self._show()

    def tick(self, value: T) -> None:
        """Tick it, or tick it off."""
        ticked = value in self.ticked
        self._ticked = [one for one in self._ticked if one != value and not self._single] + [value] * (
            not ticked
        )
        self._show()

    def _show(self) -> None:
        self._shown = self.ticked
        entitle(self, self._title, f"{len(self._shown)} ticked" * bool(self._shown))
        self.refill(len(self.picks) + 1, self.cursor)

    def header(self, width: int) -> str:
        return self._advice

    def row(self, place: int, width: int) -> Text:
        if not place:
            return Text(f" +  {self._more}", ACCENT)
        pick = self.picks[place - 1]
        box = ("[✓] ", f"bold {GOOD}") if pick.value in self._shown else ("[ ] ", MUTED)
        name = f"{one_line(pick.name):{self._width_of_names}} "
        return Text.assemble(box, (name, pick.style), (one_line(pick.remark), MUTED))

    def action_tick(self) -> None:
        if self.cursor:
            self.tick(self.picks[self.cursor - 1].value)
        self.post_message(self.Changed() if self.cursor else self.More(self))

    def action_open(self) -> None:
        self.post_message(self.Accepted() if self.cursor else self.More(self))

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()
        if self.point_at(event):
            self.action_tick()
