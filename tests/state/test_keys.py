from pathlib import Path

import pytest

from clickflock.errors import UserError
from clickflock.state.keys import new_key
from clickflock.state.snapshots import Snapshots


def key_of(place, given, write=True):
    snapshots = Snapshots(place, write)
    try:
        return snapshots.visitor_key(given)
    finally:
        snapshots.close()


def test_a_generated_key_lasts_as_long_as_its_state(place):
    key = key_of(place, None)
    assert len(key) == 16
    assert key == key_of(place, None) == key_of(place, None, write=False)
    assert key != key_of(place.model_copy(update={"url": place.url + "-other"}), None)


def test_a_given_key_depends_on_the_secret_alone_and_is_never_stored(folder):
    key = key_of(folder, "open sesame")
    assert key == key_of(folder, "open sesame") == new_key("open sesame") != new_key("open sesame!")
    stored = b"".join(path.read_bytes() for path in Path(folder.url).iterdir())
    assert stored and key not in stored and b"sesame" not in stored


@pytest.mark.parametrize(
    ("first", "then", "advice"), [("a", "b", "same secret"), ("a", None, "same secret"), (None, "a", "unset")]
)
@pytest.mark.parametrize("write", [False, True])
def test_a_changed_key_is_refused(folder, first, then, advice, write):
    key_of(folder, first)
    with pytest.raises(UserError, match=advice):
        key_of(folder, then, write)


@pytest.mark.parametrize("remains", [b"", bytes(32), None])
def test_a_lost_key_is_not_replaced_in_silence(folder, remains):
    writer = Snapshots(folder, write=True)
    writer.save({}, {})
    if remains is not None:
        Path(folder.url, "visitor-key").write_bytes(remains)
    with pytest.raises(UserError, match=r"visitor-key.*restore"):
        writer.visitor_key(None)
