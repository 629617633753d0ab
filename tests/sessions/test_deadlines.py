import random

import numba
import pytest

from clickflock.sessions import deadlines
from clickflock.sessions.deadlines import SLOT_BITS, SLOT_MASK, Deadlines

add = numba.njit(lambda *args: deadlines.add(*args))


@numba.njit
def take(queue):
    item = deadlines.first(queue)
    deadlines.remove_first(queue)
    return item


@pytest.mark.parametrize("disorder", [0, 5, 1000])
def test_slots_leave_by_deadline_however_they_came_and_across_restarts(disorder):
    draw, queue, expected = random.Random(disorder), Deadlines.new(50), {}
    for slot in range(1, 5000):
        if len(expected) == 50 or (expected and draw.random() < 0.48):
            item, earliest = take(queue), min(expected.values())
            assert expected.pop(item & SLOT_MASK) == item >> SLOT_BITS == earliest
        else:
            expected[slot] = slot // 8 + draw.randint(0, disorder)
            add(queue, expected[slot], slot, draw.random() < 0.8)
        if draw.random() < 0.01:
            state, queue = queue.state(), Deadlines.new(50)
            queue.restore(state)
