"""From what the user typed to one source."""

import glob
import sys
from pathlib import Path
from typing import IO

import numpy as np
from isal import igzip

from clickflock.batches import Chunk, State
from clickflock.errors import UserError
from clickflock.settings import Settings
from clickflock.sources.contract import Source, SourceHealth


class _Files:
    def __init__(self, names: list[str], size: int, follow: bool, state: State | None) -> None:
        self._names, self._size, self._follow = names, size, follow
        self._offsets: list[int] = list(state["offsets"]) if state else [0] * len(names)
        self._behind = set(range(len(names)))
        self._open: dict[int, IO[bytes]] = {}

    def poll(self, timeout: float) -> list[int]:
        if self._follow:
            import time

            time.sleep(0 if self._behind else min(timeout, 0.03))
            for stream, name in enumerate(self._names):
                if name != "-" and Path(name).stat().st_size > self._offsets[stream] and name[-3:] != ".gz":
                    self._behind.add(stream)
        return sorted(self._behind)

    def read(self, stream: int) -> Chunk:
        name = self._names[stream]
        if stream not in self._open:
            opener = igzip.open if name.endswith(".gz") else open
            self._open[stream] = sys.stdin.buffer if name == "-" else opener(name, "rb")
            if name != "-":
                self._open[stream].seek(self._offsets[stream])
        data = self._open[stream].read(self._size) + self._open[stream].readline()
        self._offsets[stream] += len(data)
        more = bool(self._open[stream].peek(1))
        if not more:
            self._behind.discard(stream)
        if data and data[-1] != 10:
            data += b"\n"
        return Chunk(stream, name, np.frombuffer(bytearray(data), np.uint8), more)

    def retired(self) -> list[int]:
        return []

    def health(self) -> list[SourceHealth]:
        return []

    def state(self) -> State:
        return {"offsets": list(self._offsets)}

    def committed(self, state: State) -> None:
        pass

    def close(self) -> None:
        for file in self._open.values():
            file.close()


def open_sources(specs: list[str], settings: Settings, follow: bool, state: State | None) -> Source:
    names = []
    for spec in specs:
        if not (found := ["-"] if spec == "-" else sorted(glob.glob(spec))):
            raise UserError(f"no file matches {spec}")
        names += found
    return _Files(names, settings.source.chunk_bytes, follow, state)
