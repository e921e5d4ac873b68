"""Step: one search, node by node, with the reasons for each decision."""

import time
from collections.abc import Sequence
from functools import partial
from operator import methodcaller
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Grid

from nextvar.reports.tables import Table
from nextvar.search.options import SolverOptions
from nextvar_tui.stepping import guide
from nextvar_tui.stepping.domain_grid import DomainGrid
from nextvar_tui.stepping.drawing.canvas import Look
from nextvar_tui.stepping.headline import Headline
from nextvar_tui.stepping.icicle import Icicle, tree_of
from nextvar_tui.stepping.picture import Picture
from nextvar_tui.stepping.search_tree import SearchTree
from nextvar_tui.stepping.searching import Search, SearchingScreen
from nextvar_tui.stepping.selection import Picked, Selection, blamed, concerned, next_value, next_variable
from nextvar_tui.stepping.subject import (
    Order,
    change_picker,
    rival_picker,
    techniques,
)
from nextvar_tui.stepping.tables import tables_of
from nextvar_tui.stepping.versus import SideBySide
from nextvar_tui.stepping.why import Why
from nextvar_tui.training.pace import shifted
from nextvar_tui.widgets.pane import entitle
from nextvar_tui.widgets.rule_map import RuleMap, RulePoints
lazy from nextvar.stepping.scene import Scene

_SECONDS_A_NODE = {"crawl": 2.0, "slow": 1.0, "watch": 0.5, "brisk": 0.1, "full speed": 0.0}
_VIEWS = ("zoom", "shape", "versus")  # each is a class of the stylesheet


class StepScreen(SearchingScreen):
    TAB, ABOUT, CSS_PATH = "step", guide.ABOUT, "step.tcss"
    TERMS = guide.TERMS
    AUTO_FOCUS = "SearchTree"
    BINDINGS: ClassVar[list[BindingType]] = guide.BINDINGS

    def __init__(self) -> None:
        super().__init__()
        self.headline, self.search_tree, self.why = Headline(), SearchTree(), Why()
        self.picture, self.domains, self.rule_map = Picture(), DomainGrid(), RuleMap()
        self.shape, self.side_by_side = Icicle(), SideBySide()
        self.selection: Selection | None = None
        self.view = ""  # or one of `_VIEWS`
        self.drawing = 0  # which of the scene's figures; after the last come the domains
        self._shown: tuple[object, ...] = ()
        self._keys: tuple[object, ...] = ()
        self._moved_at = 0.0

    def body(self) -> ComposeResult:
        yield self.headline
        yield Grid(
            self.search_tree, self.why, self.picture, self.domains, self.rule_map, id="panes", classes="panes"
        )
        yield self.shape
        yield self.side_by_side

    def walk(self, search: Search) -> None:
        if not (self.current and self.current.subject.instance is search.subject.instance):
            self.drawing = 0
        self.selection = None
        super().walk(search)
        entitle(
            self.why,
            f"Why · {search.title}",
            "backspace returns" if search.origin else "p policy · s solver · c compare",
        )
        if self.view == "versus":
            self._set_view("")

    def on_screen_suspend(self) -> None:
        if self not in self.app.screen_stack:
            self.side_by_side.stop()

    async def tick(self) -> None:
        wait = _SECONDS_A_NODE[self.shell.preferences.pace]
        if self.playing and self.walker and not self.walker.busy and time.monotonic() > self._moved_at + wait:
            self._moved_at = time.monotonic()
            self.walker.step("forward" if wait or self.walker.revising else "to_end")
        self.catch_up()

    def catch_up(self) -> None:
        if (walker := self.walker) is None:
            return
        scene, trials = walker.scene, walker.trials
        self.playing &= not (scene and scene.at_end and (not scene.moment or scene.moment.last))
        if scene is not self.scene:
            self.scene = scene
            self._show(scene)
        if self._shown != (shown := (id(scene), self.selection, self.drawing, trials)):
            self.why.show(scene, trials, self.selection)
            if self._shown[:3] != shown[:3]:
                self._draw(scene)
            self._shown = shown
        keys = self._running_on, bool(scene), bool(trials), self._nested
        if self._keys != keys:
            self._keys = keys
            self.refresh_bindings()
        self.side_by_side.update()
        pace = self.shell.preferences.pace
        self.headline.show(scene, walker, pace if self.playing else "", self.shell.compiling)
        if scene:
            self.top_bar.show(techniques(scene.options), f"{scene.options.solver} solver")

    def _show(self, scene: Scene | None) -> None:
        self.search_tree.show(scene)
        if scene and (match := scene.match):
            columns = match.condition, match.action, match.performance, match.matched, match.fired
            self.rule_map.show(RulePoints(scene.features, scene.actions, *columns), scene.path)
        else:
            self.rule_map.show(None)
        if scene is None:
            self.shape.show(None)
            return
        self.set_class(self.rule_map.rules is not None, "-mapped")
        self.shape.show(
            tree_of(scene), "Shape of the whole search" if scene.result else "Shape so far · f finds the rest"
        )

    def _draw(self, scene: Scene | None) -> None:
        if scene is None:
            self.picture.show(None)
            self.domains.show(None, None)
            return
        look = Look(scene.domains, concerned(scene), self.selection, blamed(scene, self.selection))
        self.set_class(self.drawing == len(scene.figures), "-listed")
        self.picture.show((scene.figures[self.drawing], look) if self.drawing < len(scene.figures) else None)
        self.domains.show(scene, look)

    @property
    def _running_on(self) -> bool:
        return self.playing or self.side_by_side.running or bool(self.walker and self.walker.travelling)

    @property
    def _nested(self) -> bool:
        """There is something for escape to leave."""
        return bool(self.view or self.selection or (self.scene and self.scene.moment))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        in_shape = isinstance(self.focused, Icicle)
        match action:
            case "play":
                return parameters != (self._running_on,)
            case "select_variable" | "select_value":
                return self.selection is not None and not in_shape
            case "move" if parameters[0] in ("forward", "back"):
                return self.selection is None and not in_shape
            case "leave":
                return self._nested
            case "follow":
                return bool(self.walker and self.walker.trials)
            case "return":
                return bool(self.current and self.current.origin)
            case "move" | "variable" | "queue" | "what_if" | "drawing" | "map":
                return self.view != "versus"
        return True

    def tables(self) -> Sequence[Table]:
        if not (self.scene and (walker := self.walker)):
            return ()
        return tables_of(self.scene, walker.whole_tree(), walker.trials)

    def action_move(self, move: str) -> None:
        self.playing = False
        if self.walker:
            self.walker.step(move)

    def action_play(self, playing: bool) -> None:
        if self.walker and not playing:
            self.walker.stop()
            self.side_by_side.stop()
        elif self.view == "versus":
            self.notify("Enter steps through the search on this side, and escape goes back.")
            return
        elif self.scene and self.scene.at_end and not self.scene.moment:
            self.notify("The search has ended. Home goes back to its start.")
        self.playing = playing
        self.catch_up()

    async def action_pace(self, by: int) -> None:
        await self.shell.set_pace(shifted(self.shell.preferences.pace, by))

    def _go_to(self, number: int) -> None:
        self.playing = False
        if self.scene and number < self.scene.first:
            self.notify("This copy of the search begins after that node.")
        elif self.walker:
            self.walker.move(methodcaller("go_to", number))

    def on_search_tree_chosen(self, event: SearchTree.Chosen) -> None:
        self._go_to(event.number)

    def on_search_tree_flipped(self, event: SearchTree.Flipped) -> None:
        if self.walker:
            self.walker.flip(event.number)

    def on_icicle_chosen(self, event: Icicle.Chosen) -> None:
        if event.icicle is not self.shape:
            self.go_within(
                self.side_by_side.subjects[self.side_by_side.icicles.index(event.icicle)], event.number
            )
            return
        self._go_to(event.number)
        if self.view != "shape":
            self.search_tree.focus()  # the arrows are for the nodes again

    def _select(self, selection: Selection | None) -> None:
        if selection and self.walker and self.walker.revising:
            self.walker.revise(False)
        if bool(selection) != bool(self.selection):
            self.set_focus(self.why if selection else self.search_tree)
        self.selection = selection
        self.catch_up()

    def on_picked(self, event: Picked) -> None:
        self._select(None if event.selection == self.selection else event.selection)

    def action_variable(self) -> None:
        if self.scene:
            self._select(None if self.selection else Selection(concerned(self.scene) or 0))

    def action_select_variable(self, by: int) -> None:
        if self.scene and self.selection:
            self._select(next_variable(self.scene, self.selection, by))

    def action_select_value(self, by: int) -> None:
        if self.scene and self.selection:
            self._select(next_value(self.scene, self.selection, by))

    def action_queue(self) -> None:
        if self.walker and self.scene and not self.scene.effect.domains.current:
            self.notify("The search is over. b goes back to a node whose propagation can be shown.")
        elif self.walker:
            self._select(None)
            self.walker.revise(not self.walker.revising)

    def _set_view(self, view: str) -> None:
        if self.view == "versus":
            self.side_by_side.stop()
        self.view = view
        for one in _VIEWS:
            self.set_class(one == view, f"-{one}")
        focus = {"shape": self.shape, "versus": self.side_by_side.icicles[0], "zoom": None}
        self.set_focus(focus.get(view, self.search_tree))
        self.catch_up()

    def action_view(self, view: str) -> None:
        self._set_view("" if view == self.view else view)

    def action_leave(self) -> None:
        if self.selection and self.view != "versus":
            self._select(None)
        elif self.view:
            self._set_view("")
        elif self.walker:
            self.walker.revise(False)

    def action_drawing(self) -> None:
        if self.scene:
            self.drawing = (self.drawing + 1) % (len(self.scene.figures) + 1)
            self.remove_class("-map-first")
            self.catch_up()

    def action_what_if(self) -> None:
        self.action_play(False)
        if (walker := self.walker) and (scene := self.scene) and scene.choice:
            change_picker(scene).ask(self.app, partial(walker.try_out, scene.position))
        else:
            self.notify("What if needs a decision: n goes to the next one, and b to the last.")

    def action_compare(self) -> None:
        def compare(rival: Order | SolverOptions) -> None:
            assert self.current is not None
            other = self.variant(solver=rival) if isinstance(rival, SolverOptions) else self.variant(rival)
            self.action_play(False)
            self._set_view("versus")
            self.side_by_side.compare((self.current.subject, other), self.begin)

        if self.current and self.scene:
            rival_picker(self.current.subject, self.shell.policy).ask(self.app, compare)

    def action_map(self) -> None:
        if not self.has_class("-mapped"):
            self.notify("Only a policy of rules has a map. Train one on 1, or choose one with p.")
            return
        if self.has_class("-wide") or self.has_class("-map-first"):
            self.rule_map.turn()
        self.toggle_class("-map-first")
