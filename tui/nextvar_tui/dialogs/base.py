"""The frame of every dialog, and the two simplest ones."""

from collections.abc import Callable, Mapping
from inspect import isawaitable
from typing import Any, ClassVar

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Button, Static

from nextvar.errors import NextvarError
from nextvar.reports.tables import one_line
from nextvar_tui.palette import MUTED
from nextvar_tui.widgets.fields import Fields
from nextvar_tui.widgets.pane import Paragraph, entitle


class Dialog[T](ModalScreen[T | None]):
    """Escape closes it with None."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss", "close"),
        Binding("q", "app.quit", "quit"),
    ]
    KEYS: ClassVar[str] = "esc close"

    def __init__(self, title: str) -> None:
        super().__init__(classes="dialog")
        self._heading = title

    def ask(self, app: App[Any], chosen: Callable[[T], object]) -> None:
        """Show it, and unless it is cancelled call `chosen`, which may be a coroutine function."""

        async def answered(value: T | None) -> None:
            if value is not None and isawaitable(rest := chosen(value)):
                await rest

        app.push_screen(self, answered)

    def compose(self) -> ComposeResult:
        with Vertical(id="frame") as frame:
            entitle(frame, self._heading, self.KEYS)
            yield from self.body()

    def body(self) -> ComposeResult:
        raise NotImplementedError


class Form[T](Dialog[T]):
    """Fields, the meaning of the one in hand, and a button. Enter and the button both accept it."""

    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "accept")]

    def __init__(self, title: str, form: Fields) -> None:
        super().__init__(title)
        self.form, self.remark = form, Paragraph(id="remark")

    def foot(self, verb: str) -> ComposeResult:
        self.call_later(self.show_remark)
        yield Horizontal(self.remark, Button(verb, "primary", compact=True), id="foot")

    def remark_text(self) -> Text:
        return Text.assemble((f"{self.form.current.name}: ", "bold"), one_line(self.form.current.meaning))

    def show_remark(self) -> None:
        self.remark.show(self.remark_text())

    def changed(self, name: str) -> None:
        """This field has a new text."""

    def on_fields_changed(self, event: Fields.Changed) -> None:
        if event.name:
            self.changed(event.name)
        self.show_remark()

    def action_accept(self) -> None:
        raise NotImplementedError

    def on_button_pressed(self) -> None:
        self.action_accept()

    on_input_submitted = on_button_pressed


def explain(error: BaseException) -> str:
    if isinstance(error, NextvarError):
        return "\n".join(map(one_line, str(error).splitlines()))
    return f"An unexpected fault: {type(error).__name__}: {one_line(str(error))}"


def facts_text(facts: Mapping[str, str | Text], style: str = MUTED) -> Text:
    """A line for each fact, after its name."""
    width = max(map(len, facts), default=0) + 2
    return Text("\n").join(Text.assemble((name.ljust(width), style), fact) for name, fact in facts.items())


class Notice(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "dismiss", "close")]

    def __init__(self, title: str, text: str | Text) -> None:
        super().__init__(title)
        self.text = text

    def body(self) -> ComposeResult:
        with VerticalScroll():
            yield Static(self.text, markup=False)


class Confirm(Dialog[bool]):
    """The safe answer has the focus."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "dismiss(True)", "yes"),
        Binding("n", "dismiss(False)", "no"),
    ]
    KEYS = "y yes · n no"
    AUTO_FOCUS = "#no"

    def __init__(self, verb: str, question: str) -> None:
        super().__init__(verb)
        self.question = question

    def body(self) -> ComposeResult:
        yield Static(self.question, markup=False)
        with Horizontal(classes="buttons"):
            yield Button(self._heading, "error", id="yes", compact=True)
            yield Button("Keep", id="no", compact=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss(event.button.id == "yes")
