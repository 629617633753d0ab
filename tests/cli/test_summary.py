import os
import sys

import pytest

from clickflock.cli.summary import print_summary
from tests.support.daemon import clickflock
from tests.support.shop import Shop


@pytest.fixture(scope="module")
def shop():
    shop = Shop(goals=["/checkout/thanks", "/nowhere"]).run(2000)
    shop.finish()
    return shop


def summary(shop, capsys):
    print_summary(shop.cutter.totals(), shop.modeller.insight, False)
    return capsys.readouterr().out


def test_a_piped_table_has_each_cluster_on_one_line_with_all_its_outcomes(shop, capsys):
    text = summary(shop, capsys)
    headings = "id name share /checkout/thanks /nowhere pages bounce minutes errors typical path"
    assert text.splitlines()[1].split() == headings.split()
    outcomes = shop.modeller.insight.outcomes("markov")
    rows = {int(line.split()[0]): line for line in text.splitlines()[3 : 3 + len(outcomes)]}
    for id, found in outcomes.items():
        assert (
            f" {found.conversions[0].rate:.{2 if 0 < found.conversions[0].rate < 0.01 else 1}%} " in rows[id]
        )
    assert "Goal /nowhere: no session reached it." in text


@pytest.mark.parametrize("width", [80, 100, 120])
def test_on_a_terminal_columns_give_way_and_no_row_wraps(shop, capsys, monkeypatch, width):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setattr("shutil.get_terminal_size", lambda: os.terminal_size((width, 24)))
    monkeypatch.setenv("TTY_COMPATIBLE", "0")
    table = summary(shop, capsys).split("\n\n")[0].splitlines()
    assert "/checkout/thanks" in table[1]
    assert len(table) == 3 + len(shop.modeller.published.models["markov"].ids)
    assert max(map(len, table)) <= width


def test_a_report_needs_a_state_and_a_place_to_write(tmp_path):
    assert "pass --state" in clickflock("report", check=False, cwd=tmp_path).stderr
    clickflock("replay", "-", "--format", "sequences", "--state", tmp_path, input="a b\n")
    failed = clickflock("report", "--state", tmp_path, "-o", tmp_path / "no" / "r.html", check=False)
    assert failed.returncode == 1 and "cannot write to" in failed.stderr
    assert clickflock("report", "--state", tmp_path, "-o", "-").stdout.startswith("<!doctype html>")
