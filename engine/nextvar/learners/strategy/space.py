"""The strategies that are tried: a few openings, and moves from the best one so far.

Each has one main stint, and perhaps some of the default's in reserve.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from nextvar.lowering.primitives import Kind
from nextvar.problem.instance import Instance
from nextvar.search.options import FAST
from nextvar.search.preparing import prepare
from nextvar.search.strategy import (
    EVERYONE,
    FOREVER,
    MIXED,
    STRUCTURED,
    ArrayRule,
    Stint,
    Strategy,
    Structure,
    ValueScore,
    VariableScore,
)

# Settings by the name of a field of the strategy or of its main stint. A score's weight is
# "variable_score.doubt", an array's "arrays.tilt.NAME", and "reserve" is the share of each stint in reserve.
Move = dict[str, str | bool | int | float]

_MOST_ARRAYS = 6
_GUARD = 0.03  # a reserve that costs little, and still answers where the main stint would never end


class Family(NamedTuple):
    """What the instances have in common, as far as it decides which choices are open."""

    binary: bool
    arrays: dict[str, int]  # the largest of those that all of them have, with their dimensions
    objective: bool = False
    network: bool = True
    optional: bool = False  # it has the kinds of constraint that may rest
    cumulative: bool = False

    @classmethod
    def of(cls, instances: Sequence[Instance]) -> Family:
        first = next((one for one in instances if not one.binary), instances[0])
        shared = [name for name in first.arrays if all(name in one.arrays for one in instances)]
        shared.sort(key=lambda name: -first.arrays[name].size)
        program = prepare(first, FAST).program
        kinds = set(program.kind.tolist() if program else ())
        return cls(
            first.binary,
            {name: first.arrays[name].ndim for name in shared[:_MOST_ARRAYS]},
            first.objective is not None,
            len(first.scopes) > 0,
            not kinds.isdisjoint((Kind.HALL, Kind.ENERGY)),
            Kind.CUMULATIVE in kinds,
        )


def moved(strategy: Strategy, move: Move, family: Family) -> Strategy:
    main, reserve = strategy.cycle[0], strategy.cycle[1].share if strategy.cycle[1:] else 0.0
    rules = {rule.name: rule for rule in strategy.arrays}
    for name, value in move.items():
        head, _, field = name.partition(".")
        if head == "reserve":
            reserve = float(value)
        elif head == "arrays":
            field, _, array = field.partition(".")
            rules[array] = replace(rules.get(array, ArrayRule(array)), **{field: value})
        elif head in Stint.__struct_fields__:
            main = replace(main, **{head: replace(getattr(main, head), **{field: value}) if field else value})
        else:
            value = replace(getattr(strategy, head), **{field: value}) if field else value
            strategy = replace(strategy, **{head: value})
    arrays = tuple(rule for name, rule in sorted(rules.items()) if rule != ArrayRule(name))
    return _tidied(replace(strategy, arrays=arrays), main, reserve, family)


def _tidied(strategy: Strategy, main: Stint, reserve: float, family: Family) -> Strategy:
    """Without the settings that would do nothing, so that equal searches are equal strategies."""
    usual, restarts = Stint(main.order), strategy.interval < FOREVER
    if restarts:
        main = replace(main, growth=max(main.growth, 1.01), learn=main.learn or "vsids" in main.order)
    else:  # then nothing can be learned or probed, and no rival gets a turn
        order = "dom/wdeg" if "vsids" in main.order else main.order
        main, reserve = replace(main, order=order, growth=1.0, learn=False, walk=0.0, cores=False), 0.0
    if main.order == "vsids":  # it has no scores to refine
        main, strategy = (
            replace(main, variable_score=VariableScore()),
            replace(strategy, structure=Structure()),
        )
    inert = {
        "gate": main.scores,
        "shortlist": main.variable_score,
        "sharpness": main.variable_score.look_ahead,
        "sweeps": main.believes,
        "tabu": main.walk,
    }
    main = replace(main, **{name: getattr(usual, name) for name, used in inert.items() if not used})
    rivals = STRUCTURED.cycle[:1] if family.binary else MIXED.cycle[:2]
    return replace(
        strategy,
        cycle=(main, *(replace(stint, share=reserve) for stint in rivals if reserve)),
        rivals=reserve > 0,
        restarts=restarts,
        probing=strategy.probing and restarts,
        cliques=strategy.cliques and family.binary,
        tables=(strategy.tables or main.believes) and not family.binary,
    )


_STEADY: Move = {"interval": FOREVER}
_RESTLESS: Move = {"interval": 100.0, "growth": 1.1, "random_ties": True, "reserve": _GUARD}
_LEARNING: Move = {"learn": True, "interval": 100.0, "growth": 1.01, "reserve": _GUARD}
_LOOKING_AHEAD: Move = {  # the scorer's best opening
    "variable_score.domain": 3.0,
    "variable_score.pressure": -1.5,
    "variable_score.look_ahead": 1.5,
    "shortlist": 1.5,
    "gate": 0.6,
}
_LIKELY_VALUES: Move = {"value_score.surprise": 1.0, "sweeps": 0.4}
_BELIEVING: Move = _LIKELY_VALUES | {
    "variable_score.doubt": 1.0,
    "variable_score.noise": 1.0,
    "shortlist": EVERYONE,
}
_WALKING: Move = {"walk": 0.9, "interval": 1000.0, "growth": 2.0, "reserve": 0.0}


def _opening_moves(family: Family) -> dict[str, Move]:
    if family.binary:
        return {
            "look-ahead": _STEADY | _LOOKING_AHEAD,
            "tabu walk": _WALKING | {"tabu": 10},
            "plain look-ahead": _STEADY
            | _LOOKING_AHEAD
            | {"order": "dom/ddeg", "values": "near-root", "reach": 4},
            "walk": _WALKING,
            "beliefs": _RESTLESS | _BELIEVING | {"order": "cacd", "gate": 0.5, "value_score.noise": 1.0},
            "restless": _RESTLESS
            | {"order": "cacd", "values": "promise", "last_conflict": True, "reserve": 0.0},
            "learning": _LEARNING | {"order": "vsids", "values": "saved", "reserve": 0.0},
            "steady": _STEADY | {"reach": 2},
        }
    clauses: Move = _LEARNING | {"order": "vsids", "values": "saved", "auxiliaries": True}
    bounding: dict[str, Move] = {"relaxation": clauses | {"relax": True}, "cores": clauses | {"cores": True}}
    profit: Move = {"values": "greedy", "structure.objective": -1.0, "structure.load": -1.0}
    return {
        "beliefs": _RESTLESS | _BELIEVING | {"sweeps": 0.15},
        "Booleans first": _LEARNING | {"order": "dom/vsids", "values": "best", "auxiliaries": True},
        "early beliefs": _RESTLESS
        | _BELIEVING
        | {"gate": 0.5, "sweeps": 0.25, "interval": 300.0, "light": family.optional},
        "learning": clauses,
        **(bounding if family.objective else {}),
        **({"left to right": _LEARNING | {"order": "earliest"}} if family.cumulative else {}),
        "restless": _RESTLESS | {"order": "cacd", "values": "best", "last_conflict": True},
        **({"profit first": _STEADY | profit} if family.objective else {}),
        "likely values": _LEARNING | _LIKELY_VALUES | {"order": "dom/vsids", "values": "saved", "gate": 0.3},
        "greedy": _RESTLESS | {"order": "frba", "values": "greedy", "last_conflict": True},
        "own variables": _LEARNING | {"order": "dom/vsids", "values": "saved"},
        "in order": _LEARNING | {"order": "lex", "values": "greedy"},
        "highest first": _STEADY | {"order": "mrv", "values": "highest"},
    }


def openings(family: Family) -> dict[str, Strategy]:
    """Those likeliest to win come first, in case the budget has no room for all."""
    plainest = Strategy((Stint("dom/wdeg"),), cliques=True)
    return {name: moved(plainest, move, family) for name, move in _opening_moves(family).items()}


def _each(name: str, *values: str | bool | float) -> list[Move]:
    return [{name: value} for value in values]


def _scaled(name: str, now: float, factor: float, low: float, high: float) -> list[Move]:
    return _each(name, *(float(f"{min(high, max(low, size)):.2g}") for size in (now / factor, now * factor)))


def _weights(
    name: str, now: VariableScore | ValueScore | Structure, **first: tuple[float, ...]
) -> list[Move]:
    """Weights in use are scaled or dropped, and the others brought in at their `first` values."""
    moves = [
        move
        for trait, values in first.items()
        if not getattr(now, trait)
        for move in _each(f"{name}.{trait}", *values)
    ]
    for trait, weight in now.terms().items():
        moves += [*_scaled(f"{name}.{trait}", weight, 1.7, -32, 32), {f"{name}.{trait}": 0.0}]
    return moves


def _menus(strategy: Strategy, family: Family) -> Iterator[tuple[float, list[Move]]]:
    """Kinds of move, each with how often it is worth trying."""
    main, general = strategy.cycle[0], not family.binary or strategy.cycle[0].learn
    orders = [
        "dom/wdeg",
        "cacd",
        "frba",
        "chs",
        "pick/dom",
        "mrv",
        *(("lex",) if general else ("dom/ddeg", "brelaz")),
    ]
    yield 3, _each("order", *orders, *["vsids", "dom/vsids"] * main.learn, *["earliest"] * family.cumulative)
    values = ("greedy", "best", "saved") if general else ("min-conflicts", "promise", "near-root", "belief")
    yield 2, _each("values", "lex", "highest", *values)
    switches = {
        "last_conflict": main.last_conflict,
        "probing": strategy.probing,
        "random_ties": strategy.random_ties,
    }
    if family.binary:
        switches |= {"cliques": strategy.cliques}
    else:
        switches |= {"learn": main.learn, "auxiliaries": main.auxiliaries, "tables": strategy.tables}
    if family.objective:
        switches |= {"relax": main.relax, "cores": main.cores}
    yield 3, [{name: not now} for name, now in switches.items()]
    if strategy.restarts:
        yield 2, _scaled("interval", strategy.interval, 4, 2, 1e6)
        yield 1, [*_each("growth", 1.01, 1.1, 1.5), _STEADY]
        yield 0.5, _each("reserve", _GUARD, 0.3, 1.0)
    else:
        yield 0.5, [_RESTLESS, _LEARNING, {"interval": 3000.0, "growth": 2.0}]
    yield 1.5 * family.network, _each("reach", 0, 1, 2, 3, 4, 6)
    yield 1.5 * family.optional, _each("light", not strategy.light)
    if main.walk:
        yield 20 * main.walk, [*_each("walk", 0.0, 0.3, 0.6, 0.98), *_each("tabu", 0, 2, 5, 10, 20)]
    elif not general:
        yield 0.5, [(Move() if strategy.restarts else _WALKING) | {"walk": share} for share in (0.1, 0.4)]
    yield 1, [_BELIEVING, _LIKELY_VALUES, *[_LOOKING_AHEAD] * family.network]
    yield (
        1 + 2 * bool(main.value_score),
        _weights(
            "value_score",
            main.value_score,
            rank=(-1, 1),
            edge=(-1, 1),
            noise=(1,),
            start=(2,) * family.objective,
            damage=(1,) * family.network,
        ),
    )
    if main.variable_score:
        yield 3, _weights("variable_score", main.variable_score, start=(1,), domain=(-1, 1), noise=(1,))
        yield 1.5 * (main.shortlist < EVERYONE), _each("shortlist", 1.15, 1.3, 1.5, 2.0, 3.0)
        yield 1 * bool(main.variable_score.look_ahead), _scaled("sharpness", main.sharpness, 1.5, 0.1, 2)
    if main.scores:
        yield (
            3,
            _each(
                "gate", *(round(min(0.95, max(0, main.gate + step)), 2) for step in (-0.2, -0.1, 0.1, 0.2))
            ),
        )
    yield 3 * main.believes, _scaled("sweeps", main.sweeps, 2.5, 0.01, 8)
    if not family.binary:
        traits = dict.fromkeys(Structure.__struct_fields__[not family.objective :], (-1.0, 1.0))
        yield (
            1 + family.objective + bool(strategy.structure),
            _weights("structure", strategy.structure, **traits),
        )
    for name, dimensions in family.arrays.items():
        moves = [
            *_each(f"arrays.direction.{name}", -1, 0, 1),
            *_each(f"arrays.middle.{name}", -4.0, 0.0, 4.0),
        ]
        for field in ("tilt", "across")[: min(2, dimensions)]:
            moves += _each(f"arrays.{field}.{name}", -32.0, -2.0, 0.0, 2.0, 32.0)
        if len(family.arrays) > 1:
            moves += _each(f"arrays.priority.{name}", -16.0, -2.0, 0.0, 2.0, 16.0) * 2
        yield (0.5 if family.binary else 4) / len(family.arrays), moves


def neighbours(
    strategy: Strategy, family: Family, tried: set[Strategy], count: int, random: np.random.Generator
) -> dict[Strategy, Move]:
    """New ones that are one move away, or more once those run short."""
    chances, menus = zip(*_menus(strategy, family), strict=True)
    found: dict[Strategy, Move] = {}
    for attempt in range(30 * count):
        steps, move = 1 + attempt // (10 * count) + (random.random() < 0.2), Move()
        for kind in random.choice(len(menus), steps, p=np.divide(chances, sum(chances))):
            move |= menus[kind][int(random.integers(len(menus[kind])))]
        if (candidate := moved(strategy, move, family)) not in tried | {strategy} and len(found) < count:
            found.setdefault(candidate, move)
    return found


def ablations(strategy: Strategy, family: Family) -> list[Strategy]:
    """It, less one of its choices each."""
    main = strategy.cycle[0]
    moves: list[Move] = [{"order": "dom/wdeg"}, {"values": "lex"}, {"gate": 0.0}, {"walk": 0.0}, {"reach": 0}]
    for switch in (
        "last_conflict",
        "learn",
        "auxiliaries",
        "relax",
        "cores",
        "probing",
        "random_ties",
        "light",
        "tables",
    ):
        moves.append({switch: False})
    moves.append(_STEADY if strategy.restarts else _RESTLESS | {"random_ties": strategy.random_ties})
    scores = {
        "variable_score": main.variable_score,
        "value_score": main.value_score,
        "structure": strategy.structure,
    }
    moves += [{f"{name}.{trait}": 0.0 for trait in score.terms()} for name, score in scores.items()]
    moves += [
        {f"arrays.{field}.{rule.name}": 0 for field in ArrayRule.__struct_fields__[1:]}
        for rule in strategy.arrays
    ]
    return [one for one in dict.fromkeys(moved(strategy, move, family) for move in moves) if one != strategy]
