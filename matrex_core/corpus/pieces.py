"""Long token arrays a piece at a time, so that no temporary is as long as the corpus."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from matrex_core.arrays import Array, Flags, Ids, Offsets, gather_rows
from matrex_core.parallel import shards
from matrex_core.spill import Column, column_of, give_back

Part = tuple[Array, Offsets]  # The tokens of some lines, and their offsets from 0.
TOKENS_AT_ONCE = 1 << 18


def is_short(tokens: Array) -> bool:
    return len(tokens) <= TOKENS_AT_ONCE


def line_runs(offsets: Array) -> Iterator[slice]:
    """Runs of whole lines, at least one. Mapped pages are given back between them."""
    if offsets[-1] <= TOKENS_AT_ONCE:
        yield slice(0, len(offsets) - 1)
        return
    for run in shards(offsets, TOKENS_AT_ONCE):
        yield slice(run.start, run.stop)
        give_back()


def part_of(tokens: Array, offsets: Offsets, lines: slice) -> Part:
    own = offsets[lines.start : lines.stop + 1]
    return tokens[own[0] : own[-1]], own - own[0] if own[0] else own


def replaced_tokens(part: Part, starts: Offsets) -> Part:
    """The same lines, with the numbers starts[t]:starts[t + 1] in place of each token t."""
    indices, token_starts = gather_rows(starts, part[0])
    return indices, token_starts[part[1]]


def joined_parts(parts: Iterable[Part]) -> Part:
    """The tokens go to disk if there are many."""
    remaining = iter(parts)
    if len(first := list(islice(remaining, 2))) == 1:
        return first[0]
    tokens, ends = Column(np.int32), [np.zeros(1, np.int64)]
    for own, offsets in chain(first, remaining):
        ends.append(offsets[1:] + len(tokens))
        tokens.append(own)
    return tokens.finish(), np.concatenate(ends)


def joined_columns(rows: Iterable[Sequence[Array]]) -> tuple[Array, ...]:
    """Each row has the next piece of every column. Long ones go to disk."""
    columns: list[Column] = []
    for row in rows:
        columns = columns or [Column(piece.dtype) for piece in row]
        for column, piece in zip(columns, row, strict=True):
            column.append(piece)
    return tuple(column.finish() for column in columns)


def looked_up(table: Ids, ids: Array) -> Ids:
    """`table[ids]`, on disk if there are many."""
    if is_short(ids):
        return table[ids]
    return column_of((table.take(ids[piece]) for piece in _pieces(ids)), np.int32)


def in_use(ids: Array, count: int) -> Flags:
    used = np.zeros(count, bool)
    for piece in _pieces(ids):
        used[ids[piece]] = True
    return used


def occurrences(ids: Array, count: int, where: Flags | None = None) -> Offsets:
    counts = np.zeros(count, np.int64)
    for piece in _pieces(ids):
        np.add.at(counts, ids[piece] if where is None else ids[piece][where[piece]], 1)
    return counts


def evenly_sampled(ids: Array, where: Flags, most: int) -> Array:
    """Every so many of `ids[where]`, from the first on."""
    step = 1 + sum(int(np.count_nonzero(where[piece])) for piece in _pieces(ids)) // most
    sample, passed = [ids[:0]], 0
    for piece in _pieces(ids):
        own = ids[piece][where[piece]]
        sample.append(own[-passed % step :: step].copy())
        passed += len(own)
    return np.concatenate(sample)


def _pieces(ids: Array) -> Iterator[slice]:
    for start in range(0, len(ids), TOKENS_AT_ONCE):
        if start:
            give_back()
        yield slice(start, start + TOKENS_AT_ONCE)
