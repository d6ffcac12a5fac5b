"""One binary max-heap, in an array of ENTRY records. The caller keeps its size."""

import numpy as np
from numba import int64, uint64

from matrex_core.arrays import Array
from matrex_core.jit import inline

ENTRY = np.dtype([("priority", np.float64), ("item", np.int64)], align=True)


@inline
def put(heap: Array, at: int, priority: float, item: int) -> None:
    entry = heap[uint64(at)]
    entry.priority = priority
    entry.item = item


@inline
def push(heap: Array, size: int, priority: float, item: int) -> int:
    """Add an item and return the new size."""
    at = size
    while at > 0:
        parent = heap[uint64((at - 1) >> 1)]
        if parent.priority >= priority:
            break
        put(heap, at, parent.priority, parent.item)
        at = (at - 1) >> 1
    put(heap, at, priority, item)
    return size + 1


@inline
def sink(heap: Array, size: int, at: int, priority: float, item: int) -> None:
    """Replace the entry at `at` by one that is no better."""
    while 2 * at + 1 < size:
        child = 2 * at + 1
        right = min(child + 1, size - 1)
        child += heap[uint64(right)].priority > heap[uint64(child)].priority
        larger = heap[uint64(child)]
        if larger.priority <= priority:
            break
        put(heap, at, larger.priority, larger.item)
        at = child
    put(heap, at, priority, item)


@inline
def drop_top(heap: Array, size: int) -> int:
    """Remove heap[0] and return the new size."""
    sink(heap, size - 1, int64(0), heap[size - 1].priority, heap[size - 1].item)
    return size - 1


@inline
def heapify(heap: Array, size: int) -> None:
    for at in range(size // 2 - 1, -1, -1):
        sink(heap, size, at, heap[at].priority, heap[at].item)
