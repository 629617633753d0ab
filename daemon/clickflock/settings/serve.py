"""Settings of the HTTP server."""

from pydantic import field_validator

from clickflock.settings.section import Section, Words


class ServeSettings(Section):
    listen: str = "127.0.0.1:8470"
    """The address to serve on (`--listen`). Any but loopback needs a token."""
    hosts: Words = ()
    """More names that requests may have as their Host or Origin, such as a reverse proxy's."""

    @field_validator("listen")
    @classmethod
    def _has_port(cls, listen: str) -> str:
        host, _, port = listen.rpartition(":")
        if not (host and port.isdecimal() and int(port) < 65_536):
            raise ValueError("write it as HOST:PORT, like 127.0.0.1:8470")
        return listen

    @property
    def address(self) -> tuple[str, int]:
        host, _, port = self.listen.rpartition(":")
        return host.strip("[]"), int(port)
