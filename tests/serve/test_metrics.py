import os
import signal
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest
from prometheus_client import CollectorRegistry, generate_latest

from clickflock.demo.traffic import Traffic
from clickflock.insight.live import Live, LiveModel, Moment
from clickflock.runner.daemon import Daemon as Service
from clickflock.serve.metrics.collector import ServiceCollector
from clickflock.serve.metrics.table import OWN, SHARED
from clickflock.serve.metrics.timing import Latencies
from clickflock.settings import Settings
from tests.support.daemon import Daemon
from tests.support.needs import eventually
from tests.support.prometheus import promtool, samples, values

HOSTILE = 'a"b\\n} 1 # <i>é\\'


def shop_log(path, hours=3):
    now = time.time()
    path.write_text(Traffic(now - hours * 3600, 0.5).until(now) + "junk\n")
    return path


def scrape(daemon):
    return daemon.http.get("/metrics").raise_for_status().text


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("metrics")
    log = shop_log(folder / 'acc"ess\n.log')
    with Daemon("run", log, "--state", folder / "state", "--set", "goals.paths=/checkout/thanks") as daemon:
        daemon.wait_for_clusters()
        eventually(lambda: values(scrape(daemon), "shift", "model"))
        yield daemon


def test_every_metric_of_the_table_is_served_and_promtool_finds_no_fault(daemon):
    text = scrape(daemon)
    served = {line.split()[2] for line in text.split("\n") if line.startswith("# TYPE clickflock_")}
    table = {f"clickflock_{metric.name}" for metric in (*OWN, *SHARED)}
    assert served == {name for name in table if not name.startswith("clickflock_worker")}
    assert "process_resident_memory_bytes" in text
    promtool("check", "metrics", input=text)


def test_lines_by_outcome_agree_with_the_status(daemon):
    status, lines = daemon.get("/v1/status"), values(scrape(daemon), "lines_total", "outcome")
    assert {why: n for why, n in lines.items() if n} == {
        "page_view": status["page_views"],
        **status["dropped"],
    }
    assert (lines["unparsed"], lines["too_long"]) == (1, 0)


def test_the_buyers_cluster_is_the_one_that_converts(daemon):
    markov = [sample for sample in samples(scrape(daemon)) if sample.labels.get("model") == "markov"]
    rates = sorted(sample.value for sample in markov if sample.name == "clickflock_cluster_conversion_ratio")
    assert rates[-1] > 0.4 and rates[0] == 0


def test_a_name_with_quotes_and_backslashes_stays_one_label_of_the_info_series(daemon):
    id = daemon.get("/v1/models/markov/clusters")["clusters"][0]["id"]
    daemon.http.patch(f"/v1/models/markov/clusters/{id}", json={"name": HOSTILE}).raise_for_status()
    text = scrape(daemon)
    (named,) = [sample for sample in samples(text) if HOSTILE in sample.labels.values()]
    assert named[:2] == ("clickflock_cluster_info", {"model": "markov", "cluster": str(id), "name": HOSTILE})
    promtool("check", "metrics", input=text)


def test_requests_are_timed_by_template_and_nothing_that_they_carry_becomes_a_label(daemon):
    for n in range(20):
        daemon.http.get(f"/v1/sessions/private{n}")
        daemon.http.request("PROPFIND", f"/private{n}")
        daemon.http.get("/v1/session", params={"client": "private"}, headers={"Host": "private.example"})
    text, name = scrape(daemon), "clickflock_http_request_duration_seconds"
    counted = {
        (s.labels["route"], s.labels["code"]): s.value for s in samples(text) if s.name == f"{name}_count"
    }
    assert counted["/v1/sessions/{id}", "404"] == counted["other", "404"] == counted["other", "403"] == 20
    assert 0 < values(text, "http_request_duration_seconds_sum", "route")["/v1/sessions/{id}"] < 60
    assert "private" not in text.replace("/private/", "")  # as in macOS's temporary folder


def test_counters_start_at_0_on_a_stored_state_so_that_a_restart_is_no_spike(tmp_path):
    log = shop_log(tmp_path / "access.log", hours=0.1)
    with Daemon("run", log, "--state", tmp_path / "state") as first:
        before = first.get("/v1/status")["lines"]
        assert first.stop(signal.SIGTERM) == 0
    with log.open("a") as file:
        file.write("junk\n" * 3)
    with Daemon("run", log, "--state", tmp_path / "state") as second:
        assert second.get("/v1/status")["lines"] == before + 3
        assert sum(values(scrape(second), "lines_total", "outcome").values()) == 3


def test_an_empty_log_whose_name_is_not_utf_8_gives_valid_series_and_no_undefined_ones(tmp_path):
    (log := tmp_path / os.fsdecode(b"caf\xe9.log")).touch()
    with Daemon("run", log, "--state", tmp_path / "state") as daemon:
        text = scrape(daemon)
    assert values(text, "warming_up", None) == {None: 1}
    assert "NaN" not in text and "clickflock_cluster_" not in text and "event_time" not in text
    promtool("check", "metrics", input=text)


def test_a_cluster_that_is_gone_leaves_no_series_even_if_a_reading_still_has_it(tmp_path):
    with Service([str(shop_log(tmp_path / "access.log"))], Settings()) as real:
        real._follow = real.feed._follow = False
        real.run()
        real.finish()
        markov = real.published.models["markov"]
        live = Live(Moment(models={"markov": LiveModel(dict.fromkeys(markov.ids, 0.1), None, None)}))
        parts = {name: getattr(real, name) for name in ("settings", "published", "insight", "status")}
        service, registry = SimpleNamespace(**parts, live=live), CollectorRegistry()
        registry.register(ServiceCollector(service, Latencies()))

        def ids():
            found = samples(generate_latest(registry).decode())
            return {s.labels.get("cluster") for s in found if s.labels.get("model") == "markov"} - {None}

        assert ids() == set(map(str, markov.ids))
        roster = replace(markov.roster, clusters=markov.roster.clusters[:-1])
        fewer = replace(markov, roster=roster, sizes=markov.sizes[:-1])
        service.published = replace(real.published, models={"markov": fewer})
        assert ids() == set(map(str, markov.ids[:-1]))
