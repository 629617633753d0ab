"""Whole files in every known format, with model-labelled requests, read with no option."""

import json
import os
import random
import subprocess
from pathlib import Path

import pytest

from tests.support.needs import CLICKFLOCK
from tests.support.parsing import parse

CASES = [json.loads(line) for line in (Path(__file__).parent / "log-lines.jsonl").read_bytes().splitlines()]
KEYS = ("time", "client", "method", "path", "status", "user_agent")


def essentials(requests):
    return [{key: request[key] for key in KEYS} for request in requests]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_case_gives_its_requests_however_it_is_cut(case):
    parsed = parse(case["text"])
    assert essentials(parsed.requests) == case["expect"]
    assert parsed.dropped.total() == parsed.dropped["unparsed"] == case["bad_lines"]
    assert parse(case["text"], lines_a_chunk=1, restarts=True) == parsed


@pytest.mark.parametrize("seed", range(20))
def test_one_stream_can_change_between_all_the_formats(seed):
    cases = random.Random(seed).sample(CASES, len(CASES))
    parsed = parse("".join(case["text"] for case in cases), lines_a_chunk=seed or None)
    assert essentials(parsed.requests) == [request for case in cases for request in case["expect"]]
    assert parsed.dropped == {"unparsed": sum(case["bad_lines"] for case in cases)}


def test_the_command_reads_the_cases_in_another_zone_and_locale(tmp_path):
    log = tmp_path / "all.log"
    log.write_bytes("".join(case["text"] for case in CASES).encode())
    foreign = os.environ | {"TZ": "Asia/Kathmandu", "LC_ALL": "de_DE.UTF-8"}
    output = subprocess.run([*CLICKFLOCK, "parse", log], env=foreign, capture_output=True, check=True).stdout
    requests = [json.loads(line) for line in output.splitlines()]
    to_the_second = [request | {"time": request["time"][:19] + "Z"} for request in requests]
    assert essentials(to_the_second) == [request for case in CASES for request in case["expect"]]
