"""What `run.json` holds: a job described wholly, and the instances that it came to."""

import math
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from nextvar.errors import NextvarError, Option
from nextvar.execution.seeds import check_seed, derive
from nextvar.learners.base import Settings
from nextvar.search.options import Limits, SolverOptions
from nextvar.search.result import Cost, Count

FORMAT_VERSION = 2
MAX_RUNS = MAX_SEEDS = 1000
RANDOM_CONTROL = "random-heuristic"  # draws one of the baselines afresh at each node

Only = Literal["sat", "unsat"]
MethodName = Annotated[str, msgspec.Meta(pattern=r"^[\w-]+$")]  # also names a file


class Files(msgspec.Struct, frozen=True, tag="files"):
    name: str
    paths: tuple[str, ...]  # files and folders, as the user gave them
    directory: str  # what relative paths are relative to
    colours: int | None = None


class Generated(msgspec.Struct, frozen=True, tag="generated"):
    name: str
    model: str  # a generator's name, or "paper:NAME" for the instances of a protocol
    count: int
    seed: int
    parameters: dict[str, int | float | bool] = {}
    only: Only | None = None


class Stored(msgspec.Struct, frozen=True, tag="stored"):
    """Instances that were handed over in memory, and are kept in the run folder."""

    name: str
    count: int


Origin = Files | Generated | Stored


class Training(msgspec.Struct, frozen=True):
    """Independent runs of one learner on the job's first set."""

    settings: Settings
    names: tuple[MethodName, ...]  # a name for each run's policy
    baselines: tuple[str, ...]
    budget: float | None = None  # seconds, for all runs together
    test_share: float = 0.0  # of the first set, held out as the set "test"
    paired: bool = False  # the best built-in pair of a variable and a value ordering is a baseline too
    against_default: bool = False  # plain `solve` is measured too
    folds: int | None = None  # the set "test" is then the first again, pooled from this many held-out parts
    allowance: int | None = None  # the closing comparison's work for each method; it samples the sets to fit

    def __post_init__(self) -> None:
        if not self.names:
            raise NextvarError("a training needs at least one run")
        if self.budget is not None and not 0 < self.budget < math.inf:
            raise NextvarError(Option("budget"), f" must be a number of seconds above 0, not {self.budget}")
        if not 0 <= self.test_share < 1:
            raise NextvarError(
                Option("test_share"), f" must be at least 0 and below 1, not {self.test_share}"
            )
        if self.folds is not None and self.folds < 2:
            raise NextvarError(Option("folds"), f" must be at least 2, not {self.folds}")

    def settings_of(self, run: int) -> Settings:
        """The first run has the job's own seed, so asking for more runs does not change it."""
        seed = derive(self.settings.seed, "run", run) if run else self.settings.seed
        return replace(self.settings, seed=seed)


class Job(msgspec.Struct, frozen=True, kw_only=True):
    command: Literal["train", "compare", "reproduce"]
    sets: tuple[Origin, ...]
    solver: SolverOptions
    limits: Limits
    cost: Cost
    seed: int
    training: Training | None = None
    methods: tuple[str, ...] = ()  # the names of the orderings and policies given to `compare`
    protocol: str | None = None
    quick: bool = False
    cost_open: bool = False  # the user named none, so checks give way to nodes if an instance has none
    seeds: int = 1  # each method solves each instance with `seed` and those after it
    subject: str | None = None  # of the verdict; by default the costs choose it, and its baseline
    baseline: str | None = None
    after_training: bool = False  # a comparison that extends a training, whose sets and methods it has

    def __post_init__(self) -> None:
        if not 1 <= self.seeds <= MAX_SEEDS:
            raise NextvarError(Option("seeds"), f" must be from 1 to {MAX_SEEDS}, not {self.seeds}")
        check_seed(self.seed)
        if self.cost == "checks" and not self.solver.counts_checks:
            raise NextvarError(
                Option("cost", "checks"),
                " needs ",
                Option("propagation"),
                " fc or ac3: bitwise counts no checks",
            )

    def costing(self, cost: Count) -> Job:
        training = self.training and replace(
            self.training, settings=replace(self.training.settings, cost=cost)
        )
        return replace(self, cost=cost, training=training)

    @property
    def trained(self) -> bool:
        """Whether its first set is a training set."""
        return self.training is not None or self.after_training

    @property
    def label(self) -> str:
        subject = self.protocol or (self.training and self.training.settings.learner)
        return f"{self.command} {subject}" if subject else self.command


def training_job(
    training: Training, sets: tuple[Origin, ...], protocol: str | None = None, quick: bool = False
) -> Job:
    """A job that compares under the solver, limits and cost that it trains with."""
    settings = training.settings
    return Job(
        command="reproduce" if protocol else "train",
        sets=sets,
        solver=settings.solver,
        limits=settings.limits,
        cost=settings.cost,
        seed=settings.seed,
        training=training,
        protocol=protocol,
        quick=quick,
    )


def _lacks_checks(instance: str) -> str:
    return f"{instance} is not a binary network, and only those count checks"


def no_checks(instance: str) -> NextvarError:
    return NextvarError(
        Option("cost", "checks"), f": {_lacks_checks(instance)}; use ", Option("cost", "nodes")
    )


def nodes_instead(instance: str) -> str:
    return f"The cost is nodes: {_lacks_checks(instance)}."


def recordable(path: str) -> str:
    """A path that JSON can hold, which a name in a legacy encoding is not."""
    try:
        path.encode()
    except UnicodeEncodeError:
        raise NextvarError(f"{path!a}: a run cannot record a name that is not UTF-8; rename it") from None
    return path


class Member(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    sha256: str  # of a file's bytes; otherwise the instance's digest
    index: int = 0  # among generated or stored instances


class InstanceSet(msgspec.Struct, frozen=True):
    name: str
    origin: int  # its place in the job's `sets`
    members: tuple[Member, ...]
    folds: tuple[int, ...] = ()  # [member] the fold that holds it out, from 0, in a cross-validation


class Record(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    command: str
    created: str
    home: str | None = None  # where the folder was made: instance files are also sought relative to that
    versions: dict[str, str]
    seeds: dict[str, int]  # of each training run
    plugins: dict[str, str]  # each one's name and a hash of its file: opening a run never executes code
    job: Job
    notes: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()  # files that could not be read, and were left out
    instances: tuple[InstanceSet, ...] = ()  # empty until the sets are prepared
    pass_seconds: float = 0.0  # about how long one method takes on all of them; 0 if not known
