"""Tells a request's JSON object from a log shipper's, which wraps a line.

The wrapper can have a `path` too, of the file, and a `user` or an address, of the machine.
"""

from clickflock.batches import CLIENT, FORWARDED, METHOD, PATH, VISITOR
from clickflock.compiled import Bytes, Ints, inline
from clickflock.compiled.ascii import SLASH
from clickflock.compiled.memory import byte, seek, word
from clickflock.formats.slots import (
    BACKSLASH,
    COOKIES,
    MESSAGE,
    REQUEST,
    SESSION_ID,
    URI,
    USER_ID,
    bounds,
    packed,
)

_HTTP, _LOG_FOLDER, _LOG_SUFFIX = map(packed, (b"HTTP", b"/var/log", b".log"))


@inline
def _quotes_a_request(data: Bytes, message: int) -> bool:
    r"""Whether a string, still escaped, holds the end of a quoted request: `HTTP/1.1\"` or `HTTP\/2\"`."""
    start, stop = bounds(message)
    slash = seek(data, SLASH, start, stop)
    while slash + 2 < stop:
        name = word(data, slash - 4 - (byte(data, slash - 1) == BACKSLASH)) & 0xFFFFFFFF
        if name == _HTTP and (byte(data, slash + 2) == BACKSLASH or byte(data, slash + 4) == BACKSLASH):
            return True
        slash = seek(data, SLASH, slash + 1, stop)
    return False


@inline
def _is_log_file(data: Bytes, path: int) -> bool:
    start, stop = bounds(path)
    return word(data, start) == _LOG_FOLDER or word(data, stop - 4) & 0xFFFFFFFF == _LOG_SUFFIX


@inline
def is_request(data: Bytes, slots: Ints) -> bool:
    """Whether the object that filled the slots is itself a request. A click event may have a `message`."""
    target = slots[REQUEST] | slots[URI] | slots[PATH]
    if not target or not slots[MESSAGE]:
        return bool(target)
    someone = slots[CLIENT] | slots[FORWARDED] | slots[VISITOR] | slots[COOKIES]
    if not someone | slots[USER_ID] | slots[SESSION_ID]:
        return False
    if slots[REQUEST] | slots[URI] | slots[METHOD]:  # the shipper has parsed the line, and kept it too
        return True
    return not (_is_log_file(data, slots[PATH]) or _quotes_a_request(data, slots[MESSAGE]))
