"""N-grams as the nodes of a trie.

Node 0 is the root and node 1 + w is word w. Each further length follows, in the order of its word ids.
"""

from typing import NamedTuple

import numpy as np

from matrex_core.arrays import Ids
from matrex_core.jit import inline
from matrex_core.spill import Column, column_of

ROOT = 0
NO_NODE = -1
_AT_ONCE = 1 << 20


class Level(NamedTuple):
    """The n-grams of one length."""

    first_node: int
    node_at: Ids  # For each token, the n-gram that starts there; NO_NODE if it would leave the sentence.
    words: Ids  # For each n-gram, its last word.
    siblings: Ids  # For each n-gram of the level before, how many of these extend it.


class Trie(NamedTuple):
    first_child: Ids  # The children of a node are first_child[node]:first_child[node + 1].
    words: Ids


def build_trie(levels: list[Level]) -> Trie:
    first_child, last = Column(np.int32), 1
    first_child.append(np.ones(1))
    for children in (*(level.siblings for level in levels), np.broadcast_to(0, len(levels[-1].words))):
        for start in range(0, len(children), _AT_ONCE):
            first_child.append(ends := last + children[start : start + _AT_ONCE].cumsum())
            last = ends[-1]
    return Trie(first_child.finish(), column_of([np.zeros(1), *(level.words for level in levels)], np.int32))


def depth_of(trie: Trie, node: int) -> int:
    depth, end = 0, ROOT + 1
    while node >= end:
        depth, end = depth + 1, trie.first_child[end]
    return depth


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
