"""The decorator of what this package hands out."""

from dataclasses import dataclass
from typing import TypeVar, dataclass_transform

from pydantic import ConfigDict, with_config

T = TypeVar("T")


@dataclass_transform(frozen_default=True)
def record(kind: type[T]) -> type[T]:
    """A frozen dataclass whose attribute docstrings reach the OpenAPI document, at no cost on import."""
    return with_config(ConfigDict(use_attribute_docstrings=True))(dataclass(frozen=True)(kind))
