"""Judges whether the input is understood. A bad start is an error; later trouble is only warned of."""

from dataclasses import dataclass

import numpy as np
import structlog

from clickflock.batches import State
from clickflock.compiled import Ints
from clickflock.errors import UserError
from clickflock.formats import diagnosis
from clickflock.formats.descriptions import Description
from clickflock.formats.slots import COOKIES, NO_REQUEST
from clickflock.formats.vocabulary import Vocabulary
from clickflock.formats.workspace import Workspace

PATIENCE = 1000
"""Lines that may go by, at the start or in a row later, before something is said."""


@dataclass(frozen=True, slots=True)
class _Miss:
    name: str
    line: bytes
    fit: int


class Watch:
    def __init__(self, chosen: str, words: Vocabulary) -> None:
        self._chosen, self._words = chosen, words
        self.understood = False
        """Whether any line has fitted a format."""
        self.visitor_found = not words.visitor_setting
        self._misses = self._too_long = self._without_visitor = 0
        self._nearest: _Miss | None = None

    def check_start(self, name: str, space: Workspace, too_long: int, patient: bool) -> None:
        """Look at a chunk while nothing is understood. With other streams to hear from, be `patient`."""
        fits = space.lines["fit"]
        # A web server's "-" 408 is in a known format; a JSON object without a page need not be.
        fitted = np.flatnonzero((fits >= 0) | ((fits == NO_REQUEST) & (space.lines["record"] < 0)))
        misses = int(fitted[0]) if len(fitted) else len(fits)
        early = fits[: max(0, min(misses, PATIENCE - self._misses))]
        if len(early) and (self._nearest is None or early.max() > self._nearest.fit):
            line = space.lines[early.argmax()]
            self._nearest = _Miss(name, space.text(int(line["whole"])), int(line["fit"]))
        self._misses += misses
        self._too_long += too_long
        if self._misses >= PATIENCE and not patient:
            self.finish()
        if len(fitted):
            self.understood, self._nearest = True, None

    def check_format(self, description: Description) -> None:
        """Refuse a first format that cannot hold the configured visitor."""
        if not {COOKIES, self._words.visitor_slot} & description.slots:
            raise self._no_visitor(f"the {description.name} format of this log")
        self.visitor_found = True

    def check_records(self, records: Ints) -> None:
        """JSON has no fixed keys, and some servers leave out a header that was not sent."""
        self.visitor_found = bool(records[:, [COOKIES, self._words.visitor_slot]].any())
        before, self._without_visitor = self._without_visitor, self._without_visitor + len(records)
        if before < PATIENCE <= self._without_visitor and not self.visitor_found:
            structlog.get_logger().warning("no line has had the visitor", setting=self._words.visitor_setting)

    def finish(self) -> None:
        if not self.understood and self._nearest:
            miss = self._nearest
            raise UserError(diagnosis.explain(miss.name, miss.line, miss.fit, self._chosen, self._words))
        if not self.understood and self._too_long:
            raise UserError(diagnosis.TOO_LONG)
        if self._without_visitor and not self.visitor_found:
            raise self._no_visitor("this log's JSON")

    def _no_visitor(self, where: str) -> UserError:
        return UserError(
            f"{self._words.visitor_setting} is in no field of {where}. Have the server log it and, for a"
            " text log, pass --format with the server's format string; or drop the setting"
        )

    def state(self) -> State:
        return {"understood": self.understood}

    def restore(self, state: State) -> None:
        self.understood = state["understood"]
        # A running daemon must not be stopped by a file that lacks the visitor, nor by a restart in one.
        self.visitor_found |= self.understood
