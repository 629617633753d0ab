"""Finds the page in the query, on sites where one script serves most pages (`index.php?option=...`).

A pair is kept when its key has few values, its value is a plain word, and several visitors used it. Until
then only keyed hashes of it are held.
"""

import numpy as np

from clickflock.compiled import Bytes, Ints, inline, subroutine
from clickflock.compiled.ascii import (
    AMPERSAND,
    DOT,
    EQUALS,
    HYPHEN,
    PERCENT,
    QUESTION,
    SLASH,
    UNDERSCORE,
    append,
    code,
    is_among,
    is_digit,
    is_letter,
    lower_code,
)
from clickflock.compiled.hashing import hash_span
from clickflock.compiled.memory import find
from clickflock.compiled.tables import locate
from clickflock.sessions.folding import is_random
from clickflock.sessions.visitors import keyed

ENTRIES = 1 << 15
"""Counts kept as evidence, by hash. When they run out, learning starts again."""
MAX_PAIRS, _MAX_KEPT, _MAX_WORD = 12, 3, 32
_MIN_VIEWS, _MIN_SHARE = 30, 0.4
_MIN_VISITORS, _MAX_VALUES, _USES_PER_VALUE = 5, 64, 4
USED, VIEWS = range(2)
# Keys that name a visitor, a campaign or what somebody typed.
_PERSONAL = (
    "q s k query search keyword term text ref referrer source from campaign fbclid gclid lang language "
    "locale hl token key apikey api_key auth code sid session phpsessid user username name email pass "
    "password secret sig v ver t ts _ start limit offset sort order redirect return"
)
_NEVER = np.array([code(key[:7]) for key in _PERSONAL.split()])
_UTM = code("utm_")


@inline
def _bump(table: Ints, totals: Ints, key: int, amount: int) -> int:
    row = locate(table, key)
    if table[row, 0] == 0 and amount:
        table[row, 0] = key
        totals[USED] += 1
    table[row, 1] += amount
    return int(table[row, 1])


@inline
def _is_plain(data: Bytes, start: int, stop: int) -> bool:
    if not 0 < stop - start <= _MAX_WORD:
        return False
    for at in range(start, stop):
        byte = data[at]
        is_joint = byte == UNDERSCORE or byte == HYPHEN or byte == SLASH or byte == DOT
        is_slash = byte == PERCENT and at + 2 < stop and data[at + 1] == 50 and data[at + 2] | 32 == 102
        if not (is_letter(byte) or is_digit(byte) or is_joint or is_slash):
            return False
    return not is_random(data, start, stop)


@inline
def _may_route(data: Bytes, start: int, stop: int) -> bool:
    is_campaign = lower_code(data, start, min(stop, start + 4)) == _UTM
    is_personal = is_among(lower_code(data, start, min(stop, start + 7)), _NEVER)
    return not (is_campaign or is_personal) and _is_plain(data, start, stop)


@inline
def _is_shared(table: Ints, totals: Ints, name: int, pair: int, visitor: int) -> bool:
    """Count one use of a pair, and say if it names a page. `name + 2` counts the key's values."""
    uses, values = _bump(table, totals, name, 1), _bump(table, totals, name + 2, 0)
    if values > _MAX_VALUES:
        return False
    visitors = _bump(table, totals, pair, 0)
    if visitors < _MIN_VISITORS and _bump(table, totals, (pair ^ visitor) | 1, 1) == 1:
        values = _bump(table, totals, name + 2, visitors == 0)
        visitors = _bump(table, totals, pair, 1)
    return visitors >= _MIN_VISITORS and uses >= _USES_PER_VALUE * values


@subroutine
def route(
    data: Bytes, at: int, stop: int, visitor: int, key: Ints, table: Ints, totals: Ints, out: Bytes, size: int
) -> int:
    """Append to the page out[:size] the pairs of the query data[at:stop] that name it; return the size."""
    if totals[USED] > ENTRIES - 5 * MAX_PAIRS:
        table[:] = 0
        totals[:] = 0
    script = hash_span(out, 0, size)
    views = _bump(table, totals, script, 0)
    is_router = views >= _MIN_VIEWS and views >= _MIN_SHARE * totals[VIEWS]
    kept = candidates = 0
    while at < stop and candidates < MAX_PAIRS:
        end = find(data, AMPERSAND, at, stop)
        equals = find(data, EQUALS, at, end)
        if _may_route(data, at, equals) and _is_plain(data, equals + 1, end):
            candidates += 1
            name = keyed(key, script, hash_span(data, at, equals)) | 1
            pair = keyed(key, name, hash_span(data, equals, end))
            if _is_shared(table, totals, name, pair, visitor) and is_router and kept < _MAX_KEPT:
                out[size] = AMPERSAND if kept else QUESTION
                size, kept = append(out, size + 1, data, at, end), kept + 1
        at = end + 1
    _bump(table, totals, script, candidates > 0)
    return size
