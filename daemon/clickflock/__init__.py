"""clickflock: the kinds of visit that a web site gets, kept current from its access log."""

from importlib import import_module
from typing import Any

__all__ = ["SessionClusters"]


def __getattr__(name: str) -> Any:
    """Import the Python API on first use, so that the command line starts without NumPy and Numba."""
    if name in __all__:
        return getattr(import_module("clickflock.estimators"), name)
    raise AttributeError(f"module 'clickflock' has no attribute {name!r}")
