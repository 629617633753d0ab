"""Feeds the snapshot reader damaged and forged input: `python -m tests.state.fuzz ROUNDS`.

Damage, which leaves the checksums alone, must always be noticed. A forgery has right checksums, and may
open or be refused, but nothing else: no other exception, and no allocation beyond the file's size.
"""

import io
import json
import random
import struct
import sys
import warnings
import zlib
from collections import Counter

from clickflock.errors import UserError
from clickflock.state.encoding import MAGIC, Damaged, decode, encode, read_manifest
from tests.state.trees import sample_state

SOUND = b"".join(encode(sample_state(), {"lines": 1}, "writer"))
ODD_VALUES = [
    *(None, True, -1, 0, 1, 3, 2**31, 2**63, 10**30, 1.5, float("nan"), "", "x", [], {}, [[]], [0, 2**62]),
    *("O", "|O8", "T", "V0", "S0", "V2147483647", "i4,O", "(2,-1)i4", "(99999999999,)u1", "i4,,(", "\udc80"),
    *([["a", "O"]], [["a", "i8"], ["a", "i8"]], [["a", "u1", [2**30]]], [["a", "T"]], [1] * 70, [["a"]]),
]


def opened(data):
    file = io.BytesIO(data)
    return decode(file, read_manifest(file, len(data)))


def damaged(rng, data=SOUND):
    start = rng.randrange(rng.choice([32, len(data)]))
    stop = rng.choice([start, start + 1, start + rng.randrange(64), len(data)])
    filling = rng.choice([b"", bytes(stop - start), rng.randbytes(stop - start), rng.randbytes(9)])
    changed = data[:start] + filling + data[stop:]
    return changed if changed != data else damaged(rng, data)


def sealed(manifest, tree, arrays):
    """A snapshot whose checksums and tree size are right, whatever else is not."""
    manifest = {**manifest, "tree_size": len(tree), "crc32": zlib.crc32(tree + arrays)}
    return with_head(json.dumps(manifest).encode()) + tree + arrays


def with_head(text):
    return struct.pack("<8sII", MAGIC, len(text), zlib.crc32(text)) + text


def taken_apart(data):
    stop = 16 + struct.unpack_from("<I", data, 8)[0]
    manifest = json.loads(data[16:stop])
    return manifest, data[stop : stop + manifest["tree_size"]], data[stop + manifest["tree_size"] :]


def forged(rng):
    manifest, tree, arrays = taken_apart(SOUND)
    match rng.randrange(6):
        case 0:
            return with_head(rng.choice([damaged(rng, json.dumps(manifest).encode()), b"[" * 9999, b"1"]))
        case 1:
            tree = rng.choice([damaged(rng, tree), b"[" * 9999, b"[]", b"9" * 9999])
        case 2:
            tree = json.dumps(_changed(rng, json.loads(tree))).encode()
        case 3:
            _changed(rng, manifest)
        case _:
            _changed(rng, rng.choice(manifest["arrays"]))
    return sealed(manifest, tree, arrays)


def _changed(rng, node):
    key = rng.choice([*node] if isinstance(node, dict) else range(len(node)))
    if isinstance(node[key], dict | list) and node[key] and rng.random() < 0.6:
        _changed(rng, node[key])
    elif rng.random() < 0.1:
        del node[key]
    else:
        node[key] = rng.choice(ODD_VALUES)
    return node


def _array_bytes(node):
    children = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    return getattr(node, "nbytes", 0) + sum(map(_array_bytes, children))


def fuzz(rounds, seed=0):
    rng, outcomes = random.Random(seed), Counter()
    for _ in range(rounds):
        try:
            opened(damaged(rng))
        except Damaged:
            outcomes["damage noticed"] += 1
        else:
            raise AssertionError("damage went unnoticed")
        forgery = forged(rng)
        try:
            with warnings.catch_warnings(action="ignore"):
                assert _array_bytes(opened(forgery)) <= len(forgery)
            outcomes["forgery opened"] += 1
        except (Damaged, UserError):
            outcomes["forgery refused"] += 1
    return outcomes


if __name__ == "__main__":
    print(dict(fuzz(int(sys.argv[1]), seed=1)))
