"""Reads a source as the pipeline does, and keeps what came."""

import bz2
import gzip
import itertools
import json
import lzma
import os
import time

import numpy as np
import zstandard

from clickflock.settings import Settings
from clickflock.sources.opening import open_sources

COMPRESSORS = {"gz": gzip.compress, "zst": zstandard.compress, "bz2": bz2.compress, "xz": lzma.compress}
_serial = itertools.count()


def lines(count, width=60):
    """Lines, without their newlines, that no other call gives."""
    return [f"line {next(_serial)} {os.urandom(width // 2).hex()}".encode() for _ in range(count)]


def text(some):
    return b"".join(line + b"\n" for line in some)


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def compress(path, codec="gz"):
    path.with_name(f"{path.name}.{codec}").write_bytes(COMPRESSORS[codec](path.read_bytes()))
    path.unlink()


def age(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)


def stored(state):
    """A state as it comes back from a snapshot."""
    arrays = []

    def out(array):
        assert isinstance(array, np.ndarray)
        arrays.append(array.copy())
        return {"array": len(arrays) - 1}

    written = json.dumps(state, default=out, allow_nan=False)
    return json.loads(written, object_hook=lambda item: arrays[item["array"]] if "array" in item else item)


class Reader:
    def __init__(self, specs, follow=False, state=None, settings=None, **source):
        specs = specs if isinstance(specs, list) else [specs]
        settings = Settings(source=source, **settings or {})
        self.source = open_sources([str(spec) for spec in specs], settings, follow, state)
        self.pairs = []
        """(stream, line)"""
        self.headers, self.too_long, self.retired = {}, 0, set()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.source.close()

    @property
    def lines(self):
        return [line for _, line in self.pairs]

    @property
    def health(self):
        [health] = self.source.health()
        return health

    def state(self):
        return stored(self.source.state())

    def read(self, stream):
        assert stream not in self.retired
        chunk = self.source.read(stream)
        data = chunk.data.tobytes()
        assert chunk.stream == stream and chunk.data.flags.writeable and data[-1:] in (b"", b"\n")
        chunk.data[:] = 1  # the parser may write to it
        self.pairs += [(stream, line) for line in data.split(b"\n") if line]
        self.too_long += chunk.too_long
        if chunk.header:
            self.headers[stream] = chunk.header
        self.retired.update(self.source.retired())
        return chunk

    def drain(self, timeout=0):
        """Read until nothing is behind."""
        while behind := self.source.poll(timeout):
            for stream in behind:
                while self.read(stream).more:
                    pass
            timeout = 0
        self.retired.update(self.source.retired())
        return self

    def until(self, condition, seconds=30):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"still false, with {len(self.pairs)} lines read"
            for stream in self.source.poll(0.01):
                self.read(stream)
            self.retired.update(self.source.retired())

    def idle(self, seconds=0.25):
        deadline = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > deadline, seconds + 30)

    def expect(self, some, seconds=30):
        """These lines come, each once, and no others do."""
        self.until(lambda: len(self.pairs) >= len(some), seconds)
        self.idle()
        assert sorted(self.lines) == sorted(some)


def replay(specs, state=None, **options):
    """A reader that has read to the end, with `saved`, its state there."""
    with Reader(specs, state=state, **options) as reader:
        reader.drain()
        reader.saved = reader.state()
    return reader


def assert_resumes_anywhere(specs, rng, stops=6, **options):
    """From the state after any chunk, the same streams give exactly the remaining lines."""
    saved = []
    with Reader(specs, **options) as whole:
        while behind := whole.source.poll(0):
            saved.append((len(whole.pairs), whole.state()))
            whole.read(rng.choice(behind))
    assert len(saved) > stops

    def by_stream(pairs):
        return sorted(pairs, key=lambda pair: pair[0])

    for count, state in rng.sample(saved, stops):
        assert by_stream(replay(specs, state, **options).pairs) == by_stream(whole.pairs[count:])
    return whole
