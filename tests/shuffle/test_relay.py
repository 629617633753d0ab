"""Splitters, shards and the gatherer together cut the sessions that one process does."""

import random

import pytest

from clickflock.shuffle import envelopes, gatherer
from tests.shuffle.relay import Relay
from tests.support.logs import address, line, page_lists, sessions

HOUR = 3600


def unkeyed(seed, partitions=3, count=1500):
    """Returning visitors, with errors, disorder and some late lines, dealt out at random."""
    draw, logs, now = random.Random(seed), [[] for _ in range(partitions)], 0
    for _ in range(count):
        now += draw.choice([0, 0, 1, 30, 200]) + (draw.random() < 0.002) * 5 * HOUR
        behind = draw.choice([0] * 30 + [60, 1100, 4000])
        page, client = f"/{draw.choice('abcdefg')}", address(draw.randrange(25))
        draw.choice(logs).append(line(now - behind, page, client, draw.choice([200] * 9 + [404])))
    return logs


def comparable(found):
    return sorted(({**session, "closed_by": None} for session in found), key=lambda session: session["id"])


@pytest.mark.parametrize("seed", range(8))
def test_crashes_and_woken_owners_change_no_session(seed, monkeypatch):
    monkeypatch.setattr(envelopes, "MAX_PART", 1500)
    draw, relay, paused = random.Random(seed), Relay(unkeyed(seed)), []
    for _ in range(250):
        relay.wall += draw.choice([0, 50, 400])
        owners, step = draw.choice([(relay.inputs, relay.parse), (relay.shards, relay.cut)])
        owner, luck = draw.choice(owners), draw.random()
        step(owner, draw.choice([1, 7, 60]))
        if luck < 0.25:
            owner.save()
        elif luck < 0.35:
            paused.append((step, owner))
            owners[owner.number] = owner.successor()
        elif luck < 0.45 and paused:
            step, woken = draw.choice(paused)
            step(woken, 40)
        elif luck < 0.6:
            relay.gather()
            relay.learner.save()
        elif luck < 0.7:
            relay.gather()
            relay.learner = relay.learner.successor()
    relay.run(8)
    relay.run(8 * HOUR)
    assert comparable(relay.closed()) == comparable(sessions(*relay.logs))


def test_a_partition_whose_parser_died_is_not_idle():
    relay = Relay([[line(0, "/a")], []])
    relay.run(8)
    relay.logs[0] += [line(600 * n, client=address(n)) for n in range(1, 200)]
    relay.logs[1] += [line(60, "/b")]
    relay.run(8 * HOUR, relay.inputs[:1])
    assert relay.closed() == []
    assert all(owner.stage.known < relay.wall - 7 * HOUR * 1000 for owner in relay.shards)
    relay.run(8)
    assert relay.closed()[0]["pages"] == ["/a", "/b"]


def test_an_idle_partition_holds_hits_back_for_a_moment_only():
    relay = Relay([[line(0, "/a"), line(5, "/b")], []], worker={"idle_after": 1})
    relay.run(1)
    assert relay.open() == 0
    relay.run(1)
    assert relay.open() == 1


def test_lines_that_reach_the_partitions_a_moment_apart_are_merged_by_time():
    logs, relay = unkeyed(0), Relay([[], [], []])
    relay.run(8)
    for number, lines in enumerate(logs):
        relay.logs[number] += lines
        relay.run(0.3)
    relay.run(8)
    relay.run(8 * HOUR)
    assert comparable(relay.closed()) == comparable(sessions(*logs))


def test_wall_time_closes_the_tail_once_all_are_quiet_for_the_timeout_and_lateness():
    relay = Relay([[line(0, "/a")], [line(5, "/b")]])
    relay.run(2900)
    assert (relay.open(), relay.closed()) == (1, [])
    relay.run(200)
    assert [session["pages"] for session in relay.closed()] == [["/a", "/b"]]


def test_an_open_tail_finishes_as_a_replay_cuts_it():
    relay = Relay(unkeyed(1))
    relay.run(0.1)
    for owner in relay.shards:
        owner.save()
        relay.learner.stage.hold(owner.successor().stage.finish())
    assert comparable(relay.closed()) == comparable(sessions(*relay.logs))


def test_a_partition_that_is_added_is_waited_for_from_then_on():
    relay = Relay([[line(0, "/a")], []])
    added, relay.inputs, relay.logs = relay.inputs[1], relay.inputs[:1], relay.logs[:1]
    relay.run(8)
    relay.logs.append([line(5, "/b")])
    relay.run(8 * HOUR)
    relay.run(8, [*relay.inputs, added])
    relay.run(8 * HOUR, [*relay.inputs, added])
    assert [session["pages"] for session in relay.closed()] == [["/a", "/b"]]


def test_the_learner_gets_sessions_in_order_of_time_though_a_shard_lags():
    relay = Relay([[line(60 * n, client=address(n)) for n in range(600)]])
    relay.parse(relay.inputs[0])
    for owner in relay.shards:
        assert relay.learner.out == []
        relay.cut(owner)
        relay.gather()
    assert [session["end"] for session in relay.closed()] == [60 * n for n in range(549)]


def test_the_gatherer_stops_waiting_for_a_shard_at_its_bound(monkeypatch):
    monkeypatch.setattr(gatherer, "MAX_VIEWS", 100)
    relay = Relay([[line(60 * n, client=address(n)) for n in range(600)]])
    relay.parse(relay.inputs[0])
    relay.cut(relay.shards[0])
    relay.gather()
    assert len(relay.learner.out[0]) > 100


def test_a_splitter_knows_how_many_hits_wait_for_a_slower_partition():
    relay = Relay([[line(n) for n in range(600)]])
    [owner] = relay.inputs
    clocks = []
    for _ in range(3):
        relay.parse(owner, 200)
        clocks.append(owner.stage.reached)
    assert [owner.stage.lead_over(clock) for clock in [0, *clocks]] == [600, 400, 200, 0]


def test_a_recently_closed_session_is_found_after_a_hand_over():
    relay = Relay([[line(0, "/a")]], shards=1)
    relay.run(8 * HOUR)
    [owner], [closed] = relay.shards, relay.closed()
    owner.save()
    found = owner.successor().stage.sessionizer.find(closed["visitor"], int(closed["id"].split("-")[1]))
    assert (page_lists(found.session), found.open) == ([["/a"]], False)


def test_records_hold_no_address_agent_or_query():
    relay = Relay([[line(0, "/shop?token=hunter2", "203.0.113.77")]])
    relay.run(8 * HOUR)
    sent = b"".join(record for topic in [*relay.hits, relay.sessions] for record in topic)
    assert b"/shop" in sent
    assert not any(secret in sent for secret in (b"203.0.113.77", b"Firefox", b"hunter2"))
