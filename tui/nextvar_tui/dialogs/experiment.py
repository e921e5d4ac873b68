"""New experiment: what to do, on which instances, by which methods, and with which options."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Horizontal, Vertical
from textual.widgets import Static

from nextvar.errors import NextvarError
from nextvar.learners.registry import LEARNERS
from nextvar.reports.tables import one_line
from nextvar.runs.request import Request
from nextvar_tui import workers
from nextvar_tui.dialogs.paths import PathPicker, PathSuggester, completions, expanded
from nextvar_tui.dialogs.picker import SHOWN, Pick, Picker
from nextvar_tui.dialogs.settings import TaskForm
from nextvar_tui.experiments.fields import all_fields
from nextvar_tui.experiments.form import texts_of
from nextvar_tui.experiments.offers import Item, Offers, items_in, ordering_picks, source_of
from nextvar_tui.experiments.task import Task
from nextvar_tui.palette import BAD, MUTED
from nextvar_tui.training.requests import items_of
from nextvar_tui.widgets.choice import Choice
from nextvar_tui.widgets.fields import Field, Fields
from nextvar_tui.widgets.ticks import Ticks
lazy from nextvar.orderings.plugins import load_plugin

_COMMANDS = {
    "compare": "Solve the instances by each method, and judge which costs least.",
    "train": "Learn a policy on the instances, and test it on some that are held out.",
    "solve": "Solve each instance, live, and keep the solutions.",
    "reproduce": "Repeat a paper's experiment, with its figures beside ours.",
}
_ANY = Request(instances=".")  # a form for instances that are yet to be ticked


def _typed_orders(text: str) -> list[Pick[str]]:
    return [Pick(expanded(name), name) for name in completions(text)[:SHOWN] or [text]]


def _load_plugins(paths: Sequence[str]) -> str:
    """What went wrong, if anything."""
    try:
        for path in paths:
            load_plugin(path)
    except NextvarError as error:
        return str(error)
    return ""


class ExperimentDialog(TaskForm):
    KEYS = "tab next pane · ↑↓ · ←→ choose · space tick · enter start · esc cancel"
    AUTO_FOCUS = "Choice"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (130, "-wide")]  # noqa: RUF012 (Textual's own declaration)
    BINDINGS: ClassVar[list[BindingType]] = [Binding("down", "app.focus_next")]

    def __init__(self, task: Task, offers: Offers) -> None:
        """It opens on this task's command, instances, methods and options."""
        request = task.request
        fields = all_fields(replace(task, request=replace(request, instances=_ANY.instances, tests=())))
        texts = {"learner": request.learner} | texts_of(request, fields)
        if not request.instances:  # the paper's own come with test sets, and those to be ticked do not
            texts.pop("test-share", None)
        super().__init__("New experiment", Fields(fields, texts, PathSuggester(), "Options"))
        self._offers, self._jobs, self._learner = offers, task.jobs, request.learner
        self.command = Choice({name: name for name in _COMMANDS}, task.command)
        self.instances: Ticks[Item] = Ticks("a file or folder…", id="instances")
        self.methods: Ticks[str] = Ticks("another, by name or path…", id="methods")
        self._list_faults = {name: Static(classes="fault") for name in ("instances", "orders")}
        self._first_ticks = (
            items_in(items_of(request)) if request.instances else [],
            request.orders or request.actions,
        )
        self._tried, self._plugins = False, ""  # whether it has been accepted once; those that are loaded
        # By the field's text. Checks run no plug-in, so their findings must not displace this one.
        self._plugin_faults: dict[str, str] = {}

    def body(self) -> ComposeResult:
        yield Horizontal(Static("What to do"), self.command, id="command")
        with Container(id="panes"):
            with Container(id="lists"):
                yield Vertical(self.instances, self._list_faults["instances"])
                yield Vertical(self.methods, self._list_faults["orders"], id="method-list")
            yield self.form
        yield from self.foot("Start")

    def on_mount(self) -> None:
        self._offer()
        items, orders = self._first_ticks
        for item in items:
            self.instances.tick(item)
        for order in orders:
            self.methods.tick(str(order))

    def _blank(self) -> Task:
        command: Any = self.command.value
        self._learner = self.form.texts.get("learner", self._learner)
        request = replace(_ANY, command="compare" if command == "solve" else command, learner=self._learner)
        return Task(request=request, solves=command == "solve", jobs=self._jobs)

    def _offer(self) -> None:
        task = self._blank()
        self.form.offer([field for field in all_fields(task) if field.keyword != "actions"])
        self.instances.offer("Instances", "space ticks those to use", self._offers.instances)
        entry = LEARNERS[self._learner]
        if task.command == "train":
            pairs = [pick for pick in self._offers.policies if "+" in pick.name]
            advice = f"none ticked: {' '.join(entry.actions)}"
            self.methods.offer("Orderings to learn from", advice, [*pairs, *ordering_picks()])
        else:
            advice = "tick one, or none for the default" if task.solves else "space ticks those to compare"
            self.methods.offer("Orderings and policies", advice, self._offers.methods(), task.solves)
        self.query_one("#lists").display = task.command != "reproduce"
        self.query_one("#method-list").display = not (task.command == "train" and entry.whole_search)

    def asked(self) -> tuple[Task, Sequence[Field], Mapping[str, str]]:
        task, texts = self._blank(), self.form.texts
        fields, request = all_fields(task), replace(task.request, instances=())
        if task.command != "reproduce" and "extend" not in texts:
            with suppress(NextvarError):  # `_unticked` tells
                request = replace(request, instances=source_of(self.instances.ticked))
        if task.command in ("compare", "solve"):
            request = replace(request, orders=tuple(self.methods.ticked))
            texts |= self._pair(texts) if task.command == "compare" else {}
        elif self.methods.ticked and any(field.keyword == "actions" for field in fields):
            texts["actions"] = " ".join(self.methods.ticked)
        return replace(task, request=request), fields, texts

    def _pair(self, texts: Mapping[str, str]) -> dict[str, str]:
        """The subject and the baseline may be typed as listed. A lone saved policy is the subject."""
        ticked = self.methods.ticked
        listed = {pick.name: pick.value for pick in self.methods.picks if pick.value in ticked}
        pair = {
            role: listed.get(texts[role], texts[role]) for role in ("subject", "baseline") if role in texts
        }
        saved = [pick.value for pick in self._offers.policies if pick.value in ticked]
        if len(saved) == 1 < len(ticked) and saved[0] != pair.get("baseline"):
            pair.setdefault("subject", saved[0])
        return pair

    def _unticked(self) -> dict[str, str]:
        """What the lists lack. That is no fault until the form has been accepted."""
        command, lacks = self.command.value, {}
        if command != "reproduce" and "extend" not in self.form.texts:
            try:
                if not source_of(self.instances.ticked):
                    lacks["instances"] = "tick some instances, or add a file or folder"
            except NextvarError as error:
                lacks["instances"] = str(error)
        if command == "compare" and not self.methods.ticked:
            lacks["orders"] = "tick the orderings and policies to compare"
        return lacks

    def blame(self, accepting: bool) -> None:
        lacks = self._unticked()
        found = {
            "orders" if name == "actions" else name: fault for name, fault in self.faults.items()
        } | lacks
        if fault := self._plugin_faults.get(self.form.texts.get("plugin", "")):
            found["plugin"] = fault
        self.faults = {name: fault for name, fault in found.items() if self._tried or name not in lacks}
        for name, line in self._list_faults.items():
            if name in self.faults:
                line.update(Text(f"✗ {one_line(self.faults[name])}", f"bold {BAD}"))
            line.display = name in self.faults
        self.form.blame({name: fault for name, fault in found.items() if name not in self._list_faults})
        if accepting and found.keys() & self._list_faults.keys():
            (self.instances if "instances" in found else self.methods).focus()
        elif accepting:
            self.form.go_to_fault()

    def remark_text(self) -> Text:
        if self.focused is self.form.editor:
            return super().remark_text()
        if isinstance(self.focused, Ticks):
            return Text("Space or a click ticks a row. The first row adds one that is not listed.", MUTED)
        return Text(_COMMANDS[self.command.value])

    def on_descendant_focus(self, _: events.DescendantFocus) -> None:
        self.show_remark()

    def changed(self, name: str) -> None:
        if name == "learner":
            self._offer()
        self.check()

    def on_choice_changed(self) -> None:
        self._offer()
        self.show_remark()
        self.check()

    def on_ticks_changed(self) -> None:
        self.check()

    def on_ticks_accepted(self) -> None:
        self.action_accept()

    def on_ticks_more(self, event: Ticks.More) -> None:
        def add(ticks: Ticks[Any], value: object) -> None:
            self._offer()
            if value not in ticks.ticked:
                ticks.tick(value)
            self.check()

        def add_instances(path: Path) -> None:
            self._offers.add_instances(path.absolute())
            add(self.instances, path.absolute())

        def add_method(order: str) -> None:
            self._offers.add_method(order)
            add(self.methods, order)

        if event.ticks is self.instances:
            PathPicker("Add a file or a folder of instances", None).ask(self.app, add_instances)
        else:
            prompt = "a policy file, a run, or a pair such as kappa+belief"
            Picker("Add a method", prompt, ordering_picks(), _typed_orders).ask(self.app, add_method)

    def action_accept(self) -> None:
        if (text := self.form.texts.get("plugin", "")) and text != self._plugins:
            field = next(field for field in self.form.fields if field.keyword == "plugin")
            paths: Any = field.read(text)
            workers.background(self, partial(_load_plugins, paths), partial(self._loaded, text))
            return
        self._tried = True
        if self._unticked():
            self.blame(accepting=True)
        else:
            super().action_accept()

    def _loaded(self, plugins: str, fault: str) -> None:
        self._plugin_faults[plugins] = fault
        if fault:
            self.blame(accepting=False)
            self.form.go_to_fault("plugin")
            return
        self._plugins = plugins
        self._offer()
        if self.focused is self.form.editor and self.form.current.keyword == "plugin":
            self.notify("The plug-ins are loaded, and their orderings are in the list.")
            self.check()
        else:
            self.action_accept()
