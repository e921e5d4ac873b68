"""Why a variable lost values, or a branch failed: the constraints that did it, and on what facts."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nextvar.lowering.atoms import (
    AT_LEAST,
    BELOW,
    EQUAL,
    NO_ATOM,
    is_true_of,
    relation_of,
    unequal,
    value_of,
    variable_of,
)
from nextvar.problem.instance import Integers
from nextvar.propagators.assembly import propagators_of
from nextvar.search.problem import NONE
from nextvar.search.trail import DECIDED, GIVEN, IMPLIED
from nextvar.stepping.domains import first_snapshot
from nextvar.stepping.grounds import Ground, ground_of, written
from nextvar.stepping.naming import Naming
from nextvar.stepping.replay import Replay, Revision
lazy from nextvar.policies.play import Play
lazy from nextvar.propagators.clauses import Clauses
lazy from nextvar.propagators.nogoods import Nogoods
lazy from nextvar.search.reasons import Reasons, why

_EXPANSIONS = 100  # of auxiliary variables' atoms, for one cause
_ENTRIES = 200  # of one variable, the latest
_WRITTEN = ("written", "pair", "domain")


class Cause(NamedTuple):
    """The `grounds` and the `facts` imply the `claims`; with no claims, they cannot all hold."""

    claims: tuple[int, ...]  # atoms, as the facts are
    grounds: tuple[Ground, ...]
    facts: tuple[int, ...]
    depth: int  # the level at which it happened


class Lesson(NamedTuple):
    """What a failure taught: the `facts` imply the `claim`."""

    claim: int  # NO_ATOM if the failure depends on no decision, so that the search is over
    facts: tuple[int, ...]
    depth: int  # the search goes back to here, and asserts the claim


class Causes:
    """They are worked out on demand. Nothing is compiled after this is made."""

    def __init__(self, twin: Play) -> None:
        """Explaining leaves traces, so it takes over a copy."""
        s = self._search = twin.search
        self._naming, self._trail = Naming(twin.instance, s.problem), s.domains.trail
        self._authors = [entry.name for entry in propagators_of(s)]
        self._replayed: dict[int, list[Revision]] = {}  # by level, those that removed something
        self._grounds: dict[tuple[int, int], Ground] = {}
        if s.problem.general:
            self._why, self._question = s.link(why), s.part(Reasons).question

    def of(self, variable: int) -> Iterator[Cause]:
        """Its losses, the latest first."""
        held = None
        entries = self._entries(variable, self._trail.size)[: -_ENTRIES - 1 : -1].tolist()
        for cause in (cause for entry in entries for cause in self.at(entry)):
            if held and (held.grounds, held.depth) == (cause.grounds, cause.depth):
                held = held._replace(claims=held.claims + cause.claims, facts=held.facts + cause.facts)
            elif cause.claims:
                yield from [held] if held else []
                held = cause
        yield from [held] if held else []

    def at(self, entry: int) -> list[Cause]:
        """Of one entry of the trail, the latest first."""
        if self._search.problem.general:
            return [self._general(entry)]
        if not self._is_unattributed(entry):
            return [cause] if (cause := self._binary(entry)).claims else []
        return [self.of_revision(revision, self._depth(entry)) for revision in self._revisions(entry)]

    def of_value(self, variable: int, code: int) -> Cause | None:
        """None if it is still there, or was ruled out before the search. A general `failure` removes none."""
        s, t, entries = self._search, self._trail, self._entries(variable, self._trail.size)
        if s.problem.general:
            entry = next((e for e in entries.tolist() if not is_true_of(int(t.claim[e]), code)), None)
            if not first_snapshot(s.problem).has(s.problem, variable, np.array(code)):
                return None
        else:
            word = s.problem.first_word[variable] + (code >> 6)
            had = entries[(t.word[entries] == word) & (t.bits[entries] >> (code & 63) & 1 == 1)]
            entry = None if s.domains.bits[word] >> (code & 63) & 1 else int(had[-1])
        causes = [] if entry is None else self.at(entry)
        return next((one for one in causes if not all(is_true_of(atom, code) for atom in one.claims)), None)

    def of_revision(self, revision: Revision, depth: int) -> Cause:
        ((x, lost),), y = revision.losses, int(self._search.problem.network.target[revision.arc])
        claims = [unequal(x, code) for code in self._naming.codes(x).tolist() if lost >> code & 1]
        facts = [
            unequal(y, code) for code in self._naming.codes(y).tolist() if not revision.theirs >> code & 1
        ]
        return Cause(tuple(claims), (self._pair(revision.arc),), tuple(facts), depth)

    def behind(self, variable: int) -> list[Ground]:
        """What took values from it after the latest branch, the latest first."""
        f, entries = self._search.frames, self._entries(variable, self._trail.size)
        grounds = []
        for entry in entries[entries >= f.trail[f.depth]][: -_ENTRIES - 1 : -1].tolist():
            if self._is_unattributed(entry):
                grounds += [self._pair(revision.arc) for revision in self._revisions(entry)]
            else:
                grounds.append(self._ground(entry))
        return [ground for ground in dict.fromkeys(grounds) if ground.kind != "decision"]

    def failure(self) -> Cause | None:
        """At a failure. A binary problem's is told by the causes `of` the variable that it emptied."""
        return self._general(self._trail.size) if self._search.problem.general else None

    def lesson(self) -> Lesson | None:
        """At a failure."""
        s, f = self._search, self._search.frames
        if not (s.schedule.learn and f.depth):
            return None
        if f.jump_to == 0:
            return Lesson(NO_ATOM, (), 0)
        atoms = s.part(Clauses).atoms(f.lesson_detail)
        return Lesson(f.lesson, tuple(atom ^ 1 for atom in atoms if atom != f.lesson), f.jump_to - 1)

    def _entries(self, variable: int, moment: int) -> Integers:
        t = self._trail
        entries = np.flatnonzero(t.variable[:moment] == variable)
        return entries[t.atom[entries] != NO_ATOM] if self._search.problem.general else entries

    def _pair(self, arc: int) -> Ground:
        return ground_of(self._search, self._naming, "network", arc)

    def _is_unattributed(self, entry: int) -> bool:
        """The dense propagator, which is first in its table, names no arc."""
        return bool(self._search.problem.network.lane_count and self._trail.cause[entry] == NONE << 8)

    def _revisions(self, entry: int) -> list[Revision]:
        """Those that would have made such an entry, the latest first."""
        t, level, x = self._trail, self._depth(entry), int(self._trail.variable[entry])
        if level not in self._replayed:
            revisions = Replay(self._search, level)
            self._replayed[level] = [one for one in revisions if one.losses and one.arc != NONE][::-1]
        later = entry + 1 + np.flatnonzero(t.variable[entry + 1 : t.size] == x)
        lost = int(t.bits[entry] ^ (t.bits[later[0]] if len(later) else self._search.domains.bits[x]))
        return [one for one in self._replayed[level] if one.losses[0][0] == x and one.losses[0][1] & lost]

    def _depth(self, entry: int) -> int:
        f = self._search.frames
        return int(np.searchsorted(f.trail[1 : f.depth + 1], entry, "right"))

    def _general(self, entry: int) -> Cause:
        """An auxiliary variable's atom gives way to its own cause, unless it reads well or was assumed."""
        p, t = self._search.problem, self._trail
        grounds, facts, waiting, seen = [], [], [entry], {entry}
        for moment in waiting:
            ground, atoms = self._step(moment)
            grounds.append(ground)
            for atom in atoms:
                x = variable_of(atom)
                if self._implies(NO_ATOM, atom):
                    continue
                if x >= p.declared and x != p.objective and not self._naming.meaning(x):
                    before = self._entries(x, moment).tolist()
                    before = next(([e] for e in before if self._implies(int(t.claim[e]), atom)), before)
                    room = len(seen) + len(before) <= _EXPANSIONS
                    if room and all(self._ground(e).kind in _WRITTEN for e in before):
                        waiting += [e for e in before if e not in seen]
                        seen.update(before)
                        continue
                facts.append(atom)
        # The words for such a variable may rest on a further constraint.
        cited = {ground.source for ground in grounds if ground.kind == "written"}
        for x in dict.fromkeys(map(variable_of, facts)):
            if x >= p.declared and (meaning := self._naming.meaning(x)) and p.program:
                others = [c for c in meaning.constraints if p.program.source[c] not in cited]
                grounds += [written(self._naming, c) for c in others]
        claims = (int(t.claim[entry]),) if entry < t.size else ()
        return Cause(claims, tuple(dict.fromkeys(grounds)), tuple(facts), self._depth(entry))

    def _implies(self, claim: int, atom: int) -> bool:
        """Within their variable's first bounds. NO_ATOM claims nothing."""
        p, x, value = self._search.problem, variable_of(atom), value_of(atom)
        low, high = int(p.low[x]), int(p.high[x])
        if claim != NO_ATOM:
            at = value_of(claim)
            ranges = (at, high), (low, at - 1), (at, at), (low + (at == low), high - (at == high))
            low, high = ranges[relation_of(claim)]
        holds = low >= value, high < value, low == value == high, not low <= value <= high
        return claim == atom or holds[relation_of(atom)]

    def _step(self, entry: int) -> tuple[Ground, list[int]]:
        ground, t = self._ground(entry), self._trail
        # A restart may have moved or forgotten the clauses behind what holds at the root.
        if ground.kind == "root" and entry < t.size:
            return ground, []
        self._why(self._search, entry, int(t.claim[entry]) if entry < t.size else NO_ATOM)
        return ground, self._question.atoms[: self._question.count].tolist()

    def _ground(self, entry: int) -> Ground:
        s, t = self._search, self._trail
        p, past = s.problem, entry < t.size
        detail, author = divmod(int(t.cause[entry]), 256) if past else (t.detail, t.author)
        if author == GIVEN and s.goal != NO_ATOM:
            claim = int(t.claim[entry]) if past else t.conflict
            bound = variable_of(claim) == p.objective and relation_of(claim) in (AT_LEAST, BELOW)
            if bound and self._implies(s.goal, claim):
                return Ground("goal")
        if author >= GIVEN:
            return {DECIDED: Ground("decision"), IMPLIED: Ground("refutation")}.get(author, Ground("root"))
        name = self._authors[author]
        if name == "clique" and author == len(self._authors) - 1 and s.frames.symmetric:
            return Ground("symmetry")
        if (author, detail) not in self._grounds:
            self._grounds[author, detail] = ground_of(s, self._naming, name, detail)
        ground = self._grounds[author, detail]
        return Ground("root") if ground.kind == "learned" and past and not self._depth(entry) else ground

    def _binary(self, entry: int) -> Cause:
        s, t, ground = self._search, self._trail, self._ground(entry)
        x = int(t.variable[entry])
        claims = set(self._gone(x, entry + 1)) - set(self._gone(x, entry))
        facts = [atom for y in ground.scope if y != x for atom in self._gone(y, entry)]
        if ground.kind == "clique":
            facts += self._gone(x, entry)
        if ground.kind == "nogood":
            facts = [a for a in s.part(Nogoods).assignments(int(t.cause[entry]) >> 8) if variable_of(a) != x]
        if ground.kind == "decision":
            atom = int(s.frames.atom[self._depth(entry)])
            claims = {atom} if claims and relation_of(atom) == EQUAL else claims
        return Cause(tuple(sorted(claims)), (ground,), tuple(facts), self._depth(entry))

    def _gone(self, x: int, moment: int) -> list[int]:
        """In a binary problem, x ≠ v for each value that it had lost by then."""
        t, words, codes = self._trail, self._search.domains.bits, self._naming.codes(x)
        first, end = self._search.problem.first_word[x : x + 2]
        later = moment + np.flatnonzero(t.variable[moment : t.size] == x)
        then = words[first:end].copy()
        np.bitwise_or.at(then, t.word[later] - first, t.bits[later])
        return [unequal(x, code) for code in codes[then[codes >> 6] >> (codes & 63) & 1 == 0].tolist()]
