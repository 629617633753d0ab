"""Reads sources as far as their requests, to show how a log is understood."""

from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

from clickflock.batches import Chunk, Requests
from clickflock.book import Book
from clickflock.compiled import Bytes
from clickflock.errors import UserError
from clickflock.pipeline.intake import Intake
from clickflock.settings import Settings
from clickflock.sources.opening import open_sources


class Reading(NamedTuple):
    chunk: Chunk
    requests: Requests
    drops: Bytes


def read_requests(specs: list[str], settings: Settings, intake: Intake) -> Iterator[Reading]:
    """One stream after another, each in the order of its lines."""
    if settings.reads_sequences:
        raise UserError("sequences hold sessions, not requests; use `clickflock replay` on them")
    book = Book()
    with closing(open_sources(specs, settings, False, None)) as source:
        while streams := sorted(source.poll(0.5)):
            for stream in streams:
                intake.parser.streams_waiting, more = stream != streams[-1], True
                while more:
                    chunk = source.read(stream)
                    book = book if len(book) < 100_000 else Book()
                    (requests, _, drops), more = intake.read(chunk, book), chunk.more
                    yield Reading(chunk, requests, drops)
    intake.parser.finish()
