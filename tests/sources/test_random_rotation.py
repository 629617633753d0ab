"""Random scripts of writing, rotating, compressing, deleting and crashing, against a list of the lines.

`CLICKFLOCK_TEST_SCRIPTS` says how many.
"""

import os
import random
import shutil

import pytest

from tests.sources.reading import COMPRESSORS, Reader, compress, lines, text

SCRIPTS = int(os.environ.get("CLICKFLOCK_TEST_SCRIPTS", 30))


class Script:
    def __init__(self, folder, seed):
        self.rng, self.log = random.Random(seed), folder / "access.log"
        self.spec = self.rng.choice([self.log, f"{self.log}*", folder])
        self.header = self.rng.choice([b"", b"#Version: 1.0\n#Fields: a b\n"])
        self.written, self.half = [], b""
        self.generations = []
        """Of rotated files, newest first: [path, lines]"""
        self.reopen()
        self.reader = self.open(None)
        self.snapshot()

    def open(self, state):
        return Reader(self.spec, follow=True, state=state, chunk_bytes=self.rng.choice([200, 5000, 1 << 20]))

    def reopen(self):
        self.writer, self.current = self.log.open("ab", 0), []
        self.writer.write(self.header)

    def write(self):
        data = self.half + text(new := lines(self.rng.choice([1, 1, 3, 30, 700]), self.rng.choice([20, 90])))
        self.written += new
        self.current += new
        cut = len(data) - self.rng.choice([0, 0, 1, 12])
        self.writer.write(data[:cut])
        self.half = data[cut:]

    def end_line(self):
        self.writer.write(self.half)
        self.half = b""

    def shift(self):
        for number, generation in reversed(list(enumerate(self.generations, 2))):
            codec = generation[0].suffix if generation[0].suffix[1:] in COMPRESSORS else ""
            generation[0] = generation[0].rename(f"{self.log}.{number}{codec}")
            self.maybe(self.read)
        self.generations.insert(0, [self.log.with_name("access.log.1"), self.current])
        return self.generations[0][0]

    def rename(self):
        self.log.rename(self.shift())
        self.maybe(self.log.touch, self.read, self.write, self.snapshot, self.crash, self.write, self.read)
        self.end_line()
        self.writer.close()
        self.reopen()

    def copy_and_truncate(self):
        self.end_line()
        shutil.copy(self.log, self.shift())
        self.maybe(self.read, self.snapshot, self.crash)
        self.writer.truncate(0)
        self.writer.close()
        self.maybe(self.read)
        self.reopen()

    def compress(self):
        for generation in self.generations:
            if generation[0].suffix[1:] not in COMPRESSORS and self.rng.random() < 0.5:
                compress(generation[0], codec := self.rng.choice(["gz", *COMPRESSORS]))
                generation[0] = generation[0].with_name(f"{generation[0].name}.{codec}")

    def delete(self):
        """Only what a snapshot has, for nothing could bring the rest back. It frees inodes for reuse."""
        if self.generations and set(self.generations[-1][1]) <= {line for _, line in self.saved_pairs}:
            self.generations.pop()[0].unlink()

    def read(self):
        for _ in range(self.rng.choice([1, 3, 50])):
            if behind := self.reader.source.poll(self.rng.choice([0, 0, 0.003])):
                self.reader.read(self.rng.choice(behind))
            else:
                break

    def snapshot(self):
        self.saved, self.saved_pairs = self.reader.state(), list(self.reader.pairs)

    def crash(self):
        self.reader.source.close()
        self.reader = self.open(self.saved)
        self.reader.pairs = list(self.saved_pairs)

    def maybe(self, *steps):
        for step in steps:
            if self.rng.random() < 0.4:
                step()

    def lines_read(self):
        return [line for line in self.reader.lines if line[:1] != b"#"]


@pytest.mark.parametrize("seed", range(SCRIPTS))
def test_every_line_is_read_once_and_each_stream_in_order(tmp_path, seed):
    script = Script(tmp_path, seed)
    steps = [script.write] * 5 + [script.read] * 4 + [script.snapshot] * 2
    steps += [script.rename, script.copy_and_truncate, script.compress, script.delete, script.crash]
    for _ in range(80):
        script.rng.choice(steps)()
    script.end_line()
    with script.reader as reader, script.writer:
        reader.until(lambda: len(script.lines_read()) >= len(script.written), 10)
        reader.idle(0.15)
    assert sorted(script.lines_read()) == sorted(script.written)
    numbers = [(stream, int(line.split()[1])) for stream, line in reader.pairs if line[:1] != b"#"]
    assert sorted(numbers, key=lambda pair: pair[0]) == sorted(numbers)
    assert reader.health.lost == 0
