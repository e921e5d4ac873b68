"""What Step searches, and the choices that change it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nextvar.orderings.registry import ORDERINGS
from nextvar.policies.files import DEFAULT, own_solver, resolve, shipped
from nextvar.policies.policy import Policy
from nextvar.problem.instance import Instance
from nextvar.search.options import FAST, PAPER, SolverOptions, solver_options
from nextvar_tui.dialogs.paths import completions, expanded
from nextvar_tui.dialogs.picker import SHOWN, Pick, Picker
from nextvar_tui.palette import colour
lazy from nextvar.policies.play import Play
lazy from nextvar.stepping.scene import Scene

Order = str | Policy

_SOLVERS = {
    "paper": PAPER,
    "backtracking": solver_options(propagation="bt", values="lex"),
    "backjumping": solver_options(propagation="bt", values="lex", backjump=True),
    "forward checking": solver_options(propagation="fc", backjump=False),
    "forward checking, backjumping": solver_options(propagation="fc"),
    "arc consistency": solver_options(backjump=False),
    "two-way": solver_options(branching="two-way"),
    "fast": FAST,
    "fast, not learning": solver_options(FAST, learn=False),
}


@dataclass(frozen=True)
class Subject:
    instance: Callable[[], Instance]  # may read a file, so it is called on the walker's thread
    order: Order
    solver: SolverOptions | None = None  # None: the policy's own, or else the app's
    numbers: Sequence[int] = ()  # of the policy's rules, as Train shows them
    insists: bool = False  # on that solver, even for a policy that brings its own

    @property
    def title(self) -> str:
        if isinstance(self.order, Policy):
            return f"{self.order.learner or 'a'} policy"
        return self.order if self.order.partition("+")[0] in ORDERINGS else Path(self.order).name

    @property
    def full_title(self) -> str:
        solver = next((name for name, options in _SOLVERS.items() if options == self.solver), None)
        return f"{self.title} · {solver}" if solver and self.insists else self.title

    def play(self, usual: SolverOptions, seed: int) -> Play:
        policy = resolve(self.order)
        own = None if self.insists else own_solver(policy)
        play = Play(self.instance(), own or self.solver or policy.solver or usual)
        play.start(policy, seed=seed)
        return play


def _orderings() -> list[Pick[Any]]:
    return [Pick(name, name, entry.summary, colour(name)) for name, entry in ORDERINGS.items()]


def _paths(text: str) -> list[Pick[Order]]:
    names = completions(text)[:SHOWN] or [text]
    return [Pick(expanded(name), name, "open as a policy file or a run") for name in names]


def _orders(latest: Policy | None) -> list[Pick[Any]]:
    picks: list[Pick[Any]] = (
        [Pick(latest, "latest", f"the {latest.learner} policy of this session")] if latest else []
    )
    picks += [Pick(DEFAULT, DEFAULT, "plain nextvar solve, with its own solver")]
    return [*picks, *(Pick(name, name, "a shipped policy") for name in shipped()), *_orderings()]


def order_picker(latest: Policy | None) -> Picker[Order]:
    prompt = "an ordering, a policy, or the path of a policy file or run"
    return Picker("Search with", prompt, _orders(latest), _paths)


def techniques(options: SolverOptions) -> str:
    return options.describe().removeprefix(options.solver).strip(" ()")


def _solvers(prefix: str = "") -> list[Pick[Any]]:
    return [Pick(options, name, prefix + techniques(options)) for name, options in _SOLVERS.items()]


def solver_picker(binary: bool) -> Picker[SolverOptions]:
    prompt = "a solver" if binary else "a solver; this instance is not binary, so all propagate alike"
    return Picker("Search under", prompt, _solvers())


def rival_picker(subject: Subject, latest: Policy | None) -> Picker[Any]:
    picks = [*_orders(latest), *_solvers("a solver: ")]
    return Picker(
        f"Compare {subject.title} with", "an ordering, a policy or its path, or a solver", picks, _paths
    )


def change_picker(scene: Scene) -> Picker[str | int]:
    domains = scene.effect.domains
    free, sizes = np.flatnonzero(~domains.assigned).tolist(), domains.sizes().tolist()
    variables: list[Pick[Any]] = [
        Pick(x, domains.naming.name(x), f"this variable; values left: {sizes[x]:,}") for x in free
    ]
    return Picker(
        "What if this decision went otherwise?", "an ordering or a variable", [*_orderings(), *variables]
    )
