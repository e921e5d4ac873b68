"""What every learner has in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import ClassVar

import msgspec

from nextvar.errors import NextvarError
from nextvar.learners.parameters import Parameter as Parameter
from nextvar.policies.files import AnyPolicy
from nextvar.policies.measures import MEASURES, Measure
from nextvar.policies.policy import Policy
from nextvar.problem.instance import Instance
from nextvar.search.options import PAPER, Limits, SolverOptions
from nextvar.search.result import Count
lazy from nextvar.policies.play import Play

DEFAULT_MAX_NODES = 100_000


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """One training run. With the instances, these decide the policy."""

    learner: str = "lcs"
    solver: SolverOptions = PAPER
    limits: Limits = Limits(max_nodes=DEFAULT_MAX_NODES)
    cost: Count = "checks"
    seed: int = 1
    cycles: int | None = None  # None: the learner's `default_cycles`
    actions: tuple[str, ...] = ()  # empty: the learner's own. "kappa+promise" names a value ordering too
    features: tuple[str, ...] = ()  # empty: the learner's own
    parameters: dict[str, float] = {}  # overrides of the learner's `parameters`
    table: str | None = None  # the text of a user's training table, for `neuro`
    start: AnyPolicy | None = None  # a policy of this learner to begin from

    @property
    def measure(self) -> Measure:
        return MEASURES[self.cost]


type Watcher = Callable[[Play], None]
"""Takes a search that a learner is about to run, and may run any part of it, at any pace."""


class Learner(ABC):
    """Training as a sequence of short steps.

    The policy after a given number of steps depends on the settings and the instances alone: never on
    the executor, the watcher, or a save and restore on the way. A step that raises, `Cancelled`
    included, leaves the learner as it was. Construction is quick and solves nothing.
    """

    default_cycles: ClassVar[int]
    parameters: ClassVar[dict[str, Parameter]] = {}
    # True: a step is one search and ignores the executor, so only whole runs go in parallel.
    sequential: ClassVar[bool] = False

    def __init__(self, instances: Sequence[Instance], settings: Settings) -> None:
        self.instances = instances
        self.settings = settings
        self.cycles = settings.cycles or self.default_cycles

    @classmethod
    def check(cls, settings: Settings) -> None:
        """Refuse settings that this learner cannot work with."""
        if settings.table is not None:
            raise NextvarError(f"{settings.learner} takes no training table", field="table")

    def parameter(self, name: str) -> float:
        return self.settings.parameters.get(name, self.parameters[name].default)

    @property
    @abstractmethod
    def cycle(self) -> int:
        """Cycles completed."""

    @property
    @abstractmethod
    def progress(self) -> float:
        """The share of all steps that is done; 1 exactly when there is no step left."""

    @abstractmethod
    def step(self, executor: Executor, watcher: Watcher | None = None) -> None: ...

    def conclude(self, executor: Executor) -> None:  # noqa: B027
        """Called once before the final `policy`, also after an early stop: validation goes here."""

    @abstractmethod
    def policy(self) -> Policy:
        """What has been learned so far."""

    def rule_numbers(self) -> Sequence[int]:
        """If the rules of `policy` are members of a population, the numbers that they have there."""
        return ()

    def by_products(self) -> dict[str, Policy]:
        """Policies made on the way, by name, which a paper's experiment compares too."""
        return {}

    def note(self) -> str:
        """A sentence that the user should read beside the policy, if there is one."""
        return ""

    def snapshot(self) -> object:
        """What the learner's own view in the app shows: immutable, and cheap to take ten times a second."""
        return None

    @abstractmethod
    def save(self) -> bytes:
        """Everything that `restore` needs, random state included, as JSON."""

    @abstractmethod
    def restore(self, saved: bytes) -> None: ...
