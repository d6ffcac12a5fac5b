"""One open-addressed hash table: an array of records whose int64 field `key` is 0 in a free slot.

Saved language models hold such tables, so where a key lands is part of the model format.
"""

from typing import Any

import numpy as np
from numba import int64, uint64

from matrex_core.arrays import Array
from matrex_core.damage import DAMAGED
from matrex_core.errors import ModelError
from matrex_core.jit import inline, prefetch

FREE = 0
# How many keys ahead a loop should ask for slots, so that they arrive from memory in time.
LOOKAHEAD = 16
# Up to a load of 0.9, only a damaged table has so many slots in a row without a free one.
_LONGEST_RUN = 1 << 16
_GOLDEN: Any = np.uint64(0x9E3779B97F4A7C15)


def new_table(entries: int, *fields: tuple[str, type], load: float = 0.5) -> Array:
    """A table with room for `entries` keys. It does not grow."""
    return np.zeros(int(entries / load) + 2, np.dtype([("key", np.int64), *fields], align=True))


@inline
def pair_key(first: int, second: int) -> int:
    """A key for two non-negative 32-bit numbers."""
    return (int64(first) + 1) << 32 | second


def split_pair_keys(keys: Array) -> tuple[Array, Array]:
    return (keys >> 32) - 1, keys & 0xFFFFFFFF


@inline
def _scramble(bits: int) -> int:
    bits *= _GOLDEN
    return (bits ^ bits >> uint64(32)) * _GOLDEN


@inline
def mix(seed: int, value: int) -> int:
    """Fold a value into a running 64-bit hash. The result is never FREE."""
    return int64(_scramble(_scramble(uint64(seed)) + uint64(value)) | uint64(1))


@inline
def home_slot(slots: int, key: int) -> int:
    return int64((_scramble(uint64(key)) >> uint64(32)) * uint64(slots) >> uint64(32))


@inline
def find_slot(slots: Array, key: int) -> int:
    """The slot that holds `key`, or else the free one where it belongs."""
    at, left = home_slot(len(slots), key), int64(_LONGEST_RUN)
    while True:
        found = slots[uint64(at)].key
        if found == key or found == FREE:
            return at
        at, left = at + 1 if at + 1 < len(slots) else 0, left - 1
        if not left:
            raise ModelError(DAMAGED)


@inline
def prefetch_slot(slots: Array, key: int) -> None:
    prefetch(slots, home_slot(len(slots), key))
