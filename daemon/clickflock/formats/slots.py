"""What the kernels of this package share: the buffer's layout, spans, slots and the reasons for failure.

The scanner and the JSON reader both fill slots, one span for each part of a line that has a meaning.
The first slots are the fields of `Requests`.
"""

from clickflock.batches import FIELDS
from clickflock.compiled import inline
from clickflock.compiled.memory import BLOCK

PREAMBLE = b"GET/".ljust(BLOCK)
"""The buffer holds this, the chunk, and spare room for unescaped text. A span of 0 thus means "absent"."""
GET = 3 << 32
ROOT = 3 | 4 << 32

TIME, DATE, STATUS, REQUEST, URI, COOKIES, USER_ID, SESSION_ID, MESSAGE, IGNORED = range(FIELDS, FIELDS + 10)
"""URI is a web server's request target, PATH a click event's. MESSAGE is the line inside a wrapper."""
SLOTS = IGNORED + 1

UNFIT, BAD_TIME, BAD_STATUS, NO_VISITOR, NO_REQUEST = range(-5, 0)
"""Why a line gave no request, from the farthest miss to the nearest."""

# The traits of a format.
BACKSLASHES = 1  # it escapes with them
EVENTS = 2  # its columns or keys have names of the writer's choosing, and a row needs no method
PORTED = 4  # the client always has a port
W3C = 8  # its date and time are apart, and UTC
PLUSES = 16  # for the spaces in a user agent
PERCENTS = 32  # encode a user agent
UNSURE_FORWARDED = 64  # that field may hold something else
BARE = 128  # at most one quoted field follows the last known one
DASHED_QUERY = 256  # a target without a query ends in a dash, as `$uri$is_args$args` does

TAB, NEWLINE, RETURN, SPACE, QUOTE, HASH, PLUS, COMMA = b'\t\n\r "#+,'
ZERO, SEMICOLON, OPEN_BRACKET, BACKSLASH, CLOSE_BRACKET, OPEN_BRACE = b"0;[\\]{"


def packed(text: bytes) -> int:
    """Up to eight bytes, as `memory.word` reads them."""
    return int.from_bytes(text.ljust(8, b"\0"), "little", signed=True)


@inline
def span(start: int, stop: int) -> int:
    """Two positions in one integer, laid out like a pair of int32."""
    return start | stop << 32


@inline
def bounds(field: int) -> tuple[int, int]:
    return field & 0xFFFFFFFF, field >> 32
