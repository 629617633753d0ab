import random
from collections import defaultdict

import pytest

from tests.support.logs import KEY, address, cut, line, pages, sessions

DAY = 86_400


def naive(views, timeout=1800):
    """Sort each visitor's (time, visitor, page) views, ties as given, and split them at long gaps."""
    found = defaultdict(list)
    for time, visitor, page in sorted(views, key=lambda view: view[0]):
        own = found[visitor]
        if not own or time - own[-1][1] > timeout:
            own.append([time, time, []])
        own[-1][1] = time
        own[-1][2].append(page)
    return sorted(tuple(session) for own in found.values() for session in own)


def outline(found):
    return sorted((session["start"], session["end"], session["pages"]) for session in found)


def lines_of(views):
    return [line(time, page, address(visitor)) for time, visitor, page in views]


def traffic(seed, count=1500, span=DAY // 2, visitors=60, disorder=1200):
    draw = random.Random(seed)
    views = [(draw.randrange(span) // 5 * 5, draw.randrange(visitors), f"/p{i}") for i in range(count)]
    return sorted(views, key=lambda view: view[0] + draw.uniform(0, disorder))


def test_a_gap_of_exactly_the_timeout_does_not_split():
    assert pages([line(0, "/a"), line(1800, "/b"), line(3601, "/c")]) == [["/a", "/b"], ["/c"]]


def test_a_view_that_arrives_later_joins_two_sessions():
    assert pages([line(0, "/a"), line(1810, "/c"), line(1000, "/b")]) == [["/a", "/b", "/c"]]


@pytest.mark.parametrize("seed", range(12))
def test_disordered_streams_give_the_sessions_of_sorting(seed):
    draw = random.Random(seed)
    streams = [traffic(100 * seed + i, count=700) for i in range(draw.randint(1, 4))]
    found, cutter = cut(*map(lines_of, streams), size=draw.choice([1, 7, 200]))
    assert outline(found) == naive([view for views in streams for view in views])
    assert cutter.totals().late == 0
    assert cutter.totals().closed_by["timeout"] > len(found) / 2


@pytest.mark.parametrize("seed", range(4))
def test_chunks_restarts_and_the_key_change_nothing_even_with_late_lines_and_limits(seed):
    streams = [lines_of(traffic(seed + i, count=500, disorder=9000)) for i in range(3)]
    limits = {"sessions": {"max_open": 40, "max_pages": 4}}
    whole, cutter = cut(*streams, **limits)
    assert cutter.totals().late
    assert {"capacity", "page_limit"} <= set(cutter.totals().closed_by)
    assert sum(len(session["pages"]) for session in whole) == 1500
    assert len({session["id"] for session in whole}) == len(whole)
    assert sessions(*streams, size=3, **limits) == whole
    assert sessions(*streams, size=41, restart=True, **limits) == whole
    assert pages(*streams, key=KEY[::-1], **limits) == [session["pages"] for session in whole]


@pytest.mark.parametrize("offset", [200 * DAY, -200 * DAY, DAY // 4])
@pytest.mark.parametrize("at", [0, 700])
def test_a_few_rogue_times_change_nobody_elses_sessions(offset, at):
    views = traffic(1)
    rogues = [(offset + DAY // 4 + i, 999, "/rogue") for i in range(10)]
    found = sessions(lines_of(views[:at] + rogues + views[at:]), lines_of(traffic(2)), size=50)
    assert outline(found) == naive(views + rogues + traffic(2))


@pytest.mark.parametrize("offset", [90 * DAY, -90 * DAY])
def test_the_clock_follows_a_true_gap_and_a_spliced_in_older_file(offset):
    views = traffic(1) + [(time + offset, visitor, page) for time, visitor, page in traffic(2)]
    found = sessions(lines_of(views), size=100)
    assert outline(found) == naive(views)
    moved = [session for session in found if abs(session["start"]) > DAY]
    assert sum(session["closed_by"] == "timeout" for session in moved) > 0.7 * len(moved)


def test_a_shipper_that_is_always_hours_behind_keeps_its_sessions():
    slow = [(time, visitor + 100, page) for time, visitor, page in traffic(2, disorder=0)]
    views = sorted(traffic(1, disorder=0) + slow, key=lambda view: view[0] + 7200 * (view[1] >= 100))
    found, cutter = cut(lines_of(views))
    assert outline(found) == naive(views)
    assert cutter.totals().late > 1000


def test_errors_are_counted_but_do_not_extend_a_session():
    found = sessions(
        [line(0, "/x", status=404), line(9, "/a"), line(1500, "/y", status=500), line(2000, "/b")]
    )
    assert [(session["pages"], session["errors"]) for session in found] == [(["/a"], 2), (["/b"], 0)]
    assert found[0]["start"] == found[0]["end"] == 9


def test_errors_alone_make_no_session():
    assert sessions([line(0, "/x", status=404)]) == []


def test_the_entry_referrer_is_that_of_the_earliest_view():
    late = line(0, "/a", referrer="https://search.example:8443/?q=private")
    assert (
        sessions([line(5, "/b", referrer="https://shop.example/a"), late])[0]["referrer"] == "search.example"
    )


@pytest.mark.parametrize(
    "referrer", ["http://192.0.2.7/", "http://ada:pw@shop.example/", "http://[::1]/", "x"]
)
def test_a_referrer_that_could_name_somebody_is_not_kept(referrer):
    assert sessions([line(0, referrer=referrer)])[0]["referrer"] == ""


def test_one_visitor_scattered_over_years_loses_no_view():
    draw = random.Random(0)
    found = pages([line(draw.randrange(2000 * DAY)) for _ in range(3000)])
    assert sum(map(len, found)) == 3000


def test_texts_that_nothing_needs_are_forgotten(monkeypatch):
    monkeypatch.setattr("clickflock.sessions.sessionizer._SPARE_TEXTS", 50)
    views = [(60 * i, i, f"/p{i}" if i % 2 else "/") for i in range(3000)]
    found, cutter = cut(lines_of(views), size=20)
    assert outline(found) == naive(views)
    assert len(cutter.sessionizer.book) < 400
