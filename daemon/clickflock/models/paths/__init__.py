"""Clusters of how sessions begin: ISODATA on access paths."""

from clickflock.models.paths.model import PathModel

MODEL = PathModel
