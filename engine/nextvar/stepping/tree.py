"""The part of a search tree that has been seen, in bounded memory.

Nodes are numbered in the order of the search, so a subtree is a run of numbers, and what was passed
at full speed is only a gap between numbers. A restart's root takes the number of the node that caused it.
A solution of an optimisation keeps its number, so the restart after it takes one more.
"""

from bisect import insort
from collections.abc import Iterator
from dataclasses import dataclass, field

from nextvar.lowering.atoms import NO_ATOM, variable_of
from nextvar.search.events import DECISION, FAILURE, SOLUTION
from nextvar.stepping.naming import relation_and_value
lazy from nextvar.policies.play import Play
lazy from nextvar.search.state import Search

WINDOW = 5_000  # the nodes nearest to the one in view, which the tree never forgets
_SOLUTIONS = 50  # the best ones, which it keeps too


@dataclass(frozen=True, slots=True)
class Branch:
    variable: int
    relation: str  # =, ≠, ≤ or ≥
    value: int  # as the kernel numbers it
    refutes: bool  # the second of two branches: the first's negation, or what a failure taught
    action: int
    index: int  # among the branches of its decision
    count: int
    learned: bool = False  # a failure taught it, perhaps of another variable than the first branch's

    @property
    def reward(self) -> float:
        """What the published LCS pays if the solution lies below: the share of values that did not fail."""
        return 1 - self.index / self.count


@dataclass(eq=False, slots=True)
class Node:
    number: int
    depth: int
    parent: Node | None
    branch: Branch | None  # None at a root
    children: list[Node] = field(default_factory=list)
    last: int | None = None  # the last number of its subtree, if it was seen to close
    failed: bool = False
    jumped: bool = False  # a backjump passed over its level
    restarts: int = 0
    objective: int | None = None  # at a solution of an optimisation
    found: int | None = None  # the best objective that has been seen at it or below it
    state: tuple[float, ...] = ()  # the features at its decision

    def lineage(self) -> Iterator[Node]:
        """Itself, then its ancestors."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent


def offset(s: Search, event: int = DECISION) -> int:
    """What the numbers are ahead of the count of nodes."""
    return s.solutions - (event == SOLUTION) if s.goal != NO_ATOM and s.schedule.restarts else 0


def branch_at(play: Play, level: int) -> Branch:
    f = play.search.frames
    atom, index = int(f.atom[level]), int(f.tried[level]) - 1
    return Branch(
        variable_of(atom),
        *relation_and_value(atom),
        refutes=bool(f.split[level] and index),
        action=int(f.action[level]),
        index=index,
        count=int(f.count[level]),
        learned=bool(index and play.search.schedule.learn),
    )


class Tree:
    def __init__(self) -> None:
        self.nodes: dict[int, Node] = {}
        self.roots: list[Node] = []
        self.solutions: list[Node] = []  # of an optimisation, in order
        self.furthest: Node | None = None
        self._room = 2 * WINDOW

    def record(self, play: Play, event: int) -> Node:
        """The node at which the search stands, added with whichever ancestors are new."""
        s, f, level = play.search, play.search.frames, play.search.frames.depth
        ahead = offset(s, event)

        def number_at(level: int) -> int:
            return int(f.branch_nodes[level]) + 1 + ahead

        while level and number_at(level) not in self.nodes:
            level -= 1
        if level:
            node = self.nodes[number_at(level)]
        else:
            number = ahead + (int(f.nodes[1]) if f.depth else s.nodes)
            node = self.nodes.get(number) or self._add(Node(number, 0, None, None, restarts=s.restarts))
        for deeper in range(level + 1, f.depth + 1):
            node = self._add(Node(number_at(deeper), deeper, node, branch_at(play, deeper)))
        if event == FAILURE:
            node.failed, node.last = True, node.number
        elif event == SOLUTION and node.objective is None:
            node.objective, node.last = play.checked_solution()[1], node.number
            insort(self.solutions, node, key=lambda one: one.number)
            for above in node.lineage():
                objectives = (one for one in (above.found, node.objective) if one is not None)
                above.found = max(objectives, key=lambda one: one * s.problem.sense)
        elif event == DECISION:
            node.state = tuple(play.driver.state.tolist())
        if self.furthest is None or node.number > self.furthest.number:
            self.furthest = node
        if len(self.nodes) > self._room:
            self._forget(node, self.furthest)
        return node

    def _add(self, node: Node) -> Node:
        self.nodes[node.number] = node
        insort(node.parent.children if node.parent else self.roots, node, key=lambda one: one.number)
        return node

    def _forget(self, here: Node, furthest: Node) -> None:
        nearest = sorted(self.nodes.values(), key=lambda node: abs(node.number - here.number))[:WINDOW]
        beside = [child for end in (here, furthest) for node in end.lineage() for child in node.children]
        kept: dict[int, Node] = {}
        for wanted in (*self.roots, *nearest, *beside, *self.solutions[-_SOLUTIONS:]):
            for node in wanted.lineage():
                if node.number in kept:
                    break
                kept[node.number] = node
        for node in self.nodes.values():
            node.children = [child for child in node.children if child.number in kept]
        self.solutions = [node for node in self.solutions if node.number in kept]
        self.nodes, self._room = kept, len(kept) + WINDOW
