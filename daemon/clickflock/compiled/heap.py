"""A binary min-heap of integers in an array, whose size the caller keeps."""

from clickflock.compiled import Ints, inline


@inline
def push(heap: Ints, size: int, item: int) -> None:
    at = size
    while at and heap[(at - 1) >> 1] > item:
        heap[at] = heap[(at - 1) >> 1]
        at = (at - 1) >> 1
    heap[at] = item


@inline
def pop(heap: Ints, size: int) -> int:
    """Remove and return the least item."""
    least, at = heap[0], 0
    while 2 * at + 2 < size:
        child = 2 * at + 1 + (heap[2 * at + 2] < heap[2 * at + 1])
        heap[at], at = heap[child], child
    push(heap, at, heap[size - 1])
    return int(least)
