"""A queue of slots by deadline. An item is deadline << SLOT_BITS | slot.

New sessions come in order of their deadlines, so they wait in a line, whose front can be fetched ahead of
time. Only those that have been extended, or that came out of order, need a heap, which stays small.
"""

from typing import NamedTuple, Self

import numpy as np

from clickflock.batches import State
from clickflock.compiled import Ints, inline
from clickflock.compiled.heap import pop, push
from clickflock.compiled.memory import unsigned

SLOT_BITS = 26
SLOT_MASK = (1 << SLOT_BITS) - 1
_NEVER = 1 << 62
_FRONT, _BACK, _HEAP, _FIRST = range(4)


class Deadlines(NamedTuple):
    line: Ints
    heap: Ints
    n: Ints
    """Where the line begins and ends, the heap's size, and the earliest item."""

    @classmethod
    def new(cls, most: int) -> Self:
        return cls(np.empty(2 * most + 2, np.int64), np.empty(most, np.int64), np.array([0, 0, 0, _NEVER]))

    def state(self) -> State:
        front, back, heap, first = self.n.tolist()
        return {"line": self.line[front:back].copy(), "heap": self.heap[:heap].copy(), "first": first}

    def restore(self, state: State) -> None:
        line, heap = state["line"], state["heap"]
        self.line[: len(line)], self.heap[: len(heap)] = line, heap
        self.n[:] = 0, len(line), len(heap), state["first"]


@inline
def size(queue: Deadlines) -> int:
    return int(queue.n[_BACK] - queue.n[_FRONT] + queue.n[_HEAP])


@inline
def first(queue: Deadlines) -> int:
    """An item with the earliest deadline. The queue must not be empty."""
    return int(queue.n[_FIRST])


@inline
def in_line(queue: Deadlines, place: int) -> int:
    """The slot this far behind the line's front, or 0."""
    at = queue.n[_FRONT] + place
    return int(queue.line[unsigned(at)] & SLOT_MASK) if at < queue.n[_BACK] else 0


@inline
def _find_first(queue: Deadlines) -> None:
    n = queue.n
    waiting = queue.line[unsigned(n[_FRONT])] if n[_FRONT] < n[_BACK] else _NEVER
    n[_FIRST] = min(waiting, queue.heap[0] if n[_HEAP] else _NEVER)


@inline
def add(queue: Deadlines, deadline: int, slot: int, is_new: bool) -> None:
    n, item = queue.n, deadline << SLOT_BITS | slot
    if is_new and (n[_FRONT] == n[_BACK] or deadline >= queue.line[unsigned(n[_BACK] - 1)] >> SLOT_BITS):
        queue.line[unsigned(n[_BACK])] = item
        n[_BACK] += 1
    else:
        push(queue.heap, n[_HEAP], item)
        n[_HEAP] += 1
    _find_first(queue)


@inline
def remove_first(queue: Deadlines) -> None:
    n = queue.n
    if n[_HEAP] and queue.heap[0] == n[_FIRST]:
        pop(queue.heap, n[_HEAP])
        n[_HEAP] -= 1
    else:
        front = n[_FRONT] = n[_FRONT] + 1
        if 2 * front >= n[_BACK]:
            for at in range(n[_BACK] - front):
                queue.line[unsigned(at)] = queue.line[unsigned(front + at)]
            n[_FRONT], n[_BACK] = 0, n[_BACK] - front
    _find_first(queue)
