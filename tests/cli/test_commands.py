import gzip
import json
import os
import pty
import subprocess
import sys
import threading
from contextlib import suppress

import pytest

from clickflock.demo.traffic import Traffic
from tests.support.daemon import as_json, clickflock
from tests.support.logs import START, address, line
from tests.support.needs import CLICKFLOCK, eventually

KEY = {"CLICKFLOCK_VISITOR_KEY": "key"}


@pytest.fixture(scope="module")
def lines():
    return Traffic(START, 0.1).until(START + 30_000).splitlines(keepends=True)


@pytest.fixture(scope="module")
def log(lines, tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / "access.log"
    path.write_text("".join(lines))
    return path


def exported(path):
    return [json.loads(text) for text in path.read_text().splitlines()]


def test_replay_accounts_for_every_line_finds_the_kinds_and_stores_nothing(log, lines, tmp_path):
    summary = as_json("replay", log, cwd=tmp_path)
    assert summary["lines"] == len(lines) == summary["page_views"] + sum(summary["dropped"].values())
    assert summary["models"]["markov"]["clusters"] == 6
    assert not list(tmp_path.iterdir())


def test_files_gzip_standard_input_and_two_replays_into_one_state_agree(log, lines, tmp_path):
    def sessions(*sources, state=(), **options):
        clickflock("replay", *sources, *state, "--sessions-out", tmp_path / "out.jsonl", env=KEY, **options)
        return exported(tmp_path / "out.jsonl")

    expected, half = sessions(log), len(lines) // 2
    assert sessions("-", input="".join(lines)) == expected
    (tmp_path / "a.log.1.gz").write_bytes(gzip.compress("".join(lines[:half]).encode()))
    (tmp_path / "out.jsonl").unlink()
    sessions(tmp_path / "a.log*", state=("--state", tmp_path / "state"))
    (tmp_path / "a.log").write_text("".join(lines[half:]))
    twice = sessions(tmp_path / "a.log*", state=("--state", tmp_path / "state"))
    assert {s["id"]: s["pages"] for s in twice} == {s["id"]: s["pages"] for s in expected}
    assert len(twice) == len(expected)


def test_score_uses_the_stored_models_and_settings_and_changes_nothing(log, tmp_path):
    replayed = as_json("replay", log, "--state", tmp_path, "--clusters", 4, "--timeout", "1m")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    scored = as_json("score", log, "--state", tmp_path)
    markov = scored["models"]["markov"]
    assert (scored["sessions"], markov["clusters"]) == (replayed["sessions"], 4)
    assert 1 < markov["bits_per_step"] < markov["single_chain_bits_per_step"]
    assert scored["models"]["fuzzy"]["xie_beni"] > 0
    assert "bits_per_step" in clickflock("score", log, "--state", tmp_path).stdout
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


def test_commands_that_read_a_state_find_the_one_that_run_keeps_by_default(log, tmp_path):
    clickflock("replay", log, "--state", "clickflock-state", cwd=tmp_path)
    assert "search" in clickflock("report", "-o", "-", cwd=tmp_path).stdout
    assert as_json("score", log, cwd=tmp_path)["sessions"]


def test_sequences_come_out_in_input_order(tmp_path):
    sequences = [[f"t{i % 7}"] * (1 + i % 3) for i in range(300)]
    text = "".join(" ".join(pages) + "\n" for pages in sequences)
    options = ("--format", "sequences", "--state", tmp_path / "state")
    assert as_json("replay", "-", *options, input=text)["sessions"] == 300
    clickflock("score", "-", *options, "--sessions-out", tmp_path / "out.jsonl", input=text)
    assert [session["categories"] for session in exported(tmp_path / "out.jsonl")] == sequences
    refused = clickflock("replay", "-", "--state", tmp_path / "state", input=line(0), check=False)
    assert "pass --format sequences" in refused.stderr


def test_parse_shows_each_request_and_reports_the_rest():
    done = clickflock("parse", "-", input=line(0, "/a?b=c") + "junk\x1b[2J\n" + line(1, "/x.css", agent="-"))
    first, second = map(json.loads, done.stdout.splitlines())
    assert (first["time"], first["path"], first["drop"]) == ("2025-03-14T10:00:00Z", "/a", None)
    assert (second["user_agent"], second["drop"]) == (None, "asset")
    assert "junk\\x1b[2J" in done.stderr


def test_from_leaves_out_older_lines():
    assert as_json("replay", "-", "--from", "1h", input=line(0))["dropped"] == {"before_start": 1}


@pytest.mark.parametrize("command", ["replay", "categories"])
def test_a_path_stays_text_on_the_terminal(command):
    text = "".join(line(i, r"/[bold]\x1b[31m", address(i)) for i in range(100))
    output = clickflock(command, "-", input=text).stdout
    assert "[bold]" in output
    assert "\x1b" not in output


def test_categories_shows_rules_shares_and_drops(log):
    found = as_json("categories", log, "--set", 'site.rules=[{name="Paying", glob="/checkout*"}]')
    paying = next(category for category in found["categories"] if category["name"] == "Paying")
    assert paying["top_pages"] == ["/checkout", "/checkout/payment", "/checkout/thanks"]
    assert sum(category["share"] for category in found["categories"]) == pytest.approx(1)
    assert "/static/shop.css" in found["drops"][0]["top_pages"]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["replay", "missing.log"], "missing.log"),
        (["replay", "*.csv", "--sessions-out", "out.csv"], "among the sources"),
        (["score", "-"], "pass --state"),
        (["score", "-", "--state", "missing"], "no snapshot"),
        (["run", "-", "--listen", "0.0.0.0:0"], "CLICKFLOCK_TOKEN"),
        (["replay", "-", "--timeout", "soon"], "sessions.timeout"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_nothing_behind(args, message, tmp_path):
    done = clickflock(*args, input="", check=False, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert not list(tmp_path.iterdir())


def test_an_ascii_locale_changes_nothing(log):
    plain = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert clickflock("replay", log, env=plain).stdout == clickflock("replay", log).stdout


def test_an_empty_log_is_no_error():
    assert as_json("replay", "-", input="")["warming_up"]


def test_help_loads_nothing_heavy():
    script = "import sys, clickflock.cli; print(sorted({'numpy', 'numba', 'pydantic'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_long_work_shows_progress_on_a_terminal(log):
    terminal, device = pty.openpty()
    command = [*CLICKFLOCK, "replay", "-", "--json"]
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "env": os.environ | {"TERM": "xterm"}}
    shown = bytearray()

    def watch():
        """Until the command exits, since it would block on a terminal that nobody reads."""
        with os.fdopen(terminal, "rb", buffering=0) as screen, suppress(OSError):
            while more := screen.read(4096):
                shown.extend(more)

    threading.Thread(target=watch, daemon=True).start()
    with subprocess.Popen(command, stderr=device, **options) as process:
        os.close(device)
        process.stdin.write(log.read_bytes())
        eventually(lambda: b"Reading" in shown, 240)
    assert process.returncode == 0
