import pytest

from clickflock.formats.sequences import SequenceReader
from tests.support.logs import chunk, page_lists

HEADER = "% Different categories found in input file:\r\n\r\nfront news\r\n\r\n% Sequences:\r\n\r\n"


def read(*pieces):
    reader, found = SequenceReader(), []
    for piece in pieces:
        found += page_lists(reader.read(chunk([piece])))
        state, reader = reader.state(), SequenceReader()
        reader.restore(state)
    return found, reader


def test_tokens_are_pages_as_they_stand():
    found, _ = read("a\t /order/12?x=1\u00a0 é \r\n\n \n%C3%81 <\n% a comment\n")
    assert found == [["a", "/order/12?x=1", "é"], ["%C3%81", "<"]]


@pytest.mark.parametrize("whole", [True, False])
def test_the_msnbc_header_names_the_numbers(whole):
    text = HEADER + "1 2 2 \r\n3\r\n"
    found, _ = read(*([text] if whole else text.splitlines(keepends=True)))
    assert found == [["front", "news", "news"], ["3"]]


def test_numbers_keep_the_meaning_that_they_first_had():
    assert read(HEADER + "1\n", "1\n")[0] == [["front"], ["front"]]
    assert read("1\n", HEADER + "1\n")[0] == [["1"], ["1"]]


def test_an_overlong_line_is_counted_and_its_neighbours_kept():
    found, reader = read("a\n" + "b " * 40_000 + "\nc\n")
    assert (found, reader.too_long) == ([["a"], ["c"]], 1)
