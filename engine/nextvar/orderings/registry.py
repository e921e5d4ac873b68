"""Every variable ordering, value ordering and state feature, by name. Importing this compiles nothing."""

import difflib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from nextvar.compiler.pieces import Piece
from nextvar.compiler.structs import Routine
from nextvar.errors import NextvarError
from nextvar.orderings import (
    adaptive,
    belief,
    conflicts,
    earliest,
    features,
    phases,
    picks,
    profile,
    pruning,
    values,
    variables,
)
from nextvar.orderings.rotation import rotate_orderings, rotate_values
from nextvar.search.state import Search


@dataclass(frozen=True)
class Entry:
    summary: str
    # An ordering scores the free variables, a value ordering the choice's values, a feature the state.
    link: Callable[[Search], Routine[[Search], Any]]
    letter: str = ""  # an ordering's mark, wherever there is room for one character
    plugin: str | None = None  # the file that defined it
    displaced: Entry | None = None  # the built-in whose name that plug-in took

    @property
    def original(self) -> Entry:
        """What the name means to a strategy, which no plug-in changes."""
        return self.displaced or self


def built_in(piece: Piece[..., Any], summary: str, letter: str = "") -> Entry:
    return Entry(summary, lambda search: search.link(piece), letter)


def _linked(s: Search, registry: dict[str, Entry], names: list[str]) -> list[Routine[[Search], None]]:
    if "auto" in names:
        raise NextvarError("a strategy's stint cannot be 'auto', which stands for the stint's own choice")
    linked = {name: look_up(registry, name).original.link(s) for name in dict.fromkeys(names)}
    return [linked[name] for name in names]


def _link_stint_orderings(s: Search) -> Routine[[Search], None]:
    return rotate_orderings(s, _linked(s, ORDERINGS, [stint.order for stint in s.strategy.stints]))


def _link_stint_values(s: Search) -> Routine[[Search], None]:
    return rotate_values(s, _linked(s, VALUE_ORDERINGS, [stint.values for stint in s.strategy.stints]))


ORDERINGS: dict[str, Entry] = {
    "mrv": built_in(variables.mrv, "smallest domain", "M"),
    "ens": built_in(variables.ens, "leaves the most expected solutions", "E"),
    "mfd": built_in(variables.mfd, "most live constraints", "F"),
    "kappa": built_in(variables.kappa, "leaves the least constrained problem", "K"),
    "rho": built_in(variables.rho, "leaves the highest solution density", "R"),
    "brelaz": built_in(variables.brelaz, "smallest domain, then most live constraints", "B"),
    "mc": built_in(variables.mc, "most forbidden pairs", "C"),
    "mff": built_in(variables.mff, "smallest domain, then most forbidden pairs", "X"),
    "lex": built_in(variables.lex, "declaration order", "L"),
    "random": built_in(variables.random, "a seeded random variable", "Z"),
    "dom/ddeg": built_in(variables.dom_ddeg, "smallest domain per live constraint", "D"),
    "dom/tdeg": built_in(variables.dom_tdeg, "smallest domain per summed tightness", "T"),
    "dom/wdeg": built_in(adaptive.dom_wdeg, "smallest domain per failure-weighted constraint", "W"),
    "cacd": built_in(adaptive.cacd, "dom/wdeg, with failures weighed by arity and domain size", "A"),
    "frba": built_in(adaptive.frba, "highest and latest failure rate per value", "Q"),
    "vsids": built_in(adaptive.vsids, "most involved in recent failures, where clauses are learned", "V"),
    "dom/vsids": built_in(adaptive.dom_activity, "smallest domain per such involvement", "Y"),
    "activity": built_in(pruning.activity, "most often pruned of late, per value", "N"),
    "impact": built_in(pruning.impact, "its values have left the least of the search space", "I"),
    "chs": built_in(conflicts.chs, "smallest domain per constraint weighted by recent failures", "H"),
    "pick/dom": Entry(
        "most often pruned others on the way to a failure, per value", picks.link_pick_dom, "P"
    ),
    "conflict": built_in(conflicts.conflict_order, "failed most recently, else smallest domain", "O"),
    "earliest": built_in(earliest.earliest, "the task that can start first, else smallest domain", "S"),
    "auto": Entry(
        "the strategy's orderings in turn, from restart to restart",
        _link_stint_orderings,
        "U",
    ),
}

VALUE_ORDERINGS: dict[str, Entry] = {
    "lex": built_in(values.lowest_first, "lowest value first"),
    "min-conflicts": built_in(values.min_conflicts, "fewest conflicts with the neighbours' values"),
    "promise": built_in(values.promise, "largest product of the neighbours' surviving shares"),
    "belief": built_in(belief.belief, "largest marginal by belief propagation near the root, then promise"),
    "auto": Entry(
        "the strategy's value orderings in turn",
        _link_stint_values,
    ),
    "highest": built_in(values.highest_first, "highest value first"),
    "near-root": built_in(belief.near_root, "belief or promise in the top four levels, then lex"),
    "in-cliques": built_in(values.promise_in_cliques, "promise if the problem has cliques, else lex"),
    "greedy": built_in(phases.greedy, "the bound that the objective wants; lex if all is binary"),
    "best": built_in(phases.best_so_far, "its value in the best solution so far, else greedy"),
    "saved": built_in(phases.saved, "greedy where the objective cares, else its best or latest value"),
    "impact": built_in(pruning.least_impact, "the value that has left the most of the search space"),
}
PAIRED_VALUES = ("lex", "min-conflicts", "promise", "belief", "auto")  # what learners try with an ordering

FEATURES: dict[str, Entry] = {
    "density": built_in(features.density, "p1: live constraints per pair of free variables"),
    "tightness": built_in(features.tightness, "p2: forbidden share of the live pairs"),
    "variables": built_in(features.variables, "share of the variables left"),
    "values": built_in(features.values, "share of the domain values left"),
    "constraints": built_in(features.constraints, "share of the constraints left"),
    "large": built_in(features.large, "share of live constraints with tightness above 2/3"),
    "medium": built_in(features.medium, "share with tightness from 1/3 to 2/3"),
    "small": built_in(features.small, "share with tightness below 1/3"),
    "rho": built_in(features.rho, "geometric mean of the constraints' allowed shares"),
    "kappa": built_in(features.kappa, "constrainedness κ, as κ / (1 + κ)"),
    "elapsed": built_in(features.elapsed, "the work so far, on a logarithmic scale"),
    "not-equal": built_in(profile.not_equal, "share of not-equal constraints at the root"),
    "root-tightness": built_in(profile.root_tightness, "mean tightness at the root"),
    "spread": built_in(profile.spread, "how much tightness varies at the root"),
    "ragged": built_in(profile.ragged, "how far the domains fall short of the largest"),
}

REGISTRIES = {"ordering": ORDERINGS, "value ordering": VALUE_ORDERINGS, "feature": FEATURES}


def look_up(registry: dict[str, Entry], name: str) -> Entry:
    if name in registry:
        return registry[name]
    kind = next(kind for kind, known in REGISTRIES.items() if known is registry)
    close = difflib.get_close_matches(name.lower(), registry, n=1)
    hint = f"did you mean '{close[0]}'?" if close else f"choose from {', '.join(registry)}"
    raise NextvarError(f"unknown {kind} '{name}': {hint}")


class Action(NamedTuple):
    """An ordering, perhaps with a value ordering. Files and users spell the pair 'kappa+promise'."""

    order: str
    values: str | None = None

    @classmethod
    def of(cls, text: str) -> Self:
        order, _, values = text.partition("+")
        return cls(order, values or None)

    def __str__(self) -> str:
        return f"{self.order}+{self.values}" if self.values else self.order

    def checked(self) -> Self:
        """Itself, if both its names are known."""
        look_up(ORDERINGS, self.order)
        if self.values:
            look_up(VALUE_ORDERINGS, self.values)
        return self
