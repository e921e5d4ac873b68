"""How a search spends its time, as plain data. Importing this compiles nothing."""

import math
from functools import lru_cache

import msgspec
from msgspec.structs import replace

FOREVER = 1e15  # a length that no run reaches
EVERYONE = 1e6  # a shortlist that leaves no variable out
_MOST_WEIGHT = 64


class Weighted(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A linear score, of which the smallest wins. Each field is the weight of one trait."""

    def __post_init__(self) -> None:
        if not all(abs(weight) <= _MOST_WEIGHT for weight in msgspec.structs.astuple(self)):
            raise ValueError(f"a weight must be within ±{_MOST_WEIGHT}")

    def __bool__(self) -> bool:
        return any(msgspec.structs.astuple(self))

    def terms(self) -> dict[str, float]:
        return {name: weight for name, weight in msgspec.structs.asdict(self).items() if weight}

    def formula(self) -> str:
        terms = (f"{'−+'[w > 0]} {abs(w):g} {name.replace('_', '-')}" for name, w in self.terms().items())
        return " ".join(terms).removeprefix("+ ")


class VariableScore(Weighted, frozen=True):
    start: float = 0.0
    domain: float = 0.0
    pressure: float = 0.0
    look_ahead: float = 0.0
    doubt: float = 0.0
    noise: float = 0.0


class ValueScore(Weighted, frozen=True):
    start: float = 0.0
    rank: float = 0.0
    edge: float = 0.0
    damage: float = 0.0
    surprise: float = 0.0
    noise: float = 0.0


class Structure(Weighted, frozen=True):
    """Its traits are fixed by the model. A variable's score by any ordering is multiplied by 2 to this."""

    objective: float = 0.0
    load: float = 0.0
    sums: float = 0.0
    clauses: float = 0.0
    tables: float = 0.0
    globals: float = 0.0


class Stint(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The search between two restarts. `order` and `values` are what `auto` stands for during it."""

    order: str
    values: str = "lex"
    last_conflict: bool = False
    learn: bool = False  # a clause from each failure
    auxiliaries: bool = False  # an ordering may choose a variable that lowering made
    growth: float = 1.0  # of the restart interval, when this begins
    length: float = 1.0  # in intervals
    share: float = 1.0  # of the work, among rivals
    # The two scores decide while the summed log domain size is at least this share of the root's.
    gate: float = 0.0
    variable_score: VariableScore = VariableScore()
    shortlist: float = 1.5  # it weighs the variables whose score by `order` is within this factor of the best
    value_score: ValueScore = ValueScore()
    sharpness: float = 0.5  # of the look-ahead, as a scorer's
    sweeps: float = 1.0  # of belief propagation, for each decision
    walk: float = 0.0  # the share of all work that a local search gets, in a binary problem
    tabu: int = 0  # the steps for which that search shuns a value that it has left
    # Where there is an objective. Each bounds it in its own way, and makes the decisions that it can.
    relax: bool = False  # solve the linear relaxation at each node
    cores: bool = False  # assume that no term of a sum costs anything, and add up the sets of which one must

    def __post_init__(self) -> None:
        sizes = self.growth, self.length, self.share, self.shortlist, self.sharpness
        if not all(0 < size < math.inf for size in sizes):
            raise ValueError("a stint's growth, length, share, shortlist and sharpness must be above 0")
        if not (0 <= self.gate <= 1 and 0 <= self.walk < 1 and 0 <= self.sweeps <= _MOST_WEIGHT):
            raise ValueError(f"a stint's gate and walk must be shares, and its sweeps up to {_MOST_WEIGHT}")
        if not 0 <= self.tabu <= _MOST_WEIGHT:
            raise ValueError(f"a stint's tabu must be from 0 to {_MOST_WEIGHT}")

    @property
    def scores(self) -> bool:
        return bool(self.variable_score or self.value_score)

    @property
    def believes(self) -> bool:
        """Whether a score needs the marginals."""
        return bool(self.variable_score.doubt or self.value_score.surprise)

    @property
    def method(self) -> str:
        """The name of what it has to build first, if anything."""
        methods = {"cores": self.cores, "the linear relaxation": self.relax, "marginals": self.believes}
        return next((name for name, used in methods.items() if used), "")

    def parts(self) -> list[str]:
        within = f" within {self.shortlist:g}× of the best" * (self.shortlist < EVERYONE)
        extras = {
            "last-conflict": self.last_conflict,
            "learning": self.learn,
            "auxiliary variables too": self.auxiliaries,
            "the linear relaxation": self.relax,
            "cores": self.cores,
            f"variables{within} by {self.variable_score.formula()}": self.variable_score,
            f"values by {self.value_score.formula()}": self.value_score,
            f"scores above {self.gate:g} of the root": self.gate and self.scores,
            f"{self.sweeps:g} sweeps a decision": self.believes and self.sweeps != 1,
            f"local search for {self.walk:.0%} of the work": self.walk,
            f"tabu for {self.tabu} steps": self.walk and self.tabu,
        }
        return [self.order, f"{self.values} values", *(text for text, used in extras.items() if used)]


class ArrayRule(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What an expert would write of one of the model's arrays as a search annotation."""

    name: str
    priority: float = 0.0  # its variables' scores are 2 to this power times better
    tilt: float = 0.0  # and its first's that much better again than its last's
    across: float = 0.0  # its first column's than its last's
    middle: float = 0.0  # its middle's than its corners'
    direction: int = 0  # 1 tries its highest values first and -1 its lowest, whatever the stint's ordering

    def __post_init__(self) -> None:
        powers = self.priority, self.tilt, self.across, self.middle
        if not (all(abs(power) <= _MOST_WEIGHT for power in powers) and abs(self.direction) <= 1):
            raise ValueError(f"an array's powers must be within ±{_MOST_WEIGHT}, and its direction within ±1")

    def describe(self) -> str:
        parts = {
            "sooner" if self.priority > 0 else "later": self.priority,
            "from its start" if self.tilt > 0 else "from its end": self.tilt,
            "from its first column" if self.across > 0 else "from its last column": self.across,
            "from its middle" if self.middle > 0 else "from its edges": self.middle,
            "highest values first" if self.direction > 0 else "lowest values first": self.direction,
        }
        return f"{self.name} {' and '.join(text for text, used in parts.items() if used)}"


class Strategy(msgspec.Struct, frozen=True, cache_hash=True, omit_defaults=True, forbid_unknown_fields=True):
    """The `opening` stints once each, and then the `cycle` for ever.

    The intervals must grow without bound, which keeps the search complete whatever it forgets.
    """

    cycle: tuple[Stint, ...]
    opening: tuple[Stint, ...] = ()
    interval: float = 30.0  # the first one, in failures
    restarts: bool = True  # otherwise each stint goes on from where the one before it got to
    probing: bool = False  # after each restart, try single values at the root
    cliques: bool = False  # reason on not-equal cliques and interchangeable values
    random_ties: bool = False
    rivals: bool = False  # the stints keep an interval each, and take turns so that each gets its share
    reach: int = 0  # the network is revised only from domains of at most this many values; 0 is from all
    light: bool = False  # the optional kinds of constraint wait until their variables are fixed
    tables: bool = False  # small tables and automata are propagated as tables, not as clauses
    structure: Structure = Structure()
    arrays: tuple[ArrayRule, ...] = ()

    def __post_init__(self) -> None:
        if not self.cycle or not 0 < self.interval < math.inf or not 0 <= self.reach <= _MOST_WEIGHT:
            raise ValueError(f"a strategy needs stints, an interval above 0 and a reach up to {_MOST_WEIGHT}")

    @property
    def stints(self) -> tuple[Stint, ...]:
        return self.opening + self.cycle

    @property
    def annotated(self) -> bool:
        return bool(self.arrays or self.structure)

    def is_late(self, place: int) -> bool:
        """A minor rival sets up its method only at its first turn, so a short search never does."""
        stint = self.stints[place]
        return bool(place and self.rivals and self.restarts and stint.share < 1 and stint.method)

    def options(self) -> list[str]:
        """In words, what holds in all its stints."""
        growth = self.stints[0].growth
        extras = {
            f"restarts from {self.interval:g} failures, growing {growth:g}×": self.restarts,
            "no restarts": not self.restarts,
            "probing": self.probing,
            "cliques": self.cliques,
            "random ties": self.random_ties,
            f"arcs from domains of up to {self.reach}": self.reach,
            "light propagation": self.light,
            "tables kept": self.tables,
            f"scores times 2^({self.structure.formula()})": self.structure,
        }
        return [*(text for text, used in extras.items() if used), *(rule.describe() for rule in self.arrays)]

    def parts(self) -> list[str]:
        """In words: each thing that it does, in one stint or another. Minor rivals are only named."""
        minor = [stint for stint in self.stints if stint.share < 1 and self.rivals]
        stints = dict.fromkeys(part for stint in self.stints if stint not in minor for part in stint.parts())
        reserve = [f"{' and '.join(stint.method or stint.order for stint in minor)} in reserve"] * bool(minor)
        return [*stints, *self.options(), *reserve]

    def describe(self) -> str:
        return "; ".join(self.parts())

    @lru_cache(64)  # noqa: B019 (every solve asks, and a small one takes a millisecond in all)
    def with_each(self, **changes: object) -> Strategy:
        opening, cycle = (tuple(replace(s, **changes) for s in part) for part in (self.opening, self.cycle))
        return replace(self, opening=opening, cycle=cycle)


def _adaptive(turn: int, growth: float) -> Stint:
    values = "lex" if turn % 4 == 3 else "in-cliques"
    return Stint(("cacd", "dom/wdeg", "frba")[turn % 3], values, last_conflict=True, growth=growth)


STRUCTURED = Strategy(tuple(_adaptive(turn, 1.3) for turn in range(12)), probing=True, cliques=True)

# Restarts and last-conflict find a hard core quickly, but triple the tree where there is none. So once a
# problem that looks random has outlasted the opening, every other stint is a long, steady one.
_STEADY = Stint("dom/ddeg", "near-root", growth=2.0, length=100)
PATTERNLESS = replace(
    STRUCTURED,
    opening=STRUCTURED.cycle[:6],
    cycle=tuple(_adaptive(turn, 2.0) if turn % 2 else _STEADY for turn in range(6, 18)),
)

# On real models learning gains orders of magnitude or loses one, and nothing tells which in advance.
_PLAIN = (
    Stint("cacd", "best", last_conflict=True, growth=1.1),
    Stint("frba", "greedy", last_conflict=True, growth=1.1),
)
_LEARNING = (
    Stint("vsids", "saved", learn=True, auxiliaries=True, growth=1.01),
    Stint("dom/vsids", "best", learn=True, auxiliaries=True, growth=1.01),
)
PLAIN = Strategy(_PLAIN, interval=100, rivals=True)
MIXED = replace(PLAIN, cycle=(_LEARNING[0], _PLAIN[0], _LEARNING[1], _PLAIN[1]))
_BELIEVING = Stint(
    "dom/wdeg",
    "best",
    growth=1.1,
    share=0.4,
    gate=0.3,
    variable_score=VariableScore(doubt=1, noise=1),
    shortlist=EVERYONE,
    value_score=ValueScore(surprise=1),
    sweeps=0.3,
)
_BOUNDING = (replace(_LEARNING[0], relax=True, share=0.4), replace(_LEARNING[0], cores=True, share=0.4))
DECIDING = replace(MIXED, cycle=(*MIXED.cycle, _BELIEVING))
PACKING = replace(MIXED, cycle=(*MIXED.cycle, Stint("earliest", learn=True, growth=1.1, share=0.5)))
OPTIMISING = replace(MIXED, cycle=(*MIXED.cycle, *_BOUNDING))


def unbroken(strategy: Strategy) -> Strategy:
    """What is left of it without restarts: its first stint, and after 500 failures its longest."""
    first, longest = strategy.stints[0], max(strategy.stints, key=lambda stint: stint.length)
    opening, cycle = replace(first, length=1.0), replace(longest, length=FOREVER, growth=1.0)
    return replace(
        strategy,
        opening=(opening,),
        cycle=(cycle,),
        interval=501,
        restarts=False,
        probing=False,
        rivals=False,
    )
