"""The sources under the real commands. `CLICKFLOCK_TEST_OUTAGE` is the seconds that an outage lasts."""

import gzip
import json
import os
import signal
import time

import pytest

from tests.sources.reading import text
from tests.support import log_lines
from tests.support.daemon import Daemon, as_json
from tests.support.kafka import CLIENTS, Noida
from tests.support.minio import Minio
from tests.support.needs import eventually

OUTAGE = float(os.environ.get("CLICKFLOCK_TEST_OUTAGE", 1))


def test_a_file_a_topic_and_a_bucket_of_the_same_lines_give_the_same_sessions(tmp_path, broker):
    hits = [hit._replace(seconds=hit.seconds + index) for index, hit in enumerate(log_lines.hits(12_000))]
    lines = [log_lines.combined(hit).encode() for hit in hits]

    def sessions(source, *options, env=None):
        out = tmp_path / f"{time.monotonic_ns()}.jsonl"
        summary = as_json("replay", source, "--models", "markov", "--sessions-out", out, *options, env=env)
        assert summary["lines"] == len(lines)
        records = map(json.loads, out.read_text().splitlines())
        return sorted((record["start"], record["end"], record["pages"]) for record in records)

    (log := tmp_path / "access.log").write_bytes(text(lines))
    expected = sessions(log)
    assert len(expected) > 500
    broker.send(url := broker.new_topic(3), lines)
    for client in CLIENTS:
        assert sessions(url, "--set", f"kafka.client={client}") == expected
    with Minio(tmp_path / "minio") as minio:
        bucket = minio.client(url := minio.new_url())
        for start in range(0, len(lines), 600):
            for node in range(3):
                name = hits[start].at(f"%Y/%m/%d/web_%Y%m%dT%H%MZ_{node}.log.gz")
                bucket.put(name, gzip.compress(text(lines[start + node : start + 600 : 3])))
        assert sessions(url, env=minio.environment) == expected


@pytest.mark.parametrize("client", CLIENTS)
def test_the_daemon_answers_through_a_broker_outage_shows_it_and_recovers(tmp_path, client):
    hit = next(log_lines.hits(1))._replace(seconds=int(time.time()), path="/a", status=200)
    lines = [log_lines.combined(hit._replace(path=f"/{letter}")).encode() for letter in "abcdef"]

    with Noida(tmp_path / "kafka") as broker:
        broker.send(url := broker.new_topic(2), lines[:3])
        options = [
            "--state",
            tmp_path / "state",
            "--set",
            f"kafka.client={client}",
            "--set",
            "kafka.timeout=2",
        ]
        with Daemon("run", url, *options) as daemon:

            def page_views():
                return daemon.get("/v1/session", client=hit.client, user_agent=hit.agent)["page_views"]

            eventually(lambda: page_views() == 3)
            broker.stop(signal.SIGINT)
            eventually(lambda: daemon.http.get("/readyz").status_code == 503)
            back_at = time.monotonic() + OUTAGE
            while time.monotonic() < back_at:
                assert page_views() == 3 and daemon.get("/v1/status")["sources"][0]["fault"]
                time.sleep(0.2)
            broker.start()
            broker.send(url, lines[3:])
            eventually(lambda: daemon.http.get("/readyz").status_code == 200 and page_views() == 6)
            assert daemon.get("/v1/status")["lines"] == 6
