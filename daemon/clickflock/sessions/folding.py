"""Folds identifiers, tokens and e-mail addresses out of a path, before anything stores it."""

import numpy as np

from clickflock.book import MAX_TEXT
from clickflock.compiled import Bytes, Ints, inline, subroutine
from clickflock.compiled.ascii import (
    AMPERSAND,
    DOT,
    EQUALS,
    HYPHEN,
    PERCENT,
    QUESTION,
    SLASH,
    append,
    append_code,
    code,
    is_among,
    is_digit,
    is_letter,
    lower_code,
    number,
    skip_digits,
)
from clickflock.compiled.memory import byte, find

SCRATCH = 8 * MAX_TEXT
"""Bytes of output that `fold` may need, with a host before it and a route after."""
_ID, _EMAIL = code(":id"), code(":email")
_AT, _SEMICOLON, _HASH = b"@;#"
_ESCAPED_AT, _ESCAPED_QUESTION = code("%40"), code("%3f")


def _codes(words: str) -> Ints:
    return np.array([code(word[-7:]) for word in words.split()])


_MONTHS = _codes(
    "january februar march april may june july august septemb october novembe decembe "
    "jan feb mar apr jun jul aug sep oct nov dec"
)
# These are compared with the last seven letters of the segment before.
_BEFORE_YEAR = _codes("blog news archive archives posts post articles events press releases uploads year")
_BEFORE_SECRET = _codes(
    "reset token verify confirm activate unsubscribe invite invitation password share magic-link key auth s"
)


@inline
def _follows(data: Bytes, start: int, first: int, words: Ints) -> bool:
    """Is the segment before the one at `start` one of these words?"""
    at = start - 1
    while at > max(first, start - 8) and data[at - 1] != SLASH:
        at -= 1
    return is_among(lower_code(data, at, start - 1), words)


@inline
def _is_compact_date(data: Bytes, start: int, stop: int) -> bool:
    value = number(data, start, stop) if stop - start == 8 else 0
    return 1990 <= value // 10_000 < 2040 and 1 <= value // 100 % 100 <= 12 and 1 <= value % 100 <= 31


@inline
def _is_year(data: Bytes, start: int, stop: int, first: int, last: int) -> bool:
    """A number that could be a year is one where a site would put a year: `/order/2017` is an order."""
    if stop - start != 4 or not 1990 <= number(data, start, stop) < 2040:
        return False
    following = find(data, SLASH, stop + 1, last)
    is_month = 1 < following - stop <= 3 and skip_digits(data, stop + 1, following) == following
    is_month = is_month or is_among(lower_code(data, stop + 1, min(following, stop + 8)), _MONTHS)
    is_slug = find(data, HYPHEN, stop + 1, following) < following
    return start == first + 1 or is_month or is_slug or _follows(data, start, first, _BEFORE_YEAR)


@subroutine
def is_random(data: Bytes, start: int, stop: int) -> bool:
    """Does this look generated rather than written: hexadecimal, or changing case and kind too often?"""
    size = stop - start
    changes = capitals = digits = hexadecimal = hyphens = consonants = longest = 0
    for at in range(start, stop):
        character, before = data[at], data[max(at - 1, start)]
        changes += (is_digit(character) and is_letter(before)) or (is_letter(character) and is_digit(before))
        changes += 65 <= character <= 90 and 97 <= before <= 122
        capitals += 65 <= character <= 90 and 65 <= before <= 90
        digits += is_digit(character)
        hyphens += not (is_digit(character) or is_letter(character))
        hexadecimal += is_digit(character) or 97 <= character | 32 <= 102
        is_vowel = 0x1104111 >> ((character | 32) - 97 & 31) & 1
        consonants = consonants + 1 if is_letter(character) and not is_vowel else 0
        longest = max(longest, consonants)
    if hexadecimal + hyphens == size and (hexadecimal >= 16 or (size >= 8 and changes > 0 and not hyphens)):
        return True
    if size < 16:
        return size >= 6 and digits > 0 and changes >= 3 and not hyphens
    if hyphens == 0 and (
        size >= 48 or longest >= 8 or (size >= 20 and digits and capitals + changes > size // 2)
    ):
        return True
    return 6 * changes >= size + 4 * hyphens and (digits > 0 or 2 * (changes + capitals) >= size - 2)


@inline
def _is_words(data: Bytes, start: int, stop: int) -> bool:
    """A quick test for the usual segment: short runs of lower-case letters, which need no closer look."""
    run, plain = 0, True
    for at in range(start, stop):
        character = byte(data, at)
        is_joint = (character == HYPHEN) | (character == DOT)
        run = (run + 1) * (not is_joint)
        plain &= (is_joint | ((character >= 97) & (character <= 122))) & (run < 12)
    return plain


@inline
def _is_email(data: Bytes, start: int, stop: int) -> bool:
    for at in range(start + 1, stop - 3):
        if data[at] == _AT or (data[at] == PERCENT and lower_code(data, at, at + 3) == _ESCAPED_AT):
            return find(data, DOT, at, stop) < stop
    return False


@inline
def _is_opaque(data: Bytes, start: int, stop: int, first: int) -> bool:
    """Is the whole segment a token, an assignment or a network address?"""
    dots = digits = hyphens = 0
    for at in range(start, stop):
        if data[at] == EQUALS:
            return True
        if data[at] == PERCENT:
            return False
        dots += data[at] == DOT
        digits += is_digit(data[at])
        hyphens += data[at] == HYPHEN
    if dots >= 3 and dots + digits == stop - start:
        return True
    if stop - start >= 12 and (digits or not hyphens + dots) and _follows(data, start, first, _BEFORE_SECRET):
        return True
    return stop - start >= 16 and is_random(data, start, stop)


@inline
def _fold_runs(data: Bytes, start: int, stop: int, out: Bytes, size: int) -> int:
    """Copy a segment, folding each run of letters and digits that is an identifier."""
    at = start
    while at < stop:
        end, digits, most = at, 0, 0
        while end < stop and (is_letter(data[end]) or is_digit(data[end])):
            digits = digits + 1 if is_digit(data[end]) else 0
            most, end = max(most, digits), end + 1
        is_stem = at == start and most == end - at > 0 and end + 1 < stop and data[end] == DOT
        is_number = most >= 5 or (is_stem and is_letter(data[end + 1]))
        if (is_number or is_random(data, at, end)) and not _is_compact_date(data, at, end):
            size = append_code(out, size, _ID)
        else:
            size = append(out, size, data, at, end)
        at = min(stop, end + (3 if end < stop and data[end] == PERCENT else 1))
        size = append(out, size, data, end, at)
    return size


@inline
def _path_end(data: Bytes, start: int, stop: int) -> int:
    """Where parameters begin that are not part of the path, such as `;jsessionid=`."""
    for at in range(start, stop):
        character = byte(data, at)
        if character == _SEMICOLON or character == _HASH or character == QUESTION:
            return at
        if character == AMPERSAND and find(data, EQUALS, at, stop) < stop:
            return at
        if character == PERCENT and at + 3 <= stop and lower_code(data, at, at + 3) == _ESCAPED_QUESTION:
            return at
    return stop


@subroutine
def fold(data: Bytes, first: int, last: int, out: Bytes, size: int) -> int:
    """Append the page of the path data[first:last] to out[:size], and return the new size."""
    last = _path_end(data, first, min(last, first + 2 * MAX_TEXT))
    at, date_parts = first, 0
    while at < last:
        start = at + 1
        stop = find(data, SLASH, start, last)
        size = append(out, size, data, at, start)
        if start < stop and skip_digits(data, start, stop) == stop:
            if _is_year(data, start, stop, first, last):
                date_parts = 3
            is_date = date_parts == 3 or (date_parts > 0 and stop - start <= 2)
            is_date = is_date or _is_compact_date(data, start, stop)
            size = append(out, size, data, start, stop) if is_date else append_code(out, size, _ID)
            date_parts = max(date_parts - 1, 0)
        else:
            date_parts = 0
            if _is_words(data, start, stop):
                size = append(out, size, data, start, stop)
            elif _is_email(data, start, stop):
                size = append_code(out, size, _EMAIL)
            elif _is_opaque(data, start, stop, first):
                size = append_code(out, size, _ID)
            else:
                size = _fold_runs(data, start, stop, out, size)
        at = stop
    return size
