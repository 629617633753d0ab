"""Runs the manual's `clickflock` and `curl` commands, with its paths and addresses made local."""

import itertools
import re
import shlex
import subprocess
import time
from contextlib import ExitStack

import pytest

from clickflock.demo.traffic import Traffic
from clickflock.settings.loading import load_settings, setting_names
from tests.support.daemon import Daemon, clickflock
from tests.support.kafka import Noida
from tests.support.minio import Minio
from tests.support.needs import ROOT, program

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CLICKS = "seen,context.screen,account\n2025-03-14 10:00:00,/a,7\n"
CUSTOM = '192.0.2.1 [14/Mar/2025:10:00:00 +0000] "GET / HTTP/1.1" 200 917 "Mozilla/5.0 (X11)" a1\n'


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def commands(page):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    lines += re.findall(r"\| `(clickflock \w+ [^`]+)` \|", page.read_text("utf-8"))
    chosen = (line.partition(" | ")[0] for line in lines if line.startswith(("clickflock ", "curl ")))
    return [shlex.split(line, comments=True) for line in chosen]


@pytest.fixture(scope="module")
def log():
    now = time.time()
    visitor = time.strftime(
        '203.0.113.7 - - [%d/%b/%Y:%H:%M:%S +0000] "GET / HTTP/1.1" 200 5', time.gmtime(now)
    )
    return Traffic(now - 10_000, 0.03).until(now) + visitor + ' "-" "Mozilla/5.0 (X11)"\n'


class Stage:
    """A folder with the files that the manual speaks of, and servers that start when a command needs them."""

    def __init__(self, folder, log, running):
        self.folder, self.log, self.running, self.environment = folder, log, running, {}
        for name in ("access.log", "monday.log", "tuesday.log"):
            (folder / name).write_text(log)
        (folder / "clicks.csv").write_text(CLICKS)
        (folder / "custom.log").write_text(CUSTOM)
        self.minio = None

    def localised(self, word, is_state):
        if word.startswith("kafka://"):
            broker = self.running.enter_context(Noida(self.folder / "kafka"))
            broker.send(url := broker.new_topic(2), [line.encode() for line in self.log.splitlines()[-200:]])
            return url
        if word.startswith("s3://"):
            self.minio = self.minio or self.running.enter_context(Minio(self.folder / "minio"))
            self.environment, url = self.minio.environment, self.minio.new_url()
            if not is_state:
                self.minio.client(url).put("E2ABC.2024-03-01.log", self.log.encode())
            return url + ("/" + word.rpartition("/")[2] if "*" in word else "")
        return word.replace("/var/log/nginx/", "").replace("/var/lib/clickflock", "DIR")

    def run(self, words):
        if words[0] == "curl":
            with Daemon("run", "access.log", "--state", "curl") as daemon:
                arguments = [word.replace("http://127.0.0.1:8470", daemon.url) for word in words[1:]]
                subprocess.run([program("curl"), "--fail", "--noproxy", "*", *arguments], check=True)
            return
        words = [self.localised(word, before == "--state") for before, word in itertools.pairwise(words)]
        if words[0] in ("run", "demo", "worker"):
            # The last --listen wins, so these stay on loopback.
            with Daemon(*words, env=self.environment) as daemon:
                assert daemon.get("/v1/status")["page_views"]
            assert daemon.process.returncode == 0, daemon.log
        else:
            clickflock(*words, env=self.environment)


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_commands_of_a_page_work_in_order(page, log, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "clickflock.toml").write_text("".join(blocks(page, "toml")[:1]))
    with ExitStack() as running:
        stage = Stage(tmp_path, log, running)
        for words in commands(page):
            stage.run(words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_settings_that_a_page_names_exist(page, tmp_path, monkeypatch):
    known = set(setting_names())
    sections = "|".join({name.partition(".")[0] for name in known if "." in name})
    assert (
        set(re.findall(rf"(?:`|--set )((?:{sections})\.(?!py\b|markov)[a-z_]+)", page.read_text("utf-8")))
        <= known
    )
    for text in blocks(page, "toml"):
        monkeypatch.setenv("CLICKFLOCK_KAFKA__PASSWORD", "secret" if "username" in text else "")
        (tmp_path / "settings.toml").write_text(text)
        load_settings(tmp_path / "settings.toml", (), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
