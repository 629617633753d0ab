import random
from datetime import UTC, datetime, timedelta, timezone

import pytest

from clickflock.errors import UserError
from clickflock.settings import Settings
from tests.support.parsing import parse

MOMENT = 1_741_947_330_000  # 2025-03-14 10:15:30 UTC


def read(*times, **settings):
    """The milliseconds of each time, or None where its row is dropped."""
    rows = [f"{time}\t/{index}\tada" for index, time in enumerate((*times, MOMENT))]
    requests = parse("\n".join(["time\turl\tvisitor", *rows]), format=settings).requests
    found = {request["path"]: request["ms"] for request in requests}
    return [found.get(f"/{index}") for index in range(len(times))]


@pytest.mark.parametrize(
    "layout", ["%d/%b/%Y:%H:%M:%S %z", "%Y-%m-%dT%H:%M:%S%z", "%a, %d %B %Y %I:%M:%S %p %z", "%d.%m.%Y %T%z"]
)
def test_random_moments_in_random_zones_agree_with_datetime(layout):
    rng = random.Random(layout)
    starts = [rng.randrange(631_238_400, 4_133_800_000) for _ in range(1000)]
    seconds = [start + step for start in starts for step in (0, 1, 40_000)]
    zones = (timezone(timedelta(minutes=15 * rng.randrange(-48, 57))) for _ in seconds)
    texts = [datetime.fromtimestamp(second, next(zones)).strftime(layout) for second in seconds]
    assert read(*texts) == [second * 1000 for second in seconds]


def test_every_day_around_the_leap_years_is_known():
    days = [
        datetime(year, 1, 1, tzinfo=UTC) + timedelta(day) for year in (2000, 2024, 2100) for day in range(365)
    ]
    assert read(*(day.isoformat() for day in days)) == [day.timestamp() * 1000 for day in days]


@pytest.mark.parametrize(
    "text",
    [
        "1741947330.25",
        "1741947330250",
        "1741947330250999",
        "1741947330250999999",
        "1.74194733025e+09",
        "1741947330250.0",
        "2025-03-14 10:15:30.25",
        "2025/3/14 10:15:30,2509 UTC",
        "2025-03-14T11:15:30.250+01",
        "Mar 14, 2025 9:15:30.25 GMT-01:00",
    ],
)
def test_fractions_are_cut_to_milliseconds_in_every_spelling(text):
    assert read(text) == [MOMENT + 250]


def test_what_is_no_time_or_out_of_range_is_dropped():
    dates = ["2025-02-29", "2100-02-29", "2025-13-01", "14/Foo/2025", "1989-12-31", "2101-01-01"]
    clocks = ["", "T24:00:00", "T10:60:00", "T10:15:3", "T10:15:30+2500", "T10:15:30CET"]
    bad = [f"{date} 10:15:30" for date in dates] + [f"2025-03-14{clock}" for clock in clocks]
    bad += ["45730.42743", "1.74195E+12", "20250314101530", "0", "-1741947330"]
    assert read(*bad) == [None] * len(bad)
    assert read("1990-01-01 00:00", "2100-12-31 23:59:59") == [631_152_000_000, 4_133_980_799_000]


def test_a_date_that_can_be_read_two_ways_needs_the_setting():
    assert read("14/03/2025 10:15:30", date_order="day-first") == [MOMENT]
    assert read("3/14/2025 10:15:30", date_order="month-first") == [MOMENT]
    with pytest.raises(UserError, match=r"format\.date_order"):
        parse("time,url,visitor\n14/03/2025 10:15:30,/,ada")


def test_the_zone_setting_moves_only_times_that_have_none():
    times = ("2025-03-14 11:15:30", "2025-03-14 10:15:30Z", "1741947330", "2025-07-14 12:15:30")
    assert read(*times, zone="Europe/Berlin") == [MOMENT] * 3 + [MOMENT + 122 * 86_400_000]
    w3c = "#Fields: date time c-ip cs-uri-stem\n2025-03-14 10:15:30 ::1 /"
    assert parse(w3c, format={"zone": "Europe/Berlin"}).column("ms") == [MOMENT]


def test_an_unknown_zone_is_refused():
    with pytest.raises(ValueError, match="Europe/Berlin"):
        Settings(format={"zone": "Mars/Olympus"})
