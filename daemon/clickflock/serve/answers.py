"""The bodies of the session and classify routes, as the OpenAPI document gives them."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

MAX_BATCH, MAX_PAGES = 1000, 10_000
Pages = Annotated[list[Annotated[str, Field(min_length=1)]], Field(min_length=1, max_length=MAX_PAGES)]


class Body(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, extra="forbid")


class Who(Body):
    client: str = ""
    """The visitor's address, as the log has it once proxies are left out."""
    user_agent: str = ""
    visitor: str = ""
    """The raw cookie, header or user value, where visitors are told apart by one."""
    host: str = ""
    """The site's host, if hosts are kept apart."""


class Classify(Body):
    pages: Pages | None = None
    """The paths or URLs of one session, in order."""
    sessions: Annotated[list[Pages], Field(max_length=MAX_BATCH)] | None = None
    """Several sessions, in place of `pages`."""
    open: bool = True
    """False scores the sessions as having ended."""

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.pages is None) == (self.sessions is None):
            raise ValueError("send either pages or sessions")
        return self


class Next(Body):
    category: str | None
    """Null for leaving the site."""
    probability: float


class ModelAnswer(Body):
    cluster: int | None
    """Null if none fits, or while warming up."""
    name: str | None
    memberships: dict[str, float]
    """By cluster id."""
    version: int
    next: list[Next] | None = None
    """`markov` only: the likeliest next steps."""
    surprise_bits: float | None = None
    """`markov` only: how unusual the session is."""


class Classified(Body):
    open: bool
    page_views: int
    categories: list[str]
    warming_up: bool
    models: dict[str, ModelAnswer]


class ClassifiedBatch(Body):
    sessions: list[Classified]


class SessionAnswer(Classified):
    id: str
    visitor: str
    start: str
    end: str
    robot: str | None
    """The sign by which the session looks like a robot's so far."""
