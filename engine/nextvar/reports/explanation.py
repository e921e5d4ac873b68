"""What a policy does, in words and formulas, with every term defined."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from nextvar.orderings import registry
from nextvar.orderings.registry import Action
from nextvar.policies.files import Order, own_solver, resolve
from nextvar.policies.policy import Expert, Fixed, Network, Policy, RandomChoice, RuleTable, Scorer
from nextvar.reports import definitions, regions, searches
from nextvar.reports.prose import Blocks, defined, paragraph, table
from nextvar.reports.regions import Region, Selector
from nextvar.search import strategy as strategies
from nextvar.search.options import FAST, SolverOptions
from nextvar.search.strategy import Stint, Strategy

_FEATURES = "Features, each 0 where it would divide by 0"
_ORDERINGS = "Orderings' scores; the smallest wins, and dividing by 0 gives the worst"


def explanation(order: Order | os.PathLike[str]) -> str:
    policy = resolve(Path(order) if isinstance(order, os.PathLike) else order)
    origin = [f"Learned by {policy.learner}." if policy.learner else "", policy.note]
    if policy.solver and not own_solver(policy):
        origin.append(f"It was trained under the solver {policy.solver.describe()}.")
    return "\n\n".join(filter(None, [paragraph(" ".join(filter(None, origin))), *_body(policy)]))


def _body(policy: Policy) -> Blocks:
    match policy:
        case Fixed(solver=SolverOptions(strategy=Strategy() as strategy)):
            yield from searches.choices(strategy, policy.worth or ())
            yield from _stint_terms(strategy, [one for one in strategy.stints if one.share >= 1])
            return
        case Fixed() if own_solver(policy):
            yield from _plain_solve()
            return
        case RuleTable(solver=SolverOptions(strategy=Strategy() as strategy)):
            taken = {policy.actions[place]: policy.stints[place] for place in policy.places_taken()}
            yield from _rules(policy)
            yield from searches.menu(strategy, taken)
            yield from _stint_terms(strategy, list(taken.values()), policy.features * (len(taken) > 1))
            return
        case Fixed():
            yield paragraph(
                f"At every decision it branches on the free variable that {policy.order} ranks first."
            )
        case RandomChoice():
            yield paragraph(
                f"At every decision it draws one of these, uniformly: {', '.join(policy.actions)}."
            )
        case RuleTable():
            yield from _rules(policy)
        case Network():
            yield from _network(policy)
        case Scorer():
            yield from _scorer(policy)
    yield from _terms(policy)


def _plain_solve() -> Blocks:
    yield "It is plain `solve`, which takes one of these searches."
    defaults = {
        "a binary instance": strategies.STRUCTURED,
        "one that looks random": strategies.PATTERNLESS,
        "any other with an objective": strategies.OPTIMISING,
        "any other with cumulative tasks": strategies.PACKING,
        "the rest": strategies.DECIDING,
    }
    yield defined("Its search on", {kind: search.describe() for kind, search in defaults.items()})


def _rules(policy: RuleTable) -> Blocks:
    if len(taken := policy.places_taken()) == 1:
        yield paragraph(f"Whatever the state, its rules take {policy.actions[taken[0]]}.")
        return
    best = f"Of the rules nearer than {policy.radius:g}, the best in performance fires. With none so near, "
    yield paragraph(
        f"It has {len(policy.rules):,} rules, each a point among the features and an action. At every "
        f"{'restart' if policy.stints else 'decision'} it measures the features. "
        f"{best + 'the' if policy.radius else 'The'} nearest rule fires. "
        "Distance is Euclidean, and ties go to the earlier rule."
    )
    if regions.follows_searches(policy):
        yield "The policy file lists them under `rules`, with each action as a place in `actions`."
    else:
        rows = [
            [*(f"{value:.6g}" for value in (*rule.condition, rule.performance)), policy.actions[rule.action]]
            for rule in policy.rules
        ]
        yield table([*policy.features, "performance", "action"], rows)
    yield from _regions(policy)


def _network(policy: Network) -> Blocks:
    sizes = "-".join(map(str, [len(policy.features), *map(len, policy.layers)]))
    yield paragraph(
        f"It is a {sizes} network. At every decision its inputs are the features. A unit's sum is its bias "
        "plus its weights times the outputs of the layer before, and its output is 1 / (1 + exp(-sum)). "
        "The action with the largest sum in the last layer is taken, the first of equals."
    )
    inputs: Sequence[str] = policy.features
    for depth, layer in enumerate(policy.layers, 1):
        last = depth == len(policy.layers)
        units = policy.actions if last else [f"h{depth}.{unit + 1}" for unit in range(len(layer))]
        rows = [[unit, *(f"{weight:.6g}" for weight in row)] for unit, row in zip(units, layer, strict=True)]
        yield table([f"layer {depth}", *inputs, "bias"], rows)
        inputs = units
    yield from _regions(policy)


def _regions(policy: Selector) -> Blocks:
    if not policy.features:
        return
    states, fresh = regions.draw_states(policy, 0), regions.draw_states(policy, 1)
    merged, taken = regions.merge(states, regions.decide(policy, states)), regions.decide(policy, fresh)
    rows, agreed = [], 0
    for region in sorted(merged, key=lambda region: -region.holds(fresh).sum()):
        agrees = taken[region.holds(fresh)] == region.action
        agreed += int(agrees.sum())
        shares = f"{len(agrees) / len(fresh):.0%}", f"{agrees.mean():.0%}" if len(agrees) else "-"
        rows.append([_where(region, policy.features), policy.actions[region.action], *shares])
    drawn = "uniformly, so a search may meet other ones more often"
    if regions.follows_searches(policy):
        drawn = f"around its rules (deviation {regions.SPREAD:g}), which lie where its searches have been"
    yield paragraph(
        f"Merged into regions, it is the table below, which takes the policy's action in "
        f"{agreed * 1000 // len(fresh) / 10:g}% of {len(fresh):,} states that it was not fitted to. They "
        f"are drawn {drawn}."
    )
    yield table(["where", "action", "states", "agrees"], rows)


def _where(region: Region, features: Sequence[str]) -> str:
    bounds = [
        f"{low:g} <= {name} < {high:g}"
        if low > 0 and high < 1
        else f"{name} >= {low:g}"
        if low > 0
        else f"{name} < {high:g}"
        for name, low, high in zip(features, region.low, region.high, strict=True)
        if np.isfinite([low, high]).any()
    ]
    return " and ".join(bounds) or "everywhere"


def _scorer(policy: Scorer) -> Blocks:
    if len(policy.experts) > 1:
        yield paragraph(
            f"It has {len(policy.experts)} experts. At the first decision it measures the features, and the "
            "expert with the nearest centre, by Euclidean distance, decides for the whole search."
        )
    for number, expert in enumerate(policy.experts, 1):
        if len(policy.experts) > 1:
            centre = ", ".join(
                f"{name} {at:g}" for name, at in zip(policy.features, expert.centre, strict=True)
            )
            yield paragraph(f"Expert {number}, with its centre at {centre}:")
        yield from _expert(expert, _values(policy, expert.start))


def _weights(expert: Expert) -> dict[str, float]:
    """Those that can change a score."""
    idle = () if expert.belief_levels else definitions.BELIEF_TRAITS
    return {trait: weight for trait, weight in expert.weights.items() if weight and trait not in idle}


def _expert(expert: Expert, values: str) -> Blocks:
    order = Action.of(expert.start).order
    if not (weights := _weights(expert)):
        yield paragraph(f"At every decision it takes {order}, with {values} values.")
        return
    yield paragraph(f"It branches on the free variable with the smallest score, with {values} values.")
    terms = [
        f"{'-' if w < 0 else '+'} {abs(w):g} × {name}"
        for name, w in sorted(weights.items(), key=lambda t: -abs(t[1]))
    ]
    yield "  score(x) = " + f"\n{'':13}".join(terms)
    exponents = zip(("alpha", "beta", "sigma", "gamma"), expert.shape, strict=True)
    constants = [f"The starting ordering is {order}."] if "start" in weights else []
    if any("P(x" in definitions.TRAITS[trait] for trait in weights):
        constants.append(
            f"Its exponents are {', '.join(f'{name} = {value:g}' for name, value in exponents)}."
        )
    if weights.keys() & definitions.BELIEF_TRAITS:
        constants.append(
            f"The belief terms are 0 once the search has assigned {expert.belief_levels} variables."
        )
    yield paragraph(" ".join(constants))


def _values(policy: Policy, action: str) -> str:
    """As `solve` plays it."""
    solver = policy.solver or FAST
    return solver.values or Action.of(action).values or solver.default_values


def _terms(policy: Policy) -> Blocks:
    actions, experts = policy.actions_taken(), policy.experts if isinstance(policy, Scorer) else ()
    weighed = {trait for expert in experts for trait in _weights(expert)}
    looks = len(experts) > 1 if experts else len(actions) > 1
    values = {action: _values(policy, action) for action in actions}
    sections = {
        "Terms of the score": {name: text for name, text in definitions.TRAITS.items() if name in weighed},
        _FEATURES: _look_up(policy.feature_names() if looks else (), definitions.FEATURES, registry.FEATURES),
        _ORDERINGS: _look_up(
            (Action.of(action).order for action in actions), definitions.SCORES, registry.ORDERINGS
        ),
        "Value orderings": _look_up(values.values(), definitions.VALUES, registry.VALUE_ORDERINGS),
    }
    if not experts and (
        unpaired := {used for action, used in values.items() if not Action.of(action).values}
    ):
        some = "Unless an action names another after a +, its" if "+" in "".join(actions) else "Its"
        yield paragraph(f"{some} value ordering is {unpaired.pop()}.")
    yield from _with_symbols(sections, bool(policy.solver and policy.solver.random_ties))


def _with_symbols(sections: Mapping[str, Mapping[str, str]], random_ties: bool) -> Blocks:
    text, symbols = " ".join(text for terms in sections.values() for text in terms.values()), {}
    for symbol, meaning in definitions.SYMBOLS.items():
        name, bracket, _ = symbol.partition("(")
        if re.search(rf"\b{name}\(" if bracket else rf"\b{name}\b", text):
            text, symbols[symbol] = f"{text} {meaning}", meaning
    yield from (defined(title, terms) for title, terms in {**sections, "Symbols": symbols}.items() if terms)
    winner = "the first in a random order, drawn again at restarts," if random_ties else "the first declared"
    yield paragraph(definitions.NOTATION.format(winner=winner))


def _stint_terms(strategy: Strategy, stints: Sequence[Stint], features: Sequence[str] = ()) -> Blocks:
    orders, values = ([getattr(stint, part) for stint in stints] for part in ("order", "values"))
    yield from _with_symbols(
        {
            **searches.terms(strategy, stints),
            _FEATURES: _look_up(features, definitions.FEATURES, registry.FEATURES),
            _ORDERINGS: _look_up(orders, definitions.SCORES, registry.ORDERINGS),
            "Value orderings": _look_up(values, definitions.VALUES, registry.VALUE_ORDERINGS),
        },
        strategy.random_ties,
    )


def _look_up(
    names: Iterable[str], exact: Mapping[str, str], known: Mapping[str, registry.Entry]
) -> dict[str, str]:
    return {
        name: f"from the plug-in {one.plugin}: {one.summary}"
        if (one := known[name]).plugin
        else exact.get(name, one.summary)
        for name in names
    }
