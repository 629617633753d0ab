import json
import re
import time
from collections import defaultdict
from pathlib import Path

import yaml

from clickflock.demo.traffic import Traffic
from clickflock.insight.shift import THRESHOLD
from clickflock.serve.metrics.table import OWN, SHARED
from tests.support.daemon import Daemon
from tests.support.needs import ROOT, eventually
from tests.support.prometheus import RULES, promtool, samples

CASES = Path(__file__).with_name("alerts.test.yml")
ALERTS = {
    rule["alert"]: rule["expr"]
    for group in yaml.safe_load(RULES.read_text())["groups"]
    for rule in group["rules"]
    if "alert" in rule
}
STEP = 30
"""Seconds of event time between scrapes."""


def test_the_configuration_and_the_rules_pass_promtool():
    promtool("check", "config", "--syntax-only", RULES.with_name("prometheus.yml"))
    promtool("test", "rules", CASES)


def test_each_alert_has_a_firing_case_a_quiet_case_and_advice():
    checks = [
        check for case in yaml.safe_load(CASES.read_text())["tests"] for check in case["alert_rule_test"]
    ]
    tested = {(check["alertname"], "exp_alerts" in check) for check in checks}
    assert tested == {(name, firing) for name in ALERTS for firing in (True, False)}
    advice = (ROOT / "docs" / "operations.md").read_text("utf-8")
    assert [name for name in ALERTS if name not in advice] == []


def test_the_rules_use_the_daemons_own_metrics_and_threshold():
    used = set(re.findall(r"(?<!:)\bclickflock_(\w+)", RULES.read_text()))
    assert used <= {metric.name for metric in (*OWN, *SHARED)}
    assert ALERTS["ClickflockBehaviourShift"].endswith(f">= {THRESHOLD:g}")


def recorded(folder, steady, broken, rate=2, seed=0):
    """A real daemon's series while the shop runs fast: some minutes steady, and some with checkout broken."""
    now = int(time.time()) - 86_400
    traffic, log = Traffic(now - 3 * 3600, rate, seed), folder / "access.log"
    traffic.broken_from, series = now + 60 * steady, defaultdict(dict)
    log.write_text(traffic.until(now))
    with Daemon("run", log, "--state", folder / "state") as daemon, log.open("a") as file:
        daemon.wait_for_clusters()
        for step in range(60 * (steady + broken) // STEP + 1):
            time.sleep(0.2)  # the daemon takes no more than five readings a second
            file.write(traffic.until(now + step * STEP))
            file.flush()
            eventually(lambda at=now + (step - 0.5) * STEP: daemon.get("/v1/live")["now"]["time"] > at)
            for name, labels, value, *_ in samples(daemon.http.get("/metrics").text):
                pairs = (f"{key}={json.dumps(text)}" for key, text in labels.items() if key != "name")
                series[f'{name}{{job="clickflock",{",".join(pairs)}}}'][step] = value
    return [
        {"series": name, "values": " ".join(str(seen.get(step, "_")) for step in range(max(seen) + 1))}
        for name, seen in series.items()
    ]


def check_fired(folder, series, expected):
    """`expected` maps a minute to the alerts that the shipped rules have fired by then."""
    query = 'group by (alertname) (last_over_time(ALERTS{alertstate="firing"}[1d]))'
    checks = [
        {
            "expr": query,
            "eval_time": f"{minute}m",
            "exp_samples": [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in names],
        }
        for minute, names in expected.items()
    ]
    case = {"interval": f"{STEP}s", "input_series": series, "promql_expr_test": checks}
    cases = {"rule_files": [str(RULES)], "evaluation_interval": f"{STEP}s", "tests": [case]}
    (folder / "cases.yml").write_text(yaml.safe_dump(cases))
    promtool("test", "rules", folder / "cases.yml")


def test_no_alert_fires_on_steady_traffic_and_the_shift_does_within_15_minutes_of_checkout_breaking(tmp_path):
    series = recorded(tmp_path, steady=30, broken=15)
    check_fired(tmp_path, series, {30: [], 45: ["ClickflockBehaviourShift"]})
