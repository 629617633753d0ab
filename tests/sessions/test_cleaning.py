import base64
import random
import uuid

import pytest

from clickflock.sessions.cleaner import Cleaner
from clickflock.settings import Settings
from tests.support.logs import BROWSER, KEY, address, cut, line, pages

page_of = Cleaner(Settings(), KEY).page_of


def reason(text, **sections):
    totals = cut([text], **sections)[1].totals()
    assert totals.lines == 1
    return next(iter(totals.dropped), None)


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ({"status": 304}, None),
        ({"status": 206, "path": "/manual.pdf"}, None),
        ({"method": "POST", "status": 303}, None),
        ({"status": 302}, "status"),
        ({"status": 404}, "status"),
        ({"method": "HEAD"}, "method"),
        ({"path": "/a/LOGO.PNG?v=3"}, "asset"),
        ({"path": "/fonts/a.woff2"}, "asset"),
        ({"path": "/node.js/intro"}, None),
        ({"path": "/healthz"}, "health_check"),
        ({"path": "/health"}, None),
        ({"path": "/health", "agent": "-"}, "health_check"),
        ({"path": "/wp-admin/admin-ajax.php", "method": "POST"}, "background"),
        ({"path": "/api/v2/notifications"}, "background"),
        ({"path": "/?wc-ajax=get_refreshed_fragments"}, "background"),
        ({"path": "/blog/feed/"}, "feed"),
        ({"path": "/feed"}, None),
        ({"agent": "Mozilla/5.0 (compatible; Googlebot/2.1)"}, "crawler"),
        ({"agent": "curl/8.5.0"}, "crawler"),
        ({"agent": "Mozilla/5.0 (compatible; NeverSeenBot/1.0)"}, "crawler"),
        ({"agent": "Mozilla/5.0 (Linux; Android 9; CUBOT X19) Chrome/90.0 Mobile Safari/537.36"}, None),
        ({"agent": "Mozilla/5.0 (Linux; Android 10; CUBOT_NOTE_7) Chrome/90.0 Mobile Safari/537.36"}, None),
        ({"agent": BROWSER + r"\x0Acurl/8"}, None),
    ],
)
def test_what_is_a_page_view(request_, expected):
    assert reason(line(0, **request_)) == expected


def test_a_prefetch_is_not_a_page_view():
    form = '$remote_addr - - [$time_local] "$request" $status 5 "-" "$http_user_agent" "$http_sec_purpose"'
    assert reason(line(0, more=' "prefetch"'), format={"name": form}) == "prefetch"
    assert reason(line(0, more=' "-"'), format={"name": form}) is None


def test_prefixes_can_be_ignored_and_crawlers_kept():
    assert reason(line(0, "/api/x"), cleaning={"ignore": "/api/,/a+b (c)"}) == "ignored"
    assert reason(line(0, agent="curl/8.5.0"), cleaning={"robots": False}) is None


def test_hosts_can_be_filtered_or_kept_apart():
    log = ["A.example:443 " + line(0, "/x"), "b.example:443 " + line(1, "/x")]
    assert pages(log) == [["/x", "/x"]]
    assert pages(log, cleaning={"hosts": "a.example"}) == [["/x"]]
    assert pages(log, cleaning={"split_hosts": True}) == [["/a.example/x"], ["/b.example/x"]]


def test_verdicts_are_right_after_their_cache_starts_afresh(monkeypatch):
    monkeypatch.setattr("clickflock.sessions.verdicts.MAX_TEXTS", 10)
    log = [line(i, f"/p{i % 70}", agent=f"{BROWSER} {i}" + " bot" * (i % 3 == 0)) for i in range(300)]
    assert pages(log, size=8) == [[f"/p{i % 70}"] for i in range(300) if i % 3]


@pytest.mark.parametrize(
    ("path", "page"),
    [
        ("/order/8812", "/order/:id"),
        ("/order/2017", "/order/:id"),
        ("/user/2017/profile", "/user/:id/profile"),
        ("/p/123.html", "/p/:id.html"),
        ("/p/blue-widget-123456", "/p/blue-widget-:id"),
        ("/u/3f2504e0-4f89-11d3-9a0c-0305e82c3301/x", "/u/:id/x"),
        ("/c/9fceb02d", "/c/:id"),
        ("/u/ada@example.com/x", "/u/:email/x"),
        ("/u/ada%40example.com", "/u/:email"),
        ("/reset/correcthorsebattery", "/reset/:id"),
        ("/whois/192.0.2.7", "/whois/:id"),
        ("/cart;jsessionid=ABC", "/cart"),
        ("/cart%3Ftoken%3Dabc", "/cart"),
        ("/cart&user=ada", "/cart"),
        ("https://shop.example:8443/cart?x=1#top", "/cart"),
        ("https://shop.example", "/"),
    ],
)
def test_identifiers_are_folded(path, page):
    assert page_of(path) == page
    assert page_of(page) == page


@pytest.mark.parametrize(
    "path",
    [
        *("/2014/04/02/spring-4/", "/news/2016/5/x", "/archive/2016", "/a/1995/August", "/d/2024-05-17"),
        *("/d/20240517", "/api/v2/1.0/html5", "/shuttle/missions/sts-69/mission-sts-69.html", "/@ada"),
        *("/docs/GetUserAccountInformation", "/Frequently_Asked_Questions", "/how-to-use-k8s-and-s3-in-2024"),
        *("/caf%C3%A9/%E4%B8%AD%E6%96%87%E9%A1%B5%E9%9D%A2", "/Geschwindigkeitsbegrenzung", "/q&a", "home"),
    ],
)
def test_words_and_dates_are_kept(path):
    assert page_of(path) == path


def test_generated_tokens_are_nearly_always_folded():
    draw = random.Random(0)
    makers = (
        lambda: draw.randbytes(16).hex(),
        lambda: str(uuid.UUID(bytes=draw.randbytes(16))),
        lambda: base64.urlsafe_b64encode(draw.randbytes(24)).decode(),
        lambda: base64.b32encode(draw.randbytes(20)).decode(),
        lambda: "".join(draw.choices("abcdefghijklmnopqrstuvwxyz0123456789", k=24)),
    )
    for make in makers:
        assert sum(page_of(f"/x/{make()}") == "/x/:id" for _ in range(500)) >= 480


def joomla(visitors=300):
    draw = random.Random(1)
    for visitor in range(visitors):
        for step in range(3):
            query = f"option=com_{draw.choice(['shop', 'forum', 'news'])}&id={draw.randrange(9000)}"
            query += f"&utm_source=mail&PHPSESSID={draw.randbytes(8).hex()}&nick=n{visitor}"
            yield line(10 * visitor + step, f"/index.php?{query}", address(visitor))


def test_a_site_whose_page_is_in_the_query_keeps_only_the_keys_that_name_pages():
    log = [*joomla(), line(3000, "/index.php?option=my-own-secret", address(999))]
    found, cutter = cut(log, size=100, restart=True)
    seen = [page for session in found for page in session["pages"]]
    assert set(seen) == {
        "/index.php",
        *(f"/index.php?option=com_{name}" for name in ("shop", "forum", "news")),
    }
    assert seen.count("/index.php") < 50
    assert cutter.intake.cleaner.page_of("/index.php?id=4&option=com_shop") in seen


def test_an_ordinary_site_keeps_no_query():
    log = [line(i, "/find.php?tab=all" if i % 4 == 0 else f"/p{i % 9}", address(i)) for i in range(600)]
    assert not any("?" in page for session in pages(log) for page in session)
