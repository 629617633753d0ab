import numpy as np
import pytest
from pydantic_core import to_json

from clickflock.insight import sampler
from clickflock.insight.findings import Insight
from clickflock.pipeline.modeller import Modeller
from clickflock.serve.report import report_of
from clickflock.settings import Settings
from tests.insight.visits import EPOCH, mixed, sampled, visits
from tests.support.shop import Shop

DAY = 86_400_000
KINDS = [["/"], ["/", "/a", "/b"], ["/", "/thanks"]]


def test_the_sample_is_bounded_in_sessions_and_in_page_views():
    many = sampled(mixed(KINDS, np.arange(200_000) % 2)).sample
    assert sampler.KEPT <= len(many.sessions) <= 2 * sampler.KEPT
    long = sampled(mixed([["/a"] * 150], np.zeros(20_000, int)))
    assert len(long.sample.sessions.pages) <= 2 * sampler.KEPT_VIEWS
    assert long.site.outcomes.mean_length == pytest.approx(150)


def test_texts_are_forgotten_with_their_sessions():
    sample = sampled(visits([[f"/page-{n}"] for n in range(60_000)])).sample
    assert len(sample.sessions.book) == len(sample.sessions) < 30_000


def test_a_goal_beyond_the_views_that_are_kept_still_counts():
    outcomes = sampled(visits([["/a"] * 500 + ["/thanks"], ["/a"]]), goals=["/thanks"]).site.outcomes
    assert outcomes.conversions[0].rate == 0.5


def test_robots_are_left_out():
    outcomes = sampled(visits([["/"], ["/", "/a"]], robot=[0, 2])).site.outcomes
    assert (outcomes.sampled, outcomes.bounce_rate) == (1, 1)


def test_a_session_counts_half_after_a_half_life():
    ends = np.repeat([EPOCH, EPOCH + 7 * DAY], 50_000)
    outcomes = sampled(mixed(KINDS, np.repeat([0, 1], 50_000), end=ends)).site.outcomes
    assert outcomes.bounce_rate == pytest.approx(1 / 3, abs=0.015)


def test_a_rare_goal_beside_a_common_one_is_counted_nearly_exactly():
    choices = np.random.default_rng(0).choice(3, 400_000, p=[0.6, 0.3998, 0.0002])
    outcomes = sampled(mixed(KINDS, choices, end=EPOCH), goals=["/b", "/thanks"]).site.outcomes
    common, rare = outcomes.conversions
    assert rare.rate == pytest.approx((choices == 2).mean(), rel=0.03)
    assert 0.7 * rare.rate < rare.low < rare.rate < rare.high < 1.3 * rare.rate
    assert common.rate == pytest.approx(0.4, abs=0.015)
    assert outcomes.bounce_rate == pytest.approx(0.6, abs=0.015)


def test_examples_do_not_favour_the_sessions_that_are_kept_for_a_goal():
    choices = np.random.default_rng(0).choice(3, 400_000, p=[0.5, 0.498, 0.002])
    insight = sampled(mixed(KINDS, choices, end=EPOCH), goals=["/thanks"])
    assert insight.sample.reached(0).mean() > 0.025
    assert insight.sample.reached(0)[insight.site.drawn(2000)].mean() < 0.008


def test_goals_that_are_named_later_apply_to_the_stored_sessions():
    first, later = Modeller(Settings(goals=["/b"])), Modeller(Settings(goals=["/thanks", "/b"]))
    first.learn(mixed(KINDS, [0, 1, 1, 2]))
    first.finish()
    later.restore(first.state())
    assert [goal.rate for goal in later.insight.site.outcomes.conversions] == [0.25, 0.5]


def test_findings_do_not_depend_on_restarts_chunks_or_the_visitor_key(monkeypatch):
    monkeypatch.setattr(sampler, "KEPT", 1000)
    monkeypatch.setattr(sampler, "KEPT_PER_GOAL", 100)
    straight, broken = Shop(rate=3), Shop(rate=3, key=b"another key here")
    straight.run(12_000)
    for _ in range(12):
        state = broken.run(1000).modeller.state()
        broken.modeller = Modeller(broken.settings)
        broken.modeller.restore(state)
    assert straight.finish().sample.bar > 0
    reports = [report_of(shop.finish(), shop.cutter.totals()) for shop in (straight, broken)]
    assert len(set(reports)) == 1


def test_another_process_gets_the_same_findings_from_the_state():
    insight = Shop().run(1500).finish()
    copy = Insight.restored(insight.state())
    for name in insight.models:
        assert to_json(copy.outcomes(name)) == to_json(insight.outcomes(name)) != b"{}"


def test_a_published_sample_does_not_change_as_more_is_learned():
    modeller = Modeller(Settings(models={"enabled": ["markov"]}))
    modeller.learn(mixed(KINDS, np.zeros(20_000, int)))
    earlier = modeller.insight
    modeller.learn(mixed(KINDS, np.ones(40_000, int)))
    assert earlier.site.outcomes.bounce_rate == pytest.approx(1)
    assert modeller.insight.site.outcomes.bounce_rate < 0.4
