"""A state as bytes, and back. Nothing in a snapshot is ever executed.

In every format, a snapshot begins with MAGIC, the manifest's length and CRC-32 (each four bytes,
little-endian), and the manifest as a JSON object that has `format`.
"""

import json
import math
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from io import BufferedIOBase
from typing import Any

import numpy as np
from isal.isal_zlib import crc32
from numpy.lib.format import descr_to_dtype, dtype_to_descr
from numpy.typing import NDArray

from clickflock.batches import State
from clickflock.errors import UserError
from clickflock.state.manifest import FORMAT, Manifest, StoredArray

MAGIC = b"CLKFLOCK"
_HEAD = struct.Struct("<8sII")
_RELEASE = version("clickflock")

Place = list[str | int]


class Damaged(Exception):
    """The bytes are not a whole snapshot."""


def encode(state: State, summary: dict[str, Any], writer: str) -> list[bytes | memoryview]:
    """The parts of a snapshot. Contiguous arrays are not copied."""
    arrays: list[tuple[Place, NDArray[Any]]] = []
    tree = json.dumps(_without_arrays(state, [], arrays), separators=(",", ":")).encode()
    body: list[bytes | memoryview] = [tree, *(_bytes_of(array) for _, array in arrays if array.nbytes)]
    checksum = 0
    for part in body:
        checksum = crc32(part, checksum)
    manifest = Manifest(
        format=FORMAT,
        release=_RELEASE,
        created=datetime.now(UTC),
        writer=writer,
        summary=summary,
        tree_size=len(tree),
        arrays=[
            StoredArray(path=path, dtype=dtype_to_descr(array.dtype), shape=[*array.shape], size=array.nbytes)
            for path, array in arrays
        ],
        crc32=checksum,
    )
    # Unlike pydantic's, this encoder takes the lone surrogates that file names can hold.
    text = json.dumps(manifest.model_dump(), separators=(",", ":"), default=datetime.isoformat).encode()
    return [_HEAD.pack(MAGIC, len(text), crc32(text)), text, *body]


def read_manifest(file: BufferedIOBase, size: int) -> Manifest:
    """The manifest of a snapshot of `size` bytes, which `decode` can go on from."""
    with _as_damage():
        magic, length, checksum = _HEAD.unpack(file.read(_HEAD.size))
        _require(magic == MAGIC, "it does not begin like a snapshot")
        _require(length <= size, "it is cut short")
        text = file.read(length)
        _require(crc32(text) == checksum, "the manifest's checksum is wrong")
        fields = json.loads(text)
        if fields["format"] > FORMAT:
            raise UserError(
                f"the state has format {fields['format']}, and this clickflock reads up to {FORMAT};"
                " upgrade clickflock, or pass another --state"
            )
        manifest = Manifest.model_validate(fields)
    expected = _HEAD.size + length + manifest.tree_size + sum(array.size for array in manifest.arrays)
    _require(size == expected, f"it has {size} bytes, not {expected}")
    return manifest


def decode(file: BufferedIOBase, manifest: Manifest) -> State:
    """The state that follows a manifest. Each array is writable and owns its memory."""
    with _as_damage():
        tree = file.read(manifest.tree_size)
        checksum = crc32(tree)
        arrays = [_allocated(stored) for stored in manifest.arrays]
        for space in (_bytes_of(array) for array in arrays if array.nbytes):
            _require(file.readinto(space) == len(space), "it is cut short")
            checksum = crc32(space, checksum)
        _require(checksum == manifest.crc32, "its checksum is wrong")
        state: State = dict(json.loads(tree))
        for stored, array in zip(manifest.arrays, arrays, strict=True):
            parent: Any = state
            for key in stored.path[:-1]:
                parent = parent[key]
            parent[stored.path[-1]] = array
    return state


def _without_arrays(node: Any, path: Place, arrays: list[tuple[Place, NDArray[Any]]]) -> Any:
    """A JSON copy of a tree. Its arrays are appended to `arrays` and leave null behind."""
    if isinstance(node, dict):
        if not all(isinstance(key, str) for key in node):
            raise TypeError(f"the keys at {path} would come back as strings")
        return {key: _without_arrays(value, [*path, key], arrays) for key, value in node.items()}
    if isinstance(node, list | tuple):
        return [_without_arrays(value, [*path, index], arrays) for index, value in enumerate(node)]
    if isinstance(node, np.ndarray):
        if node.dtype.hasobject:
            raise TypeError(f"the array at {path} holds Python objects")
        arrays.append((path, node))
        return None
    return node.item() if isinstance(node, np.generic) else node


def _bytes_of(array: NDArray[Any]) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def _allocated(stored: StoredArray) -> NDArray[Any]:
    descr: Any = stored.dtype
    dtype = descr_to_dtype(descr)
    _require(not dtype.hasobject, "an array holds Python objects")
    _require(math.prod(stored.shape) * dtype.itemsize == stored.size, "an array's size is wrong")
    _require(dtype.itemsize > 0, "an array's items are empty")
    return np.empty(stored.shape, dtype)


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise Damaged(otherwise)


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except struct.error:
        raise Damaged("it is cut short") from None
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError, SyntaxError) as error:
        raise Damaged("its contents are malformed") from error
