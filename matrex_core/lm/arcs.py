"""Fill a language model's hash table a window at a time, so that it need not fit in memory."""

from collections.abc import Iterable

import numpy as np

from matrex_core.arrays import Array, Offsets
from matrex_core.buckets import Buckets, Dealt, deal
from matrex_core.hashing import FREE, find_slot, home_slot
from matrex_core.jit import kernel
from matrex_core.lm.automaton import new_automaton
from matrex_core.parallel import shard_map
from matrex_core.spill import Column

_, STATE, ARC = (array.dtype for array in new_automaton([0]))
_LEAST_WINDOW, _MOST_WINDOWS = 1 << 17, 256
# A table that is too large for any cache gains little from being sparse.
_LOAD, _LARGE, _LOAD_OF_LARGE = 0.55, 10_000_000, 0.7


class Arcs:
    def __init__(self, count: int) -> None:
        self._size = int(max(min(count, _LARGE) / _LOAD, count / _LOAD_OF_LARGE)) + 2
        window = max(_LEAST_WINDOW, self._size // _MOST_WINDOWS)
        self.bounds = np.append(np.arange(0, self._size, window), self._size)
        self._buckets = Buckets(ARC, self.bounds)

    def add(self, hands: Iterable[Dealt]) -> None:
        """From `by_window`."""
        for dealt in hands:
            self._buckets.add(dealt)

    def table(self) -> Array:
        column, size, late = Column(ARC), self._size, []
        for window, pushed_out in shard_map(lambda bucket: _window(size, *bucket), self._buckets.drain()):
            column.append(window)
            late.append(pushed_out)
        table = column.finish(hot=True)
        for arcs in late:
            _insert(arcs, table)
        return table


def by_window(arcs: Array, bounds: Offsets) -> Dealt:
    return deal(arcs, _homes(arcs, bounds[-1]), bounds)


def _homes(arcs: Array, size: int) -> Offsets:
    homes = np.empty(len(arcs), np.int64)
    _find_homes(arcs, int(size), homes)
    return homes


def _window(size: int, slots: range, arcs: Array) -> tuple[Array, Array]:
    """Its slots, and the arcs that probed past its end."""
    window, homes = np.zeros(len(slots), ARC), _homes(arcs, size) - slots.start
    _place(arcs, homes, window)
    return window, arcs[homes == len(window)]


@kernel
def _find_homes(arcs: Array, size: int, homes: Offsets) -> None:
    for at in range(len(arcs)):
        homes[at] = home_slot(size, arcs[at].key)


@kernel
def _place(arcs: Array, places: Offsets, window: Array) -> None:
    for at in range(len(arcs)):
        slot = places[at]
        while slot < len(window) and window[slot].key != FREE:
            slot += 1
        if slot < len(window):
            window[slot] = arcs[at]
        places[at] = slot


@kernel
def _insert(arcs: Array, table: Array) -> None:
    for at in range(len(arcs)):
        table[find_slot(table, arcs[at].key)] = arcs[at]
