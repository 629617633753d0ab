"""The one JSON reader. It checks an object's structure and keeps the spans of the keys that have a meaning.

An array stands for its first item.
"""

from collections.abc import Mapping

import numpy as np

from clickflock.batches import AGENT, CLIENT, HOST, METHOD
from clickflock.compiled import Bytes, Ints, Records, inline, kernel
from clickflock.compiled.ascii import COLON, DOT, HYPHEN, PERCENT, is_digit, is_letter
from clickflock.compiled.memory import byte, seek, word
from clickflock.formats import json_keys as keys
from clickflock.formats.escapes import is_escaped, unescape
from clickflock.formats.parts import is_address, present
from clickflock.formats.prefixes import CONSOLE_TIME, trimmed, unwrapped
from clickflock.formats.shippers import is_request
from clickflock.formats.slots import (
    BACKSLASH,
    CLOSE_BRACKET,
    COMMA,
    DATE,
    MESSAGE,
    OPEN_BRACE,
    OPEN_BRACKET,
    PLUS,
    QUOTE,
    SLOTS,
    SPACE,
    STATUS,
    TAB,
    TIME,
    bounds,
    packed,
    span,
)

ROUNDS = 3
"""Objects that are read for one line: a shipper's, a container runtime's inside it, and the server's."""

_DEPTH, _CLOSE_BRACE, _NULL = 64, ord("}"), packed(b"null")


class JsonReader:
    def __init__(self, meanings: Mapping[str, tuple[int, int]]) -> None:
        """`meanings` has each key's slot and rank. Of several keys for one slot, the highest wins."""
        self._known, self._seen = keys.known_keys(meanings), keys.new_seen()
        self._ranks, self._stack = np.zeros(SLOTS, np.int64), np.zeros((_DEPTH, 2), np.int64)

    def read(self, data: Bytes, lines: Records, records: Ints, spare: int) -> tuple[int, int]:
        """Give each line that is a request's object a row of `records`, and each wrapper its inner `body`.

        Returns the rows that were filled, and where the buffer's spare room now begins.
        """
        return _read_objects(data, lines, records, spare, self._known, self._seen, self._ranks, self._stack)


@inline
def _past_space(data: Bytes, at: int, stop: int) -> int:
    while (byte(data, at) == SPACE or byte(data, at) == TAB) and at < stop:
        at += 1
    return at


@inline
def _past_comma(data: Bytes, at: int, stop: int) -> tuple[int, bool]:
    """Where the next thing begins, and whether a comma came first. One after the last item does no harm."""
    at = _past_space(data, at, stop)
    if at < stop and byte(data, at) == COMMA:
        return _past_space(data, at + 1, stop), True
    return at, False


@inline
def _closing_quote(data: Bytes, start: int, stop: int) -> int:
    end = seek(data, QUOTE, start, stop)
    while byte(data, end - 1) == BACKSLASH and end < stop and is_escaped(data, start, end):
        end = seek(data, QUOTE, end + 1, stop)
    return end


@inline
def _key(data: Bytes, at: int, stop: int, parent: int, known: Ints, seen: Ints, last: int) -> tuple[int, int]:
    """The row in `seen` of the key at `at`, and where its value begins; or `stop` if it is no key."""
    row, size = keys.foreseen(data, at, parent, seen, last)
    if size:
        return row, _past_space(data, at + size, stop)
    close = _closing_quote(data, at + 1, stop)
    colon = _past_space(data, close + 1, stop)
    if byte(data, at) != QUOTE or colon >= stop or byte(data, colon) != COLON:
        return last, stop
    row = keys.learn(data, at, close, colon + 1, parent, known, seen, last)
    return row, _past_space(data, colon + 1, stop)


@inline
def _scalar(data: Bytes, at: int, stop: int) -> tuple[int, int]:
    """The span of a string's text or of a bare value (empty for null, 0 for nothing), and where it ends."""
    if byte(data, at) == QUOTE:
        end = _closing_quote(data, at + 1, stop)
        return span(at + 1, end), end + 1
    end = at
    while end < stop:
        character = byte(data, end)
        if not (is_digit(character) or is_letter(character) or character in (DOT, HYPHEN, PLUS)):
            break
        end += 1
    null = word(data, at) & 0xFFFFFFFF == _NULL
    return span(at, at if null else end) if end > at else 0, end


@inline
def _read_object(
    data: Bytes, text: int, slots: Ints, known: Ints, seen: Ints, ranks: Ints, stack: Ints
) -> bool:
    """Fill the slots from the object that is all of `text`, if it is one."""
    at, stop = bounds(text)
    for slot in range(SLOTS):
        slots[slot] = ranks[slot] = 0
    depth = closer = meaning = 0
    path = parent = keys.TOP
    key = -1
    while at < stop:
        if closer == _CLOSE_BRACE:
            key, at = _key(data, at, stop, parent, known, seen, key)
            if at >= stop:
                return False
            path, meaning = keys.path_and_meaning(seen, key)
        if byte(data, at) == OPEN_BRACE or byte(data, at) == OPEN_BRACKET:
            if depth == _DEPTH:
                return False
            stack[depth, 0], stack[depth, 1] = closer, parent
            closer = _CLOSE_BRACE if byte(data, at) == OPEN_BRACE else CLOSE_BRACKET
            depth, parent, at = depth + 1, path, _past_space(data, at + 1, stop)
            if byte(data, at) != closer:
                continue
        else:
            value, at = _scalar(data, at, stop)
            if not value:
                return False
            if meaning:
                place, rank = np.uint64(meaning & 0xFF), meaning >> 8 if present(data, value) else 1
                if rank > ranks[place]:
                    slots[place], ranks[place] = value, rank
        at, comma = _past_comma(data, at, stop)
        while at < stop and byte(data, at) == closer:
            depth -= 1
            at, comma = _past_comma(data, at + 1, stop)
            if depth == 0:
                return at == stop
            closer, parent, meaning = stack[depth, 0], stack[depth, 1], 0
            path = parent
        if not comma:
            return False
    return False


@inline
def _client_from_host(data: Bytes, slots: Ints) -> None:
    """Fluent Bit and Vector follow Apache in calling the client `host`."""
    if not slots[CLIENT] and slots[METHOD] and slots[STATUS] and is_address(data, slots[HOST]):
        slots[CLIENT], slots[HOST] = slots[HOST], 0


@inline
def _decode_agent(data: Bytes, slots: Ints, spare: int) -> int:
    """CloudFront percent-encodes the user agent in JSON too, which leaves it without a space."""
    start, stop = bounds(slots[AGENT])
    if seek(data, SPACE, start, stop) < stop or seek(data, PERCENT, start, stop) == stop:
        return spare
    slots[AGENT] = unescape(data, slots[AGENT], PERCENT, spare)
    return bounds(slots[AGENT])[1]


@kernel
def _read_objects(
    data: Bytes, lines: Records, records: Ints, spare: int, known: Ints, seen: Ints, ranks: Ints, stack: Ints
) -> tuple[int, int]:
    count = 0
    for line in lines:
        slots, outer = records[count], line["whole"]
        for _ in range(ROUNDS):
            first, last = bounds(line["body"])
            if first == last or byte(data, first) != OPEN_BRACE:
                break
            if not _read_object(data, line["body"], slots, known, seen, ranks, stack):
                break
            _client_from_host(data, slots)
            request = is_request(data, slots)
            if line["backslash"]:
                for slot in range(0 if request else MESSAGE, MESSAGE + (not request)):
                    start, stop = bounds(slots[slot])
                    if start < stop and seek(data, BACKSLASH, start, stop) < stop:
                        slots[slot] = unescape(data, slots[slot], BACKSLASH, spare)
                        spare = bounds(slots[slot])[1]
            if request:
                spare = _decode_agent(data, slots, spare)
                if not slots[TIME] | slots[DATE]:  # Caddy's console encoder writes it before a tab
                    start = bounds(outer)[0]
                    tab = seek(data, TAB, start, first)
                    slots[TIME] = span(max(start, tab - CONSOLE_TIME), tab) if tab < first else 0
                line["record"], count = count, count + 1
            if request or not slots[MESSAGE]:
                break
            start, stop = bounds(slots[MESSAGE])
            outer = trimmed(data, start, stop)
            line["body"] = unwrapped(data, outer)[0]
            start, stop = bounds(outer)
            line["backslash"] = seek(data, BACKSLASH, start, stop) < stop
    return count, spare
