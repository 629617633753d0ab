"""One fixed assignment of pages to categories."""

from collections.abc import Sequence
from dataclasses import InitVar, dataclass, field
from typing import NamedTuple, Self
from urllib.parse import unquote

import numpy as np

from clickflock.batches import State
from clickflock.book import Book
from clickflock.compiled import Bytes, Ints, brief_kernel, inline, kernel
from clickflock.compiled.hashing import hash_span, hash_text
from clickflock.compiled.memory import prefetch
from clickflock.compiled.tables import AHEAD, expect, locate, new_table, table_of
from clickflock.settings.sessions import Rule
from clickflock.site.outline import (
    MAX_DEPTH,
    MAX_OUTLINE,
    next_word,
    outline,
    section_key,
    segment_end,
    word_key,
)

OTHER = "(other)"
ROOT = 1
"""The key of the catch-all, as the section that holds all others."""


class Node(NamedTuple):
    """An automatic category: a page, a section, or the pages of a section that hold a word."""

    key: int
    name: str


@dataclass(frozen=True)
class Scheme:
    """What decides a page's category: the first rule that matches, else the deepest node above it."""

    rules: tuple[Rule, ...] = ()
    nodes: tuple[Node, ...] = ()
    locales: tuple[str, ...] = ()
    literal: bool = False
    """Pages are plain tokens, and a node's key is its page's."""


def locale_table(locales: Sequence[str]) -> Ints:
    keys = np.array([hash_text(locale) for locale in locales], np.int64)
    return table_of(keys, keys)


def first_matches(rules: Sequence[Rule], pages: Ints, book: Book) -> Ints:
    """The index of the first rule that matches each page, as it is or with its escapes undone, or -1."""
    patterns = [rule.pattern.search for rule in rules]
    if not patterns:
        return np.full(len(pages), -1)
    distinct, inverse = np.unique(pages, return_inverse=True)

    def first(page: str) -> int:
        forms = {page, unquote(page)}
        return next((i for i, fits in enumerate(patterns) if any(map(fits, forms))), -1)

    return np.array(list(map(first, book.texts(distinct))), np.int64)[inverse]


@dataclass(eq=False)
class Categories:
    """A scheme made ready for use. It never changes, so any thread may use it."""

    scheme: Scheme = field(default_factory=Scheme)
    public: Book = field(default_factory=Book)
    """The pages that enough visitors asked for to be shown."""
    same: InitVar["Categories | None"] = None
    """Categories with this scheme, whose answers need not be worked out again."""

    def __post_init__(self, same: "Categories | None") -> None:
        rules, nodes = self.scheme.rules, self.scheme.nodes
        own = list(dict.fromkeys(rule.name for rule in rules))
        self.names = _distinct([*own, *(node.name for node in nodes)])
        self.other = len(self.names) - 1
        self._of_rule = np.array([own.index(rule.name) for rule in rules], np.uint8)
        keys = np.array([node.key for node in nodes], np.int64)
        self._nodes = table_of(keys, len(own) + np.arange(len(keys)))
        self._locales = locale_table(self.scheme.locales)
        self._known = new_table()
        pages = self.public.table[self.public.table[:, 0] != 0, 0]
        self._known = table_of(pages, (same or self).encode(pages, self.public).astype(np.int64))

    def __len__(self) -> int:
        return len(self.names)

    def encode(self, pages: Ints, book: Book) -> Bytes:
        """The category of each page key. `book` has the texts of pages that are not public."""
        codes = np.empty(len(pages), np.uint8)
        unknown = np.empty(len(pages), np.int64)
        count = _recall(self._known, pages, codes, unknown)
        if count:
            codes[unknown[:count]] = self._work_out(pages[unknown[:count]], book)
        return codes

    def _work_out(self, pages: Ints, book: Book) -> Bytes:
        codes = np.full(len(pages), self.other, np.uint8)
        if self.scheme.literal:
            _recall(self._nodes, pages, codes, np.empty(len(pages), np.int64))
        else:
            scratch = np.empty(MAX_OUTLINE, np.uint8)
            _place(*book.spans(pages), book.text, self._nodes, self._locales, scratch, codes)
        if self.scheme.rules:
            rule = first_matches(self.scheme.rules, pages, book)
            codes[rule >= 0] = self._of_rule[rule[rule >= 0]]
        return codes

    def page_name(self, key: int) -> str | None:
        """The page's text, or None if too few visitors asked for it to be shown."""
        return self.public[key] or None

    def state(self) -> State:
        return {
            "rules": [rule.model_dump(mode="json") for rule in self.scheme.rules],
            "nodes": [list(node) for node in self.scheme.nodes],
            "locales": list(self.scheme.locales),
            "literal": self.scheme.literal,
            "public": self.public.state(),
        }

    @classmethod
    def restored(cls, state: State) -> Self:
        rules = tuple(Rule(**rule) for rule in state["rules"])
        nodes = tuple(Node(*node) for node in state["nodes"])
        scheme = Scheme(rules, nodes, tuple(state["locales"]), state["literal"])
        return cls(scheme, Book.restored(state["public"]))


def _distinct(names: list[str]) -> tuple[str, ...]:
    """The names and then the catch-all's, with a mark on any that would repeat."""
    taken: list[str] = []
    for name in names:
        while name in taken or name == OTHER:
            name += "′"
        taken.append(name)
    return (*taken, OTHER)


@brief_kernel
def _recall(known: Ints, pages: Ints, codes: Bytes, unknown: Ints) -> int:
    """Fill in the codes of known pages; list the positions of the others and return their number."""
    count = 0
    for i in range(len(pages)):
        expect(known, pages, i)
        row = locate(known, pages[i])
        if known[row, 0] != 0:
            codes[i] = known[row, 1]
        else:
            unknown[count] = i
            count += 1
    return count


@inline
def _category(path: Bytes, size: int, nodes: Ints, other: int) -> int:
    row = locate(nodes, hash_span(path, 0, size))
    if nodes[row, 0] != 0:
        return int(nodes[row, 1])
    category, section, rest, at = other, ROOT, 0, 0
    for _ in range(MAX_DEPTH):
        if at < size:
            at = segment_end(path, at, size)
            row = locate(nodes, section_key(path, 0, at))
            if nodes[row, 0] != 0:
                category, section, rest = nodes[row, 1], nodes[row, 0], at
    # Word nodes are listed in the order in which they claim pages.
    by_word = other
    while rest < size:
        start, rest = next_word(path, rest, size)
        row = locate(nodes, word_key(section, path, start, rest))
        if nodes[row, 0] != 0:
            by_word = min(by_word, nodes[row, 1])
    return by_word if by_word < other else category


@kernel
def _place(
    starts: Ints, stops: Ints, text: Bytes, nodes: Ints, locales: Ints, path: Bytes, codes: Bytes
) -> None:
    """Replace each code, the catch-all's on entry, by that of the page's node."""
    for i in range(len(codes)):
        prefetch(text, starts[min(i + AHEAD, len(codes) - 1)])
        if starts[i] < stops[i]:
            size = outline(text, starts[i], stops[i], locales, path, 0)
            codes[i] = _category(path, size, nodes, codes[i])
