"""Settings of conversion."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, model_validator

from clickflock.settings.section import Section, Words


def _distinct(paths: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, paths))))


class GoalSettings(Section):
    paths: Annotated[Words, Field(max_length=16), AfterValidator(_distinct)] = ()
    """Pages whose view counts as a conversion, such as `/checkout/thanks`; `*` matches anything."""

    @model_validator(mode="before")
    @classmethod
    def _paths_alone(cls, given: Any) -> Any:
        """`goals = [...]` is short for `goals.paths = [...]`."""
        return {"paths": given} if isinstance(given, str | list) else given
