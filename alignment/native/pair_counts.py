"""Expected counts of word pairs, in a hash table that grows."""

import numpy as np

from matrex_core.arrays import Array, Floats, Ids
from matrex_core.hashing import (
    FREE,
    LOOKAHEAD,
    find_slot,
    new_table,
    pair_key,
    prefetch_slot,
    split_pair_keys,
)
from matrex_core.jit import kernel


def empty_slots(entries: int = 0) -> Array:
    return new_table(entries, ("count", np.float64), load=0.4)


class PairCounts:
    def __init__(self, expected_pairs: int = 0) -> None:
        self.slots = empty_slots(max(expected_pairs, 1000))
        self.size = 0

    def add(self, sources: Ids, targets: Ids, counts: Floats) -> None:
        done = 0
        while done < len(counts):
            done, self.size = _add(self.slots, self.size, done, sources, targets, counts)
            if done < len(counts):
                self._rebuild(self.slots[self.slots["key"] != FREE], 2 * self.size)

    def _rebuild(self, entries: Array, room: int) -> None:
        self.slots, self.size = empty_slots(room + 2), 0
        source, target = split_pair_keys(entries["key"])
        self.add(source.astype(np.int32), target.astype(np.int32), entries["count"].astype(np.float32))


@kernel
def _add(slots: Array, size: int, first: int, sources: Ids, targets: Ids, counts: Floats) -> tuple[int, int]:
    """Add counts until the table is two thirds full. Return how far that got, and the table's new size."""
    for at in range(first, len(counts)):
        if 3 * size > 2 * len(slots):
            return at, size
        if at + LOOKAHEAD < len(counts):
            prefetch_slot(slots, pair_key(sources[at + LOOKAHEAD], targets[at + LOOKAHEAD]))
        key = pair_key(sources[at], targets[at])
        slot = slots[find_slot(slots, key)]
        size += slot.key == FREE
        slot.key = key
        slot.count += counts[at]
    return len(counts), size
