"""Fuzzy clusters of what sessions view, whatever the order: c-means, c-medoids and c-least-medians."""

from clickflock.models.fuzzy.model import FuzzyModel

MODEL = FuzzyModel
