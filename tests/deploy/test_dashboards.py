import itertools
import json
import math
import re
import threading
import time
from contextlib import contextmanager

import pytest

from clickflock.demo.traffic import Traffic
from deploy.generate import generated
from tests.support.daemon import Daemon
from tests.support.kafka import any_broker
from tests.support.needs import ROOT
from tests.support.prometheus import Prometheus
from tests.support.workers import Group

BOARDS = [json.loads(path.read_text()) for path in sorted(ROOT.glob("deploy/grafana/dashboards/*.json"))]
PANELS = {panel["title"]: panel for board in BOARDS for panel in board["panels"] if panel["type"] != "row"}


ENVIRONMENT = {"CLICKFLOCK_METRICS_TOKEN": "for-prometheus", "CLICKFLOCK_GOALS__PATHS": "/checkout/thanks"}


@contextmanager
def one_daemon(_folder):
    with Daemon("demo", env=ENVIRONMENT) as daemon:
        yield [daemon]


@contextmanager
def two_workers(folder):
    """The shop's last ten minutes run fast once they are up, since a shift needs earlier readings."""
    start, stop = time.time() - 600, threading.Event()
    traffic = Traffic(start - 2 * 3600, 1)

    def ship(until):
        broker.send(url, traffic.until(min(until, time.time())).encode().splitlines())

    def keep_shipping():
        for step in itertools.takewhile(lambda _: not stop.wait(0.5), itertools.count(1)):
            ship(start + 60 * step)

    with any_broker(folder / "kafka") as broker:
        url, shipper = broker.new_topic(), threading.Thread(target=keep_shipping)
        ship(start)
        with Group(url, folder / "state", env=ENVIRONMENT) as group:
            group.start(2)
            group.settle()
            group.until(lambda status: not status["warming_up"])
            shipper.start()
            group.callback(shipper.join)
            group.callback(stop.set)
            yield group.workers


@pytest.fixture(scope="module", params=[one_daemon, two_workers])
def processes(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("processes")) as started:
        yield started


@pytest.fixture(scope="module")
def prometheus(processes, tmp_path_factory):
    ports = [process.port for process in processes]
    with Prometheus(tmp_path_factory.mktemp("prometheus"), ports, "for-prometheus") as server:
        ready = 'count_over_time(clickflock_shift{model="markov"}[1m]) > 3'
        server.stop_the_clock_when(f"count({ready} and on (instance) up == 1) == {len(ports)}")
        yield server


def ask(prometheus, panel, target=0, model="markov"):
    target = panel["targets"][target]
    query = target["expr"].replace("$job", "clickflock").replace("$model", model)
    return (prometheus.now if target["instant"] else prometheus.lately)(
        query.replace("$__rate_interval", "1m")
    )


@pytest.mark.parametrize("path", generated())
def test_generated_files_are_current(path):
    assert (ROOT / path).read_text("utf-8") == generated()[path], "run: python -m deploy.generate"


@pytest.mark.parametrize("model", ["markov", "fuzzy", "paths"])
def test_every_query_returns_numbers_with_the_labels_that_its_legend_needs(prometheus, model):
    for title, panel in PANELS.items():
        for number, target in enumerate(panel["targets"]):
            rows = ask(prometheus, panel, number, model)
            wanted = set(re.findall(r"{{(\w+)}}", target["legendFormat"]))
            assert rows, title
            assert all(math.isfinite(value) for _, value in rows), title
            assert all(wanted - {"cluster"} <= set(labels) for labels, _ in rows), title
            legends = {tuple(labels.get(name) for name in wanted) for labels, _ in rows}
            assert len(legends) == len(rows), title


def test_every_variable_has_values(prometheus):
    for variable in (v for board in BOARDS for v in board["templating"]["list"] if v["type"] == "query"):
        selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        assert prometheus.get(f"label/{label}/values", **{"match[]": selector.replace("$job", "clickflock")})


def test_lines_add_up_over_processes_and_shares_do_not(prometheus, processes):
    shares = [share for _, share in ask(prometheus, PANELS["Share of sessions"])]
    assert sum(shares) == pytest.approx(1, abs=0.02)
    ((_, lines),) = prometheus.now("sum(clickflock_lines_total)")
    # A partition that moves is read again from its last snapshot, so its lines may be counted twice.
    assert 0.9 < lines / processes[0].get("/v1/status")["lines"] < 1.9
    each = ask(prometheus, PANELS["Lines by process"])
    assert len(each) == len(processes) and all(rate > 0 for _, rate in each)


def test_the_rules_evaluate_and_none_is_even_pending_on_steady_traffic(prometheus):
    rules = [rule for group in prometheus.get("rules")["groups"] for rule in group["rules"]]
    assert {rule["health"] for rule in rules} == {"ok"}
    assert prometheus.lately("job_model:clickflock_largest_share:max")
    assert prometheus.now('ALERTS{alertname!="ClickflockDown"}') == []  # one slow scrape makes that pend


def test_panels_have_descriptions_and_tile_the_page():
    assert all(panel["description"] for panel in PANELS.values())
    for board in BOARDS:
        cells = [
            (at["x"] + x, at["y"] + y)
            for at in (panel["gridPos"] for panel in board["panels"])
            for x in range(at["w"])
            for y in range(at["h"])
        ]
        assert sorted(cells) == [(x, y) for x in range(24) for y in range(len(cells) // 24)]
