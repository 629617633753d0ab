import random

import pytest

from tests.recovery.kills import bench_in


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    with bench_in(tmp_path_factory.mktemp("kills"), 12_000) as bench:
        yield bench


@pytest.mark.parametrize(
    ("source", "place", "export"),
    [
        ("files", "folder", "out.parquet"),
        ("files", "minio", "out.jsonl"),
        ("kafka", "folder", "out.csv"),
        ("kafka", "minio", "out.parquet"),
    ],
)
def test_a_replay_that_is_killed_ends_as_an_undisturbed_one(bench, source, place, export):
    rng, kills = random.Random(0), 0
    while kills < 3:
        kills += bench.disturb(source, place, export, 3 - kills, rng)["kills"]
