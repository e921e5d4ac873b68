"""One of a few choices, on one line."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from rich.cells import cell_len
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message

from nextvar.reports.tables import one_line
from nextvar_tui.palette import ACCENT, MUTED
from nextvar_tui.widgets.pane import Pane


class Options:
    """Titles by their values, in this width. The first ones give way to keep the chosen one in view."""

    def __init__(self, titles: Mapping[str, str], value: str, width: int) -> None:
        self._values, self._value = list(titles), value
        self._shown = [(one, one_line(title)) for one, title in titles.items()]
        through = self._values.index(value) + 1 if value in titles else 0
        while through > 1 and sum(cell_len(title) + 2 for _, title in self._shown[:through]) + 2 > width:
            through -= 1
            del self._shown[0]
        self._lead = "…" * (len(self._shown) < len(titles))

    def text(self, focused: bool) -> Text:
        chosen = "bold reverse" if focused else f"bold {ACCENT}"
        parts = (
            (f"‹{title}›", chosen) if value == self._value else (f" {title} ", MUTED)
            for value, title in self._shown
        )
        return Text.assemble((self._lead, MUTED), *parts)

    def shifted(self, by: int) -> str:
        return self._values[(self._values.index(self._value) + by) % len(self._values)]

    def at(self, column: int) -> str | None:
        start = len(self._lead)
        for value, title in self._shown:
            if start <= column < (start := start + cell_len(title) + 2):
                return value
        return None


class Choice(Pane, can_focus=True):
    DEFAULT_CLASSES = ""
    BINDINGS: ClassVar[list[BindingType]] = [Binding("left", "shift(-1)"), Binding("right,space", "shift(1)")]

    @dataclass
    class Changed(Message):
        choice: Choice

    def __init__(self, titles: Mapping[str, str], value: str, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.titles, self.value = titles, value

    def offer(self, titles: Mapping[str, str], value: str) -> None:
        self.titles, self.value = titles, value
        self.redraw()

    @property
    def _options(self) -> Options:
        return Options(self.titles, self.value, self.size.width)

    def draw(self, width: int, height: int) -> list[Text]:
        return [self._options.text(self.has_focus)]

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self.redraw()

    def choose(self, value: str) -> None:
        self.offer(self.titles, value)
        self.post_message(self.Changed(self))

    def action_shift(self, by: int) -> None:
        self.choose(self._options.shifted(by))

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and (value := self._options.at(offset.x)) is not None:
            self.choose(value)
