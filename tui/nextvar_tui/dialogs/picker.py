"""Choosing one of many things by typing part of its name."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import ClassVar, NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input, OptionList

from nextvar.reports.tables import one_line
from nextvar_tui.dialogs.base import Dialog
from nextvar_tui.palette import MUTED

SHOWN, _ROWS = 100, 8
_MOST_COLOURS = 500


class Pick[T](NamedTuple):
    value: T
    name: str
    remark: str = ""
    style: str = ""


class Picker[T](Dialog[T]):
    KEYS = "type to filter · ↑↓ · enter choose · esc cancel"
    DEFAULT_CSS = """
    Picker OptionList { height: 14; margin-top: 1; }
    Picker OptionList { text-wrap: nowrap; text-overflow: ellipsis; scrollbar-size: 1 1; }
    """
    NOTHING: ClassVar[str] = "Nothing has that name."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)"),
        Binding("down", "move(1)"),
        Binding("tab", "complete"),  # with priority it would overtake the letters typed just before it
    ]

    def __init__(
        self,
        title: str,
        prompt: str,
        picks: Sequence[Pick[T]],
        typed: Callable[[str], Sequence[Pick[T]]] | None = None,
    ) -> None:
        """`typed` makes more choices of the text itself."""
        super().__init__(title)
        self._picks, self._typed = picks, typed
        self._input = Input(placeholder=prompt, compact=True, select_on_focus=False)
        self._list = OptionList(compact=True)
        self._list.can_focus = False
        if picks and not typed and len(picks) < _ROWS:
            self._list.styles.height = len(picks)
        self.shown: list[Pick[T]] = []

    def body(self) -> ComposeResult:
        yield self._input
        yield self._list

    def on_mount(self) -> None:
        self.on_input_changed()

    def matches(self, text: str) -> list[Pick[T]]:
        exact = [pick for pick in self._picks if pick.name == text]
        partial = (pick for pick in self._picks if text.lower() in pick.name.lower() and pick.name != text)
        return [
            *exact,
            *islice(partial, SHOWN),
            *(self._typed(text) if self._typed and text and not exact else ()),
        ]

    def choose(self, pick: Pick[T]) -> None:
        self.dismiss(pick.value)

    def on_input_changed(self) -> None:
        self.shown = self.matches(self._input.value.strip())
        width = min(max((len(pick.name) for pick in self.shown), default=0), 24) + 1
        self._list.set_options(
            Text.assemble((f"{one_line(pick.name):{width}} ", pick.style), (one_line(pick.remark), MUTED))
            for pick in self.shown
        )
        if self.shown:
            self._list.highlighted = 0
        else:
            self._list.add_option(Text(self.NOTHING, MUTED))

    def action_move(self, by: int) -> None:
        (self._list.action_cursor_down if by > 0 else self._list.action_cursor_up)()

    def action_complete(self) -> None:
        if self.shown:
            self._input.value = self.shown[self._list.highlighted or 0].name
            self._input.action_end()

    def on_input_submitted(self) -> None:
        self._list.action_select()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if self.shown:
            self.choose(self.shown[event.option_index])


def colour_picker() -> Picker[int]:
    picks = [Pick(colours, str(colours), "colours") for colours in range(2, _MOST_COLOURS + 1)]
    return Picker("How many colours may the graph files use?", "a number", picks)
