"""Compiling the kernel ahead of the first training, and knowing when it is being compiled."""

from textual.message import Message

from nextvar.compiler.activity import building
from nextvar.runs.plans import settings_of
from nextvar.runs.request import Request
lazy from nextvar.execution.executors import Inline
lazy from nextvar.learners.registry import make_learner
lazy from nextvar.policies import solve
lazy from nextvar.problem.generators import generate_one


class Compiling(Message):
    """A piece has begun to compile."""

    def __init__(self, piece: str) -> None:
        super().__init__()
        self.piece = piece


def await_compiler() -> None:
    with building:
        pass


def warm_up(request: Request) -> None:
    """Take one step of the learner on a tiny instance, which compiles or loads what it needs."""
    settings = settings_of(request)
    learner = make_learner([generate_one("queens", 0, 0)] * 2, settings)
    learner.step(Inline())
    solve.warm_up([learner.policy()], settings.solver)
