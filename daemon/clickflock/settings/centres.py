"""Settings of the models whose clusters are centres: `fuzzy` and `paths`."""

from typing import Literal, Self

from pydantic import Field, model_validator

from clickflock.settings.section import Section

Features = Literal["categories", "pages"]
Method = Literal["least-medians", "medoids", "means"]
Weighting = Literal["linear", "s-curve", "none"]


class FuzzySettings(Section):
    method: Method = "least-medians"
    """What a centre is: the session with the least median distance, the least total one, or a mean."""
    features: Features = "categories"
    """What a session is a vector of."""
    values: Literal["shares", "counts"] = "shares"
    """`shares` compares how sessions divide their page views; `counts` compares their lengths too."""
    fuzziness: float = Field(1.3, gt=1, le=10)
    """The exponent q. Near 1, a session belongs to one cluster; at 2, means often run together."""
    weighting: Weighting = "linear"
    """How the weights of pages and sessions rise from their lower to their upper threshold."""
    page_low: int = Field(1, ge=0)
    """A page or category that this many sessions hold, or fewer, weighs 0."""
    page_high: int = 6
    """A page or category that this many sessions hold, or more, weighs 1."""
    session_low: int = Field(0, ge=0)
    """A session with this many distinct pages, or fewer, weighs 0."""
    session_high: int = 4
    """A session with this many distinct pages, or more, weighs 1."""
    start: Literal["swaps", "random"] = "swaps"
    """How a fit picks its first centres: greedily and then by swaps, or at random."""
    starts: int = Field(3, ge=1, le=1000)
    """A fit with a given number of clusters keeps the best of this many starts."""

    @model_validator(mode="after")
    def _thresholds_rise(self) -> Self:
        if self.page_high <= self.page_low or self.session_high <= self.session_low:
            raise ValueError("page_high must be above page_low, and session_high above session_low")
        return self


class PathSettings(Section):
    features: Features = "categories"
    """What the steps of a path are."""
    horizon: int = Field(8, ge=1, le=32)
    """The steps of a path that are compared. The end of the session counts as one."""
    least_sessions: int = Field(5, ge=1)
    """A cluster with fewer sessions than this in the sample is dissolved."""
    least_share: float = Field(0.002, ge=0, lt=1)
    """So is one with a smaller share of the sample."""
