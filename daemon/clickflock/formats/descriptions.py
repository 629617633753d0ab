"""A format as the scanner needs it: fields, the text between them, and traits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clickflock.compiled import Records
from clickflock.formats.scanner import FORMAT, NOTHING, STEP, TEXT
from clickflock.formats.slots import IGNORED, packed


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


def _steps(fields: Sequence[Field]) -> list[tuple[int, ...]]:
    steps: list[tuple[int, ...]] = []
    for field in fields:
        slot, kind, width = field.slot, field.kind, field.width
        for at in range(0, len(field.ending), 8):
            text = field.ending[at : at + 8]
            size, mask = 0 if field.shares_ending else len(text), packed(b"\xff" * len(text))
            steps.append((packed(text), mask, width, text[0], size, slot, kind, field.last))
            slot, kind, width = IGNORED, NOTHING, 0
    return steps


class Program:
    """Descriptions in the order to try them, and as the scanner's arrays."""

    def __init__(self, descriptions: Sequence[Description]) -> None:
        self.descriptions = tuple(descriptions)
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
