"""A format as the scanner needs it: fields, the text between them, and traits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from clickflock.compiled import Records
from clickflock.formats.scanner import CELL, FORMAT, LIST, NOTHING, SPACED, STEP, TEXT
from clickflock.formats.slots import BACKSLASH, COMMA, IGNORED, QUOTE, SPACE, packed


@dataclass(frozen=True, slots=True)
class Field:
    slot: int
    ending: bytes
    """The text after it. A field is looked for up to the first eight bytes of this."""
    kind: int = TEXT
    width: int = 0
    last: bool = False
    """The line may end in this field."""
    shares_ending: bool = False
    """The ending is the start of the next field, as the slash is in `$host$request_uri`."""


@dataclass(frozen=True, slots=True)
class Description:
    name: str
    fields: tuple[Field, ...]
    traits: int = 0
    optional: tuple[Field, ...] = ()
    """Fields that may follow."""

    @property
    def slots(self) -> set[int]:
        return {field.slot for field in self.fields + self.optional}


def _short(fields: Sequence[Field]) -> Iterator[Field]:
    """The same fields, with each long ending spread over several."""
    for field in fields:
        yield replace(field, ending=field.ending[:8])
        for at in range(8, len(field.ending), 8):
            yield Field(IGNORED, field.ending[at : at + 8], NOTHING, last=field.last)


def _steps(fields: Sequence[Field]) -> list[tuple[int, ...]]:
    steps: list[tuple[int, ...]] = []
    passed = b""
    for field in _short(fields):
        ending, mark = field.ending, field.ending[0]
        size, mask = 0 if field.shares_ending else len(ending), packed(b"\xff" * len(ending))
        fixed, kept = field.width > 0 or field.kind == NOTHING, passed.rfind(mark) == 0
        floor = {CELL: QUOTE + 1, SPACED: 256, LIST: 256 * (field.slot == IGNORED)}.get(field.kind, 0)
        wary = {CELL: SPACE, LIST: COMMA}.get(field.kind, BACKSLASH)
        rules = (packed(ending), mask, field.width, mark, size, field.slot, field.kind, field.last)
        steps.append((*rules, fixed, -kept, floor, wary))
        passed = ending[:size]
    return steps


class Program:
    """Descriptions in the order to try them, and as the scanner's arrays."""

    def __init__(self, descriptions: Sequence[Description]) -> None:
        self.descriptions = tuple(descriptions)
        self.names = (*(description.name for description in descriptions), "json")
        """The name of each `fit` that a line can have."""
        steps: list[tuple[int, ...]] = []
        formats = []
        for description in descriptions:
            first = len(steps)
            steps += _steps(description.fields)
            optional = len(steps)
            steps += _steps(description.optional)
            formats.append((first, optional, len(steps), description.traits))
        self.formats: Records = np.array(formats, FORMAT)
        self.steps: Records = np.array(steps, STEP)
