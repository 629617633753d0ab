import gzip

import pytest

from clickflock.demo import traffic
from clickflock.demo.site import KINDS
from clickflock.insight.live import Live
from clickflock.insight.shift import THRESHOLD
from clickflock.pipeline.modeller import Modeller
from clickflock.settings import Settings
from tests.support import needs
from tests.support.shop import Shop, shift


def test_live_shares_are_those_of_the_visitors_there_now():
    shop = Shop(rate=2).catch_up(70)
    (reading,) = shop.follow(1, every=60)
    shares = sorted(reading.models["markov"].shares.values())
    assert shares == pytest.approx(sorted(kind.share for kind in KINDS.values()), abs=0.06)
    assert 600 < reading.sessions < 900 and reading.error_rate == 0
    assert Live.restored(shop.watch.live.state()) == shop.watch.live


@pytest.mark.parametrize("rate", [0.5, 2])
def test_a_broken_checkout_passes_the_threshold_within_ten_minutes_and_stays_there(rate):
    shop = Shop(rate).catch_up(80)
    shop.traffic.broken_from = shop.time
    readings = shop.follow(40, every=60)
    assert all(shift(reading) >= THRESHOLD for reading in readings[9:])
    assert readings[15].models["markov"].change.measure == "error_rate"


def test_it_is_noticed_from_the_navigation_alone_when_the_log_shows_no_errors():
    shop = Shop(2).catch_up(80)
    shop.traffic.broken_from = shop.time
    shop.time += 600
    lines = shop.traffic.until(shop.time).splitlines(keepends=True)
    shop.feed("".join(line for line in lines if '" 500 ' not in line))
    change = shop.read().models["markov"].change
    assert change.shift >= THRESHOLD and change.measure == "misfit" and change.now > change.usual


def test_the_shift_ends_when_the_checkout_is_mended():
    shop = Shop().catch_up(80)
    shop.traffic.broken_from = shop.time
    assert shift(shop.follow(25, every=60)[-1]) >= THRESHOLD
    shop.traffic.broken_from = float("inf")
    assert max(map(shift, shop.follow(30, every=60)[12:])) < THRESHOLD


def test_a_lasting_change_becomes_the_new_normal():
    shop = Shop(0.5).catch_up(80)
    shop.traffic.broken_from = shop.time
    readings = shop.follow(180, every=300)
    assert shift(readings[10]) >= THRESHOLD > shift(readings[-1])


@pytest.mark.parametrize(("rate", "minutes"), [(0.1, 240), (0.5, 120), (4, 30)])
def test_steady_traffic_never_passes_it_from_the_first_line_on(rate, minutes):
    shifts = [shift(reading) for reading in Shop(rate).follow(minutes + 50, every=60)]
    assert 0 < max(shifts) < THRESHOLD


def test_a_surge_of_the_same_visitors_is_no_shift():
    shop = Shop(0.5).catch_up(80)
    shop.traffic.rate = 20
    assert 0 < max(map(shift, shop.follow(8))) < THRESHOLD


def test_a_mix_that_turns_from_day_to_night_is_no_shift(monkeypatch):
    shop, shifts = Shop(1).catch_up(80), []
    for step in range(48):
        readers = KINDS["reader"]._replace(share=0.2 + 0.6 * step / 48)
        monkeypatch.setattr(traffic, "KINDS", KINDS | {"reader": readers})
        shifts += map(shift, shop.follow(5, every=300))
    assert max(shop.watch.live.now.models["markov"].shares.values()) > 0.4
    assert max(shifts) < THRESHOLD


def test_other_clusters_and_categories_are_no_shift():
    shop = Shop().catch_up(80)
    other = Modeller(Settings(models={"clusters": 2}, site={"categories": 5}))
    other.restore(shop.modeller.state())
    shop.modeller = other
    (reading,) = shop.follow(1, every=60)
    assert len(reading.models["markov"].shares) == 2
    assert 0 < shift(reading) < THRESHOLD


def test_with_nobody_active_there_are_no_shares_and_no_shift():
    shop = Shop().catch_up(70)
    shop.cutter.sessionizer.now += 600_000
    reading = shop.read()
    assert reading.sessions == 0
    assert all(model.shares == {} and model.shift is None for model in reading.models.values())


@pytest.mark.parametrize("name", ["nasa-1995", "epa-1995"])
def test_an_ordinary_day_of_a_real_site_has_no_shift(name):
    with gzip.open(needs.data(f"{name}.log.gz"), "rt", errors="replace") as file:
        lines = file.readlines()
    site, shifts = Shop(goals=[]), []
    for at in range(0, len(lines), 150):
        site.feed("".join(lines[at : at + 150]))
        shifts.append(shift(site.read()))
    assert 0 < max(shifts) < THRESHOLD
