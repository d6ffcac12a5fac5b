"""Array types, and ragged arrays: flat values whose row i spans offsets[i]:offsets[i + 1]."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Flags = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Ids = NDArray[np.int32]
Offsets = NDArray[np.int64]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]


def offsets_of(lengths: ArrayLike) -> Offsets:
    lengths = np.asarray(lengths)
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:], dtype=np.int64)
    return offsets


def union(*arrays: ArrayLike) -> Array:
    """Their distinct values, ascending. For integers, NumPy's own hash them, which is far slower."""
    values = np.sort(np.concatenate(arrays, axis=None))
    return np.concatenate([values[:1], values[1:][values[1:] != values[:-1]]])


def row_of_each(offsets: Array) -> Ids:
    """The row to which each value belongs."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def gather_ranges(starts: Array, lengths: Array) -> tuple[Offsets, Offsets]:
    """Every index of the given ranges, one range after another, and the offsets that divide them."""
    offsets = offsets_of(lengths)
    indices = np.repeat(starts - offsets[:-1], lengths)
    indices += np.arange(offsets[-1])
    return indices, offsets


def gather_rows(offsets: Array, rows: Array) -> tuple[Offsets, Offsets]:
    """The indices of the values in `rows` (numbers or a mask), and the offsets that divide them."""
    starts = offsets[:-1][rows]
    return gather_ranges(starts, offsets[1:][rows] - starts)


def row_sums(values: Array, offsets: Array) -> Array:
    totals = np.concatenate([np.zeros(1, values.dtype), values]).cumsum()
    return np.diff(totals[offsets])


def join_offsets(parts: list[Offsets]) -> Offsets:
    return offsets_of(np.concatenate([np.diff(part) for part in parts]))


def all_pairs(first: tuple[Array, Array], second: tuple[Array, Array]) -> tuple[Offsets, Offsets, Offsets]:
    """Both are starts and lengths of ranges. Pair every index of each range with every index of its
    fellow."""
    rank, offsets = gather_ranges(np.zeros(len(first[0]), np.int64), first[1] * second[1])
    origin = row_of_each(offsets)
    down, across = np.divmod(rank, first[1][origin])
    return first[0][origin] + across, second[0][origin] + down, offsets
