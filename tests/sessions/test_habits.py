import random
from collections import Counter

import pytest

from tests.support.logs import address, cut, line, sessions

SITE = "https://example.com/a"
BOTNET = "Mozilla/5.0 (Windows NT 10.0; rv:128.0) Gecko/20100101 Firefox/128.0"


def in_order(timed):
    return [line(second, **fields) for second, fields in sorted(timed, key=lambda pair: pair[0])]


def with_a_crowd(paths, assets, crowd_assets=0):
    """People, and 600 one-page visits by one agent from as many addresses."""
    draw, timed = random.Random(1), []
    for i in range(600):
        for client, fields, path, count in (
            (address(i), {}, f"/p{'abcdef'[i % 6]}", assets),
            (address(1000 + i), {"agent": BOTNET}, draw.choice(paths), crowd_assets),
        ):
            second = 60 * i + draw.randrange(60)
            wanted = [path, *(f"/{'x' * draw.randint(1, 20)}.png" for _ in range(count))]
            timed += [(second, {"path": path, "client": client, **fields}) for path in wanted]
    return in_order(timed)


def test_an_agent_that_wants_one_page_and_no_assets_is_a_robot_from_any_address():
    found = sessions(with_a_crowd(["/"], assets=8))
    robots = [session for session in found if session["robot"]]
    assert {(session["robot"], *session["pages"]) for session in robots} == {("monotony", "/")}
    assert len(robots) > 530


@pytest.mark.parametrize(
    "log",
    [with_a_crowd(["/"], 0), with_a_crowd(["/", "/", "/", "/b"], 8), with_a_crowd(["/"], 8, crowd_assets=8)],
    ids=["behind a CDN", "wanders", "fetches assets"],
)
def test_a_crowd_with_one_browser_is_otherwise_people(log):
    assert not any(session["robot"] for session in sessions(log))


def readers(path, gap, referrer=SITE):
    """Visitors who read two pages, and between them ask for `path` after each `gap(draw)` seconds."""
    draw, timed = random.Random(2), []
    for i in range(100):
        second, client = 40 * i, address(i)
        timed.append((second, {"path": "/a", "client": client}))
        for _ in range(draw.randint(2, 20)):
            second += gap(draw)
            timed.append((second, {"path": path.format(i), "client": client, "referrer": referrer}))
        timed.append((second + 3, {"path": "/b", "client": client}))
    return in_order(timed)


@pytest.mark.parametrize("path", ["/api/v2/inbox", "/cart/count", "/jobs/{}/status"])
def test_a_path_that_scripts_ask_for_at_a_beat_is_soon_no_page_view(path):
    log = readers(path, lambda draw: 30 + draw.randint(0, 1))
    found, cutter = cut(log)
    assert Counter(tuple(session["pages"]) for session in found)["/a", "/b"] >= 85
    assert cutter.totals().lines == len(log)
    assert set(cutter.totals().dropped) == {"background"}


@pytest.mark.parametrize(
    "log",
    [
        readers("/api/search", lambda draw: draw.randint(2, 60)),
        readers("/slides", lambda draw: 30),
        readers("/api/report", lambda draw: 30, referrer="-"),
    ],
    ids=["at a person's pace", "looks like a page", "from no page"],
)
def test_other_repeated_requests_stay_page_views(log):
    assert cut(log)[1].totals().dropped == {}


def test_neither_chunks_nor_restarts_nor_other_streams_change_what_is_found():
    logs = with_a_crowd(["/"], 4)[:1500], readers("/api/inbox", lambda draw: 15)
    whole = sessions(*logs)
    assert any(session["robot"] for session in whole)
    assert sessions(*logs, size=97, restart=True) == whole
