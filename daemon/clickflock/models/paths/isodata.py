"""ISODATA on a prefix tree: dissolve, then recentre, split and merge while the total distance falls."""

import numpy as np

from clickflock.compiled import Floats, Ints
from clickflock.models.paths.tree import ROOT, Tree

ITERATIONS = 100
PROPOSALS = 3
"""The splits tried for each cluster, and the births, in one iteration."""
_ROUNDING = 1e-9


class Isodata:
    """Centres, as trails of a tree. A cluster's size is the weight that is nearer to it than to any other."""

    def __init__(self, tree: Tree, trails: Ints, least: float) -> None:
        self.tree, self.least = tree, least
        self.trails = trails
        self.passing = np.zeros(len(tree.weight), np.int64)
        """The number of centres on each node. The root, which pads trails, is never one centre's alone."""
        self._become(trails)

    def grow(self, count: int) -> None:
        """Take the branch that saves most, until there are `count` centres or no branch is large enough."""
        while len(self.trails) < count and any(self._try(node, count) for node in self._branches()):
            pass

    def fill(self, count: int) -> None:
        """Lower the least size, as far as one session, until there is room for `count` centres."""
        while len(self.trails) < count and self.least > 1:
            self.least = max(1.0, self.least / 2)
            self.grow(count)

    def settle(self, count: int) -> int:
        """Aim for `count` centres. Return the iterations run, the last of which changed nothing."""
        self.dissolve()
        while len(self.trails) > count:
            self._drop(int(self.costs().argmin()))
        for iteration in range(1, ITERATIONS + 1):
            moves = self.recentre() + sum(self._try(node, count) for node in self._branches())
            if not moves:
                return iteration
        return ITERATIONS

    def dissolve(self) -> None:
        """Drop small clusters one at a time, since a neighbour may then be large enough."""
        while len(self.trails) and (sizes := self.sizes()).min() < self.least:
            self._drop(int(sizes.argmin()))

    def recentre(self, margin: float = _ROUNDING) -> int:
        """Let each centre take the commonest step of those that followed it so far. Return how many moved."""
        own = self._own_nodes()
        better = np.flatnonzero(self.tree.worth[own] > self.costs() * (1 + margin))
        trails = self.trails.copy()
        for k in better:
            trails[k] = self.tree.trail(own[k], trails.shape[1])
        self._become(trails)
        return len(better)

    def sizes(self) -> Floats:
        own = self._own_nodes()
        sizes: Floats = self.tree.weight[own] * (own != ROOT)
        return sizes

    def costs(self) -> Floats:
        """How much the total distance would rise without each centre."""
        costs: Floats = (self.tree.saving[self.trails] * (self.passing[self.trails] == 1)).sum(axis=1)
        return costs

    def _own_nodes(self) -> Ints:
        """The first node that each centre shares with no other; ROOT for a duplicate."""
        alone = self.passing[self.trails] == 1
        first: Ints = self.trails[np.arange(len(alone)), alone.argmax(axis=1)] * alone.any(axis=1)
        return first

    def _branches(self) -> list[int]:
        """The heaviest nodes that depart from each centre, and from the root, by what they would save."""
        tree = self.tree
        nodes = np.flatnonzero(tree.weight >= self.least)
        nodes = nodes[(self.passing[nodes] == 0) & (self.passing[tree.parent[nodes]] > 0)]
        owner = {node: k for k, trail in enumerate(self.trails.tolist()) for node in trail} | {ROOT: -1}
        proposed: dict[int, list[int]] = {}
        for node in nodes[np.argsort(-tree.weight[nodes], kind="stable")].tolist():
            proposed.setdefault(owner[tree.parent[node]], []).append(node)
        heaviest = [node for branches in proposed.values() for node in branches[:PROPOSALS]]
        return sorted(heaviest, key=lambda node: -tree.worth[node])

    def _try(self, node: int, count: int) -> bool:
        """Add a centre through this node, merging away the cheapest if there are then too many."""
        if self.passing[node] or not self.passing[self.tree.parent[node]]:
            return False
        before = self.trails
        self._become(np.vstack((before, self.tree.trail(node, before.shape[1]))))
        gain = self.tree.worth[node]
        if len(self.trails) > count:
            costs = self.costs()
            gain -= costs.min() * (1 + _ROUNDING)
            self._drop(int(costs.argmin()))
        if gain > 0 and self.sizes().min() >= self.least:
            return True
        self._become(before)
        return False

    def _drop(self, k: int) -> None:
        self._become(np.delete(self.trails, k, axis=0))

    def _become(self, trails: Ints) -> None:
        self.passing[self.trails] = 0
        np.add.at(self.passing, trails, 1)
        self.passing[ROOT] = 2
        self.trails = trails
