"""The kernels against the formulas, written out naively."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest

from clickflock.batches import offsets_of
from clickflock.models.coded import Coded
from clickflock.models.markov import MODEL
from clickflock.settings import Settings
from tests.support.learning import fed, learner_of
from tests.support.logs import page_lists
from tests.support.planted import Planted, msnbc

WIDTH = EDGE = 5
NAMES = tuple("abcde")


def batch_of(sessions, weights=None):
    codes = np.concatenate(sessions).astype(np.uint8)
    weights = np.ones(len(sessions)) if weights is None else weights
    return Coded(offsets_of([len(s) for s in sessions]), codes, codes.astype(np.int64), weights, WIDTH)


def random_sessions(count, seed):
    rng = np.random.default_rng(seed)
    tastes = rng.dirichlet(np.full(WIDTH, 0.5), 6)
    return [rng.choice(WIDTH, rng.geometric(0.25), p=tastes[i % 6]).tolist() for i in range(count)]


def fit(clusters, **settings):
    rng, sample = np.random.default_rng(0), batch_of(random_sessions(400, 0))
    return MODEL.blank(Settings(markov=settings), sample, rng).fitted(sample, clusters, rng, thorough=True)


def steps_of(session, order, closed=True):
    return [(a * order, b) for a, b in pairwise([EDGE, *session, EDGE] if closed else [EDGE, *session])]


def counts_of(chains):
    return chains.counts[:, : len(chains)].T.reshape(len(chains), -1, WIDTH + 1).astype(float)


def naive_prior(chains, counts):
    site = chains.strength.site * chains.site.chain.reshape(-1, WIDTH + 1)
    if chains.site.order:
        site[EDGE] *= min(1, 3 / chains.strength.site)
    arrivals = counts.sum(1, keepdims=True)
    return site + chains.strength.habit * arrivals / (arrivals.sum(2, keepdims=True) + 1)


def naive_joint(chains, session, closed=True):
    """share_k p_k(session) for each cluster."""
    rows = counts_of(chains) + naive_prior(chains, counts_of(chains))
    rows /= rows.sum(2, keepdims=True)
    steps = [rows[:, a, b] for a, b in steps_of(session, chains.site.order, closed)]
    return chains.shares / chains.shares.sum() * np.prod(steps, axis=0)


def naive_counts(chains, sessions, weights):
    counts = np.zeros_like(counts_of(chains))
    for session, weight in zip(sessions, weights, strict=True):
        joint = naive_joint(chains, session)
        for a, b in steps_of(session, chains.site.order):
            counts[:, a, b] += weight * joint / joint.sum()
    return counts


@pytest.fixture(params=product([1, 3, 17], [0, 1]), ids=str, scope="module")
def model(request):
    return fit(request.param[0], order=request.param[1])


SESSIONS = random_sessions(60, 1)


@pytest.mark.parametrize("open", [False, True])
def test_memberships_and_surprise_follow_the_formula(model, open):
    batch = batch_of(SESSIONS)
    joint = np.array([naive_joint(model.chains, session, not open) for session in SESSIONS])
    memberships = model.memberships(batch, open)
    np.testing.assert_allclose(memberships, joint / joint.sum(1, keepdims=True), atol=2e-5)
    surprise = [extra["surprise_bits"] for extra in model.answered(batch, open, NAMES)[1]]
    np.testing.assert_allclose(surprise, -np.log2(joint.sum(1)) / (batch.lengths + (not open)), rtol=1e-4)


def test_bits_per_step_count_the_end(model):
    bits = -sum(np.log2(naive_joint(model.chains, session).sum()) for session in SESSIONS)
    steps = sum(len(session) + 1 for session in SESSIONS)
    assert model.score(batch_of(SESSIONS))["bits_per_step"] == pytest.approx(bits / steps, rel=1e-5)


@pytest.mark.parametrize("open", [False, True])
def test_next_is_the_chance_of_each_continuation(model, open):
    session, batch = [0, 3], batch_of([[0, 3]])
    so_far = naive_joint(model.chains, session, closed=False).sum()
    expected = {
        NAMES[c]: naive_joint(model.chains, [*session, c], False).sum() / so_far for c in range(WIDTH)
    }
    expected[None] = naive_joint(model.chains, session).sum() / so_far
    (extra,) = model.answered(batch, open, NAMES)[1]
    answer = {item["category"]: item["probability"] for item in extra["next"]}
    assert None in answer and next(iter(answer)) == max(expected, key=expected.get)
    assert answer == pytest.approx({name: expected[name] for name in answer}, rel=1e-4)


def test_an_online_step_adds_expected_counts_to_the_faded_ones(model):
    weights = np.arange(1.0, 61)
    batch = batch_of(SESSIONS, weights)
    after = model.learned(batch, keep=0.5)
    keep = 0.5 * (model.age / (model.age + weights.sum())) ** 3
    expected = keep * counts_of(model.chains) + naive_counts(model.chains, SESSIONS, weights)
    np.testing.assert_allclose(counts_of(after.chains), expected, rtol=1e-4, atol=1e-4)
    assert after.validity(batch) == pytest.approx(model.score(batch), rel=1e-5)


def test_a_batch_round_judges_each_session_without_its_own_counts(model):
    chains, order = model.chains, model.chains.site.order
    joint = np.array([naive_joint(chains, session) for session in SESSIONS])
    memberships, counts = joint / joint.sum(1, keepdims=True), naive_counts(chains, SESSIONS, np.ones(60))
    prior = naive_prior(chains, counts)
    for i, session in enumerate(SESSIONS):
        own = memberships[i].copy()
        odds = np.maximum(memberships.sum(0) - own, 1e-3)
        for a, b in steps_of(session, order):
            odds *= (counts[:, a, b] - own + prior[:, a, b]) / ((counts + prior)[:, a].sum(1) - own)
        memberships[i] = odds / odds.sum()
        for a, b in steps_of(session, order):
            counts[:, a, b] += memberships[i] - own
    np.testing.assert_allclose(counts_of(chains.converged(batch_of(SESSIONS), 1)[0]), counts, atol=2e-3)


def test_plain_em_never_raises_the_bits():
    chains, batch, bits = fit(4).chains, batch_of(random_sessions(500, 5)), []
    chains = replace(chains, strength=chains.strength._replace(site=1e-4, habit=0))
    for _ in range(15):
        counts = np.zeros_like(chains.counts)
        bits.append(chains.bits(batch, counts))
        chains = chains.counted(counts)
    assert (np.diff(bits) < 0.01).all() and bits[-1] < bits[0] - 10


def test_a_fixed_first_category_admits_no_other():
    model = fit(7, fixed_first=True)
    memberships, entries = model.memberships(batch_of(SESSIONS)), model.chains.entries
    assert set(entries) == set(range(WIDTH))
    for session, row in zip(SESSIONS, memberships, strict=True):
        assert row[entries == session[0]].sum() == pytest.approx(1)


def test_at_order_0_the_order_of_pages_does_not_matter():
    forward, backward = fit(3, order=0).memberships(batch_of([[0, 1, 1, 4], [4, 1, 0, 1]]))
    np.testing.assert_allclose(forward, backward, atol=1e-5)


@pytest.mark.parametrize(("others", "parts"), [(40, True), (5, False)])
def test_a_chain_parts_only_where_a_tenth_of_it_is_unconnected(others, parts):
    sample, rng = batch_of([[0, 1]] * 100 + [[2, 3, 2]] * others), np.random.default_rng(0)
    two = MODEL.blank(Settings(), sample, rng).fitted(sample, 1, rng).apart(0, sample)
    assert (two is not None) == parts
    assert not parts or two.assess(batch_of([[0, 1], [2, 3]])).labels.tolist() == [0, 1]


def test_a_cluster_describes_its_planted_chain():
    site, learner = Planted.random(1, pages=4, concentration=3), learner_of(clusters=1)
    sessions = site.draw(20_000)[0]
    fed(learner, sessions)
    shown = learner.published.models["markov"].describe(1)["parameters"]
    pages = [page for session in page_lists(sessions) for page in session]
    assert shown["first"] == pytest.approx({f"/p{c}": site.steps[0, -1, c] for c in range(4)}, abs=0.01)
    assert shown["categories"] == pytest.approx(
        {p: pages.count(p) / len(pages) for p in set(pages)}, abs=0.002
    )
    assert sum(step["joint"] for step in shown["transitions"]) == pytest.approx(1, abs=0.01)


def test_one_pass_over_msnbc_with_40_clusters_predicts_in_2_250_bits():
    (train, held_out), learner = msnbc(), learner_of(clusters=40)
    learner.learn(train)
    learner.finish()
    scores = learner.published.models["markov"].score(held_out)
    assert scores["bits_per_step"] <= 2.250
    assert scores["single_chain_bits_per_step"] == pytest.approx(2.462, abs=0.002)
