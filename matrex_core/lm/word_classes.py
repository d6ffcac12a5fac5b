"""Word classes by the exchange algorithm (Kneser and Ney 1993).

Each word in turn moves to the class that most raises the likelihood of a class bigram model. With
f(n) = n ln n, that is the sum of f over class bigram counts, less twice its sum over class counts.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import uint64

from matrex_core.arrays import Doubles, Ids, Offsets, offsets_of
from matrex_core.buckets import distinct_keys
from matrex_core.corpus.side import Sentences, Side, as_side
from matrex_core.errors import require_range
from matrex_core.jit import inline, kernel
from matrex_core.lm.class_model import ClassLanguageModel
from matrex_core.lm.kneser_ney import train_lm
from matrex_core.parallel import parallel_map, shards
from matrex_core.progress import progress

MOST_CLASSES = 1_000
_MOST_CLASSES_BY_DEFAULT = 120
_SWEEPS = 6
_SHARD_TOKENS = 1_000_000
_TABULATED = 1 << 16


class _Neighbours(NamedTuple):
    """For each word, the distinct other words on one side of it, and how often each stands there."""

    offsets: Offsets
    words: Ids
    counts: Offsets


class _Classes(NamedTuple):
    """The boundary between sentences is the last word, alone in the last class."""

    of_word: Ids
    sizes: Offsets
    bigrams: Offsets  # [0, neighbour's class, own class] for the left neighbour; [1, ...] for the right.
    around: Offsets  # [side, class]: the neighbours of the word that is moving.
    gains: Doubles
    n_log_n: Doubles


def train_class_lm(sentences: Sentences, classes: int | None = None, order: int = 4) -> ClassLanguageModel:
    """Cluster the words of tokenised text, and estimate a model. By default, more words get more classes."""
    text = as_side(sentences)
    if classes is None:
        classes = min(math.isqrt(len(text.vocabulary)) + 1, _MOST_CLASSES_BY_DEFAULT)
    require_range("the number of word classes", classes, 1, MOST_CLASSES)
    with progress("Clustering words"):
        of_word = word_classes(text, classes)
    names = list(map(str, range(classes)))
    lm = train_lm(Side.from_ids(names, of_word[text.tokens], text.offsets), order)
    # A new word most likely belongs with the words that were seen least.
    counts = text.word_counts()
    of_unknown = np.bincount(of_word[counts == counts.min()]).argmax()
    ids = lm.word_ids(names)[np.append(of_word, of_unknown)]
    return ClassLanguageModel(text.vocabulary, lm.counts, lm.automaton, ids)


def word_classes(text: Side, count: int) -> Ids:
    """A class below `count` for each word of the vocabulary."""
    boundary = len(text.vocabulary)

    def bigrams(lines: range) -> tuple[Offsets, Offsets]:
        offsets = text.offsets[lines.start : lines.stop + 1]
        stream = np.insert(
            text.tokens[offsets[0] : offsets[-1]].astype(np.int64), offsets - offsets[0], boundary
        )
        return np.unique(stream[:-1] << 32 | stream[1:], return_counts=True)

    keys, counts = distinct_keys(parallel_map(bigrams, shards(text.offsets, _SHARD_TOKENS)))
    first, second = (keys >> 32).astype(np.int32), keys.astype(np.int32)
    del keys
    frequency = np.bincount(first, counts, boundary + 1).astype(np.int64)
    doubled = np.bincount(first, counts * (first == second), boundary + 1).astype(np.int64)

    def neighbours(own: Ids, other: Ids) -> _Neighbours:
        rows = np.flatnonzero(own != other)
        rows = rows[np.argsort(own[rows], kind="stable")]
        offsets = offsets_of(np.bincount(own[rows], minlength=boundary + 1))
        return _Neighbours(offsets, other[rows], counts[rows])

    order = np.argsort(-frequency[:boundary], kind="stable")
    of_word = np.full(boundary + 1, count, np.int32)
    of_word[order] = np.arange(boundary) % count
    table = np.bincount(of_word[first] * (count + 1) + of_word[second], counts, (count + 1) ** 2)
    table = table.astype(np.int64).reshape(count + 1, -1)
    small = np.arange(_TABULATED, dtype=float)
    classes = _Classes(
        of_word,
        table.sum(axis=1),
        np.stack([table, table.T]),
        np.zeros((2, count + 1), np.int64),
        np.empty(count),
        small * np.log(np.maximum(small, 1)),
    )
    sides = neighbours(second, first), neighbours(first, second)
    for _ in range(_SWEEPS):
        _sweep(classes, sides, order, frequency, doubled)
    return of_word[:boundary]


@kernel
def _sweep(
    classes: _Classes,
    sides: tuple[_Neighbours, _Neighbours],
    order: Offsets,
    frequency: Offsets,
    doubled: Offsets,
) -> None:
    for word in order:
        for side in range(2):
            near, around = sides[side], classes.around[side]
            for other in range(len(around)):
                around[other] = 0
            for at in range(near.offsets[word], near.offsets[word + 1]):
                around[classes.of_word[near.words[at]]] += near.counts[at]
        _count_in(classes, classes.of_word[word], frequency[word], doubled[word], -1)
        classes.of_word[word] = _best_class(classes, frequency[word], doubled[word])
        _count_in(classes, classes.of_word[word], frequency[word], doubled[word], 1)


@inline
def _count_in(classes: _Classes, own: int, frequency: int, doubled: int, sign: int) -> None:
    classes.sizes[own] += sign * frequency
    for side in range(2):
        classes.bigrams[side, own, own] += sign * doubled
        for other in range(len(classes.sizes)):
            if classes.around[side, other]:
                classes.bigrams[side, other, own] += sign * classes.around[side, other]
                classes.bigrams[1 - side, own, other] += sign * classes.around[side, other]


@inline
def _best_class(classes: _Classes, frequency: int, doubled: int) -> int:
    gains = classes.gains
    for own in range(len(gains)):
        gains[own] = -2 * _growth(classes, classes.sizes[own], frequency)
        # Both sides add to the bigram of a class with itself, which the loop below counts apart.
        count, left, right = classes.bigrams[0, own, own], classes.around[0, own], classes.around[1, own]
        if doubled or (left and right):
            gains[own] += _growth(classes, count + left, right + doubled) - _growth(classes, count, right)
    for side in range(2):
        for other in range(len(classes.sizes)):
            added, row = classes.around[side, other], classes.bigrams[side, other]
            if added:
                for own in range(len(gains)):
                    gains[own] += _growth(classes, row[own], added)
    best = 0
    for own in range(len(gains)):
        if gains[own] > gains[best]:
            best = own
    return best


@inline
def _growth(classes: _Classes, count: int, added: int) -> float:
    total = count + added
    if total < _TABULATED:
        return classes.n_log_n[uint64(total)] - classes.n_log_n[uint64(count)]
    return total * math.log(total) - count * math.log(max(count, 1))
