"""Fills Numba's cache by using each kind of input and model once, and names any kernel that this misses."""

import contextlib
import itertools
import json
import os
import sys
import tempfile
from pathlib import Path

from kafka.record.default_records import DefaultRecordBatch, DefaultRecordBatchBuilder

from clickflock.cli import app
from clickflock.demo.traffic import Traffic
from clickflock.runner.rehearsal import rehearse
from clickflock.settings import Settings
from clickflock.sources.kafka.kafka_python.unpacking import _Batch

START = 1_700_000_000
WORDS = ("roses", "winter", "compost", "seeds", "light", "water", "pruning", "ferns")
VARIANTS = (
    ("fuzzy.method=means", "fuzzy.features=pages", "markov.order=0", "goals.paths=/cart"),
    ("fuzzy.method=medoids", "markov.fixed_first=true", "models.clusters=4", "cleaning.hosts=shop.example"),
)


def clickflock(*args: object) -> None:
    with Path(os.devnull).open("w") as nowhere, contextlib.redirect_stdout(nowhere):
        app([str(arg) for arg in args], standalone_mode=False)


def blog() -> str:
    """JSON lines of a site with more posts than categories."""
    titles = ["-".join(words) for words in itertools.permutations(WORDS, 3)]
    hits = (
        {"time": START + n, "remote_addr": f"192.0.2.{n % 251}", "url": f"/blog/{titles[n % len(titles)]}"}
        for n in range(2000)
    )
    return "".join(json.dumps(hit) + "\n" for hit in hits)


def unpack_kafka_batch() -> None:
    """One that is built here, as there is no broker to fetch it from."""
    builder = DefaultRecordBatchBuilder(2, 0, False, -1, -1, -1, batch_size=1024)
    builder.append(0, timestamp=START, key=None, value=b"line", headers=[])
    list(_Batch(DefaultRecordBatch(builder.build()), first=0))


def exercise(folder: Path) -> None:
    log, records, sequences, state = (folder / name for name in ("log", "jsonl", "seq", "state"))
    log.write_text(Traffic(START, 2).until(START + 12_000))
    records.write_text(blog())
    sequences.write_text("a b c\nd e\n" * 50)
    rehearse(Settings())
    unpack_kafka_batch()
    for _new_and_then_restored in range(2):
        clickflock("replay", log, "--state", state)
    clickflock("score", log, "--state", state)
    clickflock("parse", records)
    clickflock("replay", records)
    clickflock("replay", sequences, "--format", "sequences")
    for variant in VARIANTS:
        clickflock("replay", log, *(f"--set={setting}" for setting in variant))


def missed() -> list[str]:
    return sorted(
        f"{name}.{key}"
        for name, module in sys.modules.items()
        if name.startswith("clickflock.")
        for key, value in vars(module).items()
        if hasattr(value, "py_func") and value.__module__ == name
        if value.stats.cache_path and not value.signatures
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        exercise(Path(scratch))
    print("Left to compile on first use:", ", ".join(missed()) or "nothing")
