"""The real command, in a process of its own."""

import json
import os
import signal
import subprocess
import tempfile

import httpx

from tests.support.needs import CLICKFLOCK, eventually, free_port


def clickflock(*args, env=None, input=None, check=True, cwd=None):
    """Run a command to its end."""
    command, env = [*CLICKFLOCK, *map(str, args)], os.environ | (env or {})
    done = subprocess.run(command, capture_output=True, encoding="utf-8", env=env, input=input, cwd=cwd)
    assert done.returncode == 0 or not check, done.stderr
    return done


def as_json(*args, **options):
    return json.loads(clickflock(*args, "--json", **options).stdout)


class Daemon:
    """`with Daemon("run", log, "--state", folder) as daemon:` waits until it is ready, and stops it."""

    def __init__(self, *args, env=None, port=None, wait_for="/readyz"):
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, trust_env=False, timeout=30)
        self._command = [*CLICKFLOCK, *map(str, args), "--listen", f"127.0.0.1:{self.port}"]
        self._env, self._wait_for = os.environ | (env or {}), wait_for

    def __enter__(self):
        self._stderr = tempfile.TemporaryFile("a+", encoding="utf-8")
        self.process = subprocess.Popen(self._command, env=self._env, stderr=self._stderr)
        try:
            eventually(self._answers, 240)
        except BaseException:
            self.stop(signal.SIGKILL)
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        self.http.close()

    def _answers(self):
        assert self.process.poll() is None, self.log
        try:
            return self.http.get(self._wait_for).status_code == 200
        except httpx.TransportError:
            return False

    @property
    def log(self):
        self._stderr.seek(0)
        return self._stderr.read()

    def get(self, path, **params):
        return self.http.get(path, params=params).raise_for_status().json()

    def wait_for_clusters(self):
        eventually(lambda: not self.get("/v1/status")["warming_up"], 240)

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()
