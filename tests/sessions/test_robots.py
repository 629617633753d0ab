import random

import pytest

from tests.support.logs import line, sessions

draw = random.Random(0)


def reading(count):
    time = 0
    for i in range(count):
        time += draw.randint(3, 90)
        yield line(time, f"/p{i % 17}")


CASES = {
    "reads the rules": ([line(0, "/robots.txt", status=404), line(60, "/a")], "robots_txt"),
    "probes": ([line(0), *(line(1, path, status=404) for path in ("/.env", "/x.php"))], "scanning"),
    "guesses": ([line(0), *(line(i, f"/old{i}", status=404) for i in range(12))], "scanning"),
    "hammers": ([line(i * 7, "/login", method="POST") for i in range(8)], "login_hammering"),
    "hammers in vain": ([line(0), *[line(1, "/login", method="POST", status=401)] * 9], "login_hammering"),
    "knocks once": ([line(0, "/wp-login.php", method="POST")], "login_hammering"),
    "spams": ([line(0, "/a"), line(2, "/wp-comments-post.php", method="POST", status=302)], "comment_spam"),
    "scrapes": ([line(i // 5, f"/p{i}") for i in range(60)], "rate"),
    "monitors": ([line(300 * i + i % 2) for i in range(12)], "regularity"),
    "reads a lot and fetches no assets": (list(reading(150)), None),
    "opens tabs": ([line(i // 3, f"/p{i}") for i in range(12)], None),
    "reloads": ([line(time) for time in (0, 40, 500, 520, 900, 1700, 1730, 2500, 2900)], None),
    "comments": ([line(0, "/a"), line(200, "/wp-comments-post.php", method="POST", status=302)], None),
    "meets an outage": ([line(0), *(line(5 * i, "/pay.php", status=502) for i in range(15))], None),
    "mistypes a password": (
        [line(9 * i, "/wp-login.php", method="POST", status=200 + 102 * (i == 3)) for i in range(4)],
        None,
    ),
}


@pytest.mark.parametrize(("log", "sign"), CASES.values(), ids=CASES)
def test_behaviour_tells_robots_from_people(log, sign):
    assert [session["robot"] for session in sessions(log)] == [sign]


def test_detection_can_be_switched_off():
    assert sessions(CASES["scrapes"][0], cleaning={"robots": False})[0]["robot"] is None
