"""States to store, and an exact comparison of two."""

import numpy as np

from clickflock.batches import SESSION


def sample_state(seed=0):
    rng = np.random.default_rng(seed)
    rows = rng.integers(0, 256, 6 * SESSION.itemsize, np.uint8).view(SESSION)
    padded = np.dtype([("flag", "?"), ("pair", ">f4", (2,)), ("inner", [("name", "S3")])], align=True)
    return {
        "seed": seed,
        "random": rng.bit_generator.state,
        "floats": [float("nan"), float("-inf"), -0.0, 0.1 + 0.2, 5e-324],
        "texts": {"": None, "lone \udc80 surrogate": np.arange(3), "日本\n": "\x00\udcff"},
        "rows": [rows, rows[::2], rows["start"], np.ones(2, padded)],
        "shapes": [np.array(7), np.zeros((0, 3)), rng.random((3, 4)).T, np.broadcast_to(1.5, (2, 2))],
        "kinds": [np.ones(3, kind) for kind in ("?", "u1", "i2", "f2", "c16", "U2", "M8[ms]")],
    }


def differences(left, right, path=""):
    """The places where two states are not the same, bit for bit."""
    if type(left) is not type(right):
        return [path]
    if isinstance(left, list):
        left, right = dict(enumerate(left)), dict(enumerate(right))
    if isinstance(left, dict):
        if list(left) != list(right):
            return [path]
        return [found for key in left for found in differences(left[key], right[key], f"{path}/{key}")]
    if not isinstance(left, np.ndarray):
        return [] if repr(left) == repr(right) else [path]
    if (left.dtype, left.shape) != (right.dtype, right.shape):
        return [path]
    if left.dtype.names:  # padding holds anything
        return [found for key in left.dtype.names for found in differences(left[key], right[key], path)]
    return [] if left.tobytes() == right.tobytes() else [path]
