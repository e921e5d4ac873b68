"""A stint's learned scores, at a price that can pay: only near the root, and only for likely variables.

A cheap ordering scores first. The gate is open while the summed log domain size is above a share of the
root's. The shortlist is the variables whose score is within a factor of the best.
"""

import math
from collections.abc import Mapping
from typing import Self

from msgspec.structs import astuple

from nextvar.compiler.chance import uniform
from nextvar.compiler.dialect import subroutine
from nextvar.compiler.pieces import Piece
from nextvar.compiler.rough import rough_log2
from nextvar.compiler.structs import Floats, Routine, Struct, call
from nextvar.lowering.atoms import NO_ATOM, is_true_of
from nextvar.orderings.measure import log2
from nextvar.orderings.selection import begin_scoring_values, to_score
from nextvar.orderings.traits import LOOK_AHEAD, PRESSURE, Branches, look_ahead, value_domain_sizes
from nextvar.orderings.values import score_against_neighbours
from nextvar.search.problem import NONE, base_of, is_wide
from nextvar.search.state import Part, Search
from nextvar.search.strategy import EVERYONE, Stint
lazy from nextvar.orderings.marginals import believe, doubt, surprise

_START, _DOMAIN, _PRESSURE, _LOOK_AHEAD, _DOUBT, _NOISE = range(6)  # as in a `VariableScore`
_RANK, _EDGE, _DAMAGE, _SURPRISE = range(1, 5)  # and in a `ValueScore`
_CURVATURE = -0.2  # as in the scorer's best opening
_FIRST_SWEEPS = 6


class Gate(Part):
    heights: Floats  # [stint]
    sweeps: Floats  # [stint] 0 if its scores do not need the marginals
    # Of the marginals, if any stint needs them:
    believe: list[Routine[[Search, int], None]]
    doubt: list[Routine[[Search, int], float]]
    surprise: list[Routine[[Search, int], float]]
    owed: float  # sweeps

    root_bits: float  # negative before the first decision
    bits: float
    stamp: int  # of the decision that `bits` and `open` describe
    open: bool

    @classmethod
    def of(cls, s: Search) -> Self:
        stints = s.strategy.stints
        gate = cls(heights=[one.gate for one in stints], sweeps=[one.sweeps * one.believes for one in stints])
        gate.believe, gate.doubt, gate.surprise = [], [], []
        if any(stint.believes for stint in stints):
            gate.believe, gate.doubt, gate.surprise = [s.link(believe)], [s.link(doubt)], [s.link(surprise)]
        return gate

    def hooks(self) -> Mapping[str, Piece[..., None]]:
        return {"on_start": reset_gate}


@Piece
def reset_gate(s: Search, gate: Gate) -> None:
    gate.root_bits, gate.owed = -1.0, _FIRST_SWEEPS


class Scoring(Struct):
    gate: Gate
    cheap: Routine[[Search], None]
    weights: Floats
    shortlist: float
    branches: Branches


def scoring_variables(s: Search, stint: Stint, cheap: Routine[[Search], None]) -> Routine[[Search], None]:
    return s.link(score_shortlist, _scoring(s, stint, cheap, astuple(stint.variable_score)))


def scoring_values(s: Search, stint: Stint, cheap: Routine[[Search], None]) -> Routine[[Search], None]:
    return s.link(score_values, _scoring(s, stint, cheap, astuple(stint.value_score)))


def _scoring(s: Search, stint: Stint, cheap: Routine[[Search], None], weights: tuple[float, ...]) -> Scoring:
    branches = Branches.of(s.problem, LOOK_AHEAD + 2)
    branches.sharpness, branches.curvature = stint.sharpness, _CURVATURE
    return Scoring(
        gate=s.part(Gate), cheap=cheap, weights=weights, shortlist=stint.shortlist, branches=branches
    )


@subroutine
def _is_open(s: Search, gate: Gate) -> bool:
    """It also renews the marginals, once for each decision."""
    if gate.stamp == s.stamp:
        return gate.open
    height, bits = gate.heights[s.schedule.stint], 0.0
    for slot in to_score(s, 3) if height or gate.root_bits < 0 else range(0):
        bits += log2(s.problem, s.domains.size[s.domains.order[slot]])
    if gate.root_bits < 0:
        gate.root_bits = bits
    gate.stamp, gate.bits, gate.open = s.stamp, bits, bits >= height * gate.root_bits
    if gate.open and gate.sweeps[s.schedule.stint]:
        gate.owed += gate.sweeps[s.schedule.stint]
        if gate.owed >= 1:
            call(gate.believe[0], s, int(gate.owed))
            gate.owed -= int(gate.owed)
    return bool(gate.open)


@Piece
def score_shortlist(s: Search, own: Scoring) -> None:
    d, score, b, weights = s.domains, s.choice.score, own.branches, own.weights
    call(own.cheap, s)
    if s.choice.variable != NONE or not _is_open(s, own.gate):
        return
    best, total = math.inf, 1e-9
    for slot in to_score(s, 6):
        x = d.order[slot]
        b.importance[x] = 1 / score[x] if score[x] > 0 else -score[x]
        best, total = min(best, score[x]), total + b.importance[x]
    limit = (
        math.inf if own.shortlist >= EVERYONE else best * own.shortlist if best > 0 else best / own.shortlist
    )
    looks_ahead = weights[_PRESSURE] != 0 or weights[_LOOK_AHEAD] != 0
    if looks_ahead and b.worth[0] == 0:
        value_domain_sizes(b)
    for slot in to_score(s, 2) if looks_ahead else range(0):
        b.importance[d.order[slot]] *= (s.problem.variables - d.assigned_count) / total
    for slot in to_score(s, 3):
        x = d.order[slot]
        if score[x] > limit or (x >= s.problem.declared and not s.schedule.auxiliaries):
            score[x] = math.inf
            continue
        score[x] = weights[_DOMAIN] * log2(s.problem, d.size[x])
        if weights[_START]:
            score[x] -= weights[_START] * rough_log2(b.importance[x] + 1e-30)
        if looks_ahead:
            look_ahead(s, b, x, True)
            score[x] += (
                weights[_PRESSURE] * b.table[x, PRESSURE] + weights[_LOOK_AHEAD] * b.table[x, LOOK_AHEAD]
            )
        if weights[_DOUBT]:
            score[x] += weights[_DOUBT] * call(own.gate.doubt[0], s, x)
        if weights[_NOISE]:
            score[x] += weights[_NOISE] * uniform(s.random)
        s.work += 4


@Piece
def score_values(s: Search, own: Scoring) -> None:
    c, weights, x = s.choice, own.weights, s.choice.variable
    if is_wide(s.problem, x) or not _is_open(s, own.gate):
        call(own.cheap, s)
        return
    if weights[_START]:
        call(own.cheap, s)
    liked, c.atom = c.atom, NO_ATOM
    if weights[_DAMAGE]:
        score_against_neighbours(s, True)
    elif not begin_scoring_values(s):
        return
    for i in range(c.count):
        value, rank = c.values[i], i / max(1, c.count - 1)
        score = (
            weights[_DAMAGE] * c.value_score[value]
            + weights[_RANK] * rank
            + weights[_EDGE] * abs(2 * rank - 1)
        )
        if liked != NO_ATOM and not is_true_of(liked, base_of(s.problem, x) + value):
            score += weights[_START]
        if weights[_SURPRISE]:
            score += weights[_SURPRISE] * call(own.gate.surprise[0], s, value)
        if weights[_NOISE]:
            score += weights[_NOISE] * uniform(s.random)
        c.value_score[value] = score
    s.work += 8 * c.count
