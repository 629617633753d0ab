"""Feeds the parser mutated and hostile lines. Run it with bounds checks on and a cache of its own:

NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=/tmp/checked python -m tests.formats.fuzz ROUNDS [SEED]
"""

import json
import random
import sys
from pathlib import Path

import numpy as np
import structlog

from clickflock.batches import MAX_LINE
from clickflock.compiled import kernel
from clickflock.compiled.memory import seek
from clickflock.formats.parser import Parser
from clickflock.settings import Settings
from tests.support import log_lines
from tests.support.parsing import Parsed, chunk

HIT = next(log_lines.hits(1))
SETTINGS = (
    {},
    {"visitor": {"cookie": "sid"}, "format": {"zone": "Asia/Kolkata", "date_order": "day-first"}},
    {"visitor": {"field": "remote_addr"}},
    {
        "format": {
            "name": "$upstream_addr $remote_addr:$port $msec $host$uri$is_args$args $http_user_agent $x"
        }
    },
)
TOKENS = [
    *(bytes([byte]) for byte in b'"\\ \t\r\0{}[],;:-+%?/<>#.09\xff'),
    *rb'\x \u \ud83d \ude00 \" \\ "" %25 %20 :// HTTP/ {"log":" ":{" sid= <1>1 GMT PM e+99'.split(),
    *(b" : ", b", ", b" stdout P ", b"\xef\xbb\xbf", b"\n"),
]


def seeds():
    cases = (Path(__file__).parent / "log-lines.jsonl").read_bytes().splitlines()
    texts = [json.loads(case)["text"].encode() for case in cases]
    texts += [log_lines.log(name, [HIT]) for name in log_lines.WRITERS]
    texts.append(b"a, b : c [::1]:80 1741947330.5 example.com/a?b Fox 1 x\n")
    texts.append(b'date;time;url;ip;cookie\n14/03/2025;9:05 PM;"/a""b";::1;"a=1; sid=""x"""\n')
    return texts


def mutated(text, rng):
    text = bytearray(text)
    for _ in range(rng.choice((1, 2, 4, 16))):
        at = rng.randrange(len(text) + 1)
        inserted = rng.choice(
            (b"", rng.choice(TOKENS), rng.choice(TOKENS) * rng.randrange(200), rng.randbytes(3))
        )
        text[at : at + rng.choice((0, 0, 1, 5, 80))] = inserted
    return bytes(text).removesuffix(b"\n") + b"\n"


def hostile_lines(size):
    """Lines of about this size that repeat one token, alone and inside each part of a good line."""
    good = [log_lines.WRITERS[name](HIT).encode() for name in ("combined", "csv", "docker", "caddy", "alb")]
    for token in TOKENS[:-1]:
        run = token * (size // len(token))
        yield run + b"\n"
        for line in good:
            for part in (HIT.client, HIT.path, HIT.agent, "2025"):
                yield line.replace(part.encode(), run, 1) + b"\n"


def checked(parser, pieces):
    parsed, uncounted = Parsed(), 0
    for number, piece in enumerate(pieces, 1):
        requests = parser.parse(chunk(piece, more=number < len(pieces)))
        starts, stops = requests.spans[..., 0], requests.spans[..., 1]
        assert ((starts >= 0) & (starts <= stops) & (stops <= len(requests.data))).all()
        uncounted += piece.count(b"\n") - len(requests) - sum(requests.dropped.values())
        assert uncounted >= 0
        parsed.add(requests)
    return parsed


def started(settings):
    """A parser that is past the start of its input, where errors are raised."""
    parser = Parser(Settings(**settings))
    parser.streams_waiting = True
    parser.parse(chunk(b"ts,url,ip,cookie\n1741947330,/,::1,sid=1\n"))
    return parser


@kernel
def read_past_the_end(data):
    return seek(data, 1, 0, data.size)


def main(rounds, seed=0):
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
    try:
        read_past_the_end(np.zeros(63, np.uint8))
        sys.exit("bounds are not being checked")
    except IndexError:
        pass
    rng, texts, requests, dropped = random.Random(seed), seeds(), 0, 0
    for turn in range(rounds):
        text = b"".join(mutated(rng.choice(texts), rng) for _ in range(100))
        lines = [line + b"\n" for line in text.split(b"\n")[:-1]]
        whole = checked(started(SETTINGS[turn % 4]), [text])
        assert checked(started(SETTINGS[turn % 4]), lines) == whole, f"round {turn} depends on its chunks"
        requests, dropped = requests + len(whole.requests), dropped + whole.dropped.total()
    for settings in SETTINGS:
        checked(started(settings), [log_lines.HEADERS["csv"].encode(), *hostile_lines(MAX_LINE - 600)])
    print(json.dumps({"requests": requests, "dropped": dropped}))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
