"""Times in text, as milliseconds since the epoch. Neither the locale nor the machine's zone has a say."""

import numpy as np

from clickflock.compiled import Bytes, Ints, inline
from clickflock.compiled.ascii import COLON, DOT, HYPHEN, SLASH, is_digit, is_letter
from clickflock.compiled.memory import byte, word
from clickflock.formats.numbers import decimal, whole
from clickflock.formats.slots import COMMA, PLUS, SPACE, ZERO, bounds, packed

EARLIEST, LATEST = 631_152_000_000, 4_133_980_800_000
"""The start of 1990 and the end of 2100."""
DATE_ORDERS = (None, "day-first", "month-first")

_ORDER, _HEAD, _TAIL, _TAIL_MASK, _SIZE, _DAYS, _SUFFIX, _OFFSET = range(8)
_BAD, _NO_ZONE = -(1 << 30), 1 << 30
_MONTHS = np.array([packed(name) for name in b"jan feb mar apr may jun jul aug sep oct nov dec".split()])
_LENGTHS = np.array([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
_BEFORE = np.cumsum(_LENGTHS)
_Z, _UTC, _GMT, _AM, _PM = map(packed, (b"z", b"utc", b"gmt", b" am", b" pm"))
_MIDNIGHT = packed(b"00:00:00")
_CARRIES = packed(b"\x7d\x76\x7f\x7a\x76\x7f\x7a\x76")  # overflow each byte that is above that of 29:59:59
_HIGH_BITS = packed(b"\x80" * 8)


def new_memo(date_order: str | None) -> Ints:
    """Room for the last date and zone that were read, since the next line nearly always repeats them."""
    memo = np.zeros(8, np.int64)
    memo[_ORDER], memo[_TAIL], memo[_OFFSET] = DATE_ORDERS.index(date_order), -1, _NO_ZONE
    return memo


@inline
def _date_part(data: Bytes, at: int, stop: int) -> tuple[int, int]:
    """A number, or minus the number of a month that is named in English; and where it ends."""
    if not is_letter(byte(data, at)):
        return whole(data, at, stop)
    name, month = word(data, at) & 0xFFFFFF | 0x202020, 0
    for index in range(12):
        if _MONTHS[index] == name:
            month = index + 1
    while at < stop and is_letter(byte(data, at)):
        at += 1
    return -month, at


@inline
def _date(data: Bytes, at: int, stop: int, order: int) -> tuple[int, int]:
    """The days since the epoch of 2025-03-14, 14/Mar/2025, Fri, 14 Mar 2025 and the like; and its end."""
    first = second = third = mark = parts = 0
    while parts < 3 and at < stop:
        if parts:
            mark = byte(data, at)
            if mark != HYPHEN and mark != SLASH and mark != DOT and mark != SPACE and mark != COMMA:
                return _BAD, at
            at += 1 + (byte(data, at + 1) == SPACE)
        first, second = second, third
        third, at = _date_part(data, at, stop)
        parts += 1
        if parts == 1 and third == 0 and is_letter(byte(data, at - 1)):  # a weekday
            at += 1 + (byte(data, at + 1) == SPACE)
            parts = 0
    if first > 31:
        year, month, day = first, abs(second), third
    elif first < 0 or (second > 0 and order == 2):
        year, month, day = third, abs(first), second
    elif second < 0 or order == 1 or mark == DOT:
        year, month, day = third, abs(second), first
    else:
        return _BAD, at
    if parts < 3 or not (1989 <= year <= 2101 and 1 <= month <= 12):
        return _BAD, at
    leap = year & 3 == 0 and year != 2100
    if not 1 <= day <= _LENGTHS[month] + (leap and month == 2):
        return _BAD, at
    leap_days = (year - 1969 >> 2) - (year > 2100) + (leap and month > 2)
    return (year - 1970) * 365 + leap_days + _BEFORE[month - 1] + day - 1, at


@inline
def _remembered_date(data: Bytes, at: int, stop: int, memo: Ints) -> tuple[int, int]:
    head, tail = word(data, at), word(data, at + 8)
    if head == memo[_HEAD] and tail & memo[_TAIL_MASK] == memo[_TAIL] and at + memo[_SIZE] <= stop:
        return memo[_DAYS], at + memo[_SIZE]
    days, end = _date(data, at, stop, memo[_ORDER])
    if days != _BAD and 8 <= end - at < 15 and not is_digit(byte(data, end)):
        mask = (1 << 8 * (end - at - 7)) - 1  # takes in the byte that ended the date
        memo[_HEAD], memo[_TAIL], memo[_TAIL_MASK] = head, tail & mask, mask
        memo[_SIZE], memo[_DAYS] = end - at, days
    return days, end


@inline
def _clock(data: Bytes, at: int, stop: int) -> tuple[int, int]:
    """The milliseconds of 10:15:30.25, 9:05 or 9:05 PM, and where it ends."""
    digits = word(data, at) ^ _MIDNIGHT
    if (digits | digits + _CARRIES) & _HIGH_BITS == 0 and at + 8 <= stop:
        pairs = digits * 10 + (digits >> 8)
        hour, minute, second, at = pairs & 0xFF, pairs >> 24 & 0xFF, pairs >> 48 & 0xFF, at + 8
    else:
        hour, colon = whole(data, at, stop)
        if colon == at or byte(data, colon) != COLON:
            return _BAD, at
        minute, at = whole(data, colon + 1, stop)
        second = 0
        if at == colon + 3 and at < stop and byte(data, at) == COLON:
            colon = at
            second, at = whole(data, colon + 1, stop)
        if at != colon + 3 or minute > 59 or second > 60:
            return _BAD, at
    fraction = 0
    if at < stop and (byte(data, at) == DOT or byte(data, at) == COMMA):
        at, weight = at + 1, 100
        while at < stop and is_digit(byte(data, at)):
            fraction += (byte(data, at) - ZERO) * weight
            at, weight = at + 1, 10 if weight == 100 else weight >> 3
    half = word(data, at) & 0xFFFFFF | 0x202000
    if (half == _AM or half == _PM) and at + 3 <= stop and hour <= 12:
        hour, at = hour % 12 + 12 * (half == _PM), at + 3
    return ((hour * 60 + minute) * 60 + second) * 1000 + fraction if hour < 24 else _BAD, at


@inline
def _offset(data: Bytes, at: int, stop: int) -> int:
    """The minutes east of all of data[at:stop]: Z, UTC, +0530, -05:00, +01 or GMT+01:00."""
    at += byte(data, at) == SPACE
    name = word(data, at) & 0xFFFFFF | 0x202020
    if name == _UTC or name == _GMT:
        at += 3
    elif name & 0xFF == _Z:
        at += 1
    if at == stop:
        return 0
    sign = byte(data, at)
    hours, end = whole(data, at + 1, stop)
    minutes = 0
    if end == at + 5:
        hours, minutes = hours // 100, hours % 100
    elif end == at + 3 and end + 3 == stop and byte(data, end) == COLON:
        minutes, end = whole(data, end + 1, stop)
    if (sign != PLUS and sign != HYPHEN) or end != stop or end == at + 1 or hours > 18 or minutes > 59:
        return _BAD
    return (hours * 60 + minutes) * (1 if sign == PLUS else -1)


@inline
def _epoch(data: Bytes, start: int, stop: int) -> int:
    """Seconds, milliseconds, microseconds or nanoseconds, told apart by their size."""
    value, digits, point = decimal(data, start, stop)
    # Six digits are what a spreadsheet leaves of a time that it has shown as 1.74195E+12.
    if digits <= 6 or not 9 <= point <= 19 or point % 3 == 2:
        return 0
    return value if point % 3 == 1 else value // 10


@inline
def read_time(data: Bytes, date: int, time: int, w3c: bool, memo: Ints) -> tuple[int, bool]:
    """The time in the span `time`, or 0, and whether it had no zone.

    `date` may hold its date, as it always does in a W3C log, or all of it.
    """
    start, stop = bounds(time or date)
    apart = date != 0 and (w3c or byte(data, start + 2) == COLON or byte(data, start + 1) == COLON)
    first, last = bounds(date) if apart else (start, stop)
    if word(data, first) & 0xF0F0F0F0F0F0F0 | 0x1000 == 0x30303030303030:  # 1741947 or 1.74194
        moment, local = _epoch(data, start, stop), False
    else:
        days, at = _remembered_date(data, first, last, memo)
        at = start if apart else at + 1 + (byte(data, at + 1) == SPACE)
        if days == _BAD or at >= stop:
            return 0, False
        clock, at = _clock(data, at, stop)
        suffix = word(data, at) & (1 << 8 * (stop - at)) - 1 | stop - at << 56 if stop - at < 8 else -1
        if suffix != memo[_SUFFIX] or suffix < 0:
            memo[_SUFFIX], memo[_OFFSET] = suffix, _offset(data, at, stop) if at < stop else _NO_ZONE
        if clock == _BAD or memo[_OFFSET] == _BAD:
            return 0, False
        local = memo[_OFFSET] == _NO_ZONE
        moment = days * 86_400_000 + clock - (0 if local else memo[_OFFSET] * 60_000)
    return moment if EARLIEST <= moment < LATEST else 0, local
