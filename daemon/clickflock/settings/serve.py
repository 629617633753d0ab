"""Settings of the HTTP server."""

from clickflock.settings.section import Section


class ServeSettings(Section):
    listen: str = "127.0.0.1:8470"
    """The address to serve on (`--listen`). Any but loopback needs a token."""
