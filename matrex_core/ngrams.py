"""Number every n-gram of a corpus, in linear time, as the nodes of a trie.

Node 0 is the root and node 1 + w is word w. Each further length follows, in the order of its word ids.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from matrex_core.arrays import Ids, Offsets, offsets_of
from matrex_core.errors import InputError
from matrex_core.hashing import LOOKAHEAD
from matrex_core.jit import inline, kernel, prefetch

ROOT = 0
NO_NODE = -1


class Level(NamedTuple):
    """The n-grams of one length."""

    first_node: int
    node_at: Ids  # For each token, the n-gram that starts there; NO_NODE if it would leave the sentence.
    words: Ids  # For each n-gram, its last word.
    siblings: Ids  # For each n-gram of the level before, how many of these extend it.


class Trie(NamedTuple):
    first_child: Ids  # The children of a node are first_child[node]:first_child[node + 1].
    words: Ids


def ngram_levels(tokens: Ids, offsets: Offsets, vocabulary_size: int, longest: int) -> Iterator[Level]:
    if len(tokens) * longest + vocabulary_size >= np.iinfo(np.int32).max:
        raise InputError(
            f"{len(tokens):,} tokens are too many: tokens times n-gram length must stay under 2^31"
        )
    level = Level(
        1, tokens + 1, np.arange(vocabulary_size, dtype=np.int32), np.array([vocabulary_size], np.int32)
    )
    yield level
    continues = np.ones(len(tokens) + 1, bool)
    continues[offsets] = False
    positions = np.flatnonzero(continues)
    # Visiting last words in order meets each node's children sorted, so no level needs a sort of its own.
    by_word = np.sort(tokens[positions].astype(np.int64) << 32 | positions)
    for length in range(2, longest + 1):
        node_at = np.full(len(tokens), NO_NODE, np.int32)
        tally = np.zeros((len(level.words), 2), np.int32)
        _rank_children(by_word, length, level, node_at, tally)
        siblings = tally[:, 0].copy()
        starts = offsets_of(siblings)
        longer = Level(level.first_node + len(level.words), node_at, np.empty(starts[-1], np.int32), siblings)
        _number_children(tokens, length, level, starts, longer)
        yield (level := longer)


def build_trie(levels: list[Level]) -> Trie:
    children = [*(level.siblings for level in levels), np.zeros(len(levels[-1].words), np.int32)]
    first_child = np.concatenate([np.ones(1, np.int32), *children]).cumsum(dtype=np.int32)
    return Trie(first_child, np.concatenate([np.zeros(1, np.int32), *(level.words for level in levels)]))


@inline
def find_child(trie: Trie, node: int, word: int) -> int:
    low, end = trie.first_child[node], trie.first_child[node + 1]
    high = end
    while low < high:
        middle = (low + high) >> 1
        if trie.words[middle] < word:
            low = middle + 1
        else:
            high = middle
    return low if low < end and trie.words[low] == word else NO_NODE


@kernel
def _rank_children(by_word: Offsets, length: int, shorter: Level, rank_at: Ids, tally: Ids) -> None:
    """Rank each n-gram among its siblings. A parent's tally is its children so far, and 1 + the last word."""
    for at in range(len(by_word)):
        if at + 2 * LOOKAHEAD < len(by_word):
            later = (by_word[at + 2 * LOOKAHEAD] & 0xFFFFFFFF) - length + 1
            prefetch(shorter.node_at, later)
            prefetch(rank_at, later)
            sooner = max((by_word[at + LOOKAHEAD] & 0xFFFFFFFF) - length + 1, 0)
            prefetch(tally, 2 * (shorter.node_at[sooner] - shorter.first_node))
        word, start = by_word[at] >> 32, (by_word[at] & 0xFFFFFFFF) - length + 1
        if start >= 0 and shorter.node_at[start] != NO_NODE:
            parent = shorter.node_at[start] - shorter.first_node
            tally[parent, 0] += tally[parent, 1] != word + 1
            tally[parent, 1] = word + 1
            rank_at[start] = tally[parent, 0] - 1


@kernel
def _number_children(tokens: Ids, length: int, shorter: Level, starts: Offsets, level: Level) -> None:
    for start in range(len(tokens)):
        if level.node_at[start] != NO_NODE:
            index = starts[shorter.node_at[start] - shorter.first_node] + level.node_at[start]
            level.words[index] = tokens[start + length - 1]
            level.node_at[start] = level.first_node + index
