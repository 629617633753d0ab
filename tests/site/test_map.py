import random
from collections import Counter

import numpy as np
import pytest

from clickflock.batches import Sessions
from clickflock.models.published import people
from clickflock.runner.feed import read_sessions
from clickflock.settings import Settings
from clickflock.settings.sessions import SiteSettings
from clickflock.site.map import SiteMap
from tests.support.needs import LOGS, data

NOTHING = np.zeros(0, np.int64)


def mapped(visits, literal=False, **settings):
    site = SiteMap(SiteSettings(**settings), literal)
    site.observe(visits if isinstance(visits, Sessions) else Sessions.of(visits))
    site.revise(NOTHING)
    return site


def named(site, *pages):
    probe = Sessions.of([pages])
    return [site.categories.names[code] for code in site.categories.encode(probe.pages, probe.book)]


def word(draw):
    return "".join(draw.choices("abcdefghijklmnopqrstuvwxyz", k=7))


def naive_cut(counts, t):
    """From the deepest level up, a node with an unclaimed count of t is a category; else it passes it on."""
    chosen, held = set(), Counter()
    for page, count in counts.items():
        if count >= t:
            chosen.add(page)
        else:
            held[page] += count
    for depth in range(5, 0, -1):
        for path in [path for path in held if path.count("/") == depth]:
            if held[path] >= t:
                chosen.add(path + "/*")
            else:
                held[path.rpartition("/")[0]] += held[path]
    return chosen


@pytest.mark.parametrize("seed", range(5))
def test_the_categories_are_the_naive_cut_at_the_least_count_that_fits(seed):
    draw = random.Random(seed)
    paths = ["".join(f"/{draw.choice('abcd')}" for _ in range(draw.randint(1, 4))) for _ in range(120)]
    counts = {path: int(3 + draw.paretovariate(1.2)) for path in paths}
    site = mapped([[path] for path, count in counts.items() for _ in range(count)], categories=20)
    found = set(site.categories.names[:-1])
    fitting = [cut for t in range(1, 200) if len(cut := naive_cut(counts, t)) <= 19]
    assert found in fitting[:3]


def test_a_site_under_one_prefix_is_split_as_deep_as_its_traffic():
    draw = random.Random(0)
    site = mapped([[f"/docs/v/{part}/{word(draw)}"] for part in "abc" for _ in range(200)])
    assert named(site, "/docs/v/a/new", "/docs/v/c/new", "/shop") == ["/docs/v/a/*", "/docs/v/c/*", "(other)"]


def test_a_page_counts_once_a_session_and_needs_three_visitors():
    visits = Sessions.of([["/mine"] * 50] * 40 + [["/shared"]] * 3)
    visits.rows["visitor"][:40] = [-1, -2] * 20
    site = mapped(visits)
    assert site.categories.names == ("/shared", "(other)")
    assert [site.categories.page_name(key) for key in visits.pages[[0, -1]].tolist()] == [None, "/shared"]


def test_dates_locales_and_index_files_do_not_make_categories():
    draw = random.Random(0)
    posts = [[f"/blog/{2010 + i % 9}/{1 + i % 12:02}/{word(draw)}"] for i in range(300)]
    translated = [[f"/{locale}/{page}"] for locale in ("en", "de", "pt-BR") for page in ("price", "")] * 20
    site = mapped(posts + translated + [["/it/helpdesk"], ["/price/index.html"]] * 20)
    assert set(site.categories.names) == {"/", "/blog/:date/*", "/price", "/it/helpdesk", "(other)"}
    assert named(site, "/de/price/", "/en") == ["/price", "/"]


def test_flat_slugs_are_grouped_by_their_words():
    draw = random.Random(0)
    topics = ("roses", "compost", "pruning", "seeds")
    site = mapped([[f"/how-to-{draw.choice(topics)}-{word(draw)}"] for _ in range(2000)])
    assert named(site, "/why-roses-die", "/a-new-one", "/about") == ["/*roses*", "/:slug", "(other)"]


def test_the_users_rules_come_first_and_in_order():
    rules = [
        {"name": "Pay", "regex": "/pay$"},
        {"name": "Shop", "glob": "/shop/*"},
        {"name": "Pay", "glob": "/t"},
    ]
    site = mapped([["/shop/pay", "/shop/a", "/blog"]] * 9, rules=rules)
    assert named(site, "/shop/pay", "/shop/x/y", "/t", "/x/shop/a", "/blog") == [
        *("Pay", "Shop", "Pay", "(other)", "/blog")
    ]


def test_a_rule_matches_a_page_that_the_browser_escaped():
    assert named(mapped([["/"]], rules=[{"name": "Menu", "glob": "/café*"}]), "/caf%C3%A9/tea") == ["Menu"]


def test_changed_rules_apply_to_a_restored_map():
    site = SiteMap(SiteSettings(rules=[{"name": "Shop", "glob": "/shop*"}]), False)
    site.restore(mapped([["/shop", "/blog"]] * 9).state())
    assert site.stale
    assert site.revise(NOTHING)
    assert named(site, "/shop", "/blog") == ["Shop", "/blog"]


def feed(site, draw, sessions, new_share=0.0):
    changes = 0
    for _ in range(sessions // 1000):
        visits = [
            [
                f"/new/{draw.randrange(30)}a"
                if draw.random() < new_share
                else f"/s{int(draw.paretovariate(0.5))}"
            ]
            for _ in range(1000)
        ]
        site.observe(Sessions.of(visits, draw.getrandbits(50)))
        changes += site.stale and site.revise(NOTHING)
    return changes


def test_categories_hold_still_on_steady_traffic_and_a_new_section_soon_gets_one():
    draw, site = random.Random(0), SiteMap(SiteSettings(), False)
    feed(site, draw, 20_000)
    assert feed(site, draw, 115_000) == 0
    assert named(site, "/new/1a") == ["(other)"]
    feed(site, draw, 6000, new_share=1 / 6)
    assert named(site, "/new/1a")[0].startswith("/new/")


def test_the_pages_that_are_counted_are_bounded(monkeypatch):
    monkeypatch.setattr("clickflock.site.map.MAX_PAGES", 500)
    draw, site = random.Random(0), SiteMap(SiteSettings(), False)
    for batch in range(40):
        site.observe(Sessions.of([["/", f"/a/{word(draw)}"] for _ in range(200)], 1 + 200 * batch))
        if site.stale:
            site.revise(NOTHING)
        assert len(site.book) <= 700
    assert set(site.categories.names) == {"/", "/a/*", "(other)"}


def test_the_commonest_tokens_of_sequences_are_their_own_categories():
    site = mapped([[f"t/{i}"] * 2 for i in range(100) for _ in range(100 - i)] + [["(other)"]] * 200, True)
    assert named(site, "t/0", "t/61", "t/62", "(other)") == ["t/0", "t/61", "(other)", "(other)′"]


@pytest.mark.parametrize("name", LOGS)
def test_no_catch_all_or_section_swallows_a_real_site(name):
    visits = people(Sessions.joined(list(read_sessions([str(data(f"{name}.log.gz"))], Settings()))))
    categories = mapped(visits).categories
    shares = np.bincount(categories.encode(visits.pages, visits.book), minlength=64) / len(visits.pages)
    assert len(categories) <= 64
    assert shares[categories.other] < 0.2
    pages = np.bincount(categories.encode(np.unique(visits.pages), visits.book), minlength=64)
    assert shares[pages > 1].max() < 1 / 3
