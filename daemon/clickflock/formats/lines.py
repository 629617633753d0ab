"""Finds the lines of a chunk, and in each the text behind a container runtime's or syslog's prefix."""

import numpy as np

from clickflock.batches import MAX_LINE
from clickflock.compiled import Bytes, Ints, Records, kernel
from clickflock.compiled.memory import BLOCK, byte, copy_block, lowest_bit, matches
from clickflock.formats.prefixes import trimmed, unwrapped
from clickflock.formats.slots import (
    BACKSLASH,
    NEWLINE,
    OPEN_BRACE,
    bounds,
    span,
)

LINE = np.dtype(
    [
        ("whole", "i8"),  # its span
        ("body", "i8"),  # the span of what its wrappers hold
        ("record", "i4"),  # its row among the JSON reader's records, or -1
        ("fit", "i2"),  # the index of the format that read it, or why none did
        ("backslash", "?"),  # false only if it holds none
    ],
    align=True,
)
DOCKER_PART = 16_384
"""Docker cuts longer lines into parts of this size."""


@kernel
def find_ends(text: Bytes, data: Bytes, start: int, ends: Ints) -> int:
    """Copy `text` to `data` from `start`, and count its newlines on the way.

    `ends` gets a span for each: from it, to past the last backslash before it. A last part of less than a
    BLOCK must be in place already, with no newline after it. A block with at most one costs no unforeseen
    branch.
    """
    count = backslash = 0
    for at in range(start, start + len(text), BLOCK):
        if at - start + BLOCK <= len(text):
            copy_block(text, at - start, data, at)
        backslash = at + BLOCK if matches(data, BACKSLASH, at) else backslash
        bits = matches(data, NEWLINE, at)
        while True:
            ends[np.uint64(count)] = span(at + lowest_bit(bits), backslash)
            count += bits != 0
            bits &= bits - 1
            if bits == 0:
                break
    return count


@kernel
def find_lines(data: Bytes, start: int, ends: Ints, lines: Records) -> tuple[int, int, int, int]:
    """Fill `lines` with those that are neither blank nor too long.

    Gives how many there are, how many were too long, how many begin like a JSON object, and how many
    may be parts of a longer line.
    """
    count = too_long = objects = parts = 0
    for end in ends:
        stop, backslash = bounds(end)
        while byte(data, start) == 0:  # a truncated file that its writer did not seek in
            start += 1
        text = trimmed(data, start, stop)
        body, partial = unwrapped(data, text)
        first, last = bounds(body)
        parts += partial or (stop - start > DOCKER_PART and byte(data, start) == OPEN_BRACE)
        if stop - start > MAX_LINE:
            too_long += 1
        elif first < last:
            line = lines[np.uint64(count)]
            line["whole"], line["body"] = text, body
            line["record"], line["backslash"] = -1, backslash > start
            objects += byte(data, first) == OPEN_BRACE
            count += 1
        start = stop + 1
    return count, too_long, objects, parts
