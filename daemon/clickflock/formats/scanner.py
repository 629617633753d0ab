"""The one scanner of delimited text. It follows a format's steps, each a field and the text that ends it.

It never goes back, so its time is linear in the line.
"""

import numpy as np

from clickflock.compiled import Bytes, Ints, Record, Records, inline
from clickflock.compiled.ascii import COLON
from clickflock.compiled.memory import BLOCK, byte, lowest_bit, matches, seek, word
from clickflock.formats.escapes import is_escaped
from clickflock.formats.slots import BARE, COMMA, QUOTE, SPACE, bounds, packed, span

TEXT, WORD, LIST, NOTHING, SPACED, CELL = range(6)
"""The kinds of field.

TEXT runs to the first place where its ending stands. A WORD cannot hold the ending's first byte, and
neither can a LIST, but in `a, b : c`. NOTHING is empty. SPACED leaves `width` spaces to the rest of the
line. A CELL may be quoted as in CSV.
"""

STEP = np.dtype(
    [
        ("ending", "i8"),  # up to eight bytes, packed
        ("mask", "i8"),  # of those bytes
        ("width", "i2"),  # the least that the field takes
        ("mark", "u1"),  # the ending's first byte
        ("size", "u1"),  # the bytes to pass after the field
        ("slot", "u1"),
        ("kind", "u1"),
        ("last", "?"),  # the line may end in this field
        ("fixed", "?"),  # it nearly always takes just `width`
        ("kept", "i8"),  # -1 if its mark is the next after the last field's, else 0
        ("floor", "i4"),  # a first byte below this calls for a closer look
        ("wary", "i4"),  # and so does this as its last byte
    ]
)
FORMAT = np.dtype([("first", "u4"), ("optional", "u4"), ("stop", "u4"), ("traits", "i4")])
"""A format's steps are steps[first:stop]. Those from `optional` on need not fit."""

_RETRY, _ONE = packed(b" : "), np.uint64(1)


@inline
def _cell(data: Bytes, at: int, stop: int, separator: int) -> tuple[int, int, bool]:
    """A cell's span, where its separator is, and whether it holds a doubled quote."""
    while byte(data, at) == SPACE and separator != SPACE and at < stop:
        at += 1
    if byte(data, at) == QUOTE and at < stop:
        close, doubled = seek(data, QUOTE, at + 1, stop), False
        while close + 1 < stop and byte(data, close + 1) == QUOTE:
            close, doubled = seek(data, QUOTE, close + 2, stop), True
        end = close + 1
        while end < stop and byte(data, end) == SPACE and separator != SPACE:
            end += 1
        if end == stop or (end < stop and byte(data, end) == separator):
            return span(at + 1, close), end, doubled
        if separator != SPACE and close == stop:
            return 0, stop + 1, False
    end = last = seek(data, separator, at, stop)
    while byte(data, last - 1) == SPACE and last > at:
        last -= 1
    return span(at, last), end, False


@inline
def _before_spaces(data: Bytes, at: int, stop: int, spaces: int) -> int:
    while stop > at and spaces:
        stop -= 1
        spaces -= byte(data, stop) == SPACE
    return stop


@inline
def _field_end(data: Bytes, at: int, stop: int, step: Record, backslash: bool) -> int:
    """Where a field that is not a cell ends: `stop` if its ending never comes, and past that if it is bad."""
    kind, mark, width = step["kind"], step["mark"], step["width"]
    end: int = at + width
    if kind >= NOTHING:
        end = at if kind == NOTHING else _before_spaces(data, at, stop, width)
        return end if word(data, end) & step["mask"] == step["ending"] else stop + 1
    while end < stop:
        text = word(data, end)
        if text & 0xFF != mark:
            end = seek(data, mark, end, stop)
            text = word(data, end)
        if kind == LIST and (byte(data, end - 1) == COMMA or text & 0xFFFFFF == _RETRY):
            end += 2 if byte(data, end + 1) == COLON else 0
        elif text & step["mask"] == step["ending"]:
            if not (backslash and mark == QUOTE and is_escaped(data, at, end)):
                return end
        elif kind != TEXT and end < stop:
            return stop + 1
        end += 1
    return stop


@inline
def _is_bare(data: Bytes, at: int, stop: int) -> bool:
    """Whether at most one quoted field follows. The usual short rest is looked at from the line's end."""
    if stop - at < BLOCK and matches(data, QUOTE, stop - BLOCK) >> BLOCK - (stop - at) == 0:
        return True
    quotes = 0
    while at < stop and quotes < 3:
        at = seek(data, QUOTE, at, stop) + 1
        quotes += at <= stop
    return quotes == 0 or quotes == 2


@inline
def scan(data: Bytes, line: int, backslash: bool, form: Record, steps: Records, slots: Ints) -> int:
    """Fill the slots from a line. Gives -1 if it does not fit, else a bit for each slot with `""` in it.

    Most fields end at the next mark, and `marks` has a bit for each mark in the block that begins at
    `block`. Only where that guess is in doubt is a field read by the rules of its kind.
    """
    at, stop = bounds(line)
    doubled = marks = block = 0
    index, optional, final = np.uint64(form["first"]), form["optional"], form["stop"]
    while index < final:
        step = steps[index]
        index += _ONE
        if step["fixed"]:
            end, marks = min(at + step["width"], stop), 0
        else:
            marks &= marks - 1 & step["kept"]
            if not marks:
                block, marks = at, matches(data, step["mark"], at)
                while not marks and block + BLOCK < stop:
                    block += BLOCK
                    marks = matches(data, step["mark"], block)
            end = block + lowest_bit(marks)
        field = span(at, end)
        if (
            end >= stop
            or word(data, end) & step["mask"] != step["ending"]
            or byte(data, at) < step["floor"]
            or byte(data, end - 1) == step["wary"]
        ):
            marks = 0
            if step["kind"] == CELL:
                field, end, quotes = _cell(data, at, stop, step["mark"])
                doubled |= quotes << step["slot"]
            else:
                end = _field_end(data, at, stop, step, backslash)
                field = span(at, end)
        at = end + step["size"]
        if at >= stop:
            if at > stop and not (end == stop and step["last"]):
                return doubled if index > optional else -1
            if end == stop or index >= optional:
                slots[step["slot"]] = field
                return doubled if step["last"] or index >= optional else -1
        slots[step["slot"]] = field
    return -1 if form["traits"] & BARE and not _is_bare(data, at, stop) else doubled
