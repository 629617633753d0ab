import numpy as np
import pytest

from clickflock.state.encoding import Damaged, encode
from tests.state.fuzz import SOUND, fuzz, opened, sealed, taken_apart
from tests.state.trees import differences, sample_state


def through(state):
    return opened(b"".join(encode(state, {}, "writer")))


def test_a_state_comes_back_bit_for_bit():
    assert differences(through(sample_state()), sample_state()) == []
    assert differences(through(sample_state()), sample_state(1)) != []


def test_tuples_and_numpy_scalars_come_back_as_their_json_kin():
    assert through({"a": (np.int64(3), np.float32(0.5), np.bool_(True))}) == {"a": [3, 0.5, True]}


def test_arrays_come_back_as_kernels_take_them():
    for array in through(sample_state())["shapes"]:
        assert array.flags.writeable and array.flags.c_contiguous and array.flags.aligned


def test_a_contiguous_array_is_not_copied():
    array = np.zeros((100, 3))
    assert np.shares_memory(np.asarray(encode({"a": array}, {}, "writer")[-1]), array)


@pytest.mark.parametrize("node", [{1: "one"}, np.array([object()]), {1}, b"bytes"])
def test_what_would_not_come_back_the_same_is_refused(node):
    with pytest.raises(TypeError):
        encode({"a": node}, {}, "writer")


def test_every_flipped_bit_and_every_cut_is_noticed():
    for at in range(len(SOUND)):
        for data in (SOUND[:at], SOUND[:at] + bytes([SOUND[at] ^ 1 << at % 8]) + SOUND[at + 1 :]):
            with pytest.raises(Damaged):
                opened(data)


@pytest.mark.parametrize("dtype", ["|O", [["a", "|O"]]])
def test_stored_bytes_never_become_pointers(dtype):
    manifest, tree, arrays = taken_apart(b"".join(encode({"a": np.ones(2)}, {}, "writer")))
    manifest["arrays"][0]["dtype"] = dtype
    with pytest.raises(Damaged, match="Python objects"):
        opened(sealed(manifest, tree, arrays))


def test_the_reader_survives_fuzzing():
    assert set(fuzz(3000)) == {"damage noticed", "forgery opened", "forgery refused"}
