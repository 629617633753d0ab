"""Settings of learning and of the Markov mixture."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError, field_validator, model_validator
from pydantic_settings import NoDecode

from clickflock.settings.section import Duration, Section, split_commas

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
    max_clusters: int = Field(24, ge=1, le=256)
    """The most clusters that `auto` gives a model."""
    half_life: Annotated[Duration, Field(gt=0)] = 7 * 86_400
    """The log time after which a session counts half as much."""
    seed: int = Field(0, ge=0)
    """Fixes every random choice (`--seed`)."""

    @field_validator("clusters", mode="wrap")
    @classmethod
    def _name_both_choices(cls, value: Any, validate: Callable[[Any], Any]) -> Any:
        try:
            return validate(value)
        except ValidationError:
            raise ValueError("it is auto, or a number from 1 to 256") from None


class MarkovSettings(Section):
    order: int = Field(1, ge=0, le=1)
    """1: the next category depends on the present one. 0: the order of pages does not matter."""
    fixed_first: bool = False
    """Tie each cluster to one first category."""

    @model_validator(mode="after")
    def _first_needs_order(self) -> Self:
        if self.fixed_first and self.order == 0:
            raise ValueError("at order 0 no page is first; unset markov.fixed_first or markov.order")
        return self
