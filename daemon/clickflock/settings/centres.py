"""Settings of the models whose clusters are centres: `fuzzy` and `paths`."""

from clickflock.settings.section import Section


class FuzzySettings(Section):
    pass


class PathSettings(Section):
    pass
