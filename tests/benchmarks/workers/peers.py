"""Sessionizes a topic with Bytewax or Quix Streams: `python peers.py NAME BROKER TOPIC`.

It runs in an environment of its own, and prints how many lines it has read as it goes. Both take the page
views out of a combined log with one regular expression, and gather each visitor's pages into sessions.
Neither stores its state for a successor, tells robots apart, learns or serves.
"""

import re
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from functools import lru_cache

TIMEOUT, LATENESS = timedelta(minutes=30), timedelta(minutes=20)
VIEW = re.compile(r'(\S+) \S+ \S+ \[([^]]+)] "GET (?!/static/)([^ ?]+)[^"]*" 200 \S+ "[^"]*" "([^"]*)"')
REPORT_EVERY = 1000
lines = 0


@lru_cache(maxsize=1 << 16)
def moment(text):
    return datetime.strptime(text, "%d/%b/%Y:%H:%M:%S %z").astimezone(UTC)


def view(value):
    """The visitor, and the time and page; None if the line is no page view."""
    global lines
    lines += 1
    if lines % REPORT_EVERY == 0:
        print(lines, flush=True)
    if match := VIEW.match(value.decode()):
        client, time, page, agent = match.groups()
        return client + agent, (moment(time), page)
    return None


def extend(session, view):
    """A visitor's open session after a view, and those that it closes."""
    if session and view[0] - session[-1][0] <= TIMEOUT:
        session.append(view)
        return session, ()
    return [view], [session] if session else ()


def bytewax(broker, topic):
    import bytewax.operators as op
    from bytewax.connectors.kafka import KafkaSource
    from bytewax.dataflow import Dataflow
    from bytewax.testing import run_main

    flow = Dataflow("sessions")
    records = op.input("log", flow, KafkaSource([broker], [topic], batch_size=10_000))
    views = op.flat_map_batch("views", records, lambda some: [v for r in some if (v := view(r.value))])
    # Its own session windows were many times slower than this, which takes no account of disorder.
    sessions = op.stateful_flat_map("sessions", views, extend)
    op.inspect("end", sessions, lambda _step, _session: None)
    run_main(flow)


def quix(broker, topic):
    from quixstreams import Application
    from quixstreams.dataframe.windows import Collect
    from quixstreams.models.topics import TopicAdmin, TopicConfig

    # The mock cluster has no admin API to describe the topic with.
    config = TopicConfig(4, 1, {"retention.ms": "-1", "retention.bytes": "-1"})
    TopicAdmin.inspect_topics = lambda _, topic_names, **__: dict.fromkeys(topic_names, config)
    with tempfile.TemporaryDirectory() as folder:
        options = {"use_changelog_topics": False, "auto_create_topics": False, "loglevel": "ERROR"}
        app = Application(
            broker, consumer_group=topic, auto_offset_reset="earliest", state_dir=folder, **options
        )
        views = app.dataframe(app.topic(topic, value_deserializer="bytes")).apply(view).filter(bool)
        timed = views.set_timestamp(lambda view, *_: int(view[1][0].timestamp() * 1000))
        timed.apply(lambda view: view[1][1]).session_window(TIMEOUT, LATENESS).agg(pages=Collect()).final()
        app.run()


if __name__ == "__main__":
    {"bytewax": bytewax, "quix": quix}[sys.argv[1]](*sys.argv[2:])
