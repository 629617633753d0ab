"""Every route in the OpenAPI document, one request at a time, on a daemon that has read the demo's shop.

The first answer is timed apart from the median of the next 50, since some are kept for a few seconds.
"""

import statistics
import tempfile
import time
from pathlib import Path

from clickflock.demo.traffic import Traffic
from tests.benchmarks.clocks import wall_seconds
from tests.benchmarks.rows import row
from tests.support.daemon import Daemon
from tests.support.logs import BROWSER, START, line

_WHO = {"client": "192.0.2.1", "user_agent": BROWSER}
_PAGES = ["/", "/search", "/plants/fern", "/cart", "/checkout"]
_BODIES = {
    "POST /v1/session": {"": _WHO},
    "POST /v1/classify": {"": {"pages": _PAGES}, ", 1,000 sessions": {"sessions": [_PAGES] * 1000}},
    "PATCH /v1/models/{name}/clusters/{id}": {"": {"name": "Buyers"}},
}


def requests(daemon):
    session = daemon.get("/v1/session", **_WHO)
    for path, methods in {"/": ["get"], **daemon.get("/openapi.json")["paths"]}.items():
        id = session["models"]["markov"]["cluster"] if "clusters" in path else session["id"]
        url, query = path.format(name="markov", id=id), _WHO if path == "/v1/session" else None
        for method in map(str.upper, methods):
            for variant, body in _BODIES.get(f"{method} {path}", {"": None}).items():
                yield (
                    f"{method} {path}{variant}",
                    daemon.http.build_request(method, url, params=query, json=body),
                )


def timed(daemon):
    def milliseconds(request):
        return 1000 * wall_seconds(lambda: daemon.http.send(request).raise_for_status())

    for name, request in requests(daemon):
        yield row(f"{name}, first", milliseconds(request), "ms")
        yield row(name, statistics.median(milliseconds(request) for _ in range(50)), "ms")


def run(scale):
    now = int(time.time())
    with tempfile.TemporaryDirectory() as folder:
        log, visit = Path(folder, "access.log"), (line(now - START, page, _WHO["client"]) for page in _PAGES)
        log.write_text(Traffic(now - 30_000, max(scale, 0.02)).until(now) + "".join(visit))
        with Daemon("run", log, "--state", Path(folder, "state")) as daemon:
            daemon.wait_for_clusters()
            return list(timed(daemon))
