"""A page's place in the site: its path without what does not say what kind of page it is.

`/de/blog/2024/05/hello/index.html` has the outline `/blog/:date/hello`. A top-level slug such as
`/how-to-plant-oaks` goes under `/:slug`. The home page's outline is empty, and
`/index.html` is not taken for it.
"""

from clickflock.book import MAX_TEXT
from clickflock.compiled import Bytes, Ints, inline
from clickflock.compiled.ascii import (
    AMPERSAND,
    DOT,
    HYPHEN,
    QUESTION,
    SLASH,
    append,
    append_code,
    code,
    is_letter,
    lower_code,
    number,
    skip_digits,
)
from clickflock.compiled.hashing import hash_span
from clickflock.compiled.memory import byte
from clickflock.compiled.tables import locate

MAX_OUTLINE = 2 * MAX_TEXT
MAX_DEPTH = 8
SLUG = "/:slug"
_DATE, _SLUG, _INDEX = code("/:date"), code(SLUG), code("index")
_SECTION, _WORD = 0x5EC710115EC71011, 0x3C6EF372FE94F82B


@inline
def segment_end(data: Bytes, start: int, stop: int) -> int:
    """The end of the segment whose separator is at `start`."""
    at = start + 1
    while at < stop and byte(data, at) not in (SLASH, QUESTION, AMPERSAND):
        at += 1
    return at


@inline
def _is_date(data: Bytes, start: int, stop: int, after_date: bool) -> bool:
    digits = skip_digits(data, start, stop)
    if after_date and digits == stop and 0 < stop - start <= 2:
        return True
    if digits - start not in (4, 6, 8) or not 1970 <= number(data, start, start + 4) <= 2099:
        return False
    while digits < stop and data[digits] == HYPHEN:
        digits = skip_digits(data, digits + 1, stop)
    return digits == stop


@inline
def _is_slug(data: Bytes, start: int, stop: int) -> bool:
    hyphens = 0
    for at in range(start, stop):
        hyphens += byte(data, at) == HYPHEN
    return hyphens >= 2


@inline
def outline(data: Bytes, start: int, stop: int, locales: Ints, out: Bytes, base: int) -> int:
    """Write the outline of the page data[start:stop] to `out` from `base`, and return where it ends."""
    size, at, after_date = base, start, False
    while at < stop:
        end = segment_end(data, at, stop)
        is_date = _is_date(data, at + 1, end, after_date)
        is_index = size > base and end == stop and 8 < end - at < 13 and data[at + 6] == DOT
        is_index = is_index and lower_code(data, at + 1, at + 6) == _INDEX
        is_locale = at == start and locales[locate(locales, hash_span(data, at, end)), 0] != 0
        if is_date and not after_date:
            size = append_code(out, size, _DATE)
        elif not (is_date or is_index or is_locale or end == at + 1):
            if size == base and _is_slug(data, at, end):
                size = append_code(out, size, _SLUG)
            size = append(out, size, data, at, end)
        at, after_date = end, is_date
    return size


@inline
def section_key(data: Bytes, start: int, stop: int) -> int:
    """The key of everything under an outline. The page itself has the outline's plain hash."""
    return hash_span(data, start, stop) ^ _SECTION


@inline
def next_word(data: Bytes, at: int, stop: int) -> tuple[int, int]:
    """The next run of three or more letters, or an empty span at `stop`."""
    start = at
    while at < stop:
        if not is_letter(byte(data, at)):
            if at - start >= 3:
                break
            start = at + 1
        at += 1
    return (start, at) if at - start >= 3 else (stop, stop)


@inline
def word_key(section: int, data: Bytes, start: int, stop: int) -> int:
    """The key of a section's pages that hold a word."""
    return (section * _WORD + hash_span(data, start, stop)) | 1
