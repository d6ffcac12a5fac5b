"""Number every n-gram of a corpus as a node of a trie. Those that start alike are numbered together."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from matrex_core.arrays import Bytes, Ids, Offsets, offsets_of
from matrex_core.buckets import Buckets, Dealt, deal, shard_size
from matrex_core.errors import InputError
from matrex_core.hashing import LOOKAHEAD
from matrex_core.jit import kernel, prefetch
from matrex_core.ngrams import NO_NODE, Level
from matrex_core.pages import resident
from matrex_core.parallel import parallel_each, parallel_map, shard_map, shards
from matrex_core.spill import Column, append_each, column_of, spilled


class _Part(NamedTuple):
    """A shard's share of a Level."""

    ranks: Ids  # For each of its tokens, the n-gram that starts there, counted within the shard.
    words: Ids
    siblings: Ids


def require_countable(tokens: Ids, vocabulary_size: int, longest: int) -> None:
    if len(tokens) * longest + vocabulary_size >= np.iinfo(np.int32).max:
        raise InputError(
            f"{len(tokens):,} tokens are too many: tokens times n-gram length must stay under 2^31"
        )


def ngram_levels(tokens: Ids, offsets: Offsets, vocabulary_size: int, longest: int) -> Iterator[Level]:
    require_countable(tokens, vocabulary_size, longest)
    size = shard_size(len(tokens))
    runs = [range(start, min(start + size, len(tokens))) for start in range(0, len(tokens), size)]
    unigrams = column_of((tokens[run.start : run.stop] + 1 for run in runs), np.int32)
    yield Level(
        1, unigrams, np.arange(vocabulary_size, dtype=np.int32), np.array([vocabulary_size], np.int32)
    )
    if longest == 1:
        return
    counts, room = np.zeros(vocabulary_size, np.int64), np.empty(len(tokens), np.uint8)
    _survey(tokens, offsets, longest, counts, room)
    bounds = np.array([0, *(words.stop for words in shards(offsets_of(counts), size))])

    def by_first_word(run: range) -> Dealt:
        return deal(np.arange(run.start, run.stop, dtype=np.int32), tokens[run.start : run.stop], bounds)

    starts, sizes = Column(np.int32), []
    levels = [[Column(np.int32) for _ in _Part._fields] for _ in range(1, longest)]
    with resident(tokens):
        buckets = Buckets(np.int32, bounds, parallel_map(by_first_word, runs)).drain()
        for own, parts in shard_map(partial(_number, tokens, room, longest), buckets):
            starts.append(own)
            sizes.append([len(own), *(len(part.words) for part in parts)])
            for columns, part in zip(levels, parts, strict=True):
                append_each(columns, part)
    del room
    first_node, positions, (cuts, *firsts) = (
        1 + vocabulary_size,
        starts.finish(),
        map(offsets_of, np.array(sizes).T),
    )
    for first in firsts:
        ranks, words, siblings = (column.finish() for column in levels.pop(0))
        yield Level(first_node, _in_corpus_order(positions, ranks, cuts, first_node + first), words, siblings)
        first_node += len(words)


def _number(tokens: Ids, room: Bytes, longest: int, bucket: tuple[range, Ids]) -> tuple[Ids, list[_Part]]:
    (first_words, starts), parts = bucket, []
    keys = np.empty((longest, len(starts)), np.int64)
    _read_ahead(tokens, room, starts, keys)
    parents, count = ((keys[0] >> 32) - first_words.start).astype(np.int32), len(first_words)
    for by_word in keys[1:]:
        by_word.sort()  # Each node's children are now met in the order of their words.
        part = _Part(
            np.full(len(starts), NO_NODE, np.int32),
            np.empty(len(starts), np.int32),
            np.zeros(count, np.int32),
        )
        count = _extend(by_word[np.searchsorted(by_word, 0) :], parents, np.zeros(count, np.int32), part)
        parts.append(part._replace(words=part.words[:count]))
        parents = part.ranks
    return starts, parts


def _in_corpus_order(positions: Ids, ranks: Ids, cuts: Offsets, first_nodes: Offsets) -> Ids:
    node_at = np.empty(len(positions), np.int32)
    parallel_each(
        lambda shard: _scatter(positions[shard[0]], ranks[shard[0]], shard[1], node_at),
        zip((slice(*cut) for cut in pairwise(cuts)), first_nodes, strict=False),
    )
    return spilled(node_at)


@kernel
def _survey(tokens: Ids, offsets: Offsets, longest: int, counts: Offsets, room: Bytes) -> None:
    """Count the words, and note the longest n-gram that starts at each token."""
    for line in range(len(offsets) - 1):
        for at in range(offsets[line], offsets[line + 1]):
            counts[tokens[at]] += 1
            room[at] = min(offsets[line + 1] - at, longest)


@kernel
def _read_ahead(tokens: Ids, room: Bytes, starts: Ids, keys: Offsets) -> None:
    """keys[n, i] is the word n places after starts[i], above i. Past the sentence's end, it is negative."""
    for at in range(len(starts)):
        if at + LOOKAHEAD < len(starts):
            prefetch(tokens, np.int64(starts[at + LOOKAHEAD]))
            prefetch(room, np.int64(starts[at + LOOKAHEAD]))
        for ahead in range(len(keys)):
            keys[ahead, at] = (
                np.int64(tokens[starts[at] + ahead]) << 32 | at if ahead < room[starts[at]] else -1
            )


@kernel
def _extend(by_word: Offsets, parents: Ids, marks: Ids, out: _Part) -> int:
    """`marks` holds 1 + each parent's latest word, and then where its children start."""
    for key in by_word:
        word, at = key >> 32, key & 0xFFFFFFFF
        parent = parents[at]
        out.siblings[parent] += marks[parent] != word + 1
        marks[parent], out.ranks[at] = word + 1, out.siblings[parent] - 1
    count = 0
    for parent in range(len(marks)):
        marks[parent], count = count, count + out.siblings[parent]
    for key in by_word:
        at = key & 0xFFFFFFFF
        out.ranks[at] += marks[parents[at]]
        out.words[out.ranks[at]] = key >> 32
    return count


@kernel
def _scatter(positions: Ids, ranks: Ids, first_node: int, node_at: Ids) -> None:
    for at in range(len(positions)):
        node_at[positions[at]] = NO_NODE if ranks[at] == NO_NODE else first_node + ranks[at]
