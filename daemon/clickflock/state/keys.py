"""The key that visitors are hashed with, which must stay the same for as long as a state lives."""

import hashlib
import secrets

from clickflock.errors import UserError
from clickflock.storage.contract import Store

NAME = "visitor-key"
_SIZE = 16


def new_key(given: str | None) -> bytes:
    """The key that a secret stands for, or a random one."""
    if given is None:
        return secrets.token_bytes(_SIZE)
    return _digest(given.encode(errors="surrogateescape"), b"visitor key")


def record_of(key: bytes, generated: bool) -> bytes:
    """What a state keeps: a check value that tells keys apart, then the key only if it was generated."""
    return _digest(key, b"visitor check") + (key if generated else b"")


def recorded_key(store: Store, given: str | None) -> bytes | None:
    """The key that the state was made with, or None if it has no record of one."""
    try:
        with store.open(NAME) as file:
            record = file.read(4 * _SIZE)
    except FileNotFoundError:
        return None
    generated = len(record) != _SIZE
    key = record[_SIZE:] if generated else new_key(given)
    if generated and record != record_of(key, generated):
        raise UserError(f"{store.url}/{NAME} is damaged; restore it from a backup, or pass another --state")
    if generated and given is not None:
        problem = "a generated visitor key; unset CLICKFLOCK_VISITOR_KEY"
    elif record != record_of(key, generated):
        problem = f"{'a' if given is None else 'another'} CLICKFLOCK_VISITOR_KEY; set it to the same secret"
    else:
        return key
    raise UserError(f"the state in {store.url} was made with {problem}, or pass another --state")


def _digest(data: bytes, purpose: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=_SIZE, person=purpose).digest()
