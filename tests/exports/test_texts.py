import json
import random
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from clickflock.exports import texts
from clickflock.exports.texts import Texts


def written(column):
    return texts.lines([column, b"\n"]).tobytes().decode().split("\n")[:-1]


@pytest.mark.parametrize("digits", [0, 1, 5, 18])
def test_numbers_are_written_as_python_writes_them(digits):
    values = [0, *(10**power - less for power in range(digits + 1) for less in (0, 1))]
    assert written(texts.numbers(np.array(values))) == list(map(str, values))


def test_times_are_written_as_datetime_writes_them():
    times = np.append(np.random.default_rng(0).integers(4_133_980_800_000, size=5000), [0, 951_868_799_999])
    moments = [datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=time) for time in times.tolist()]
    for pattern, unit in ((b"####-##-##T##:##:##", "seconds"), (b"####-##-##T##:##:##.###", "milliseconds")):
        expected = [moment.isoformat(timespec=unit) for moment in moments]
        assert written(texts.times(times, pattern + b"+00:00")) == expected


def test_any_bytes_are_quoted_as_json_quotes_them():
    draw = random.Random(0)
    alphabets = [range(256), range(128), b'abcdefghijk"\\;', "aaaaé日😀".encode(), b"\0"]
    given = [bytes(draw.choices(draw.choice(alphabets), k=draw.randrange(40))) for _ in range(3000)]
    sizes, data = np.array(list(map(len, given))), np.frombuffer(bytearray(b"".join(given)), np.uint8)
    found = written(texts.quoted(Texts(data, sizes.cumsum() - sizes, sizes.cumsum())))
    assert found == [json.dumps(text.decode(errors="replace"), ensure_ascii=False) for text in given]


def test_no_rows_give_no_lines():
    none = np.zeros(0, np.int64)
    columns = texts.numbers(none), texts.hexadecimal(none), texts.times(none, b"####"), Texts.of([])
    assert [written(texts.quoted(column)) for column in columns] == [[]] * 4
