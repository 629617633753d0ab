"""Exports, in CPU time from labelled sessions in memory to a closed and synced file; the best of two.

DuckDB is handed the same records ready-made, as a table in memory, and only writes them, on one thread.
Parquet is timed as the one file of a replay, and as the folder of parts that `run` fills. For Kafka, the
peer is the bare client sending the finished lines.
"""

import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import duckdb

from clickflock.sources.kafka.client import Address
from tests.benchmarks.clocks import cpu_seconds
from tests.benchmarks.rows import row
from tests.exports.traffic import labelled, opened
from tests.support.kafka import CLIENTS, MockCluster

_BATCH, _UNIT = 4000, "M page views/CPU-s"
_PARQUET = "parquet, COMPRESSION zstd"
_FILES = {"out.jsonl": "json", "out.csv": "csv", "out.parquet": _PARQUET, "parts.parquet": _PARQUET}


def traffic(sessions):
    pages = [f"/docs/section-{n % 30}/page-{n}.html" for n in range(2000)]
    distinct = [labelled(seed, _BATCH, pages, longest=10) for seed in range(5)]
    book = distinct[0].sessions.book
    book.add(pages)
    for batch in distinct:
        batch.sessions = replace(batch.sessions, book=book)
    batches = [distinct[n % 5] for n in range(max(1, sessions // _BATCH))]
    return batches, sum(len(batch.categories) for batch in batches) / 1e6


def export(target, batches, client=CLIENTS[0]):
    with closing(opened(target, url=None, kafka={"client": client})) as writer:
        for batch in batches:
            writer.write(batch)


def best(work, *given):
    return min(cpu_seconds(work, *given) for _ in range(2))


def files(folder, sessions):
    batches, millions = traffic(sessions)
    export(folder / "records.parquet", batches)
    (folder / "parts.parquet").mkdir()
    with duckdb.connect(config={"threads": 1}) as peer:
        peer.execute("CREATE TABLE records AS FROM read_parquet(?)", [str(folder / "records.parquet")])
        for name, form in _FILES.items():
            yield row(f"export to {name}", millions / best(export, folder / name, batches), _UNIT)
            copy = f"COPY records TO '{folder}/peer-{name}' (FORMAT {form})"
            yield row(f"export to {name}", millions / best(peer.execute, copy), _UNIT, "DuckDB")


def send(broker, client, url, lines):
    topic = Address.of(url).topic
    with closing(broker.cluster(client).producer()) as producer:
        for line in lines:
            producer.send(topic, line, key=line[:40])
        producer.flush(60)


def topics(folder, sessions):
    batches, millions = traffic(sessions)
    export(folder / "lines.jsonl", batches)
    lines = (folder / "lines.jsonl").read_bytes().splitlines()
    with MockCluster() as broker:
        for client in CLIENTS:
            case, url = f"export to Kafka, {client}", broker.new_topic()
            yield row(case, millions / best(export, url, batches, client), _UNIT)
            yield row(case, millions / best(send, broker, client, url, lines), _UNIT, "the bare client")


def run(scale):
    with tempfile.TemporaryDirectory() as name:
        return [*files(Path(name), int(500_000 * scale)), *topics(Path(name), int(40_000 * scale))]
