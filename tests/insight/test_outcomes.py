from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from clickflock.insight import sampler
from clickflock.insight.behaviour import differences
from clickflock.insight.goals import Goals
from clickflock.insight.sources import Source
from clickflock.settings.loading import load_settings
from tests.insight.visits import EPOCH, learned, mixed, sampled, visits
from tests.support.shop import Shop


def test_length_duration_bounces_and_errors():
    pages = [["/"], ["/", "/a"], ["/", "/a", "/b"], ["/", "/a", "/b", "/c", "/d", "/e"]]
    starts = EPOCH - 1000 * np.array([0, 10, 40, 900])
    outcomes = sampled(visits(pages, end=EPOCH, start=starts, errors=[0, 0, 3, 1])).site.outcomes
    assert (outcomes.mean_length, outcomes.median_seconds) == (3, 40)
    assert (outcomes.bounce_rate, outcomes.error_rate) == (0.25, 0.5)


def test_sequences_have_no_duration():
    assert sampled(visits([["a", "b"]], end=0)).site.outcomes.median_seconds is None


@pytest.mark.parametrize(
    ("goal", "fitting", "others"),
    [
        ("/thanks", ["/thanks", "/thanks/", "/thanks?step=2"], ["/thanks-a-lot", "/a/thanks", "/thanks/a"]),
        ("thanks/", ["/thanks", "thanks"], ["/"]),
        ("https://shop.example/a/b", ["/a/b"], ["/a"]),
        ("/order/*/done", ["/order/:id/done", "/order/a/done/b/done"], ["/order/done", "/order/a/done/b"]),
        ("*.pdf", ["/a/b.pdf"], ["/a/bxpdf"]),
        ("/", ["/"], ["/a"]),
        ("/a[1]?b=(c", ["/a[1]?b=(c"], ["/a1"]),
        ("*a*a*a*a*a*a*a*a*a*b", ["/" + "a" * 200 + "b"], ["/" + "a" * 200]),
    ],
)
def test_a_goal_is_a_path_or_a_glob(goal, fitting, others):
    reached = Goals((goal,)).reached(visits([["/elsewhere", page] for page in fitting + others]))
    assert reached.tolist() == [1] * len(fitting) + [0] * len(others)


@pytest.mark.parametrize("given", ["goals=/a, /b,/a", "goals.paths=/a,/b", 'goals=["/a", "/b"]'])
def test_goals_can_be_set_in_short(given):
    assert load_settings(None, [given], {}).goals.paths == ("/a", "/b")


@pytest.mark.parametrize(("hits", "low", "high"), [(0, 0, 0.0370), (10, 0.0552, 0.1744), (100, 0.9630, 1)])
def test_the_interval_of_an_even_sample_is_wilsons(hits, low, high):
    sessions = mixed([["/"], ["/thanks"]], [1] * hits + [0] * (100 - hits))
    (goal,) = sampled(sessions, goals=["/thanks"]).site.outcomes.conversions
    assert (goal.low, goal.high) == pytest.approx((low, high), abs=1e-4)


def test_the_interval_of_a_thinned_sample_holds_the_truth_about_95_times_in_100(monkeypatch):
    monkeypatch.setattr(sampler, "KEPT", 500)
    monkeypatch.setattr(sampler, "KEPT_PER_GOAL", 50)
    covered = 0
    for seed in range(200):
        choices = (np.random.default_rng(seed).random(10_000) < 0.02) * 1
        insight = sampled(
            mixed([["/"], ["/thanks"]], choices), goals=["/thanks"], models={"seed": seed + 999}
        )
        (goal,) = insight.site.outcomes.conversions
        covered += goal.low < 0.02 < goal.high
    assert 180 <= covered <= 198


def test_the_sites_own_hosts_are_not_sources():
    entries = ["www.shop.example"] * 3 + ["search.example"] * 6 + [""]
    inner = ["shop.example"] * 8 + ["search.example", ""]
    sources = sampled(visits([["/", "/a"]] * 10, entries, inner)).site.sources
    assert sources.hosts == [Source("search.example", pytest.approx(0.6))]
    assert sources.direct == pytest.approx(0.4)


def test_a_host_is_named_only_once_three_different_visitors_came_from_it():
    entries = ["intranet.example"] * 7 + ["forum.example"] * 3
    sources = sampled(visits([["/"]] * 10, entries, visitor=[1, 2, 1, 2, 1, 2, 1, 4, 5, 6])).site.sources
    assert [source.host for source in sources.hosts] == ["forum.example"]
    assert sources.other == pytest.approx(0.7)


def test_each_clusters_behaviour_is_what_counting_its_sessions_gives():
    insight = Shop(models={"half_life": 1e10}).run(1500).finish()
    names, sessions = insight.published.categories.names, insight.sample.sessions
    labelled = insight.published.label(sessions)
    walks = [
        [names[code] for code in codes] for codes in np.split(labelled.categories, sessions.offsets[1:-1])
    ]

    def shares(items, total=None):
        counts = Counter(items)
        return pytest.approx({key: n / (total or counts.total()) for key, n in counts.items()}, rel=1e-4)

    for model, grouping in insight.models.items():
        for id, group in grouping.clusters.items():
            own = [walk for walk, label in zip(walks, labelled.labels(model), strict=True) if label == id]
            found = group.behaviour
            assert found.first == shares(walk[0] for walk in own)
            assert found.exits == shares(walk[-1] for walk in own)
            assert found.views == shares(name for walk in own for name in walk)
            assert found.viewed == shares((name for walk in own for name in set(walk)), len(own))
            steps = Counter(step for walk in own for step in pairwise([*walk, None]))
            assert sum(step.joint for step in found.transitions) > 0.95
            for step in found.transitions:
                assert step.joint == pytest.approx(steps[step.source, step.target] / steps.total(), rel=1e-4)
            assert all(example.categories in own for example in group.examples(5, 100))


def test_the_demos_buyers_stand_out_by_their_checkout_and_their_conversion():
    shop = Shop().run(4000)
    shop.traffic.rate = 1e-9  # so that every visit runs to its end
    insight = shop.run(2000).finish()
    grouping, outcomes = insight.models["markov"], insight.outcomes("markov")
    id = max(outcomes, key=lambda id: outcomes[id].conversions[0].rate)
    goal, buyers = outcomes[id].conversions[0], grouping.clusters[id]
    assert goal.low < (5 / 6) * (6 / 7) ** 2 < goal.high
    assert {source.host for source in buyers.sources.hosts} >= {"search.example", "compare.example"}
    apart = differences(buyers.behaviour, grouping.outside(id).behaviour)
    assert {"/search", "/cart", "/checkout"} <= {found.category for found in apart[:4]}


def test_history_shows_a_kind_growing_and_how_many_sessions_there_were():
    rng, count = np.random.default_rng(0), 120_000
    growing = rng.random(count) < np.where(np.arange(count) < 0.75 * count, 0.2, 0.5)
    choices = np.where(rng.random(count) < 0.2, 2, growing)
    kinds = [["/a", "/a/1", "/a"], ["/b", "/b/1", "/b"], ["/c", "/c/1"]]
    insight = learned(mixed(kinds, choices), models={"enabled": ["markov"], "clusters": 3})
    grouping = insight.models["markov"]
    ids = {next(iter(group.behaviour.first))[:2]: id for id, group in grouping.clusters.items()}
    history = grouping.history
    assert history.axis == "time" and 20 <= len(history.periods) <= 38
    assert history.periods[2].shares[ids["/b"]] == pytest.approx(0.16, abs=0.05)
    assert history.periods[-2].shares[ids["/b"]] == pytest.approx(0.4, abs=0.06)
    assert sum(period.sessions for period in history.periods) == pytest.approx(count, rel=0.03)
    assert history.trends[ids["/b"]] > 0.15 and history.trends[ids["/a"]] < -0.15
    assert history.trends[ids["/c"]] == 0
    assert all(period.validity["bits_per_step"] < 1 for period in history.periods)


def test_the_far_past_is_not_made_of_the_sessions_that_were_kept_for_a_goal():
    choices = (np.random.default_rng(0).random(200_000) < 0.003) * 1
    sessions = mixed([["/a", "/b"], ["/c", "/thanks"]], choices)
    models = {"enabled": ["markov"], "clusters": 2, "half_life": "3h"}
    history = learned(sessions, goals=["/thanks"], models=models).models["markov"].history
    assert max(min(period.shares.values()) for period in history.periods) < 0.06
    assert history.periods[0].start > EPOCH / 1000 + 100_000


def test_the_history_of_sequences_runs_over_the_count_of_sessions():
    sessions = mixed([["a"], ["b", "c"]], np.arange(5000) % 2, end=0)
    history = learned(sessions, format={"name": "sequences"}).models["markov"].history
    assert history.axis == "sessions"
    assert sum(period.sessions for period in history.periods) == pytest.approx(5000, abs=20)
