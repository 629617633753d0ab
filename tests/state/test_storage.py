import random

import pytest

from clickflock.errors import UserError
from clickflock.storage import open_store
from tests.support.needs import free_port


@pytest.fixture
def store(place):
    return open_store(place.url, place.storage)


def test_an_object_is_created_once_and_streamed_from_any_offset(store):
    data = random.Random(0).randbytes(6 << 20)
    assert store.create("a/b", [data[:5], memoryview(data)[5:]])
    assert not store.create("a/b", [b"other"])
    for start in (0, 1, len(data) - 1):
        with store.open("a/b", start) as file:
            assert file.read() == data[start:]


def test_entries_are_those_under_a_folder_in_order(store):
    assert store.entries() == []
    for name in ("a/z", "ab", "a/b/c"):
        store.create(name, [name.encode()])
    assert [(entry.name, entry.size) for entry in store.entries("a")] == [("a/b/c", 5), ("a/z", 3)]


def test_a_deleted_object_is_not_found_and_can_be_deleted_again(store):
    store.create("a", [b"1"])
    store.delete("a")
    store.delete("a")
    with pytest.raises(FileNotFoundError), store.open("a"):
        pass


def test_a_scan_begins_after_a_name(bucket):
    store = open_store(bucket.url, bucket.storage)
    for name in "abc":
        store.create(name, [b"1"])
    assert [entry.name for entry in store.scan(after="a")] == ["b", "c"]


@pytest.mark.parametrize(
    ("url", "options", "cause"),
    [
        ("s3://clickflock/a", {"secret_access_key": "hunter2-hunter2"}, "SignatureDoesNotMatch"),
        ("s3://clickflock/a", {"access_key_id": "hunter2-hunter2"}, "InvalidAccessKeyId"),
        ("s3://nowhere/a", {}, "NoSuchBucket"),
        ("s3://clickflock/a", {"secret": "hunter2-hunter2"}, "'secret' is not valid"),
        ("s3://key:hunter2@clickflock/a", {}, "s3://BUCKET/PATH"),
        ("ftp://clickflock/a?hunter2", {}, "s3://BUCKET/PATH"),
    ],
)
def test_an_error_names_its_cause_and_no_credential(minio, url, options, cause):
    with pytest.raises(UserError, match=cause) as raised:
        open_store(url, minio.options | options).entries()
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("url", "endpoint", "options"),
    [
        ("gs://bucket/a", "base_url", {"bearer_token": "hunter2-hunter2"}),
        ("az://container/a", "endpoint", {"account_name": "account", "sas_key": "sv=1&sig=hunter2"}),
    ],
)
def test_the_other_clouds_report_an_endpoint_that_is_down(url, endpoint, options):
    address = f"http://127.0.0.1:{free_port()}"
    with pytest.raises(UserError, match=f"cannot list {url}.*error sending request") as raised:
        open_store(url, options | {endpoint: address}).entries()
    assert "hunter2" not in str(raised.value)
