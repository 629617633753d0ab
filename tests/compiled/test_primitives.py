import heapq
import random
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np

import clickflock
from clickflock.book import Book
from clickflock.compiled.hashing import hash_text
from clickflock.compiled.heap import pop, push
from clickflock.compiled.tables import locate, new_table, remove, values_of
from tests.support.needs import CLICKFLOCK


def test_keys_are_those_that_stored_snapshots_hold():
    assert [hash_text(text) for text in ("", "/", "/a/longer/path/than/sixteen")] == [
        2744140397938722583,
        8482078269680776195,
        2073993759816835626,
    ]


def test_every_byte_and_the_length_count_in_a_key():
    texts = {"a" * size for size in range(70)}
    texts |= {text[:at] + "b" + text[at + 1 :] for text in texts for at in range(len(text))}
    assert len(set(map(hash_text, texts))) == len(texts)


def test_a_table_agrees_with_a_dict_when_keys_collide():
    row_of = numba.njit(lambda table, key: locate(table, key))
    delete = numba.njit(lambda table, row: remove(table, row))
    draw, table, expected = random.Random(0), new_table(16), {}
    keys = np.array([32 * i + draw.choice([0, 1, 30, 31]) for i in range(1, 17)])
    for step in range(2000):
        key = draw.choice(keys)
        if expected.pop(key, None) is None:
            table[row_of(table, key)], expected[key] = (key, step), step
        else:
            delete(table, row_of(table, key))
        assert values_of(table, keys, -1).tolist() == [expected.get(key, -1) for key in keys]


def test_the_heap_agrees_with_heapq():
    add, take = numba.njit(lambda *args: push(*args)), numba.njit(lambda *args: pop(*args))
    draw, heap, expected = random.Random(0), np.zeros(3000, np.int64), []
    for _ in range(3000):
        if expected and draw.random() < 0.45:
            assert take(heap, len(expected)) == heapq.heappop(expected)
        else:
            add(heap, len(expected), item := draw.randrange(200))
            heapq.heappush(expected, item)


def test_a_book_keeps_only_what_it_is_asked_to():
    book = Book()
    keys = book.add(["é", "x" * 300, "gone"])
    assert Book.restored(book.only(keys[:2]).state()).texts(keys) == ["é", "x" * 255, ""]


def test_a_cached_kernel_is_compiled_again_when_something_that_it_imports_changes(tmp_path):
    package = tmp_path / "clickflock"
    shutil.copytree(Path(clickflock.__file__).parent / "compiled", package / "compiled")
    shutil.copy(Path(clickflock.__file__).parent / "errors.py", package)
    (package / "__init__.py").touch()
    (package / "user.py").write_text(
        "from clickflock.compiled import kernel\nfrom clickflock.limit import LIMIT\n"
        "@kernel\ndef limit():\n    return LIMIT\n"
    )
    script = "from clickflock.user import limit; print(limit(), len(limit.stats.cache_hits))"
    for value, expected in ((1, "1 0"), (1, "1 1"), (22, "22 0")):
        (package / "limit.py").write_text(f"LIMIT = {value}\n")
        assert (
            subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip()
            == expected
        )


def test_with_nowhere_to_keep_compiled_code_the_message_says_what_to_set(monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_LOCATOR_CLASSES", "UserProvidedCacheLocator")
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    ended = subprocess.run([*CLICKFLOCK, "replay", "-"], input="", capture_output=True, text=True)
    assert ended.returncode and "set NUMBA_CACHE_DIR" in ended.stderr and "Traceback" not in ended.stderr
