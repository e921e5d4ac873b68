"""A strategy for people: what it chose, what each choice is worth, and what its terms mean."""

from collections.abc import Mapping, Sequence
from functools import partial

from nextvar.policies.policy import Worth
from nextvar.reports import definitions
from nextvar.reports.prose import Blocks, defined, paragraph
from nextvar.reports.tables import show
from nextvar.search.strategy import Stint, Strategy, Weighted

_VARIABLES = {
    "start": "the log of x's score by the ordering, or minus the log of its size if it is negative",
    "domain": definitions.TRAITS["domain"],
    "pressure": definitions.TRAITS["pressure"],
    "look-ahead": definitions.TRAITS["look-ahead"],
    "doubt": "log((1 - M) / M), where M is the largest marginal m(x, v)",
    "noise": "a fresh uniform number from 0 to 1",
}
_VALUES = {
    "start": "0 for the value that the value ordering would pick, else 1",
    "rank": "v's place among x's values, from 0 for the lowest to 1 for the highest",
    "edge": "|2 × rank - 1|",
    "damage": "the sum, over free neighbours in the network, of -log(the share of values that allow v)",
    "surprise": "-log m(x, v)",
    "noise": _VARIABLES["noise"],
}
_SHARE = "log(1/64 + x's share / the mean share of those that have one); a term's share is its range over {}"
_STRUCTURE = {
    "objective": _SHARE.format("the objective's"),
    "load": _SHARE.format("its linear constraint's, and x's shares add up"),
    "sums": "log(1 + the linear inequalities on x)",
    "clauses": "log(1 + the clauses on x)",
    "tables": "log(1 + the tables on x, binary ones included)",
    "globals": "log(1 + the other constraints on x)",
}


def choices(strategy: Strategy, worth: Sequence[Worth]) -> Blocks:
    yield "\n".join(["It is a whole search:", *(paragraph(part, "  ", "    ") for part in strategy.parts())])
    if not worth:
        return
    yield paragraph(
        f"Each choice was undone in turn, on {worth[0].instances:,} of the validation instances. The work "
        "then changed by these factors: geometric means with 90% intervals, a slow solve being cut short."
    )
    ratio = partial(show, kind="ratio")
    rows = (
        paragraph(
            f"without {'; '.join(one.choice)}" + f", and with {'; '.join(one.instead)}" * bool(one.instead),
            f"{ratio(one.ratio):>8}×  {f'{ratio(one.low)} to {ratio(one.high)}':14}  ",
            " " * 27,
        )
        for one in sorted(worth, key=lambda one: -one.ratio)
    )
    yield "\n".join(rows)


def menu(strategy: Strategy, taken: Mapping[str, Stint]) -> Blocks:
    yield defined("Its actions", {name: "; ".join(stint.parts()) for name, stint in taken.items()})
    yield paragraph(f"In all of them: {'; '.join(strategy.options())}.")


def _used(scores: Sequence[Weighted], meanings: Mapping[str, str]) -> dict[str, str]:
    names = {name.replace("_", "-") for score in scores for name in score.terms()}
    return {name: meaning for name, meaning in meanings.items() if name in names}


def terms(strategy: Strategy, stints: Sequence[Stint]) -> dict[str, dict[str, str]]:
    """Definitions, under their headings."""
    ahead = next(
        (one for one in stints if one.variable_score.look_ahead or one.variable_score.pressure), None
    )
    words = {
        "scores": (
            any(stint.gate and stint.scores for stint in stints),
            "they decide while the sum of log d over the free variables is above that share of the root's. "
            "Below it, the ordering and the value ordering do",
        ),
        "look-ahead": (
            ahead,
            f"sigma = {ahead and ahead.sharpness} and gamma = -0.2. I(y) is not as under Symbols, but 1 / "
            "y's score by the ordering, scaled to a mean of 1",
        ),
        "m(x, v)": (
            any(stint.believes for stint in stints),
            "the share of solutions with x = v, as loopy belief propagation estimates it over sums, "
            "counts, clauses, allDifferent and tables. Messages stay between decisions, and each sweep moves "
            "them half way",
        ),
        "local search": (
            any(stint.walk for stint in stints),
            "min-conflicts steps on a full assignment. Once it has a solution, the search takes its values",
        ),
        "linear relaxation": (
            any(stint.relax for stint in stints),
            "solved at each node, to bound the objective. The most active fractional variable is rounded",
        ),
        "cores": (
            any(stint.cores for stint in stints),
            "each term of the objective is assumed to be at its least; sets that cannot be are summed (OLL)",
        ),
        "reserve": (
            strategy.rivals and any(stint.share < 1 for stint in stints),
            f"at restarts these take turns with it, each for {strategy.stints[-1].share:g} of its work",
        ),
        "arcs": (strategy.reach, "a binary constraint is revised only from a variable with so few values"),
        "light": (strategy.light, "no Hall intervals for allDifferent, and no overload check for tasks"),
        "tables": (strategy.tables, "small tables and automata are not turned into clauses"),
    }
    rules = {
        rule.name: f"a score is divided by 2^({rule.priority:g} - {rule.tilt:g} t - {rule.across:g} c - "
        f"{rule.middle:g} e), where t goes from 0 to 1 along the array, c along a row, and e from its "
        "middle out"
        for rule in strategy.arrays
    }
    return {
        "Terms of the variables' score; the smallest wins": _used(
            [s.variable_score for s in stints], _VARIABLES
        ),
        "Terms of the values' score; the smallest goes first": _used(
            [s.value_score for s in stints], _VALUES
        ),
        "Terms of the model's structure": _used([strategy.structure], _STRUCTURE),
        "Arrays": rules,
        "Words": {word: meaning for word, (used, meaning) in words.items() if used},
    }
