import csv
import io
from xml.etree import ElementTree

import numpy as np
import pytest

from clickflock.cli.sweep import counts_of
from clickflock.errors import UserError
from clickflock.models.sweep import CHAINS, Trial, recommended, variants
from clickflock.settings import Settings
from tests.support.daemon import as_json, clickflock
from tests.support.logs import page_lists
from tests.support.planted import Planted

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """Four kinds of visit, each with a section and a landing page of its own."""
    mixture = Planted.sectioned(4, stray=0.05)
    mixture.steps[:, -1] = np.eye(17)[::4][:4]
    path = tmp_path_factory.mktemp("sweep") / "sessions.txt"
    path.write_text("".join(" ".join(pages) + "\n" for pages in page_lists(mixture.draw(5000)[0])))
    return [path, "--format", "sequences"]


def test_the_planted_count_of_centres_is_recommended(source):
    result = as_json("sweep", *source, "--clusters", "2:7", "--models", "fuzzy,paths")
    assert result["sessions"] == {"fitted": 4000, "held_out": 1000}
    assert len(result["fits"]) == 2 * 6
    assert {model: row["found"] for model, row in result["recommended"].items()} == {"fuzzy": 4, "paths": 4}


def test_the_planted_count_and_order_of_chains_is_recommended():
    settings = Settings(models={"enabled": "markov"}, format={"name": "sequences"})
    trial = Trial.of([Planted.random(4).draw(8000)[0]], settings, 8000)
    rows = [row for variant in variants(settings, list(CHAINS)) for row in variant.rows(trial, [2, 3, 4, 6])]
    chosen = recommended(rows)["markov"]
    assert (chosen["method"], chosen["found"], chosen["more_may_help"]) == ("first-order", 4, False)


def test_csv_has_a_row_for_each_method_weighting_and_count(source):
    options = ["--models", "fuzzy", "--methods", "all", "--weightings", "none,linear", "--csv"]
    rows = list(
        csv.DictReader(io.StringIO(clickflock("sweep", *source, "--clusters", "1,4", *options).stdout))
    )
    assert len({(row["method"], row["weighting"], row["clusters"]) for row in rows}) == len(rows) == 12
    assert [row["clusters"] for row in rows if row["recommended"] == "1"] == ["4"]
    assert all(bool(row["xie_beni"]) == (row["clusters"] == "4") for row in rows)


def test_the_table_says_when_the_range_was_too_short_and_the_plot_has_every_curve(source, tmp_path):
    options = ["--models", "fuzzy,paths", "--methods", "medoids,means", "--plot", tmp_path / "curves.svg"]
    printed = clickflock("sweep", *source, "--clusters", "2:3", *options).stdout
    assert "Recommended for paths: --clusters 3 (isodata). That is the top of the range" in printed
    assert "Xie-Beni" in printed
    titles = [title.text for title in ElementTree.parse(tmp_path / "curves.svg").iter(f"{SVG}title")]
    assert (titles.count("means, linear"), titles.count("isodata"), titles.count("recommended")) == (7, 3, 10)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--methods", "median"], "some of least-medians, medoids, means"),
        (["--plot", "curves.png"], "name an .svg or .html file"),
        (["--json", "--csv"], "not both"),
    ],
)
def test_bad_options_are_explained(source, options, message):
    done = clickflock("sweep", *source, *options, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr


def test_ranges_include_both_ends():
    assert counts_of("2:4") == [2, 3, 4]
    assert counts_of("8, 2:10:4,1") == [1, 2, 6, 8, 10]


@pytest.mark.parametrize("text", ["auto", "0:3", "5:2", "2:", "2:8:0", "300", ""])
def test_what_is_not_a_range_is_refused(text):
    with pytest.raises(UserError, match="write it like 2:50"):
        counts_of(text)


def test_the_sample_is_bounded_has_no_robots_and_does_not_depend_on_batch_sizes():
    sessions = Planted.sectioned(3).draw(3000)[0]
    sessions.rows["robot"][sessions.lengths == 1] = 1
    whole, pieces = (
        Trial.of((sessions[at : at + size] for at in range(0, 3000, size)), Settings(), 200)
        for size in (3000, 70)
    )
    assert (whole.training.total, len(whole.held_out), whole.held_out.lengths.min()) == (160, 40, 2)
    assert whole.training.pages.tolist() == pieces.training.pages.tolist()


def test_too_few_sessions_are_refused():
    with pytest.raises(UserError, match="needs 10 sessions"):
        Trial.of([], Settings(), 100)
