"""Splits a section that holds too much, such as a blog's posts, by the words in its pages' names."""

from collections.abc import Collection

import numpy as np

from clickflock.compiled import Bools, Bytes, Floats, Ints, kernel
from clickflock.compiled.tables import locate, new_table
from clickflock.site.categories import Node
from clickflock.site.outline import next_word, word_key
from clickflock.site.tally import MIN_VISITORS, pool_visitors
from clickflock.site.tree import IS_PAGE, KEY, START, STICKINESS, STOP, Tree

_MOST_PAGES = 20_000
_EMPTY_WORDS = frozenset(
    "about after all and are asp aspx but can date day for from has have how htm html into its jsp new not "  # noqa: SIM905
    "one out part pdf php shtml slug that the this txt use "
    "using was what when who why will with you your".split()
)


def topics(
    tree: Tree, chosen: Bools, crowded: Bools, budget: int, least: float, present: Collection[int]
) -> list[Node]:
    """Up to `budget` word nodes under the crowded categories, each claiming a count of at least `least`."""
    owners = tree.owners(chosen)
    pages = np.flatnonzero(crowded[owners] & (tree.nodes[:, IS_PAGE] == 1))
    pages = pages[np.argsort(-tree.own[pages], kind="stable")[:_MOST_PAGES]]
    most = int((tree.nodes[pages, STOP] - tree.nodes[pages, START]).sum()) // 4 + len(pages)
    words, (word, page) = np.zeros((most, 5), np.int64), np.empty((2, most), np.int64)
    word_count, uses = _index(tree.text, tree.nodes, owners, pages, new_table(most), words, word, page)
    words, word, page = words[:word_count], word[:uses], page[:uses]
    visitors = np.zeros((word_count, MIN_VISITORS), np.int64)
    pool_visitors(word, page, tree.visitors, visitors)
    # A word in most of a section's pages would only rename the section.
    sizes = np.bincount(owners[pages], tree.own[pages], len(owners))
    telling = np.bincount(word, tree.own[page], word_count) < 0.6 * sizes[words[:, _SECTION]]
    usable = telling & (visitors[:, -1] != 0) & (np.bincount(word, minlength=word_count) > 1)
    favour = usable / np.where(np.isin(words[:, _KEY], list(present)), STICKINESS, 1.0)
    return _pick(tree, words, word, page, favour, budget, least)


_KEY, _SECTION, _START, _STOP, _LAST_PAGE = range(5)


def _pick(
    tree: Tree, words: Ints, word: Ints, page: Ints, favour: Floats, budget: int, least: float
) -> list[Node]:
    """Let the word with the greatest unclaimed count claim its pages, again and again."""
    picked: list[Node] = []
    unclaimed = tree.own.copy()
    gains = np.bincount(word, unclaimed[page], len(words)) * favour
    while len(picked) < budget and gains.max(initial=0) >= least:
        best = int(gains.argmax())
        key, section, start, stop, _ = words[best].tolist()
        text = tree.text[start:stop].tobytes().decode()
        gains[best] = favour[best] = 0
        if text.lower() not in _EMPTY_WORDS:
            picked.append(Node(key, f"{tree.path(section)}/*{text}*"))
            unclaimed[page[word == best]] = 0
            gains = np.bincount(word, unclaimed[page], len(words)) * favour
    return picked


@kernel
def _index(
    text: Bytes, nodes: Ints, owners: Ints, pages: Ints, table: Ints, words: Ints, word: Ints, page: Ints
) -> tuple[int, int]:
    """List the distinct words, and each use of one as (word[i], page[i]). Return both counts."""
    count = uses = 0
    for node in pages:
        section = owners[node]
        at, stop = nodes[node, START] + nodes[section, STOP] - nodes[section, START], nodes[node, STOP]
        while at < stop:
            start, at = next_word(text, at, stop)
            if start == at:
                break
            key = word_key(nodes[section, KEY], text, start, at)
            row = locate(table, key)
            if table[row, 0] == 0:
                table[row, 0], table[row, 1] = key, count
                words[count, _KEY], words[count, _SECTION] = key, section
                words[count, _START], words[count, _STOP] = start, at
                count += 1
            if words[table[row, 1], _LAST_PAGE] != node:
                words[table[row, 1], _LAST_PAGE] = node
                word[uses], page[uses] = table[row, 1], node
                uses += 1
    return count, uses
