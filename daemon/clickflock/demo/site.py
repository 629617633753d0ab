"""The shop's pages and its kinds of visitor."""

from typing import NamedTuple

_PLANTS = "fern monstera olive lavender cactus orchid bonsai ivy"
_TOOLS = "trowel shears hose gloves"
_POSTS = "repotting-in-spring watering-less pruning-roses winter-light compost-basics"

PAGES = {
    "home": ["/"],
    "search": [f"/search?q={plant}" for plant in _PLANTS.split()],
    "plants": ["/plants"],
    "plant": [f"/plants/{plant}" for plant in _PLANTS.split()],
    "tools": ["/tools"],
    "tool": [f"/tools/{tool}" for tool in _TOOLS.split()],
    "sale": ["/sale"],
    "cart": ["/cart"],
    "checkout": ["/checkout"],
    "payment": ["/checkout/payment"],
    "thanks": ["/checkout/thanks"],
    "blog": ["/blog"],
    "post": [f"/blog/{post}" for post in _POSTS.split()],
    "newsletter": ["/newsletter"],
    "login": ["/login"],
    "account": ["/account"],
    "order": ["/account/orders/{id}"],
    "help": ["/help"],
    "returns": ["/help/returns"],
    "delivery": ["/help/delivery"],
    "contact": ["/contact"],
}


class Kind(NamedTuple):
    share: float
    referrers: tuple[str, ...]
    steps: dict[str, str]
    """From `start` and from each page, the next pages, each as often as it is likely. `-` leaves."""


_SEARCH, _DIRECT = "https://search.example/", "-"
KINDS = {
    "window shopper": Kind(
        0.30,
        (_SEARCH, _DIRECT, _DIRECT),
        {
            "start": "home home home plants",
            "home": "plants plants plants tools",
            "plants": "plant plant plant plant plant tools -",
            "plant": "plants plants plant plant -",
            "tools": "tool tool tool -",
            "tool": "tools tool plants -",
        },
    ),
    "buyer": Kind(
        0.20,
        (_SEARCH, "https://compare.example/"),
        {
            "start": "home search search",
            "home": "search",
            "search": "plant plant plant search",
            "plant": "cart cart cart search",
            "cart": "checkout checkout checkout checkout checkout search -",
            "checkout": "payment payment payment payment payment payment -",
            "payment": "thanks thanks thanks thanks thanks thanks -",
            "thanks": "-",
        },
    ),
    "reader": Kind(
        0.20,
        (_SEARCH, "https://forum.example/", "https://social.example/"),
        {
            "start": "post post post blog",
            "blog": "post post post -",
            "post": "post post post blog blog newsletter - -",
            "newsletter": "-",
        },
    ),
    "bargain hunter": Kind(
        0.10,
        ("https://mail.example/", "https://deals.example/"),
        {"start": "sale", "sale": "tool tool tool tool -", "tool": "sale sale sale cart -", "cart": "sale -"},
    ),
    "order tracker": Kind(
        0.12,
        (_DIRECT, "https://mail.example/"),
        {
            "start": "login",
            "login": "account",
            "account": "order order order -",
            "order": "account order - -",
        },
    ),
    "help seeker": Kind(
        0.08,
        (_DIRECT, _SEARCH),
        {
            "start": "help help help returns",
            "help": "returns returns delivery delivery contact",
            "returns": "help contact contact -",
            "delivery": "help contact -",
            "contact": "-",
        },
    ),
}

BROKEN_CHECKOUT = {
    "checkout": "cart cart checkout checkout help -",
    "help": "contact contact checkout -",
    "contact": "-",
}
"""How buyers move when the payment page fails."""

BROWSERS = (
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/134.0.0.0 "
    "Safari/537.36",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_3 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) "
    "Version/18.3 Mobile/15E148 Safari/604.1",
    "Mozilla/5.0 (X11; Linux x86_64; rv:136.0) Gecko/20100101 Firefox/136.0",
)
CRAWLER = "Mozilla/5.0 (compatible; ExampleBot/2.1; +https://search.example/bot)"
BAIT = ("/.env", "/.git/config", "/wp-login.php", "/phpmyadmin/index.php", "/backup.sql")
