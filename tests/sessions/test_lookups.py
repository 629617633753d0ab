from clickflock.pipeline.cutter import Cutter
from clickflock.settings import Settings
from tests.support.logs import BROWSER, KEY, START, address, chunk, line, page_lists, records

MINUTE = 60_000
WALL = (START + 10**8) * 1000


def cutter_of(*lines):
    cutter = Cutter(Settings(), KEY)
    assert not list(cutter.feed(chunk(lines)))
    return cutter, cutter.intake.cleaner.visitor("192.0.2.1", BROWSER)


def test_a_session_is_open_until_the_timeout_and_closes_a_lateness_later():
    cutter, visitor = cutter_of(line(0, "/a"))
    assert not list(cutter.wait(30 * MINUTE, WALL))
    assert cutter.sessionizer.current(visitor).open
    assert not list(cutter.wait(50 * MINUTE, WALL))
    assert not cutter.sessionizer.current(visitor).open
    (closed,) = cutter.wait(51 * MINUTE, WALL)
    assert cutter.sessionizer.current(visitor) is None
    cutter.sessionizer.remember(closed)
    assert records([cutter.sessionizer.find(visitor, START * 1000).session])[0]["pages"] == ["/a"]


def test_an_id_still_finds_a_session_that_an_earlier_view_has_extended():
    cutter, visitor = cutter_of(line(100, "/b"), line(0, "/a"))
    assert page_lists(cutter.sessionizer.find(visitor, (START + 100) * 1000).session) == [["/a", "/b"]]


def test_the_current_session_is_the_latest_that_is_not_in_the_future():
    cutter, visitor = cutter_of(line(0, "/old"), line(2000, "/now"), line(10**7, "/rogue"))
    assert page_lists(cutter.sessionizer.current(visitor).session) == [["/now"]]


def test_a_quiet_live_log_is_not_dragged_by_a_last_line_from_the_future():
    cutter, _ = cutter_of(line(0), line(7200, client=address(5)))
    assert not list(cutter.wait(2000, wall=(START + 2) * 1000))


def test_a_quiet_log_confirms_a_gap_that_is_in_the_past():
    cutter, _ = cutter_of(line(0), line(7200, client=address(5)))
    assert len(records(cutter.wait(2000, WALL))) == 1


def test_a_log_without_agents_is_looked_up_by_address_alone():
    cutter, visitor = cutter_of(line(0, agent="-"))
    assert cutter.sessionizer.current(visitor).open


def test_active_sessions_are_those_of_the_last_minutes():
    cutter, _ = cutter_of(*(line(10 * i, f"/p{i}", address(i)) for i in range(100)))
    assert sorted(page_lists(cutter.sessionizer.active(MINUTE // 3, 50))) == [["/p97"], ["/p98"], ["/p99"]]
    assert 5 <= len(cutter.sessionizer.active(60 * MINUTE, 10)) <= 10
