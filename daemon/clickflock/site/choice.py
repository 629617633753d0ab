"""Chooses a site's automatic categories from the counts of its pages."""

import re
from collections import defaultdict
from collections.abc import Collection

import numpy as np

from clickflock.book import Book
from clickflock.compiled import Bools, Floats, Records
from clickflock.site.categories import Node, locale_table
from clickflock.site.topics import topics
from clickflock.site.tree import IS_PAGE, STICKINESS, Tree

_CROWDED = 0.1
"""A category of several pages with more than this share is split by words."""
_LANGUAGES = (
    "ar|bg|bn|ca|cs|da|de|el|en|es|et|fa|fi|fr|he|hi|hr|hu|id|it|ja|ko|lt|lv|ms|nb|nl|no|pl|pt|ro|ru|sk|sl|"
    "sr|sv|th|tr|uk|vi|zh"
)
_LOCALE = re.compile(rf"(/(?:{_LANGUAGES})(?:[-_][a-z]{{2,4}})?(?![^/]))?/?([^/]*)", re.IGNORECASE)


def commonest_tokens(pages: Records, book: Book, budget: int, present: Collection[int]) -> list[Node]:
    counts = pages["count"] / np.where(np.isin(pages["key"], list(present)), STICKINESS, 1.0)
    keys = pages["key"][np.argsort(-counts, kind="stable")[:budget]]
    return list(map(Node, keys.tolist(), book.texts(keys)))


def locales_of(pages: Records, book: Book) -> tuple[str, ...]:
    """The language prefixes under which the site repeats a section that it also has elsewhere.

    That test keeps `/it/helpdesk` whole on a site that is not translated.
    """
    prefixes = defaultdict(set)
    for page in book.texts(pages["key"][np.argsort(-pages["count"], kind="stable")[:500]]):
        if (parts := _LOCALE.match(page)) and parts[2]:
            prefixes[parts[2]].add(parts[1])
    return tuple(sorted({p for found in prefixes.values() if len(found) > 1 for p in found if p}))


def sections(
    pages: Records, book: Book, locales: tuple[str, ...], budget: int, present: Collection[int]
) -> tuple[list[Node], float]:
    """Up to `budget` categories, and the count that it takes to be one."""
    tree = Tree(pages, book, locale_table(locales))
    chosen, held, least = tree.cut(budget, present)
    words: list[Node] = []
    if (crowded := _crowded(tree, chosen, held)).any():
        words = topics(tree, chosen, crowded, budget // 2, max(1.5 * least, 5), present)
    if words:
        # Words take their places from the smallest categories, and so have more pages to choose from.
        chosen, held, least = tree.cut(budget - len(words), present)
        words = topics(tree, chosen, _crowded(tree, chosen, held), budget - chosen.sum(), least, present)
    nodes = np.flatnonzero(chosen)
    return [tree.category(node) for node in nodes[np.argsort(-held[nodes], kind="stable")]] + words, least


def _crowded(tree: Tree, chosen: Bools, held: Floats) -> Bools:
    is_group = chosen & (tree.nodes[:, IS_PAGE] == 0)
    is_group[0] = True
    crowded: Bools = is_group & (held > _CROWDED * tree.own.sum())
    return crowded
