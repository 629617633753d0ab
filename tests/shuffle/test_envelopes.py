import numpy as np
import pytest
from structlog.testing import capture_logs

from clickflock.errors import UserError
from clickflock.shuffle import envelopes
from clickflock.shuffle.envelopes import Assembler, Sender, decoded, encoded, records_of
from clickflock.shuffle.inbox import Inbox

SENDER = Sender(charter=7, number=2, claim=5)
LARGE = {"array": np.arange(400_000)}


def taken(receiver, records):
    return [whole for record in records if (whole := receiver.take(record))]


def test_a_large_message_is_cut_to_the_brokers_limit_and_survives_a_snapshot_midway():
    first, *rest = records = records_of(SENDER, LARGE)
    assert len(records) == 4 and max(map(len, records)) < 1_000_000
    before, after = Assembler(7), Assembler(7)
    assert before.take(first) is None
    after.restore(decoded(encoded(before.state())))
    [(number, message)] = taken(after, rest)
    assert number == 2 and np.array_equal(message["array"], LARGE["array"])


def test_a_message_with_a_part_missing_is_dropped_and_the_next_is_taken():
    records = records_of(SENDER, LARGE)
    del records[1]
    assert taken(Assembler(7), records + records_of(SENDER, {"n": 1})) == [(2, {"n": 1})]


def test_an_owner_is_not_heard_once_its_successor_has_been():
    successor = records_of(SENDER._replace(claim=6), {"n": 2})
    records = [*records_of(SENDER, {"n": 1}), *successor, *records_of(SENDER, {"n": 3})]
    assert taken(Assembler(7), records) == [(2, {"n": 1}), (2, {"n": 2})]


def test_stray_damaged_and_other_states_records_are_passed_over():
    [sound], other = records_of(SENDER, {"n": 1}), records_of(SENDER._replace(charter=8), {"n": 2})
    records = [None, b"", b"GET / HTTP/1.1" * 9, sound[:-1], sound[:-2] + b"!!", *other, sound]
    assert taken(Assembler(7), records) == [(2, {"n": 1})]


def test_a_record_of_another_version_is_an_error_and_not_a_silent_loss(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(envelopes, "VERSION", 99)
        records = records_of(SENDER, {})
    with pytest.raises(UserError, match="version 99"):
        taken(Assembler(7), records)


def firsts(*spans):
    records = [records_of(SENDER, dict(zip(("first", "stop", "settled"), s, strict=True)))[0] for s in spans]
    return [(got.first, got.message["stop"]) for got in taken(Inbox(7, "hits"), records)]


def test_repeats_are_dropped_however_they_are_cut():
    assert firsts((0, 10, 0), (0, 4, 0), (4, 12, 0), (12, 12, 0)) == [(0, 10), (10, 12), (12, 12)]


def test_a_gap_that_the_sender_will_fill_is_waited_for():
    assert firsts((0, 10, 0), (20, 30, 10), (10, 30, 10)) == [(0, 10), (10, 30)]


def test_a_gap_that_nobody_can_fill_is_logged_and_passed():
    with capture_logs() as logs:
        assert firsts((0, 10, 0), (20, 30, 20)) == [(0, 10), (20, 30)]
    assert [entry["hits"] for entry in logs] == [10]
