"""Settings of the parser."""

from clickflock.settings.section import Section


class FormatSettings(Section):
    name: str = "auto"
    """`auto`, a format's name, `sequences`, or an nginx or Apache format string (`--format`)."""
