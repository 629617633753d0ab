"""What an export says of a session."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

from clickflock.batches import CLOSINGS, ROBOTS


class SessionRecord(BaseModel):
    """A closed session and its clusters."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    id: str
    """The same whenever this session is exported. Of records with one id, keep the last."""
    visitor: str
    """A keyed hash, in hexadecimal."""
    start: datetime | None
    """Of the first page view; null for ready-made sequences."""
    end: datetime | None
    """Of the last page view; null for ready-made sequences."""
    page_views: int
    pages: list[str]
    """In the order viewed, with identifiers folded."""
    categories: list[str]
    """Of each page, when the session closed."""
    clusters: dict[str, int | None]
    """Each model's cluster id; null if none fits, or for a robot."""
    errors: int
    """The visitor's requests that were answered with an error."""
    robot: str | None = Field(json_schema_extra={"enum": [*ROBOTS]})
    """What gave the visitor away as automated; null for a person."""
    referrer: str | None
    """The host that sent the visitor."""
    closed_by: str = Field(json_schema_extra={"enum": [*CLOSINGS]})
    """Why the session ended."""
