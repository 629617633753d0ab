"""The page from an empty log to a restart, behind a token, and as a report."""

import re

from playwright.sync_api import expect

from tests.support.daemon import Daemon, clickflock
from tests.support.shop import ShopLog

MARKUP = "<img><u>&amp"
NAME = "</script><script>alert(1)</script><!-- $data"


def test_from_an_empty_log_to_clusters_and_a_name_that_survives_a_restart(page, tmp_path):
    (tmp_path / "access.log").touch()
    command = "run", tmp_path / "access.log", "--state", tmp_path / "state"
    page.expected.append("net::ERR_")
    with Daemon(*command) as daemon:
        page.goto(daemon.url)
        expect(page.locator("h1")).to_have_text("No log lines yet")
        log = ShopLog(tmp_path / "access.log", past=300)
        expect(page.locator("h1")).to_have_text("Warming up")
        expect(page.locator(".health")).to_contain_text(
            re.compile(r"Lag 0 B.*Snapshot \d+ s old.*asset \d+%")
        )
        log.extend(6000)
        page.locator(".tile").first.click()
        page.get_by_role("button", name="Rename").click()
        page.keyboard.type(NAME + "\n")
        expect(page.locator("dialog h2")).to_have_text(NAME)
        page.keyboard.press("Escape")
    expect(page.locator(".badge")).to_have_text("Disconnected")
    expect(page.locator(".tile h2").first).to_have_text(NAME)
    with Daemon(*command, port=daemon.port):
        expect(page.locator(".badge")).to_have_text("Live")
        page.reload()
        page.locator(".tile", has_text=NAME).click()
        page.get_by_role("button", name="Rename").click()
        page.get_by_role("button", name="Use generated name").click()
        expect(page.locator("body")).not_to_contain_text(NAME, use_inner_text=True)


def test_a_token_is_asked_for_and_a_wrong_one_refused(page, tmp_path):
    log = ShopLog(tmp_path / "access.log", past=4000)
    page.expected.append("401")
    with Daemon("run", log.path, "--state", tmp_path / "state", env={"CLICKFLOCK_TOKEN": "sésame"}) as daemon:
        page.goto(daemon.url)
        page.get_by_label("Token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("That token was refused.")
        page.get_by_label("Token").fill("sésame")
        page.keyboard.press("Enter")
        expect(page.locator(".tile").first).to_be_visible()
        page.reload()
        expect(page.locator(".tile").first).to_be_visible()
        page.goto("about:blank")


def test_markup_in_a_log_stays_text_live_and_in_a_report(page, tmp_path):
    log, state = ShopLog(tmp_path / "access.log", past=60), tmp_path / "state"
    for visitor in range(250):
        log.visit(f"192.0.2.{visitor}", f"/{MARKUP}", "/</script><b>", f"/{MARKUP}")
    log.extend(4000)
    with Daemon("run", log.path, "--state", state) as daemon:
        daemon.wait_for_clusters()
        id = daemon.get("/v1/models/markov/clusters")["clusters"][1]["id"]
        daemon.http.patch(f"/v1/models/markov/clusters/{id}", json={"name": NAME}).raise_for_status()
        page.goto(daemon.url)
        assert_markup_is_text(page)
        page.goto("about:blank")
    clickflock("report", "--state", state, "-o", tmp_path / "report.html", "--set", "goals=/<u>x")
    page.goto((tmp_path / "report.html").as_uri())
    assert_markup_is_text(page)
    expect(page.locator(".goals").first).to_contain_text("/<u>x")


def assert_markup_is_text(page):
    expect(page.locator(".legend")).to_contain_text(MARKUP)
    expect(page.locator(".tile h2", has_text=NAME)).to_have_count(1)
    page.locator(".tile", has=page.locator(".square[title*=img]")).first.click()
    expect(page.locator("dialog")).to_contain_text(MARKUP)
    assert page.locator("img, u").count() == 0 and page.locator("script").count() == 2


def test_a_report_is_the_whole_view_with_no_daemon_and_no_requests(page, tmp_path):
    log, state, report = ShopLog(tmp_path / "access.log", past=2400), tmp_path / "state", tmp_path / "r.html"
    table = clickflock("replay", log.path, "--state", state, "--set", "goals=/checkout/thanks").stdout
    clickflock("report", "--state", state, "-o", report)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    expect(page.locator(".badge")).to_have_text("Report")
    expect(page.locator(".takeaways")).to_contain_text("of those that reach /checkout/thanks")
    for name in page.locator(".tile h2").all_inner_texts():
        assert name in table
    expect(page.locator(".trace tbody tr").first).to_be_visible()
    page.get_by_role("link", name="fuzzy").click()
    expect(page.locator("h1")).to_contain_text("by what they look at")
    page.locator(".tile").first.click()
    page.get_by_label("Compare with").select_option(index=1)
    expect(page.locator("dialog thead").first).not_to_contain_text("Whole site")
    expect(page.get_by_role("button", name="Rename")).to_have_count(0)
    assert requests == [report.as_uri()]
    assert "2001:db8" not in report.read_text("utf-8")


def test_64_categories_of_any_name_each_get_letters_of_their_own(page, tmp_path):
    tokens = ["__proto__", "constructor", "日本", "7", "-", *(f"page{n}x" for n in range(70))]
    lines = (f"{tokens[n % 75]} {tokens[n % 5]}\n" for n in range(3000))
    (tmp_path / "in.seq").write_text("".join(lines), "utf-8")
    clickflock("replay", tmp_path / "in.seq", "--format", "sequences", "--state", tmp_path / "state")
    clickflock("report", "--state", tmp_path / "state", "-o", tmp_path / "r.html")
    page.goto((tmp_path / "r.html").as_uri())
    expect(page.locator(".legend .square")).to_have_count(64)
    assert len(set(page.locator(".legend .square").all_inner_texts())) == 64
    expect(page.locator(".timelines h2")).to_have_text("Along the input")
    page.locator(".tile").first.click()
    assert not re.search(r"NaN|undefined|null|\[object|1970", page.inner_text("body"))
