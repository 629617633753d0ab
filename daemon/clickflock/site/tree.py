"""The tree of a site's sections and pages, and the cut through it that makes the categories."""

from collections.abc import Collection
from urllib.parse import unquote

import numpy as np

from clickflock.book import Book
from clickflock.compiled import Bools, Bytes, Floats, Ints, Records, inline, kernel
from clickflock.compiled.hashing import hash_span
from clickflock.compiled.tables import locate, new_table
from clickflock.site.categories import ROOT, Node
from clickflock.site.outline import MAX_DEPTH, SLUG, outline, section_key, segment_end
from clickflock.site.tally import MIN_VISITORS, pool_visitors

KEY, PARENT, START, STOP, IS_PAGE = range(5)
STICKINESS = 0.6
"""A category stays while it has this much of the count that a new one needs."""


class Tree:
    """Node 0 is the root, and every node comes after its parent."""

    def __init__(self, pages: Records, book: Book, locales: Ints) -> None:
        starts, stops = book.spans(pages["key"])
        size = int((stops - starts).sum())
        self.text: Bytes = np.empty(2 * size + len(SLUG) * len(pages) + 1, np.uint8)
        most = 1 + min((MAX_DEPTH + 1) * len(pages), size // 2 + 3 * len(pages))
        nodes = np.zeros((most, 5), np.int64)
        self.leaf = np.empty(len(pages), np.int64)
        count = _grow(book.text, starts, stops, locales, self.text, new_table(most), nodes, self.leaf)
        self.nodes = nodes[:count]
        self.own = np.bincount(self.leaf, pages["count"], count).astype(float)
        self.visitors = np.zeros((count, MIN_VISITORS), np.int64)
        pool_visitors(self.leaf, np.arange(len(pages)), np.array(pages["visitors"]), self.visitors)
        self._parents = np.array(self.nodes[:, PARENT])
        pool_visitors(self._parents, np.arange(count), self.visitors, self.visitors)

    def cut(self, budget: int, present: Collection[int]) -> tuple[Bools, Floats, float]:
        """Which nodes are categories, the count that each node holds, and the count that it took.

        From the leaves up, a node is a category when its unclaimed count reaches t, and otherwise passes
        it on. This finds the least t that fits the budget.
        """
        need = np.where(np.isin(self.nodes[:, KEY], list(present)), STICKINESS, 1.0)
        need[(self.nodes[:, IS_PAGE] == 1) & (self.nodes[:, START] == self.nodes[:, STOP])] = 0  # home
        need[self.visitors[:, -1] == 0] = np.inf
        chosen, held = np.zeros(len(need), np.bool_), np.empty(len(need))
        low, high = 0.5, 2 * self.own.sum() + 1
        while high > low * 1.02:
            middle = (low * high) ** 0.5
            if _claim(self._parents, self.own, need, middle, chosen, held) <= budget:
                high = middle
            else:
                low = middle
        _claim(self._parents, self.own, need, high, chosen, held)
        return chosen, held, float(high)

    def owners(self, chosen: Bools) -> Ints:
        """For each node, the nearest category at or above it; the root if there is none."""
        owners = np.where(chosen, np.arange(len(chosen)), self._parents)
        for _ in range(MAX_DEPTH.bit_length()):
            owners = owners[owners]
        return owners

    def path(self, node: int) -> str:
        """The node's outline as a reader would write it."""
        raw = self.text[self.nodes[node, START] : self.nodes[node, STOP]].tobytes().decode(errors="replace")
        plain = unquote(raw)
        return (plain if plain.isprintable() else raw).removeprefix(SLUG)

    def category(self, node: int) -> Node:
        path = self.path(node)
        if self.nodes[node, IS_PAGE]:
            name = path or "/"
        else:
            name = SLUG if not path else path + ("*" if "?" in path else "/*")
        return Node(int(self.nodes[node, KEY]), name)


@inline
def _child(table: Ints, nodes: Ints, count: int, key: int, parent: int, start: int, stop: int) -> int:
    """The node with this key, which is number `count` if it is new."""
    row = locate(table, key)
    if table[row, 0] == 0:
        table[row, 0], table[row, 1] = key, count
        nodes[count, KEY], nodes[count, PARENT] = key, parent
        nodes[count, START], nodes[count, STOP] = start, stop
    return int(table[row, 1])


@kernel
def _grow(
    data: Bytes, starts: Ints, stops: Ints, locales: Ints, text: Bytes, table: Ints, nodes: Ints, leaf: Ints
) -> int:
    """Add each page's sections and then the page, and return the number of nodes."""
    nodes[0, KEY], count, end = ROOT, 1, 0
    for page in range(len(starts)):
        base, end = end, outline(data, starts[page], stops[page], locales, text, end)
        node, at = 0, base
        for _ in range(MAX_DEPTH):
            if at < end:
                at = segment_end(text, at, end)
                node = _child(table, nodes, count, section_key(text, base, at), node, base, at)
                count += node == count
        leaf[page] = _child(table, nodes, count, hash_span(text, base, end), node, base, end)
        nodes[leaf[page], IS_PAGE] = 1
        count += leaf[page] == count
    return count


@kernel
def _claim(parents: Ints, own: Floats, need: Floats, t: float, chosen: Bools, held: Floats) -> int:
    count = 0
    for node in range(len(own)):
        held[node] = own[node]
    for node in range(len(own) - 1, 0, -1):
        chosen[node] = held[node] >= t * need[node]
        if chosen[node]:
            count += 1
        else:
            held[parents[node]] += held[node]
    return count
