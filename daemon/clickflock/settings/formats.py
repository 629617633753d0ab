"""Settings of the parser."""

from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, BeforeValidator
from pydantic_settings import NoDecode

from clickflock.settings.section import Section, split_commas


def _pairs(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    pairs = [item.partition("=") for item in split_commas(value)]
    if not all(equals for _, equals, _ in pairs):
        raise ValueError("write pairs like time=created,url=page")
    return {meaning.strip(): name.strip() for meaning, _, name in pairs}


def _known_zone(name: str) -> str:
    try:
        return name if name == "UTC" else ZoneInfo(name).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError("write a zone's name, like Europe/Berlin") from None


class FormatSettings(Section):
    name: str = "auto"
    """`auto`, a format's name, `sequences`, or an nginx, Apache or HAProxy format string (`--format`)."""
    fields: Annotated[dict[str, str], NoDecode, BeforeValidator(_pairs)] = {}  # noqa: RUF012
    """The column, key or variable that holds each part of a request, like `time=created,url=page`."""
    zone: Annotated[str, AfterValidator(_known_zone)] = "UTC"
    """The time zone of times that are written without one, like `Europe/Berlin`."""
    date_order: Literal["day-first", "month-first"] | None = None
    """How to read a date like 01/02/2025. Without this, such dates are refused."""
