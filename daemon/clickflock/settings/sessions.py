"""Settings of cleaning, visitors, sessions and the site map."""

from clickflock.settings.section import Section


class VisitorSettings(Section):
    cookie: str | None = None
    """The cookie that identifies a visitor."""
    header: str | None = None
    """The request header that identifies a visitor."""
    field: str | None = None
    """The log field that identifies a visitor: `user` for the authenticated user, or a variable or key."""


class SessionSettings(Section):
    pass


class CleaningSettings(Section):
    pass


class SiteSettings(Section):
    pass
