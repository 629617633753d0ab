"""The prefix tree of a sample. Every question that ISODATA asks is a sum over a few of its nodes."""

from typing import NamedTuple

import numpy as np

from clickflock.compiled import Floats, Ints, kernel
from clickflock.compiled.hashing import stirred
from clickflock.compiled.tables import locate, new_table
from clickflock.models.paths.nearest import END

ROOT = 0


class Tree(NamedTuple):
    """A node for each prefix, after its parent. A trail is a path's nodes, padded with ROOT.

    The total distance to a set of centres is the sample's weight, less the `saving` of every node on any
    centre's trail.
    """

    parent: Ints
    step: Ints
    depth: Ints
    heir: Ints
    """The heaviest child, or ROOT."""
    weight: Floats
    """Of the paths that begin with this prefix."""
    saving: Floats
    """How much nearer, in all, those paths are to a centre that takes this step than to one that does not."""
    worth: Floats
    """The savings of this node, its heir, and so on."""

    @classmethod
    def of(cls, paths: Ints, weights: Floats) -> tuple["Tree", Ints]:
        """The tree of some paths, and their trails."""
        most = int((paths != END).sum()) + len(paths) + 1
        links, sums = np.zeros((4, most), np.int64), np.zeros((3, most))
        trails = np.zeros(paths.shape, np.int64)
        size = _grow(paths, weights, new_table(most), cls(*links, *sums), trails)
        return cls(*links[:, :size], *sums[:, :size]), trails

    def trail(self, node: int, horizon: int) -> Ints:
        """From the root to this node, and on by the commonest step."""
        trail = np.zeros(horizon, np.int64)
        while self.heir[node] != ROOT:
            node = self.heir[node]
        while node != ROOT:
            trail[self.depth[node] - 1] = node
            node = self.parent[node]
        return trail

    def paths(self, trails: Ints) -> Ints:
        return np.where(trails == ROOT, END, self.step[trails])


@kernel
def _grow(paths: Ints, weights: Floats, table: Ints, tree: Tree, trails: Ints) -> int:
    size, horizon = 1, paths.shape[1]
    for i in range(len(paths)):
        node = ROOT
        tree.weight[ROOT] += weights[i]
        for p in range(horizon):
            key = stirred((node + 1) << 24 ^ (paths[i, p] + 1)) or 1
            row = locate(table, key)
            if table[row, 0] == 0:
                table[row, 0], table[row, 1] = key, size
                tree.parent[size], tree.step[size], tree.depth[size] = node, paths[i, p], p + 1
                size += 1
            node = trails[i, p] = table[row, 1]
            tree.weight[node] += weights[i]
            if paths[i, p] == END:
                break
    for node in range(size - 1, ROOT, -1):
        last = tree.step[node] == END or tree.depth[node] == horizon
        tree.saving[node] = tree.weight[node] / (1 << (tree.depth[node] - last))
        tree.worth[node] = tree.saving[node] + tree.worth[tree.heir[node]]
        parent = tree.parent[node]
        if tree.heir[parent] == ROOT or tree.weight[node] >= tree.weight[tree.heir[parent]]:
            tree.heir[parent] = node
    return size
