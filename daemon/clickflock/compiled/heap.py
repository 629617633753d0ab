"""A min-heap of integers below 2^61 in an array, whose size the caller keeps.

A node has four children, which halves the loads that must wait for each other.
"""

from clickflock.compiled import Ints, inline
from clickflock.compiled.memory import unsigned


@inline
def push(heap: Ints, size: int, item: int) -> None:
    at = size
    while at and heap[unsigned(at - 1 >> 2)] > item:
        heap[unsigned(at)] = heap[unsigned(at - 1 >> 2)]
        at = at - 1 >> 2
    heap[unsigned(at)] = item


@inline
def pop(heap: Ints, size: int) -> int:
    """Remove and return the least item. The hole sinks to a leaf, and the last item rises from there."""
    least, at, last = heap[0], 0, size - 1
    while 4 * at < last:
        best = heap[unsigned(4 * at + 1)] << 2  # with the child's number in the low bits, to need no branch
        for child in range(1, 4):
            best = min(best, heap[unsigned(min(4 * at + 1 + child, last))] << 2 | child)
        heap[unsigned(at)] = best >> 2
        at = 4 * at + 1 + (best & 3)
    push(heap, at, heap[last])
    return int(least)
