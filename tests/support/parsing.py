"""Runs the parser over text, and gives its requests as plain dicts."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime

import numpy as np

from clickflock.batches import Chunk
from clickflock.formats.parser import Parser
from clickflock.settings import Settings

NAMES = "client method path query user_agent referrer host forwarded visitor purpose".split()  # noqa: SIM905


@dataclass
class Parsed:
    requests: list = field(default_factory=list)
    dropped: Counter = field(default_factory=Counter)

    def column(self, name):
        return [request[name] for request in self.requests]

    def add(self, requests):
        self.dropped.update(requests.dropped)
        for i, ms in enumerate(requests.time.tolist()):
            time = datetime.fromtimestamp(ms // 1000, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
            texts = {name: requests.text(i, f) or None for f, name in enumerate(NAMES)}
            self.requests.append({"time": time, "ms": ms, "status": int(requests.status[i]), **texts})
        return self


def chunk(text, stream=0, header=b"", more=False):
    data = bytearray(text.encode() if isinstance(text, str) else text)
    return Chunk(stream, f"log{stream}", np.frombuffer(data, np.uint8), more, header=header)


def parse(text, lines_a_chunk=None, restarts=False, **settings):
    """All of `text`. With `restarts`, each chunk goes to a new parser that has the last one's state."""
    data = text.encode() if isinstance(text, str) else text
    lines = [line + b"\n" for line in data.removesuffix(b"\n").split(b"\n")]
    settings = Settings(**settings)
    parser, parsed, size = Parser(settings), Parsed(), lines_a_chunk or len(lines)
    for at in range(0, len(lines), size):
        if restarts and parsed.requests and not parser.pending:
            state, parser = parser.state(), Parser(settings)
            parser.restore(state)
        parsed.add(parser.parse(chunk(b"".join(lines[at : at + size]), more=at + size < len(lines))))
    parser.finish()
    return parsed
