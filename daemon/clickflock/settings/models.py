"""Settings of learning and of the Markov mixture."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field
from pydantic_settings import NoDecode

from clickflock.settings.section import Section, split_commas

Family = Literal["markov", "fuzzy", "paths"]


class ModelSettings(Section):
    enabled: Annotated[tuple[Family, ...], NoDecode, BeforeValidator(split_commas), Field(min_length=1)] = (
        "markov",
        "fuzzy",
        "paths",
    )
    """The model families to run (`--models`)."""
    clusters: Literal["auto"] | Annotated[int, Field(ge=1, le=256)] = "auto"
    """The exact number of clusters, or `auto` (`--clusters`)."""
    seed: int = Field(0, ge=0)
    """Fixes every random choice (`--seed`)."""


class MarkovSettings(Section):
    pass
