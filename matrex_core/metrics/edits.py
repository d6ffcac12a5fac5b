"""TER's count of edits (Snover et al. 2006), with the limits and tie-breaks that sacreBLEU gives it.

Blocks of the hypothesis are shifted greedily for as long as that lowers its edit distance to the reference.
A shift changes only the words that it spans, so it is judged by refilling their rows alone, between a table
filled from the start and one filled from the end.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from matrex_core.arrays import Ids
from matrex_core.jit import inline, kernel

_LONGEST_BLOCK, _FARTHEST_SHIFT, _MOST_SHIFTS_TRIED, _BEAM = 10, 50, 1000, 25
_OUTSIDE = 1 << 29


class _Table(NamedTuple):
    """Edit distances from the first i words to the first j of the reference, in a band along the diagonal."""

    words: Ids
    reference: Ids
    band: Ids  # Row i has the columns band[i, 0]:band[i, 1].
    costs: Ids  # [i, j - band[i, 0]]


class _Path(NamedTuple):
    """What the cheapest edits do. Errors are counted up to each position."""

    word_errors: Ids
    reference_errors: Ids
    consumed: Ids  # How many words are used up with the first j of the reference.


def count_edits(hypothesis: Sequence[str], reference: Sequence[str]) -> int:
    """Insertions, deletions, substitutions and shifts."""
    rows, columns = len(hypothesis), len(reference)
    if not rows or not columns:
        return rows + columns
    ids = {word: at for at, word in enumerate(reference)}
    words, wanted = [ids.get(word, -1) for word in hypothesis], [ids[word] for word in reference]
    slope = columns / rows
    beam = math.ceil(slope / 2 + _BEAM) if slope > 2 * _BEAM else _BEAM  # Rows must touch.
    return _count(
        np.array([words] * 3, np.int32),
        np.array([wanted, wanted[::-1]], np.int32),
        beam,
        np.empty((2, rows + 1, 2), np.int32),
        np.empty((3, rows + 1, min(3 * beam, columns + 1)), np.int32),
        np.zeros((3, max(rows, columns) + 1), np.int32),
        np.empty((_MOST_SHIFTS_TRIED, 3), np.int32),
    )


@kernel
def _count(words: Ids, references: Ids, beam: int, bands: Ids, costs: Ids, marks: Ids, shifts: Ids) -> int:
    ahead = _Table(words[0], references[0], bands[0], costs[0])
    behind = _Table(words[1], references[1], bands[1], costs[1])  # Of both lines reversed.
    trial = _Table(words[2], references[0], bands[0], costs[2])
    path = _Path(marks[0], marks[1], marks[2])
    rows, made, tried = len(ahead.words), 0, 0
    _lay_bands(ahead, behind, beam)
    while True:
        _fill(ahead, 0, rows)
        distance = _cost(ahead, rows, len(ahead.reference))
        _trace(ahead, path)
        found = _list_shifts(ahead, path, shifts[tried:])
        tried += found
        if not found or tried == len(shifts):  # The round that reaches the limit is void.
            return made + distance
        for at in range(rows):
            behind.words[at] = ahead.words[rows - 1 - at]
        _fill(behind, 0, rows)
        best = (distance, -_OUTSIDE, 0, 0)  # Ties go to the longest block, then to the earliest places.
        for at in range(tried - found, tried):
            start, length, target = int64(shifts[at, 0]), int64(shifts[at, 1]), int64(shifts[at, 2])
            first, last = _shift(ahead.words, start, length, target, trial.words)
            rank = (_distance_with(trial, first, last, ahead, behind), -length, start, target)
            best = rank if rank < best else best
        if best[0] == distance:
            return made + distance
        first, last = _shift(ahead.words, best[2], -best[1], best[3], trial.words)
        for at in range(first, last):
            ahead.words[at] = trial.words[at]
        made += 1


@inline
def _lay_bands(ahead: _Table, behind: _Table, beam: int) -> None:
    rows, end = len(ahead.words), len(ahead.reference) + 1
    for i in range(rows + 1):
        middle = int(max(i, 1) * ((end - 1) / rows))
        start, stop = max(middle - beam, 0) if i else 0, min(middle + beam, end)
        ahead.band[i, 0], ahead.band[i, 1] = start, stop
        behind.band[rows - i, 0], behind.band[rows - i, 1] = end - stop, end - start
    for j in range(ahead.costs.shape[1]):
        ahead.costs[0, j] = behind.costs[0, j] = j


@inline
def _cost(table: _Table, i: int, j: int) -> int:
    start = table.band[i, 0]
    return int64(table.costs[i, uint64(j - start)]) if start <= j < table.band[i, 1] else _OUTSIDE


@inline
def _fill(table: _Table, first: int, last: int) -> None:
    """The rows after `first`, up to and including `last`."""
    for i in range(first, last):
        word, start, left = table.words[i], int64(table.band[i + 1, 0]), _OUTSIDE
        corner = _cost(table, i, start - 1)
        for j in range(start, table.band[i + 1, 1]):
            above = _cost(table, i, j)
            left = min(min(corner + (word != table.reference[j - 1]), above + 1), left + 1)
            table.costs[i + 1, uint64(j - start)], corner = left, above


@inline
def _trace(table: _Table, path: _Path) -> None:
    """Of equal steps, pairing two words comes first, and then dropping one of the hypothesis."""
    i, j = len(table.words), len(table.reference)
    while i or j:
        cost = _cost(table, i, j)
        wrong = i == 0 or j == 0 or table.words[i - 1] != table.reference[j - 1]
        paired = i > 0 and cost == _cost(table, i - 1, j - 1) + wrong
        dropped = not paired and i > 0 and cost == _cost(table, i - 1, j) + 1
        if not dropped:
            path.reference_errors[j], path.consumed[j] = wrong or not paired, i
            j -= 1
        if paired or dropped:
            path.word_errors[i] = wrong or dropped
            i -= 1
    for i in range(len(table.words)):
        path.word_errors[i + 1] += path.word_errors[i]
    for j in range(len(table.reference)):
        path.reference_errors[j + 1] += path.reference_errors[j]


@inline
def _list_shifts(table: _Table, path: _Path, out: Ids) -> int:
    """Start, length and target of blocks that are wrong where they stand and wanted somewhere else."""
    rows, columns, found = len(table.words), len(table.reference), 0
    for i in range(rows):
        for j in range(max(i - _FARTHEST_SHIFT, 0), min(i + _FARTHEST_SHIFT + 1, columns)):
            for length in range(1, min(_LONGEST_BLOCK, rows - i, columns - j) + 1):
                if table.words[i + length - 1] != table.reference[j + length - 1]:
                    break
                if (
                    path.word_errors[i + length] == path.word_errors[i]
                    or path.reference_errors[j + length] == path.reference_errors[j]
                    or i < path.consumed[j + 1] <= i + length
                ):
                    continue
                for at in range(j, j + length + 1):
                    if at == j or path.consumed[at] != path.consumed[at - 1]:
                        out[found, 0], out[found, 1], out[found, 2] = i, length, path.consumed[at]
                        found += 1
                        if found == len(out):
                            return found
    return found


@inline
def _shift(words: Ids, start: int, length: int, target: int, out: Ids) -> tuple[int, int]:
    """Write the span that the shift changes, and return it."""
    place = min(target if target <= start + length else target - length, len(words) - length)
    first, last = min(start, place), max(start, place) + length
    turn = start - first if place < start else length
    for at in range(first, last):
        out[at] = words[at + turn if at + turn < last else at + turn - last + first]
    return first, last


@inline
def _distance_with(trial: _Table, first: int, last: int, ahead: _Table, behind: _Table) -> int:
    """The edit distance if the words first:last are those of `trial`."""
    for at in range(trial.costs.shape[1]):
        trial.costs[first, at] = ahead.costs[first, at]
    _fill(trial, first, last)
    least, rest = _OUTSIDE, len(trial.words) - last
    for j in range(trial.band[last, 0], trial.band[last, 1]):
        least = min(least, _cost(trial, last, j) + _cost(behind, rest, len(trial.reference) - j))
    return least
