"""Which search Step is on: opening one, changing its method, and recovering from errors."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from operator import methodcaller
from typing import Any, NamedTuple

from nextvar.policies.policy import Policy
from nextvar.problem.instance import Instance
from nextvar.search.options import SolverOptions
from nextvar_tui.instances.listing import first_instance
from nextvar_tui.screens.base import BaseScreen
from nextvar_tui.stepping.subject import Order, Subject, order_picker, solver_picker
from nextvar_tui.stepping.walker import Walker
from nextvar_tui.stepping.words import name
lazy from nextvar.policies.play import Play
lazy from nextvar.stepping.scene import Scene


class Search(NamedTuple):
    walker: Walker
    subject: Subject
    chosen: dict[str, Any]
    title: str
    origin: Search | None = None  # of a what-if that is being followed


class SearchingScreen(BaseScreen):
    def __init__(self) -> None:
        super().__init__()
        self.playing = False
        self.scene: Scene | None = None  # the one in view
        self.current: Search | None = None
        self._before: Search | None = None  # to return to, should the current one fail to begin
        self._chosen: dict[str, Any] = {}  # the order and the solver, where the user has picked them
        self._adopted: object = None  # the run whose policy was offered last
        self._offered: tuple[object, ...] = ()  # the app's policy and instances when this search was opened
        self._away = True

    @property
    def walker(self) -> Walker | None:
        return self.current.walker if self.current else None

    def catch_up(self) -> None:
        """Show where the walker stands."""
        raise NotImplementedError

    def open(self, instance: Instance, order: Order | None = None) -> None:
        """The ordering and the solver stay as they were chosen last, but for what `order` brings."""
        self._adopt_new_policy()
        self._search(
            lambda: instance, self._changed(order, order.solver if isinstance(order, Policy) else None)
        )

    def inspect(self, play: Play) -> None:
        """Take over this copy of a training's search."""
        self._adopt_new_policy()
        chosen = {"solver": play.options}
        subject = self._subject_of(lambda: play.instance, chosen)
        self.walk(Search(Walker(self, lambda: play), subject, chosen, "a copy of the training"))

    def change(self, order: Order | None = None, solver: SolverOptions | None = None) -> None:
        if self.current:
            self._search(self.current.subject.instance, self._changed(order, solver))

    def variant(self, order: Order | None = None, solver: SolverOptions | None = None) -> Subject:
        """The subject that such a `change` would give."""
        assert self.current is not None
        return self._subject_of(self.current.subject.instance, self._changed(order, solver))

    def go_within(self, subject: Subject, position: int) -> None:
        self._search(
            subject.instance, {"order": subject.order, "solver": subject.solver, "insists": subject.insists}
        )
        assert self.walker is not None
        self.walker.move(methodcaller("go_to", position))

    def begin(self, subject: Subject) -> Play:
        return subject.play(self.shell.request.solver_options(), self.shell.request.seed)

    def _changed(self, order: Order | None, solver: SolverOptions | None) -> dict[str, Any]:
        chosen = self._chosen | ({"order": order, "insists": False} if order else {})
        return chosen | ({"solver": solver, "insists": not order} if solver else {})

    def _subject_of(self, instance: Callable[[], Instance], chosen: Mapping[str, Any]) -> Subject:
        learned = self.shell.learned
        usual = (chosen.get("solver") or self.shell.request.solver_options()).default_order
        order = chosen.get("order") or (learned.policy if learned else usual)
        numbers = learned.numbers if learned and order is learned.policy else ()
        return Subject(instance, order, chosen.get("solver"), numbers, chosen.get("insists", False))

    @property
    def _offer(self) -> tuple[object, ...]:
        return self.shell.policy, self.shell.request.instances, self.shell.request.colours

    def _adopt_new_policy(self) -> None:
        """The policy of a run that has been started or opened since outranks what was chosen before it."""
        if (feed := self.shell.feed) and feed.learned and feed is not self._adopted:
            self._chosen, self._adopted = {}, feed
        self._offered = self._offer

    def on_screen_resume(self) -> None:
        """New instances or a new policy start a new search, but not on return from a dialog."""
        if self._away and self._offer != self._offered:
            self._adopt_new_policy()
            self._search(
                cache(partial(first_instance, self.shell.request, bool(self.shell.policy))), self._chosen
            )

    def on_screen_suspend(self) -> None:
        self.playing, self._away = False, self not in self.app.screen_stack
        if self._away and self.walker and self.walker.travelling:
            self.walker.stop()  # it would take a core from the training, unseen

    def _search(self, instance: Callable[[], Instance], chosen: dict[str, Any]) -> None:
        subject = self._subject_of(instance, chosen)
        self.walk(
            Search(
                Walker(self, partial(self.begin, subject), subject.numbers), subject, chosen, subject.title
            )
        )

    def walk(self, search: Search) -> None:
        if self.current:
            self.current.walker.stop()
            if self.current.walker.scene:
                self._before = self.current
        self.current, self._chosen, self.playing = search, search.chosen, False
        self.call_later(self.catch_up)

    def on_walker_rested(self, message: Walker.Rested) -> None:
        if self.current and message.walker is self.walker:
            if message.error:
                self.playing = False
                self.shell.fail(message.error)
                if message.walker.scene is None and self._before:
                    self.walk(self._before)
                elif message.walker.scene is None and "order" in self._chosen:
                    self._search(self.current.subject.instance, {})
            self._before = None
        self.catch_up()

    def action_follow(self) -> None:
        if (origin := self.current) and self.scene and origin.walker.trials:
            trial = origin.walker.trials[0]
            walker = Walker(self, trial.start.copy, origin.subject.numbers, changed=True)
            title = f"what if {name(self.scene, trial.changed.variable)} at node {self.scene.position:,}"
            self.walk(origin._replace(walker=walker, title=title, origin=origin))

    def action_return(self) -> None:
        if self.current and self.current.origin:
            self.walk(self.current.origin)

    def action_choose_order(self) -> None:
        order_picker(self.shell.policy).ask(self.app, self.change)

    def action_choose_solver(self) -> None:
        binary = not self.scene or self.scene.domains.instance.binary
        solver_picker(binary).ask(self.app, lambda solver: self.change(solver=solver))
