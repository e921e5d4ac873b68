"""A form's fields as one pane. One editor moves among them, so forty open as quickly as one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.message import Message
from textual.suggester import Suggester
from textual.widgets import Input

from nextvar.reports.tables import one_line
from nextvar_tui.palette import ACCENT, BAD, MUTED
from nextvar_tui.widgets.choice import Options
from nextvar_tui.widgets.pane import Pane, entitle

_VALUE_WIDTH, _ROOMY = 52, 110  # from that width on, each meaning stands beside its field
_MOVES = {"up": -1, "down": 1, "pageup": -8, "pagedown": 8}
_SHIFTS = {"left": -1, "right": 1, "space": 1}


@dataclass(frozen=True)
class Field:
    """An empty field means its default. A choice without one begins at its first."""

    name: str
    meaning: str
    default: str
    choices: tuple[str, ...] = ()
    read: Callable[[str], object] = str
    keyword: str = ""  # the request's or the task's; empty for a learner's parameter
    is_path: bool = False
    heading: str = ""

    @property
    def titles(self) -> dict[str, str]:
        return ({"": self.default} if self.default else {}) | {choice: choice for choice in self.choices}


class _Editor(Input):
    def __init__(self, form: Fields) -> None:
        super().__init__(compact=True)
        self._form = form

    def on_key(self, event: events.Key) -> None:
        """Not bindings, which would let the keys typed after a move overtake it."""
        form, choosing = self._form, bool(self._form.current.choices)
        if event.key in _MOVES:
            form.go_to(form.cursor + _MOVES[event.key])
        elif choosing and event.key in _SHIFTS:
            form.choose(form.options(form.current).shifted(_SHIFTS[event.key]))
        elif not (choosing and event.is_printable):
            return
        event.stop()
        event.prevent_default()


class Fields(Pane):
    """Each fault is shown under its field; one that names none of them, under the first."""

    DEFAULT_CSS = """
    Fields > Input, Fields > Input:focus { height: 1; padding: 0; background: $surface; }
    Fields > Input:focus { background: $primary 25%; background-tint: initial; }
    """

    @dataclass
    class Changed(Message):
        name: str  # empty if only the cursor has moved

    def __init__(
        self,
        fields: Sequence[Field],
        texts: Mapping[str, str],
        paths: Suggester | None = None,
        title: str = "",
    ) -> None:
        super().__init__(title)
        self.fields, self._texts, self._paths, self._title = fields, dict(texts), paths, title
        self.faults: Mapping[str, str] = {}
        self.editor = _Editor(self)
        self.cursor = self._top = 0
        self._rows: list[int | Text] = []  # a field's place, or a heading or a line of a fault
        self._load()

    def compose(self) -> ComposeResult:
        yield self.editor

    @property
    def current(self) -> Field:
        return self.fields[self.cursor]

    @property
    def texts(self) -> dict[str, str]:
        """Of the fields on offer that are not empty."""
        self._store()
        texts = {field.name: self._text(field).strip() for field in self.fields}
        return {name: text for name, text in texts.items() if text}

    def _text(self, field: Field) -> str:
        text = self._texts.get(field.name, "")
        return text if not field.choices or text in field.titles else next(iter(field.titles))

    def options(self, field: Field) -> Options:
        return Options(field.titles, self._text(field), self._value_width)

    def offer(self, fields: Sequence[Field], keep: Sequence[str] | None = None) -> None:
        """What was typed into a field of the same name stays, or only into those to `keep`."""
        self._store()
        self._texts = {name: text for name, text in self._texts.items() if keep is None or name in keep}
        names = [field.name for field in fields]
        self.cursor = names.index(self.current.name) if self.current.name in names and self.cursor else 0
        self.fields = fields
        self._load()
        self._arrange()

    def blame(self, faults: Mapping[str, str]) -> None:
        names = {field.name for field in self.fields}
        own = {name if name in names else self.fields[0].name: fault for name, fault in faults.items()}
        if own != self.faults:
            self.faults = own
            self._arrange()

    def go_to_fault(self, name: str = "") -> None:
        """To this field's, or else to the first."""
        wrong = [place for place, field in enumerate(self.fields) if field.name in self.faults]
        self.go_to(min(wrong, key=lambda place: self.fields[place].name != name, default=self.cursor))
        self.editor.focus()

    def go_to(self, place: int) -> None:
        self._store()
        self.cursor = min(max(place, 0), len(self.fields) - 1)
        self._load()
        self._arrange()
        self.post_message(self.Changed(""))

    def choose(self, value: str) -> None:
        self._texts[self.current.name] = value
        self.touch_up()
        self.post_message(self.Changed(self.current.name))

    def _store(self) -> None:
        if not self.current.choices:
            self._texts[self.current.name] = self.editor.value

    def _load(self) -> None:
        field, editor = self.current, self.editor
        editor.suggester = self._paths if field.is_path else None
        editor.placeholder = "" if field.choices else field.default
        editor.styles.opacity = 0.0 if field.choices else 1.0
        with editor.prevent(Input.Changed):
            editor.value = "" if field.choices else self._text(field)
        if editor.is_mounted:
            editor.select_all()

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self._store()
        self.post_message(self.Changed(self.current.name))

    @property
    def _left(self) -> int:
        return max(len(field.name) for field in self.fields) + 4

    @property
    def _value_width(self) -> int:
        return _VALUE_WIDTH if self.size.width >= _ROOMY else max(self.size.width - self._left - 1, 8)

    def _arrange(self) -> None:
        (width, height), left = self.size, self._left
        rows: list[int | Text] = []
        heading, end = "", 0
        for place, field in enumerate(self.fields):
            if field.heading != heading:
                heading = field.heading
                rows.append(Text.assemble((f"{heading} ", "bold"), ("─" * (width - len(heading) - 1), MUTED)))
            rows.append(place)
            if fault := self.faults.get(field.name):
                lines = Text(one_line(fault), f"bold {BAD}").wrap(self.app.console, max(width - left, 8))
                rows += [Text(" " * left) + line for line in lines]
            end = len(rows) if place == self.cursor else end
        row = next(row for row, one in enumerate(rows) if isinstance(one, int) and one == self.cursor)
        self._top = max(min(max(self._top, end + 1 - height), row - (height > 2), len(rows) - height), 0)
        self._rows, choosing = rows, bool(self.current.choices)
        self.editor.styles.offset = (left - 1 if choosing else left + 1, row - self._top)
        self.editor.styles.width = 1 if choosing else self._value_width - 1
        below = sum(isinstance(one, int) for one in rows[self._top + height :])
        entitle(self, self._title, f"↓ {below} more" * bool(below))
        self.touch_up()

    def on_resize(self) -> None:
        self._arrange()

    def on_descendant_focus(self) -> None:
        self.touch_up()

    on_descendant_blur = on_descendant_focus

    def draw(self, width: int, height: int) -> list[Text]:
        shown = self._rows[self._top : self._top + height]
        return [row if isinstance(row, Text) else self._line(row, width) for row in shown]

    def _line(self, place: int, width: int) -> Text:
        field = self.fields[place]
        here, wrong = place == self.cursor and self.editor.has_focus, field.name in self.faults
        label = f"{'✗' if wrong else '›' if here else ' '} {field.name}".ljust(self._left)
        if field.choices:
            value = self.options(field).text(here)
        else:
            text = self._text(field)
            value = Text(f" {one_line(text or field.default)}", "bold" if text else MUTED)
        value.truncate(self._value_width, overflow="ellipsis", pad=True)
        style = f"bold {BAD}" if wrong else f"bold {ACCENT}" if here else ""
        return Text.assemble(
            (label, style), value, (f" {one_line(field.meaning)}" * (width >= _ROOMY), MUTED)
        )

    def on_click(self, event: events.Click) -> None:
        if not (offset := event.get_content_offset(self)):
            return
        if (row := self._top + offset.y) < len(self._rows) and isinstance(place := self._rows[row], int):
            if place != self.cursor:
                self.go_to(place)
            self.editor.focus()
            if (
                self.current.choices
                and (value := self.options(self.current).at(offset.x - self._left)) is not None
            ):
                self.choose(value)

    def on_mouse_scroll_down(self) -> None:
        self.go_to(self.cursor + 1)

    def on_mouse_scroll_up(self) -> None:
        self.go_to(self.cursor - 1)
