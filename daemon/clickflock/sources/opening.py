"""From what the user typed to one source."""

import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from clickflock.batches import State
from clickflock.errors import UserError
from clickflock.settings import Settings
from clickflock.sources.contract import Source
from clickflock.sources.files.source import Files
from clickflock.sources.lines import Chunker
from clickflock.sources.mixed import Mixed
from clickflock.sources.part import Context, Part
from clickflock.sources.pipes import Pipe, is_pipe

Opener = Callable[[Context, State], Part]


def open_sources(specs: list[str], settings: Settings, follow: bool, state: State | None) -> Source:
    """One source over paths, folders, globs, pipes, `-`, and the URLs of buckets and Kafka topics.

    Streams are numbered in the order of the specs, except that all files stand at the place of the first.
    """
    begin = _begin(settings.source.start) if state is None else -math.inf
    earlier = state or {"streams": 0, "parts": {}}
    context = Context(settings, follow, Chunker(settings.source.chunk_bytes), begin, earlier["streams"])
    parts: dict[str, Part] = {}
    with ExitStack() as on_failure:
        for key, opener in _openers(specs).items():
            parts[key] = opener(context, earlier["parts"].get(key, {}))
            on_failure.callback(parts[key].close)
        on_failure.pop_all()
    return Mixed(parts, context, earlier["parts"])


def _begin(start: str | float) -> float:
    if isinstance(start, str):
        return math.inf if start == "end" else -math.inf
    return time.time() - start


def _openers(specs: list[str]) -> dict[str, Opener]:
    """By the key of each part's state. Client libraries are imported only when a spec needs them."""
    openers: dict[str, Opener] = {}
    paths: list[str] = []
    for spec in dict.fromkeys(spec.removeprefix("file://") for spec in specs):
        scheme = spec.partition("://")[0] if "://" in spec else None
        if scheme == "kafka":
            from clickflock.sources.kafka.client import Address
            from clickflock.sources.kafka.source import Topic

            address = Address.of(spec)
            key = f"kafka:{address.topic}"  # so that the brokers' addresses can change
            openers[str(address) if key in openers else key] = partial(Topic, address)
        elif scheme in ("s3", "gs", "az"):
            from clickflock.sources.objects.source import Objects

            openers[spec.rstrip("/")] = partial(Objects, spec)
        elif scheme is not None or not spec:
            raise UserError(
                "a source is a path, a folder, a glob, -, or a URL that begins with kafka://, s3://, gs:// or az://"
            )
        elif is_pipe(spec):
            openers[f"pipe:{spec}"] = partial(Pipe, spec)
        else:
            paths.append(spec)
            openers["files"] = partial(Files, paths)
    return openers
