"""What agents and paths mean, as RE2 patterns over one text a line."""

import json
import re
from importlib.metadata import distribution
from pathlib import Path

CRAWLER = 1
HEALTH, MAYBE_HEALTH, BACKGROUND, FEED, MAYBE_FEED, IGNORED = (1 << bit for bit in range(6))
ROBOT_RULES, BAIT, LOGIN, ADMIN_LOGIN, SCRIPT, COMMENTS, ENDPOINT = (1 << bit for bit in range(6, 13))

# Programs that say what they are without being on the list. Cubot makes phones.
_UNLISTED = (
    r"(?i:(?:^|[^u]|[^c]u)bots?\b|crawl|spider|scraper|uptime|monitor|health-?check|\bfeed|\brss|https?://)",
    r"^(?:WordPress|Jetpack|Photon/|W3 Total Cache|Java/|Apache/|XML-RPC|PHP|Python|Ruby|Dart/|node|undici)",
    r"^(?:kube-probe|Envoy/HC|GoogleHC|Prometheus|Blackbox|Consul|Varnish|Amazon CloudFront|GRequests)",
    r"^Mozilla(?:/[45]\.0(?: \(compatible;?\))?)?$|Java-Client|internal dummy connection",
)


def agent_patterns(robots: bool) -> dict[int, str]:
    # Importing the package would read its list in the locale's encoding, which need not be UTF-8.
    listed = distribution("crawler-user-agents").locate_file("crawleruseragents/crawler-user-agents.json")
    crawlers = "|".join(
        [*(entry["pattern"] for entry in json.loads(Path(str(listed)).read_bytes())), *_UNLISTED]
    )
    return {CRAWLER: crawlers} if robots else {}


def path_patterns(ignore: tuple[str, ...]) -> dict[int, str]:
    """A MAYBE path is a page when a browser asks for it: a news site has a /health section."""
    patterns = {
        HEALTH: r"/(?:healthz|readyz|livez|_health|health[-_]?check\w*)/?$|^/(?:server|nginx|stub)[-_]status$"
        r"|/(?:actuator|api(?:/v\d+)?|-)/(?:health\w*|ready|ping|status)\b|^/ping/?$",
        MAYBE_HEALTH: r"^/(?:health|status|ready|live|alive|up|metrics)$",
        BACKGROUND: r"/(?:admin-ajax|wp-cron|cron|load-scripts|load-styles)\.php$|^/cron/?$"
        r"|/(?:wp-json|socket\.io|sockjs|signalr|cdn-cgi)(?:/|$)"
        r"|^/(?:\.well-known|_next/(?:data|image|static)|_vercel)/"
        r"|/(?:heartbeat|keep-?alive|beacon|csp-report)\b"
        r"|\.webmanifest$|/(?:long-?poll|polling)(?:/|$)|^/(?:poll|collect)/?$"
        r"|/(?:api|ajax)/(?:.*/)?(?:poll|notifications|unread|presence|telemetry|metrics)\b",
        ENDPOINT: r"[/_-](?:api|ajax|xhr|graphql|t?rpc|rest|livewire)(?:[/._-]|$)"
        r"|(?:status|count|updates?|refresh|check|poll|ping|progress|unread|notifications)(?:\.\w+)?/?$",
        FEED: r"/(?:feed/|(?:rss2?|atom)/?)$",
        MAYBE_FEED: r"/feed$",
        ROBOT_RULES: r"^/+robots\.txt$",
        BAIT: r"/\.(?:env|git|svn|aws|ssh|ht)|\.(?:php\d?|sql|bak|cgi|ini)$|phpmyadmin|/wp-(?:admin|includes)"
        r"|/(?:cgi-bin|actuator|vendor/phpunit)/|\.\./",
        LOGIN: r"/(?:log-?[io]n|sign[-_]?in|wp-login|xmlrpc)(?:\.\w+)?/?$|^/administrator/",
        ADMIN_LOGIN: r"/(?:wp-login|xmlrpc)\.php$|^/administrator/(?:index\.php)?$",
        COMMENTS: r"/wp-comments-post\.php$",
        SCRIPT: r"^/$|\.(?:php|aspx?|jsp|cgi|pl|do|cfm|action)$",
    }
    patterns = {flag: f"(?i:{pattern})" for flag, pattern in patterns.items()}
    if ignore:
        patterns[IGNORED] = "^(?:" + "|".join(map(re.escape, ignore)) + ")"
    return patterns


ASSETS = (
    "css js mjs map wasm json xml xsl ico gif jpg jpeg png webp avif svg svgz bmp tif tiff xbm "
    "heic woff woff2 ttf otf eot mp3 mp4 m4a m4s m4v mpg mpeg mov avi webm ogg ogv wav flv swf m3u8 vtt cur "
    "jpe htc"
)
"""Extensions of static assets. Documents and archives are pages, since people choose to open them."""
