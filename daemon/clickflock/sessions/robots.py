"""Tells robots that claim to be browsers from people, by what a whole session did.

Fetching no assets is not a sign: behind a CDN, people fetch none from the site either.
"""

from numpy.typing import NDArray

from clickflock import batches as b
from clickflock.compiled import Ints, inline, subroutine

_ROBOTS_TXT, _SCANNING, _HAMMERING, _RATE, _REGULARITY = range(1, len(b.ROBOTS))
ERRORS, _REFUSALS, _RULE_READS, _PROBES, _BACK_DOORS, _TRIES, _LOGINS = (
    sign.bit_length() - 1
    for sign in (b.ERROR, b.REFUSED, b.ROBOTS_TXT, b.PROBE, b.BACK_DOOR, b.LOGIN_TRY, b.LOGIN_OK)
)
_MINUTE = 60_000


@inline
def _is_regular(times: Ints, pages: Ints) -> bool:
    """Do the views keep a beat: one page for twenty minutes, or any pages two hundred times?"""
    views, repeats, steady = len(times), 0, 0
    if views < 8 or times[-1] - times[0] < 20 * _MINUTE:
        return False
    for i in range(2, views):
        gap, before = times[i] - times[i - 1], times[i - 1] - times[i - 2]
        steady += gap > 0 and abs(gap - before) <= max(gap // 10, 1000)
        repeats += pages[i] == pages[i - 1]
    if views >= 50 and repeats >= 0.9 * views:
        return True
    return steady >= 0.7 * (views - 2) and (repeats >= 0.8 * (views - 2) or views >= 200)


@subroutine
def verdict(signs: NDArray, times: Ints, pages: Ints) -> int:  # type: ignore[type-arg]
    """An index into ROBOTS. `signs` counts the session's hits by the bit of each sign."""
    views, tries = len(times), signs[_TRIES]
    if signs[_RULE_READS]:
        return _ROBOTS_TXT
    if tries >= 20 or (signs[_LOGINS] == 0 and (tries >= max(6, views / 3) or signs[_BACK_DOORS] == views)):
        return _HAMMERING
    if signs[_PROBES] >= max(2, views / 2) or signs[_REFUSALS] >= max(10, 2 * views):
        return _SCANNING
    if views >= 1000 or (views >= 40 and times[-1] - times[0] < views * (500 if views < 100 else 2000)):
        return _RATE
    return _REGULARITY if _is_regular(times, pages) else 0
