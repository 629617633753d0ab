"""What has been read, and what became of it."""

from pydantic import BaseModel, ConfigDict, computed_field

SHARED_ADDRESS = (
    "Nearly all page views come from a few addresses, so different people may be taken for one. If a proxy "
    "or CDN is in front of the site, log X-Forwarded-For and list its public networks in "
    "visitor.trusted_proxies, or set visitor.cookie."
)


class Totals(BaseModel):
    """Counts for the whole state, earlier runs included."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    page_views: int = 0
    dropped: dict[str, int] = {}
    """Lines that are not page views, by reason."""
    late: int = 0
    """Hits that came more than the lateness out of order. They are still used."""
    sessions: int = 0
    """Closed sessions, robots' too."""
    robots: dict[str, int] = {}
    """Closed sessions that behaved like robots, by sign."""
    closed_by: dict[str, int] = {}
    open_sessions: int = 0
    """Sessions that are not closed yet."""
    warnings: list[str] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def lines(self) -> int:
        """Page views and drops together."""
        return self.page_views + sum(self.dropped.values())
