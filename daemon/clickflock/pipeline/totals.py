"""What has been read, and what became of it."""

from collections import Counter
from collections.abc import Iterable

from pydantic import BaseModel, ConfigDict, computed_field

from clickflock.pipeline.intake import Intake
from clickflock.sessions.sessionizer import Sessionizer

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


def intake_totals(intake: Intake) -> Totals:
    cleaner = intake.cleaner
    return Totals(
        page_views=cleaner.page_views,
        dropped=dict(cleaner.dropped.copy()),
        late=intake.clocks.late,
        warnings=[SHARED_ADDRESS] if cleaner.shared_address() else [],
    )


def session_totals(sessionizer: Sessionizer) -> Totals:
    closed = dict(sessionizer.table.closed)
    return Totals(
        sessions=sum(closed.values()),
        robots=dict(sessionizer.robots),
        closed_by=closed,
        open_sessions=len(sessionizer.table),
    )


def summed(parts: Iterable[Totals], less: Iterable[Totals] = ()) -> Totals:
    """The sum of some totals, without the counts of others. Reasons come commonest first."""
    numbers, warnings = Counter[str](), dict[str, None]()
    tallies = {name: Counter[str]() for name in ("dropped", "robots", "closed_by")}
    for sign, totals in [*((1, part) for part in parts), *((-1, part) for part in less)]:
        for name in ("page_views", "late", "sessions", "open_sessions"):
            numbers[name] += sign * getattr(totals, name)
        for name, tally in tallies.items():
            tally.update({reason: sign * count for reason, count in getattr(totals, name).items()})
        warnings |= dict.fromkeys(totals.warnings)
    reasons = {name: dict((+tally).most_common()) for name, tally in tallies.items()}
    return Totals.model_validate({**numbers, **reasons, "warnings": list(warnings)})
