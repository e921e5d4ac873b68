"""Searches that need not be run again.

On one instance, a search is decided by the actions that it is given, and most children choose just as
some relative did. So each instance keeps a tree of the states met, with an edge for each action taken.
A policy walks down the tree at a small part of a search's cost, and searches only if it leaves the tree.
"""

from typing import NamedTuple

from nextvar.compiler.pieces import Piece
from nextvar.compiler.structs import Constant, FloatRows, Ints, Routine, call
from nextvar.policies.driver import Driver, Model, Responder
from nextvar.policies.measures import stopped
from nextvar.policies.network import Net, largest_output
from nextvar.policies.play import Play
from nextvar.policies.policy import Network, Policy, RuleTable
from nextvar.policies.rules import Rules, best_or_nearest, match
from nextvar.search.options import Limits
from nextvar.search.problem import NONE
from nextvar.search.result import Result
from nextvar.search.state import Search


class Tree(Model):
    """Edge `node * actions + action` leaves a node. Node 0 is no decision, and its edge 0 is the start."""

    actions: Constant
    respond: Routine[[Search, Driver, int], int]  # of the policy that is being walked or recorded
    choose: Routine[[Tree, int], int]  # its action at a node
    count: int  # of the nodes, but for node 0
    edge: int  # the recording's latest; NONE once the tree is full
    state: FloatRows  # [node, feature]
    child: Ints  # [edge] the node that it leads to; 0 if there is none


@Piece
def _choose_block(tree: Tree, node: int, table: Rules) -> int:
    match(table, tree.state[node], table.count)
    return int(table.action[best_or_nearest(table)])


@Piece
def _choose_output(tree: Tree, node: int, net: Net) -> int:
    return largest_output(net, tree.state[node])


@Piece
def _walk(tree: Tree) -> int:
    """The edge at which the policy leaves the tree."""
    edge = 0
    while tree.child[edge]:
        node = tree.child[edge]
        edge = node * tree.actions + call(tree.choose, tree, node)
    return edge


@Piece
def _record(s: Search, d: Driver, event: int, tree: Tree) -> int:
    answered = call(tree.respond, s, d, event)
    if tree.edge == NONE:
        return answered
    if not tree.child[tree.edge] and tree.count + 1 < len(tree.state):
        tree.count += 1
        tree.child[tree.edge] = tree.count
        for feature in range(len(d.state)):
            tree.state[tree.count, feature] = d.state[feature]
    node = tree.child[tree.edge]
    tree.edge = node * tree.actions + s.choice.action if node else NONE
    return answered


_CHOOSERS: dict[type[Policy], Piece[..., int]] = {RuleTable: _choose_block, Network: _choose_output}


class Player(NamedTuple):
    """A policy, ready for any instance, on one thread."""

    responder: Responder
    choose: Routine[[Tree, int], int]

    @classmethod
    def of(cls, policy: Policy, play: Play) -> Player:
        responder = play.responder_for(policy)
        return cls(responder, _CHOOSERS[type(policy)].routine(responder.model))


class Episode(NamedTuple):
    result: Result
    uses: list[int]  # [action]


class Recall:
    """Plays policies with the same features and actions on one instance, under the same limits."""

    def __init__(self, play: Play, like: Policy, limits: Limits, seed: int, room: int) -> None:
        """`room` is for the tree, in bytes."""
        self.play, self._limits, self._seed = play, limits, seed
        self._names = like.action_names(), like.feature_names()
        actions, features = map(len, self._names)
        nodes = max(2, room // (8 * features + 4 * actions))
        self._tree = Tree(actions=actions)
        self._tree.allocate(state=(nodes, features), child=nodes * actions)
        self._episodes: dict[int, Episode] = {}  # by the last edge of the search

    def episode(self, player: Player) -> Episode:
        tree, play = self._tree, self.play
        respond, model = player.responder[:2]
        tree.respond, tree.choose = play.search.link(respond, model), player.choose
        if known := self._episodes.get(_walk(tree)):
            return known
        if tree.edge == NONE:  # forget it all: the population has moved on from most of it
            tree.child[:] = tree.count = 0
            self._episodes.clear()
        tree.edge = 0
        play.start_with(Responder(_record, tree), *self._names, self._limits, self._seed)
        play.finish()
        episode = Episode(play.result(named=False), play.driver.uses.tolist())
        # A time-out may not recur, and work includes the choosing, which differs from policy to policy.
        recurs = not (stopped(episode.result) and self._limits.timeout) and not self._limits.max_work
        if tree.edge != NONE and recurs:
            self._episodes[tree.edge] = episode
        return episode
