"""The page in Chromium, against one running daemon."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.daemon import Daemon
from tests.support.shop import GOALS, ShopLog


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    log = ShopLog(folder / "access.log")
    with Daemon("run", log.path, "--state", folder / "state", "--set", f"goals={','.join(GOALS)}") as daemon:
        daemon.shop = log
        daemon.wait_for_clusters()
        yield daemon


def listed(daemon, model="markov"):
    return daemon.get(f"/v1/models/{model}/clusters")["clusters"]


def panel(page, title):
    return page.locator(".panel", has=page.get_by_role("heading", name=title))


@pytest.mark.parametrize(
    ("model", "centre"), [("markov", "Typical path"), ("fuzzy", "Medoid"), ("paths", "Centre path")]
)
def test_each_models_clusters_appear_as_tiles_and_open(page, daemon, model, centre):
    page.goto(daemon.url)
    page.get_by_role("link", name=model).click()
    clusters = listed(daemon, model)
    expect(page.locator(".tile h2")).to_have_text([cluster["name"] for cluster in clusters])
    tile = page.locator(".tile").first
    expect(tile.locator(".visit")).to_have_count(10)
    expect(tile.locator(".goals li")).to_have_count(2)
    expect(page.locator(".shares .plot")).to_have_count(len(clusters))
    expect(page.locator(".score .line").first).to_have_attribute("d", re.compile(r"^M[\d. L]+$"))
    tile.locator(".visits").click()
    expect(page.locator("dialog h2")).to_have_text(clusters[0]["name"])
    expect(panel(page, centre).locator(".path .square").first).to_be_visible()
    expect(panel(page, "Its steps").locator("td.hot").first).to_be_visible()
    expect(panel(page, "Lineage")).to_contain_text(re.compile("First found|Split from"))
    expect(panel(page, "Where it comes from")).to_contain_text(".example")
    assert not re.search(r"NaN|undefined|null|\[object", page.inner_text("body"))


def test_a_cluster_is_compared_with_another(page, daemon):
    first, second = listed(daemon)[:2]
    page.goto(f"{daemon.url}/#markov/{first['id']}")
    apart = panel(page, "What sets it apart").locator("thead th")
    expect(apart).to_have_text(["This kind", "Whole site"])
    page.get_by_label("Compare with").select_option(str(second["id"]))
    expect(apart).to_have_text(["This kind", second["name"]])


def test_a_link_leads_from_one_cluster_to_another_and_back(page, daemon):
    first, second = listed(daemon)[:2]
    page.goto(f"{daemon.url}/#markov/{first['id']}")
    expect(page.locator("dialog h2")).to_have_text(first["name"])
    page.goto(f"{daemon.url}/#markov/{second['id']}")
    expect(page.locator("dialog[open] h2")).to_have_text(second["name"])
    page.go_back()
    expect(page.locator("dialog[open] h2")).to_have_text(first["name"])


def test_everything_can_be_done_by_keyboard(page, daemon):
    page.goto(daemon.url)
    links = page.locator(".tile h2 a")
    links.first.focus()
    page.keyboard.press("ArrowRight")
    expect(links.nth(1)).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Close")).to_be_focused()
    for key in ("Shift+Tab", "Shift+Tab", "Enter"):
        page.keyboard.press(key)
    page.keyboard.type("Half a thought")
    for _ in range(2):
        page.wait_for_event("response", lambda response: response.url.endswith("/v1/status"))
    expect(page.get_by_label("Name", exact=True)).to_be_focused()
    expect(page.get_by_label("Name", exact=True)).to_have_value("Half a thought")
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Rename")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_be_hidden()
    expect(links.nth(1)).to_be_focused()
    page.locator(".shares").focus()
    latest = page.inner_text(".shares h3")
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".shares h3")).not_to_have_text(latest, use_inner_text=True)


def test_a_name_that_is_taken_is_refused_with_the_reason(page, daemon):
    first, second = listed(daemon)[:2]
    page.expected.append("422")
    page.goto(f"{daemon.url}/#markov/{first['id']}")
    page.get_by_role("button", name="Rename").click()
    page.keyboard.type(second["name"] + "\n")
    expect(page.locator("dialog .fault")).to_contain_text("has that name already")


def test_choosing_a_category_picks_it_out_in_the_tiles(page, daemon):
    page.goto(daemon.url)
    page.locator(".legend").get_by_role("button", name="/cart").click()
    clear = page.locator(".tile .square:not(.faded)")
    assert set(clear.evaluate_all("squares => squares.map(square => square.title)")) == {"/cart"}


def test_a_visitors_membership_moves_page_by_page_as_the_visit_goes_on(page, daemon):
    daemon.shop.visit("192.0.2.77", "/", agent="Mozilla/5.0 (X11) Firefox/1")
    page.expected.append("404")
    page.goto(daemon.url)
    page.get_by_role("button", name="A visitor").click()
    page.get_by_label("Address").fill("192.0.2.78")
    page.get_by_label("User agent").fill("Mozilla/5.0 (X11) Firefox/1")
    page.get_by_role("button", name="Look up").click()
    expect(page.locator(".lookup .fault")).to_contain_text("no open visit")
    page.get_by_label("Address").fill("192.0.2.77")
    page.get_by_role("button", name="Look up").click()
    rows = page.locator(".trace tbody tr")
    expect(rows).to_have_count(1)
    daemon.shop.visit("192.0.2.77", "/search", "/plants/ivy", "/cart", agent="Mozilla/5.0 (X11) Firefox/1")
    expect(rows).to_have_count(4)
    winner = [float(row.locator("b").first.inner_text().rstrip("%")) for row in rows.all()]
    assert winner[0] < 50 < winner[-1]


def test_the_look_up_can_be_tried_without_knowing_a_visitor(page, daemon):
    page.goto(daemon.url)
    steps = page.locator(".trace tbody")
    example = steps.inner_text()
    page.get_by_role("button", name="Show another").click()
    expect(steps).not_to_have_text(example, use_inner_text=True)
    with page.expect_response("**/trace"):
        page.get_by_role("button", name="An active visit").click()
    expect(steps.locator("tr").nth(2)).to_be_visible()
    page.get_by_role("button", name="Pages of my own").click()
    page.get_by_label("Pages in order").fill("/login /account https://shop.example/account/orders/12345")
    page.keyboard.press("Enter")
    expect(steps.locator("th")).to_contain_text(["/login", "/account", "/account/orders/:id"])


def test_it_follows_the_readers_theme_and_can_be_switched(page, daemon):
    page.emulate_media(color_scheme="dark")
    page.goto(daemon.url)
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 18, 24)")
    page.get_by_role("button", name="light and dark").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(244, 245, 248)")


def test_nothing_overflows_a_phone(page, daemon):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{daemon.url}/#fuzzy")
    page.locator(".tile").first.click()
    expect(page.locator("dialog")).to_be_visible()
    for selector in ("html", "dialog"):
        assert page.locator(selector).evaluate("box => box.scrollWidth <= box.clientWidth")


def test_the_policy_lets_only_the_pages_own_script_run(page, daemon):
    policy = daemon.http.get("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    page.expected.append("Trusted")
    page.goto(daemon.url)
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>'")


def test_tiles_update_and_a_broken_checkout_is_announced(page, daemon):
    page.goto(daemon.url)
    visits = page.locator(".tile .visits").first
    before = visits.inner_text()
    daemon.shop.extend(600)
    expect(visits).not_to_have_text(before, use_inner_text=True)
    expect(page.locator(".notice")).to_have_count(0)
    daemon.shop.traffic.broken_from = daemon.shop.time
    daemon.shop.extend(600)
    expect(page.locator(".notice.shift")).to_contain_text("met an error")
    page.reload()
    page.get_by_role("button", name="Active visits").click()
    expect(page.locator(".score h3")).to_contain_text(["Errors"])
