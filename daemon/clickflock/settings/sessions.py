"""Settings of cleaning, visitors, sessions and the site map."""

import fnmatch
import re
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, IPvAnyNetwork, model_validator
from pydantic_settings import NoDecode

from clickflock.settings.section import Duration, Section, Words, split_commas


class VisitorSettings(Section):
    cookie: str | None = None
    """The cookie that identifies a visitor."""
    header: str | None = None
    """The request header that identifies a visitor."""
    field: str | None = None
    """The log field that identifies a visitor: `user` for the authenticated user, or a variable or key."""
    trusted_proxies: Annotated[tuple[IPvAnyNetwork, ...], NoDecode, BeforeValidator(split_commas)] = ()
    """Networks, besides the private ones, whose forwarded-for entries are believed: your CDN's."""


class SessionSettings(Section):
    timeout: Duration = Field(1800, gt=0)
    """A longer gap between page views starts a new session (`--timeout`)."""
    lateness: Duration = 1200
    """How far out of order lines may come without changing any session."""
    max_pages: int = Field(10_000, ge=1, le=100_000)
    """A session is closed when it has this many page views."""
    max_open: int = Field(2_000_000, ge=1, le=50_000_000)
    """Unclosed sessions kept, with 8 page views each on average. Past that the stalest close early."""


class CleaningSettings(Section):
    hosts: Words = ()
    """Keep only requests to these hosts, where the log names the host."""
    split_hosts: bool = False
    """Keep hosts apart: a visitor has a session on each, and pages begin with `/HOST`."""
    ignore: Words = ()
    """Path prefixes that are not page views, such as `/api/`."""
    robots: bool = True
    """Drop known crawlers, and keep sessions that behave like robots out of learning."""


class Rule(Section):
    name: str = Field(min_length=1, max_length=80)
    """The category's name. Several rules may share one."""
    glob: str | None = None
    """Matches the whole page; `*` also matches `/`."""
    regex: re.Pattern[str] | None = None
    """Matches anywhere in the page, unless anchored."""

    @model_validator(mode="after")
    def _one_pattern(self) -> Self:
        if (self.glob is None) == (self.regex is None):
            raise ValueError("a rule needs either glob or regex")
        return self

    @property
    def pattern(self) -> re.Pattern[str]:
        return self.regex or re.compile("^" + fnmatch.translate(self.glob or ""))


class SiteSettings(Section):
    rules: tuple[Rule, ...] = ()
    """Your own categories, as tables of `name` and `glob` or `regex`. The first match wins."""
    categories: int = Field(64, ge=2, le=64)
    """The most categories, counting yours and the catch-all."""

    @model_validator(mode="after")
    def _rules_fit(self) -> Self:
        if len({rule.name for rule in self.rules}) >= self.categories:
            raise ValueError(f"rules may name at most {self.categories - 1} categories")
        return self
