"""The demo's shop, followed in simulated time by the real stages."""

import time

from clickflock.batches import Chunk
from clickflock.compiled.hashing import as_bytes
from clickflock.demo.traffic import Traffic
from clickflock.insight.live import EVERY, MOST, WINDOW, LiveWatch
from clickflock.pipeline.cutter import Cutter
from clickflock.pipeline.modeller import Modeller
from clickflock.settings import Settings

START = 1_700_000_000
GOALS = ["/checkout/thanks", "/newsletter"]


class Shop:
    def __init__(self, rate=1.0, seed=0, key=bytes(16), **settings):
        self.settings = Settings(**{"goals": GOALS} | settings)
        self.cutter, self.modeller = Cutter(self.settings, key), Modeller(self.settings)
        self.traffic, self.watch, self.time = Traffic(START, rate, seed), LiveWatch(), START

    def feed(self, text):
        for sessions in self.cutter.feed(Chunk(0, "shop", as_bytes(text), False)):
            self.modeller.learn(sessions)

    def run(self, seconds):
        self.time += seconds
        self.feed(self.traffic.until(self.time))
        return self

    def finish(self):
        for sessions in self.cutter.finish():
            self.modeller.learn(sessions)
        self.modeller.finish()
        return self.modeller.insight

    def catch_up(self, minutes):
        for _ in range(minutes * 60_000 // WINDOW):
            sessionizer = self.run(WINDOW / 1000 + 1).cutter.sessionizer
            self.watch.remember(sessionizer.active(WINDOW, MOST), sessionizer.now)
        self.modeller.hurry()
        return self

    def follow(self, minutes, every=EVERY / 1000):
        """The readings that a daemon would take."""
        readings = []
        for _ in range(round(minutes * 60 / every)):
            self.run(every)
            readings.append(self.read())
        return readings

    def read(self):
        sessionizer = self.cutter.sessionizer
        self.modeller.hurry()
        self.watch.observe(sessionizer.active(WINDOW, MOST), sessionizer.now, self.modeller.published)
        return self.watch.live.now


def shift(reading):
    return max(model.shift or 0 for model in reading.models.values())


class ShopLog:
    """The shop's log in a file, for a real daemon. It begins with enough of a past for clusters."""

    def __init__(self, path, rate=0.6, past=7200):
        self.path, self.traffic, self.time = path, Traffic(START, rate), START
        self.extend(past)

    def extend(self, seconds):
        self.time += seconds
        self.write(self.traffic.until(self.time))

    def visit(self, client, *paths, referrer="-", agent="Mozilla/5.0 (X11) Firefox/136.0"):
        stamp = time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime(self.time))
        request = '{} - - [{}] "GET {} HTTP/1.1" 200 1 "{}" "{}"\n'
        self.write("".join(request.format(client, stamp, path, referrer, agent) for path in paths))

    def write(self, text):
        with self.path.open("a", encoding="utf-8") as file:
            file.write(text)
