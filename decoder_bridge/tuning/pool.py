"""The distinct hypotheses that tuning has met so far."""

from typing import NamedTuple

import numpy as np
from numba import uint64

from matrex_core.arrays import Array, Doubles, Floats, Offsets, offsets_of, row_of_each
from matrex_core.hashing import FREE, find_slot, mix, new_table
from matrex_core.jit import inline, kernel, vectorised
from matrex_core.spill import spilled


class Pool(NamedTuple):
    """A column for each hypothesis, so that scoring them all runs in vector lanes."""

    offsets: Offsets  # Sentence i has hypotheses offsets[i]:offsets[i + 1].
    features: Floats
    statistics: Floats

    @classmethod
    def of(cls, offsets: Offsets, features: Floats, statistics: Floats) -> "Pool":
        return cls(offsets, np.ascontiguousarray(features.T), np.ascontiguousarray(statistics.T))

    @property
    def size(self) -> int:
        return int(self.offsets[-1])

    def merge(self, other: "Pool") -> "Pool":
        is_new = np.ones(other.size, bool)
        table = new_table(int(np.diff(self.offsets + other.offsets).max()))
        _mark_new(
            self.offsets,
            self.features.view(np.int32),
            other.offsets,
            other.features.view(np.int32),
            table,
            is_new,
        )
        places = self.offsets[1:][row_of_each(other.offsets)[is_new]]
        is_old = np.insert(np.ones(self.size, bool), places, False)
        merged = Pool(
            self.offsets + offsets_of(is_new)[other.offsets],
            *(np.empty((len(rows), len(is_old)), np.float32) for rows in self[1:]),
        )
        for out, old, new in zip(merged[1:], self[1:], other[1:], strict=True):
            _interleave(is_old, old, np.ascontiguousarray(new[:, is_new]), out)
        return merged

    def set_aside(self) -> "Pool":
        """On disk if it is large, since decoding has no use for it."""
        return Pool(self.offsets, spilled(self.features), spilled(self.statistics))

    def totals(self, weights: Doubles) -> Doubles:
        """The summed statistics of the hypotheses that `weights` rank first."""
        totals = np.zeros(len(self.statistics))
        _sum_best(self, weights, self.scratch(), totals)
        return totals

    def scratch(self) -> Floats:
        """Room for a number for each hypothesis of any one sentence."""
        return np.empty(np.diff(self.offsets).max(), np.float32)


@vectorised
def weigh(rows: Floats, weights: Doubles, first: int, end: int, out: Floats) -> None:
    """The weighted sum of `rows` for each of the columns first:end."""
    for at in range(end - first):
        out[at] = 0
    for row in range(len(rows)):
        values, weight = rows[row, first:end], np.float32(weights[row])
        for at in range(end - first):
            out[at] += weight * values[at]


@inline
def best_of(scores: Floats, count: int) -> int:
    best, highest = 0, scores[0]
    for at in range(count):
        if scores[at] > highest:
            best, highest = at, scores[at]
    return best


@kernel
def _sum_best(pool: Pool, weights: Doubles, scores: Floats, totals: Doubles) -> None:
    for sentence in range(len(pool.offsets) - 1):
        first, end = pool.offsets[sentence], pool.offsets[sentence + 1]
        weigh(pool.features, weights, first, end, scores)
        best = first + best_of(scores, end - first)
        for statistic in range(len(totals)):
            totals[statistic] += pool.statistics[statistic, best]


@kernel
def _mark_new(
    old_offsets: Offsets, old: Array, new_offsets: Offsets, new: Array, table: Array, is_new: Array
) -> None:
    """Hypotheses with the same features are one to any weights."""
    for sentence in range(len(old_offsets) - 1):
        for slot in range(len(table)):
            table[slot].key = FREE
        for bits, offsets, fresh in ((old, old_offsets, False), (new, new_offsets, True)):
            for at in range(offsets[sentence], offsets[sentence + 1]):
                key = 0
                for feature in range(len(bits)):
                    key = key * 1_000_003 + bits[feature, uint64(at)]
                slot = find_slot(table, mix(key, sentence))
                if fresh:
                    is_new[at] = table[slot].key == FREE
                table[slot].key = mix(key, sentence)


@kernel
def _interleave(is_old: Array, old: Floats, new: Floats, out: Floats) -> None:
    for row in range(len(out)):
        taken = 0
        for at in range(len(is_old)):
            out[row, at] = old[row, uint64(taken)] if is_old[at] else new[row, uint64(at - taken)]
            taken += is_old[at]
