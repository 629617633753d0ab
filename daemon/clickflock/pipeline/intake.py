"""Chunks of a log in, stamped hits out."""

from collections.abc import Callable, Iterable

from clickflock.batches import Chunk, Requests, State
from clickflock.book import Book
from clickflock.compiled import Bytes, Ints, Records
from clickflock.formats.parser import Parser
from clickflock.sessions.cleaner import Cleaner
from clickflock.sessions.clock import Clocks
from clickflock.settings import Settings


class Intake:
    def __init__(self, settings: Settings, key: bytes, not_before: int = 0) -> None:
        self.parser = Parser(Settings() if settings.reads_sequences else settings)
        """Idle if the input is sequences, which no log format describes."""
        self.cleaner = Cleaner(settings, key, not_before)
        self.clocks = Clocks(settings.sessions)
        self.on_requests: Callable[[Requests, Bytes], None] | None = None
        """Shown each chunk's requests, with their indices into DROPS."""

    def hits(self, chunk: Chunk, book: Book, wall: int = 0) -> Records:
        """`wall` is the time now if the log is live, else 0."""
        requests, hits, drops = self.read(chunk, book)
        if self.on_requests:
            self.on_requests(requests, drops)
        return self.clocks.stamp(chunk.stream, hits, chunk.more, wall)

    def read(self, chunk: Chunk, book: Book) -> tuple[Requests, Records, Bytes]:
        """The chunk's requests, their hits before any clock has seen them, and their indices into DROPS."""
        requests = self.parser.parse(chunk)
        self.cleaner.drop("too_long", chunk.too_long)
        return requests, *self.cleaner.clean(chunk.stream, requests, book)

    def retire(self, stream: int) -> None:
        self.cleaner.drop("unparsed", self.parser.retire(stream))
        self.cleaner.retire(stream)
        self.clocks.retire(stream)

    def keys(self) -> Iterable[Ints]:
        """What the hits that are still held here need of the book."""
        return (hits[field] for hits in self.clocks.starting.values() for field in ("page", "referrer"))

    def state(self) -> State:
        return {"parser": self.parser.state(), "cleaner": self.cleaner.state(), "clocks": self.clocks.state()}

    def restore(self, state: State) -> None:
        self.parser.restore(state["parser"])
        self.cleaner.restore(state["cleaner"])
        self.clocks.restore(state["clocks"])
