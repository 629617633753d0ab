"""Tells robots that claim to be browsers from people, by what a whole session did.

Fetching no assets is never enough: behind a CDN, people fetch none from the site either.
"""

from clickflock import batches as b
from clickflock.compiled import Ints, Records, inline, subroutine

_ROBOTS_TXT, _SCANNING, _HAMMERING, _RATE, _REGULARITY, _SPAM, _MONOTONY = range(1, len(b.ROBOTS))
ERRORS, _REFUSALS, _RULE_READS, _PROBES, _BACK_DOORS, _TRIES, _LOGINS, _COMMENTS, _REPEATS = range(b.SIGNS)
_MINUTE = 60_000


@inline
def is_steady(gap: int, before: int) -> bool:
    """Whether a gap in milliseconds repeats the one before, to within a tenth or a log's one second."""
    return abs(gap - before) <= max(gap // 10, 1000)


@inline
def _is_regular(times: Ints, pages: Ints) -> bool:
    """Do the views keep a beat: one page for twenty minutes, or any pages two hundred times?"""
    views, repeats, steady = len(times), 0, 0
    if views < 8 or times[-1] - times[0] < 20 * _MINUTE:
        return False
    for i in range(2, views):
        gap, before = times[i] - times[i - 1], times[i - 1] - times[i - 2]
        steady += gap > 0 and is_steady(gap, before)
        repeats += pages[i] == pages[i - 1]
    if views >= 50 and repeats >= 0.9 * views:
        return True
    return steady >= 0.7 * (views - 2) and (repeats >= 0.8 * (views - 2) or views >= 200)


@inline
def _is_too_fast(times: Ints, pages: Ints) -> bool:
    """Is there too little time to read so many pages, or is one page fetched again and again at once?"""
    views, pace, varied = len(times), (times[-1] - times[0]) / len(times), False
    for page in pages:
        varied |= page != pages[0]
    if views >= 3 and not varied and pace < 1000:
        return True
    return bool(views >= 1000 or (views >= 200 and pace < 6000) or (views >= 40 and pace < 500))


@subroutine
def verdict(signs: Records, times: Ints, pages: Ints) -> int:
    """An index into ROBOTS. `signs` counts the session's hits by sign, from ERROR on."""
    views, tries = len(times), signs[_TRIES]
    if signs[_RULE_READS]:
        return _ROBOTS_TXT
    only_knocks = tries >= max(6, views / 3) or signs[_BACK_DOORS] >= views / 2
    if tries >= 20 or (only_knocks and signs[_LOGINS] == 0):
        return _HAMMERING
    if signs[_PROBES] >= max(2, views / 2) or signs[_REFUSALS] >= max(10, 2 * views):
        return _SCANNING
    if signs[_COMMENTS] and times[-1] - times[0] < 15_000:
        return _SPAM
    if _is_too_fast(times, pages):
        return _RATE
    if _is_regular(times, pages):
        return _REGULARITY
    return _MONOTONY if signs[_REPEATS] >= views else 0
