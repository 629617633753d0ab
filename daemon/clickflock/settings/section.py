"""What all sections of the settings share."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic_settings import NoDecode

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_PART = r"(\d+(?:\.\d+)?)\s*(ms|[smhdw])\s*"


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, hide_input_in_errors=True
    )


def seconds(value: Any) -> Any:
    """Read `90`, `30m` or `1h30m` as seconds."""
    if not isinstance(value, str):
        return value
    if re.fullmatch(r"\d+(\.\d+)?", value.strip()):
        return float(value)
    if not re.fullmatch(f"(?:{_PART})+", value.strip()):
        raise ValueError("write a duration like 90s, 30m, 12h or 7d")
    return sum(float(amount) * _SECONDS[unit] for amount, unit in re.findall(_PART, value))


def split_commas(value: Any) -> Any:
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


Duration = Annotated[
    float, Field(ge=0, le=1e10), BeforeValidator(seconds, json_schema_input_type=float | str)
]
"""Seconds."""

Words = Annotated[tuple[str, ...], NoDecode, BeforeValidator(split_commas)]
"""A list, or its items with commas between."""
