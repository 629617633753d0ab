"""The table of contents at the head of a snapshot."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeInt

FORMAT = 1
"""Raise it when a stage's state changes shape, and upgrade older states in `encoding.decode`."""


class StoredArray(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    path: list[str | int]
    """The keys and indices that lead to the array's place in the tree."""
    dtype: str | list[Any]
    """As the `descr` of a `.npy` file."""
    shape: list[NonNegativeInt]
    size: NonNegativeInt
    """Bytes, in C order."""


class Manifest(BaseModel):
    """Describes what follows it in a snapshot: a JSON tree, then the tree's arrays, back to back."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    format: int
    """The version of the layout and of the state in it."""
    release: str
    """The version of clickflock that wrote it."""
    created: datetime
    writer: str
    """Random, and new each time that the state is opened for writing."""
    summary: dict[str, Any]
    """Totals, for listings."""
    tree_size: NonNegativeInt
    """Bytes of the tree, which has null in place of each array."""
    arrays: list[StoredArray]
    crc32: NonNegativeInt
    """Of the tree and the arrays."""
