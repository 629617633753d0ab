"""What each stage costs without Kafka, messages included, for sizing a group."""

from collections import Counter
from functools import partial

import lz4.frame

from clickflock.batches import Chunk
from clickflock.compiled.hashing import as_bytes
from clickflock.pipeline.modeller import Modeller
from clickflock.settings import Settings
from clickflock.shuffle.envelopes import Sender, records_of
from clickflock.shuffle.gatherer import Gatherer
from clickflock.shuffle.shard import Shard
from clickflock.shuffle.splitter import Splitter
from tests.benchmarks.clocks import cpu_seconds
from tests.benchmarks.rows import row
from tests.benchmarks.workers.writing import on_day
from tests.support.logs import KEY


def rows(day, days):
    settings, hits, closed = Settings(), [[] for _ in range(4)], []
    splitter, shards = Splitter(settings, KEY, 0, 4), [Shard(settings, 0) for _ in hits]
    gatherer, modeller, sender = Gatherer(0, 4), Modeller(settings), partial(Sender, 0, claim=1)

    def split(chunks):
        for number, data in enumerate(chunks, 1):
            splitter.feed(Chunk(0, "log", data, True), 0)
            if number % 8 == 0 or number == len(chunks):
                send(hits)

    def send(topics):
        for topic, message in zip(topics, splitter.messages(splitter.sent, 0, 1), strict=True):
            topic += records_of(sender(0), message | {"settled": 0})

    def cut():
        for number, (shard, topic) in enumerate(zip(shards, hits, strict=True)):
            for record in topic:
                shard.take(record)
                closed.extend(records_of(sender(number), shard.message() | {"settled": 0, "live": False}))

    def learn():
        for record in closed:
            gatherer.take(record)
        if sessions := gatherer.release(everything=True):
            modeller.learn(sessions)

    texts = [b"\n".join([*day[at : at + 5000], b""]) for at in range(0, len(day), 5000)]
    seconds, size, counts = Counter(), 0, []
    for number in range(1 + days):
        chunks = [as_bytes(on_day(text, number).decode()) for text in texts]
        for name, work in ("split", partial(split, chunks)), ("cut", cut), ("learn", learn):
            seconds[name] += bool(number) * cpu_seconds(work)
        size += sum(len(lz4.frame.compress(record)) for topic in hits for record in topic)
        for topic in [*hits, closed]:
            topic.clear()
        counts.append((splitter.sent, sum(shard.sent for shard in shards)))
    hit_count, sessions = (last - warm for warm, last in zip(counts[0], counts[-1], strict=True))
    yield row("splitter", days * len(day) / seconds["split"], "lines/CPU-s")
    yield row("shard", hit_count / seconds["cut"], "hits/CPU-s")
    yield row("learner", sessions / seconds["learn"], "sessions/CPU-s")
    yield row("a hit in Kafka, compressed", size / splitter.sent, "bytes")
    seconds["empty"] = cpu_seconds(lambda: [send(hits) for _ in range(250)])
    seconds["empty"] += cpu_seconds(
        lambda: [shard.take(record) for shard, topic in zip(shards, hits, strict=True) for record in topic]
    )
    yield row("a message with no hits", 1000 * seconds["empty"], "CPU-µs")
