"""Sorting more records than fit in memory: deal them into ranges of keys, then take one range at a time."""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba import int64
from numpy.typing import DTypeLike

from matrex_core.arrays import Array, Ids, Offsets
from matrex_core.jit import kernel
from matrex_core.memory import memory_budget
from matrex_core.spill import Column


class Dealt(NamedTuple):
    records: Array
    offsets: Offsets  # Bucket b has records[offsets[b]:offsets[b + 1]], in the order that they came in.


def shard_size(records: int) -> int:
    """Every shard deals to every bucket, so their size must grow for the number of pieces to stay linear."""
    return max(100_000, 40 * math.isqrt(records))


def deal(records: Array, keys: Array, bounds: Offsets) -> Dealt:
    """Bucket b takes the keys from bounds[b] up to bounds[b + 1]."""
    if len(bounds) == 2:
        return Dealt(records, np.array([0, len(records)]))
    dealt, buckets = (
        Dealt(np.empty_like(records), np.zeros(len(bounds), np.int64)),
        np.empty(len(keys), np.int32),
    )
    _find_buckets(keys.astype(np.int64), bounds, buckets, dealt.offsets)
    _move(records, buckets, dealt.offsets[:-1].copy(), dealt.records)
    return dealt


class Buckets:
    def __init__(self, dtype: DTypeLike, bounds: Offsets, hands: Iterable[Dealt] = ()) -> None:
        limit = min(memory_budget() // 16, 256 << 20) // (len(bounds) - 1)
        self._columns = [(range(*keys), Column(dtype, limit)) for keys in pairwise(bounds.tolist())]
        for dealt in hands:
            self.add(dealt)

    def __len__(self) -> int:
        return sum(len(column) for _, column in self._columns)

    def add(self, dealt: Dealt) -> None:
        for (_, column), (start, end) in zip(self._columns, pairwise(dealt.offsets.tolist()), strict=True):
            if start < end:
                column.append(dealt.records[start:end])

    def drain(self) -> Iterator[tuple[range, Array]]:
        """Each bucket's keys and records, once. Its file goes when they have been used."""
        while self._columns:
            keys, column = self._columns.pop(0)
            yield keys, column.finish()


def in_order(records: Array, order: Array) -> Array:
    """As opaque bytes: NumPy would copy records field by field."""
    return records.view(f"V{records.itemsize}").take(order).view(records.dtype)


def distinct_keys(shards: Iterable[tuple[Offsets, Offsets]]) -> tuple[Offsets, Offsets]:
    """Merge ascending keys with their counts, such as `np.unique` gives."""
    held, size = [(np.zeros(0, np.int64), np.zeros(0, np.int64))], 0
    for shard in shards:
        held.append(shard)
        if (size := size + len(shard[0])) > len(held[0][0]) + 1_000_000:
            held, size = [_merged(held)], 0
    return held[-1] if len(held) == 2 and not len(held[0][0]) else _merged(held)


def _merged(parts: list[tuple[Offsets, Offsets]]) -> tuple[Offsets, Offsets]:
    keys = np.concatenate([keys for keys, _ in parts])
    order = np.argsort(keys, kind="stable")  # It merges runs.
    keys = keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    return keys[starts], np.add.reduceat(np.concatenate([counts for _, counts in parts])[order], starts)


@kernel
def _find_buckets(keys: Offsets, bounds: Offsets, buckets: Ids, offsets: Offsets) -> None:
    for at in range(len(keys)):
        low, size = int64(0), len(bounds) - 1
        while size > 1:  # Without a branch, which would be mispredicted every other time.
            half = size >> 1
            low, size = low + half * (bounds[low + half] <= keys[at]), size - half
        buckets[at] = low
        offsets[low + 1] += 1
    for bucket in range(1, len(offsets)):
        offsets[bucket] += offsets[bucket - 1]


@kernel
def _move(records: Array, buckets: Ids, cursors: Offsets, out: Array) -> None:
    for at in range(len(records)):
        out[cursors[buckets[at]]] = records[at]
        cursors[buckets[at]] += 1
