"""A real Prometheus, run from the shipped configuration, and promtool."""

import subprocess
import time

import httpx
import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.support.needs import ROOT, eventually, free_port, program

RULES = ROOT / "deploy" / "prometheus" / "alerts.yml"


def promtool(*args, input=None):
    command = [program("promtool"), *map(str, args)]
    done = subprocess.run(command, input=input, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr


def samples(text):
    return [sample for family in text_string_to_metric_families(text) for sample in family.samples]


def values(text, name, label):
    """One metric's values, by one of its labels."""
    return {s.labels.get(label): s.value for s in samples(text) if s.name == f"clickflock_{name}"}


class Prometheus:
    """Scrapes the ports every two seconds, as the instances 0, 1 and so on of the job `clickflock`."""

    def __init__(self, folder, ports, token):
        config = yaml.safe_load(RULES.with_name("prometheus.yml").read_text())
        config["global"] = {"scrape_interval": "2s", "evaluation_interval": "1s"}
        config["rule_files"] = [str(RULES.with_name(name)) for name in config["rule_files"]]
        (job,) = config["scrape_configs"]
        job["authorization"]["credentials_file"] = str(folder / "token")
        job["static_configs"] = [
            {"targets": [f"127.0.0.1:{port}"], "labels": {"instance": str(n)}} for n, port in enumerate(ports)
        ]
        (folder / "token").write_text(token)
        (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        self._time = None
        self._folder, self._address = folder, f"127.0.0.1:{free_port()}"
        self._http = httpx.Client(base_url=f"http://{self._address}", trust_env=False, timeout=30)

    def __enter__(self):
        flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", "--log.level=error"]
        command = [program("prometheus"), *flags, f"--web.listen-address={self._address}"]
        self._process = subprocess.Popen(command, cwd=self._folder)
        try:
            eventually(self._is_ready)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        self._http.close()

    def _is_ready(self):
        try:
            return self._http.get("/-/ready").is_success
        except httpx.TransportError:
            return False

    def get(self, route, **params):
        answer = self._http.get(f"/api/v1/{route}", params=params).json()
        assert answer["status"] == "success", (params, answer)
        return answer["data"]

    def stop_the_clock_when(self, condition):
        """Answer from then on as of that moment, so that a scrape that a busy machine misses is no matter."""

        def holds():
            self._time = time.time() - 3  # earlier scrapes have ended
            return self.now(condition)

        eventually(holds, 180, 0.5)

    def now(self, query):
        """Each series' labels and value."""
        rows = self.get("query", query=query, time=self._time)["result"]
        return [(row["metric"], float(row["value"][1])) for row in rows]

    def lately(self, query):
        """Each series' labels and latest value, by a range query as a chart makes it."""
        rows = self.get("query_range", query=query, start=self._time - 30, end=self._time, step=1)["result"]
        return [(row["metric"], float(row["values"][-1][1])) for row in rows]
