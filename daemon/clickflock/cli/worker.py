"""`clickflock worker`."""

import threading
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from clickflock.cli.options import KEEPING, with_settings
from clickflock.cli.signals import stop_on_signals

if TYPE_CHECKING:
    from clickflock.settings import Settings

Topic = Annotated[str, Argument(metavar="kafka://HOST:PORT/TOPIC", help="The log.", show_default=False)]


@with_settings(*KEEPING, "listen")
def worker(topic: Topic, settings: "Settings") -> None:
    """Be one of several processes that share a Kafka topic and a --state, and take over from each other."""
    from clickflock.worker.launch import work

    stop = threading.Event()
    stop_on_signals(stop)
    work(topic, settings, stop)
