"""Turns lines into requests: tries the formats on each line, then checks and tidies what one found."""

import numpy as np

from clickflock.batches import (
    AGENT,
    CLIENT,
    FIELDS,
    FORWARDED,
    HOST,
    METHOD,
    PATH,
    PURPOSE,
    QUERY,
    REFERRER,
    VISITOR,
)
from clickflock.compiled import Bools, Bytes, Int32s, Ints, Records, inline, kernel
from clickflock.compiled.ascii import COLON, HYPHEN, PERCENT, QUESTION, SLASH, is_digit
from clickflock.compiled.memory import BLOCK, byte, matches, overwrite, seek
from clickflock.formats import parts
from clickflock.formats.escapes import unescape
from clickflock.formats.scanner import scan
from clickflock.formats.slots import (
    BACKSLASH,
    BACKSLASHES,
    BAD_STATUS,
    BAD_TIME,
    COMMA,
    COOKIES,
    DASHED_QUERY,
    DATE,
    EVENTS,
    GET,
    HASH,
    NO_REQUEST,
    NO_VISITOR,
    PERCENTS,
    PLUS,
    PLUSES,
    PORTED,
    QUOTE,
    REQUEST,
    SEMICOLON,
    SESSION_ID,
    SLOTS,
    SPACE,
    STATUS,
    TAB,
    TIME,
    UNFIT,
    UNSURE_FORWARDED,
    URI,
    USER_ID,
    W3C,
    bounds,
    span,
)
from clickflock.formats.times import read_time

LINE_AT, COUNT, CURRENT, SPARE, VISITOR_SLOT, LATEST, HELD = range(7)
"""The cursor: the next line, the requests so far, the format that last fitted, where the buffer's spare
room begins, the slot that names the visitor, the latest request's `fit`, and the span of the line that
reading stopped for, or 0."""

_BAR = ord("|")
_LOWER_A, _LOWER_Z = b"az"


@inline
def _take_target(data: Bytes, slots: Ints, traits: int, row: Ints) -> bool:
    """Fill in the method, host, path and query, if the slots hold a request."""
    request = slots[REQUEST]
    method, target = parts.split_request(data, request) if request else (0, 0)
    if not target:
        method, target = parts.present(data, slots[METHOD]), parts.present(data, slots[URI] or slots[PATH])
        if traits & EVENTS and not target and byte(data, bounds(request)[0]) == SLASH:
            target = request
        if not target or (not traits & EVENTS and (request or (slots[METHOD] and not method))):
            return False
        start, stop = bounds(method)
        for at in range(start, stop):
            data[at] = byte(data, at) - 32 * (_LOWER_A <= byte(data, at) <= _LOWER_Z)
    host, path, query = parts.split_target(data, target)
    if traits & DASHED_QUERY:
        start, stop = bounds(path)
        path = span(start, stop - (not query and stop - start > 1 and byte(data, stop - 1) == HYPHEN))
        query = parts.present(data, query)
    if slots[QUERY] and not query:
        query = parts.present(data, slots[QUERY])
        query += byte(data, bounds(query)[0]) == QUESTION
    if slots[HOST]:
        host = parts.present(data, slots[HOST]) or host
    row[METHOD], row[PATH], row[QUERY] = method or GET, path, query
    row[HOST] = parts.without_port(data, host, False) if host else 0
    return True


@inline
def _take_visitor(data: Bytes, slots: Ints, traits: int, source: int, cookie: Bytes, row: Ints) -> bool:
    """Fill in all that tells visitors apart. Click events must have some of it."""
    client, forwarded = parts.present(data, slots[CLIENT]), slots[FORWARDED]
    if forwarded:
        forwarded = parts.present(data, forwarded)
        if traits & UNSURE_FORWARDED and not parts.is_address(data, parts.last_entry(data, forwarded)):
            forwarded = 0
    address = entries = client or forwarded
    if not parts.is_lone(data, entries):
        address = parts.last_entry(data, entries)
        if address != entries and not forwarded:
            forwarded = entries
        address = parts.without_port(data, address, traits & PORTED != 0 and client != 0)
    row[CLIENT], row[FORWARDED] = address, forwarded
    visitor = slots[np.uint64(source)]
    if visitor:
        visitor = parts.present(data, visitor)
    if slots[COOKIES] and not visitor:
        visitor = parts.cookie_value(data, slots[COOKIES], cookie)
    if traits & EVENTS and not (visitor or slots[URI] or slots[REQUEST]):
        visitor = parts.present(data, slots[USER_ID]) or parts.present(data, slots[SESSION_ID])
    row[VISITOR] = parts.without_point(data, visitor) if traits & EVENTS else visitor
    row[AGENT], row[REFERRER] = parts.present(data, slots[AGENT]), parts.present(data, slots[REFERRER])
    row[PURPOSE] = parts.present(data, slots[PURPOSE]) if slots[PURPOSE] else 0
    return not traits & EVENTS or entries != 0 or visitor != 0


@inline
def _pluses_to_spaces(data: Bytes, field: int) -> None:
    start, stop = bounds(field)
    for block in range(start, stop, BLOCK):
        inside = (1 << stop - block) - 1 if stop - block < BLOCK else -1
        overwrite(data, SPACE, block, matches(data, PLUS, block) & inside)


@inline
def _decode(data: Bytes, row: Ints, traits: int, backslash: bool, doubled: bool, spare: int) -> int:
    """Undo the format's escapes in a request's fields. Gives where the spare room now begins."""
    if traits & PLUSES and row[AGENT] and byte(data, bounds(row[AGENT])[0] - 1) != QUOTE:
        _pluses_to_spaces(data, row[AGENT])
    mark = BACKSLASH if backslash else QUOTE if doubled else PERCENT if traits & PERCENTS else 0
    if mark:
        for field in range(AGENT if mark == PERCENT else 0, AGENT + 1 if mark == PERCENT else FIELDS):
            start, stop = bounds(row[field])
            if seek(data, mark, start, stop) < stop:
                row[field] = unescape(data, row[field], mark, spare)
                spare = bounds(row[field])[1]
    return spare


@inline
def _may_be_header(data: Bytes, line: int) -> bool:
    """Whether a line is a directive, or has a separator and nothing like a time."""
    start, stop = bounds(line)
    if byte(data, start) == HASH:
        return True
    separated, digits = False, 0
    for at in range(start, stop):
        character = byte(data, at)
        if digits > 8 or (digits and character == COLON and is_digit(byte(data, at + 1))):
            return False
        digits = digits + 1 if is_digit(character) else 0
        separated |= character in (COMMA, SEMICOLON, TAB, _BAR)
    return separated


@kernel
def read_lines(
    formats: Records,
    steps: Records,
    data: Bytes,
    lines: Records,
    records: Ints,
    cookie: Bytes,
    slots: Ints,
    memo: Ints,
    cursor: Ints,
    times: Ints,
    local: Bools,
    statuses: Int32s,
    rows: Ints,
) -> None:
    """Read from the cursor's line to the end, or to just after a line that may be a header.

    Each line gets its `fit`, which is len(formats) for a JSON record. The format that last fitted is
    tried first, then all in order, then all on the line with its wrappers, which may have been none.
    `rows` has FIELDS spans for each request; `local` marks the times that had no zone.
    """
    index, count, current, spare = cursor[LINE_AT], cursor[COUNT], cursor[CURRENT], cursor[SPARE]
    known, held = len(formats), 0
    while index < len(lines) and not held:
        line, row = lines[np.uint64(index)], rows[np.uint64(count)]
        index += 1
        fit = UNFIT
        attempts = 1 if line["record"] >= 0 else known and 1 + (known << (line["body"] != line["whole"]))
        for attempt in range(attempts):
            if line["record"] >= 0:
                choice, traits, backslash, doubled = known, EVENTS, False, 0
                record = records[np.uint64(line["record"])]
                for slot in range(SLOTS):
                    slots[slot] = record[slot]
            else:
                choice = attempt - 1 - known if attempt > known else attempt - 1 if attempt else current
                form = formats[np.uint64(choice)]
                traits = form["traits"]
                backslash = (line["backslash"] or attempt > known) and traits & BACKSLASHES != 0
                for slot in range(SLOTS):
                    slots[slot] = 0
                text = line["whole"] if attempt > known else line["body"]
                doubled = scan(data, text, backslash, form, steps, slots)
                if doubled < 0:
                    continue
                agent = parts.traefik_agent(data, slots[AGENT], text) if traits & UNSURE_FORWARDED else 0
                if agent:
                    slots[AGENT], slots[FORWARDED], backslash = agent, 0, False
            time, zoneless = read_time(data, slots[DATE], slots[TIME], traits & W3C != 0, memo)
            start, stop = bounds(slots[STATUS])
            status = parts.read_status(data, slots[STATUS]) if start < stop else 200
            if time == 0 or status < 0:
                fit = max(fit, BAD_STATUS if time else BAD_TIME)
            elif not _take_target(data, slots, traits, row):
                fit = NO_REQUEST
                break
            elif not _take_visitor(data, slots, traits, cursor[VISITOR_SLOT], cookie, row):
                fit = max(fit, NO_VISITOR)
            else:
                spare = _decode(data, row, traits, backslash, doubled != 0, spare)
                at = np.uint64(count)
                times[at], local[at], statuses[at] = time, zoneless and not traits & W3C, status
                fit, count, current = choice, count + 1, choice if choice < known else current
                cursor[LATEST] = fit
                break
        line["fit"] = fit
        if fit < 0 and line["record"] < 0 and _may_be_header(data, line["body"]):
            held = line["body"]
    cursor[HELD] = held
    cursor[LINE_AT], cursor[COUNT], cursor[CURRENT], cursor[SPARE] = index, count, current, spare
