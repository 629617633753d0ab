"""Judges whether the input is understood. A bad start is an error; later trouble is only warned of."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import structlog

from clickflock.batches import State
from clickflock.compiled import Ints, Records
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
        self._visitor_found = not words.visitor_setting
        self._too_long = self._without_visitor = 0
        self._nearest: _Miss | None = None

    def check_start(self, name: str, space: Workspace, too_long: int, patience: int | None) -> None:
        """Look at a chunk while nothing is understood, and fail if `patience` more lines fit nothing."""
        fits = space.lines["fit"]
        # A web server's "-" 408 is in a known format; a JSON object without a page need not be.
        fitted = np.flatnonzero((fits >= 0) | ((fits == NO_REQUEST) & (space.lines["record"] < 0)))
        misses = int(fitted[0]) if len(fitted) else len(fits)
        early = fits[:misses][: patience and max(patience, 0)]
        if len(early) and (self._nearest is None or early.max() > self._nearest.fit):
            line = space.lines[early.argmax()]
            self._nearest = _Miss(name, space.text(int(line["whole"])), int(line["fit"]))
        self._too_long += too_long
        if patience is not None and misses >= max(patience, 1):
            self.finish()
        if len(fitted):
            self.understood, self._nearest = True, None

    def check_format(self, descriptions: Sequence[Description], lines: Records) -> None:
        """Refuse a first format that cannot hold the configured visitor. Some of the lines have fitted."""
        if not self._visitor_found:
            first = next(fit for fit in lines["fit"] if fit >= 0)
            if first < len(descriptions):
                if not {COOKIES, self._words.visitor_slot} & descriptions[first].slots:
                    raise self._no_visitor(f"this log's format, {descriptions[first].name}")
                self._visitor_found = True

    def check_records(self, records: Ints) -> None:
        """JSON has no fixed keys, and some servers leave out a header that was not sent."""
        if not self._visitor_found:
            self._visitor_found = bool(records[:, [COOKIES, self._words.visitor_slot]].any())
            before, self._without_visitor = self._without_visitor, self._without_visitor + len(records)
            if before < PATIENCE <= self._without_visitor and not self._visitor_found:
                setting = self._words.visitor_setting
                structlog.get_logger().warning("no line has had the configured visitor", setting=setting)

    def finish(self) -> None:
        if not self.understood and self._nearest:
            miss = self._nearest
            raise UserError(diagnosis.explain(miss.name, miss.line, miss.fit, self._chosen, self._words))
        if not self.understood and self._too_long:
            raise UserError(diagnosis.TOO_LONG)
        if self._without_visitor and not self._visitor_found:
            raise self._no_visitor("this log's JSON")

    def _no_visitor(self, where: str) -> UserError:
        return UserError(
            f"{self._words.visitor_setting} is in no field of {where}. Have the server log it and, for a"
            " text log, pass --format with the server's format string; or drop the setting"
        )

    def state(self) -> State:
        found = self._words.visitor_setting if self._visitor_found else ""
        return {"understood": self.understood, "visitor_found": found}

    def restore(self, state: State) -> None:
        self.understood = state["understood"]
        self._visitor_found |= state["visitor_found"] == self._words.visitor_setting
