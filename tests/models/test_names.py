import numpy as np

from clickflock.batches import offsets_of
from clickflock.models.coded import Coded
from clickflock.models.names import generated, short_labels
from clickflock.models.profiles import profile

CATEGORIES = ("/", "/pricing", "/signup", "/blog/*", "(other)")


def profile_of(*sessions):
    codes = np.concatenate(sessions).astype(np.uint8)
    offsets = offsets_of([len(session) for session in sessions])
    return profile(
        Coded(offsets, codes, codes.astype(np.int64), np.full(len(sessions), 10.0), len(CATEGORIES))
    )


def names_of(*profiles, earlier=None, taken=()):
    return generated(profiles, CATEGORIES, earlier or [None] * len(profiles), taken)


def test_a_name_says_what_sets_a_cluster_apart():
    buyers, readers, bounces = (
        profile_of([0, 1, 2], [1, 2]),
        profile_of([3, 3], [3]),
        profile_of([0], [0], [0]),
    )
    assert names_of(buyers, readers, bounces) == ["pricing → signup", "blog", "home only"]


def test_names_are_distinct_even_for_identical_clusters():
    names = names_of(*[profile_of([3, 3])] * 5, taken=["blog"])
    assert len({*names, "blog"}) == 6


def test_an_earlier_name_stays_only_while_it_is_apt():
    clusters = profile_of([1, 2]), profile_of([3])
    assert names_of(*clusters, earlier=["pricing", "signup"]) == ["pricing", "blog only"]


def test_labels_are_as_short_as_tells_them_apart():
    labels = {
        "/shuttle/missions/missions.html": "missions",
        "/shuttle/missions/*": "missions",
        "/missions/sts-70/images/images.html": "sts-70/images",
        "/missions/sts-71/images/*": "sts-71/images",
        "/order/:id": "order",
        "/docs/v2/index.php": "docs/v2",
        "/:date/why-twelve-factor-applications-matter": "why-twelve-factor…",
    }
    assert short_labels(list(labels)) == list(labels.values())


def test_a_profile_sums_up_its_sessions():
    summary = profile_of([0, 1, 2], [0, 1, 1], [0, 3, 3], [1])
    assert (summary.mean_length, summary.one_page_share, summary.path[:2]) == (2.5, 0.25, [0, 1])
    assert summary.viewed.tolist() == [0.75, 0.75, 0.25, 0.25, 0]


def test_a_typical_path_goes_on_where_the_paths_fan_out():
    searches = [[0, 0, 0, page, 2] for page in (1, 1, 3, 4)]
    assert profile_of(*searches).path == [0, 1, 2]
