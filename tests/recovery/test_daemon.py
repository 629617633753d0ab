"""The daemon through outages and restarts. CLICKFLOCK_TEST_OUTAGE is how many seconds an outage lasts."""

import os
import signal
import time
from contextlib import contextmanager

import pytest

from tests.exports.traffic import read
from tests.recovery.logs import KEY, shop_lines
from tests.support.daemon import Daemon, as_json, clickflock
from tests.support.disk import filled, small_disk
from tests.support.minio import Minio
from tests.support.needs import eventually

OUTAGE = float(os.environ.get("CLICKFLOCK_TEST_OUTAGE", 2))
LINES = shop_lines(4000)
HALF = len(LINES) // 2


def cut(path):
    """An export without its labels, which under `run` depend on when the daemon caught up."""
    return sorted((record["id"], record["end"], record["pages"], record["errors"]) for record in read(path))


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    (folder / "access.log").write_text("".join(LINES))
    clickflock("replay", "access.log", "--sessions-out", "out.jsonl", env=KEY, cwd=folder)
    return cut(folder / "out.jsonl")


@pytest.fixture(scope="module")
def minio(tmp_path_factory):
    with Minio(tmp_path_factory.mktemp("minio")) as server:
        yield server


class Site:
    """A log that is half written, with a state and an export."""

    def __init__(self, folder, state, export, env=None):
        self.log, self.state, self.export, self.env = folder / "access.log", state, export, KEY | (env or {})
        self.log.write_text("".join(LINES[:HALF]))
        self.arguments = [self.log, "--state", state, "--sessions-out", export]

    def daemon(self, every="200ms"):
        return Daemon("run", *self.arguments, "--snapshot-every", every, env=self.env)

    def write_the_rest(self):
        with self.log.open("a") as log:
            log.writelines(LINES[HALF:])

    def stored_lines(self):
        return as_json("snapshots", "--state", self.state, env=self.env)[0]["summary"]["lines"]

    def finished(self):
        assert as_json("replay", *self.arguments, env=self.env)["lines"] == len(LINES)
        return cut(self.export)


def ride_out(site, outage, cause):
    page_view = next(line for line in reversed(LINES) if "/static/" in line)
    visitor = {"client": page_view.split()[0], "user_agent": page_view.split('"')[5]}
    with site.daemon() as daemon:
        with outage:
            end = time.monotonic() + OUTAGE
            site.write_the_rest()
            eventually(lambda: daemon.get("/v1/status")["lines"] == len(LINES))
            eventually(lambda: daemon.get("/v1/status")["snapshot"]["fault"])
            while True:
                assert daemon.get("/v1/session", **visitor)["page_views"]
                assert any(cause in fault for fault in daemon.get("/v1/status")["faults"])
                assert daemon.http.get("/readyz").status_code == 503
                assert daemon.http.get("/healthz").status_code == 200
                if time.monotonic() > end:
                    break
                time.sleep(0.2)
        eventually(lambda: daemon.http.get("/readyz").status_code == 200)
        eventually(lambda: site.stored_lines() == len(LINES))
        daemon.stop(signal.SIGKILL)
    return site.finished()


@contextmanager
def stopped(server):
    server.stop()
    try:
        yield
    finally:
        server.start()


def test_an_outage_of_object_storage_shows_and_loses_nothing(tmp_path, minio, undisturbed):
    site = Site(tmp_path, minio.new_url(), tmp_path / "out.csv", minio.environment)
    assert ride_out(site, stopped(minio), "error sending request") == undisturbed


@pytest.mark.parametrize("export", ["out.jsonl", "out.parquet"])
def test_a_full_disk_shows_and_loses_nothing(tmp_path, undisturbed, export):
    with small_disk(tmp_path / "disk", 32) as disk:
        site = Site(tmp_path, disk / "state", disk / export)
        assert ride_out(site, filled(disk), "No space left") == undisturbed


def test_sigterm_stores_all_that_was_read_and_a_folder_admits_no_second_writer(tmp_path, undisturbed):
    site = Site(tmp_path, tmp_path / "state", tmp_path / "out.jsonl")
    with site.daemon(every="1h") as daemon:
        second = clickflock("replay", *site.arguments, env=site.env, check=False)
        assert second.returncode == 1 and "locked by another clickflock process" in second.stderr
        assert daemon.stop() == 0
    assert site.stored_lines() == HALF
    site.write_the_rest()
    assert site.finished() == undisturbed


def test_in_object_storage_the_older_of_two_daemons_exits(tmp_path, minio):
    site = Site(tmp_path, minio.new_url(), None, minio.environment)
    site.arguments[-2:] = []
    with site.daemon() as older, site.daemon() as newer:
        site.write_the_rest()
        assert older.process.wait(60) == 1 and "taken over" in older.log
        eventually(lambda: newer.get("/v1/status")["lines"] == len(LINES))
        assert newer.stop() == 0
    assert site.stored_lines() == len(LINES)


def test_a_damaged_snapshot_is_made_up_for_from_the_log_and_with_none_sound_nothing_starts(
    tmp_path, undisturbed
):
    site = Site(tmp_path, tmp_path / "state", tmp_path / "out.jsonl")
    clickflock("replay", *site.arguments, env=site.env)
    site.write_the_rest()
    clickflock("replay", *site.arguments, env=site.env)
    os.truncate(max(site.state.glob("snapshots/*")), 50_000)
    assert [bool(found["damage"]) for found in as_json("snapshots", "--state", site.state)][:2] == [1, 0]
    assert "snapshot is damaged" in clickflock("replay", *site.arguments, env=site.env).stderr
    assert cut(site.export) == undisturbed
    for path in site.state.glob("snapshots/*"):
        os.truncate(path, 100)
    refused = clickflock("replay", *site.arguments, env=site.env, check=False)
    assert refused.returncode == 1 and "none of the" in refused.stderr
    assert cut(site.export) == undisturbed
