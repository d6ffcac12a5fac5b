"""The sub-tree aligner (Tinsley et al. 2007; Zhechev and Way 2008): well-formed links between two trees'
nodes.

A pair of nodes scores by how well its two insides translate each other, and its two outsides. The best is
linked, all that conflict with it are dropped, and so on. Nodes with one span count as one.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import int64

from alignment.bilingual_lexicon import BilingualLexicon, Index, find_entry
from matrex_core.arrays import Array, Doubles, Flags, Ids, Offsets, offsets_of, row_of_each
from matrex_core.corpus.parallel import MAX_TRAINING_TOKENS, ParallelCorpus, require_corpus
from matrex_core.corpus.span_links import SpanLinks
from matrex_core.errors import require_range
from matrex_core.heap import ENTRY, drop_top, heapify, put
from matrex_core.jit import inline, kernel
from matrex_core.parallel import parallel_map, shards
from matrex_core.syntax.layer import constituents_of
from matrex_core.syntax.trees import Constituents

_SHARD_HYPOTHESES = 200_000
_TIE = 1e-9  # Log scores this close are equal.
_HYPOTHESIS = np.dtype([("score", np.float64), ("source", np.int32), ("target", np.int32)])


class _Side(NamedTuple):
    words: Ids  # In the lexicon.
    offsets: Offsets
    spans: Ids  # A row for each node.
    node_offsets: Offsets
    given_null: Doubles  # For each word of the lexicon, P(word | NULL)...
    null_given: Doubles  # ...and P(NULL | word).


class _Scratch(NamedTuple):
    sums: Doubles  # [side, word of that side or NULL, position in the other]: running sums of probabilities.
    heap: Array
    hypotheses: Array
    skipped: Flags  # [side, node]


@dataclass(frozen=True)
class SubtreeAligner:
    """`score` and `skip` are the papers' variants 1 or 2. `span1` postpones nodes of one word."""

    score: int = 2
    skip: int = 2
    span1: bool = True

    def __post_init__(self) -> None:
        require_range("the score variant", self.score, 1, 2)
        require_range("the skip variant", self.skip, 1, 2)

    def align(self, corpus: ParallelCorpus, lexicon: BilingualLexicon) -> SpanLinks:
        """Dependency trees take part through their subtrees. Pairs too long to train on get no links."""
        require_corpus(corpus, "corpus")
        short = np.maximum(corpus.source.lengths, corpus.target.lengths) <= MAX_TRAINING_TOKENS
        trees = constituents_of(corpus.source, "source"), constituents_of(corpus.target, "target")
        source, target = map(_side, trees, lexicon.ids(corpus), lexicon.unlinked(), (short, short))
        nodes, index = np.stack([np.diff(source.node_offsets), np.diff(target.node_offsets)]), lexicon.index()
        lengths, variant = (
            np.maximum(corpus.source.lengths, corpus.target.lengths) * short,
            (self.score, self.skip, int(self.span1)),
        )

        def align_shard(shard: range) -> tuple[Ids, Offsets]:
            own = nodes[:, shard.start : shard.stop]
            most, longest = own.prod(axis=0).max(), lengths[shard.start : shard.stop].max() + 2
            scratch = _Scratch(
                np.empty((2, longest, longest)),
                np.empty(most, ENTRY),
                np.empty(most, _HYPOTHESIS),
                np.empty((2, own.max()), bool),
            )
            spans, counts = np.empty((own.min(axis=0).sum(), 4), np.int32), np.zeros(len(shard), np.int64)
            _align_rows((source, target), index, variant, shard.start, scratch, spans, counts)
            return spans[: counts.sum()], counts

        return SpanLinks.of_shards(
            parallel_map(align_shard, shards(offsets_of(nodes.prod(axis=0) + 1), _SHARD_HYPOTHESES))
        )


def _side(trees: Constituents, words: Ids, unlinked: tuple[Doubles, Doubles], short: Flags) -> _Side:
    line, spans = row_of_each(trees.labels.offsets), np.column_stack([trees.starts, trees.ends])
    kept = short[line] & np.diff(np.column_stack([line, spans]), axis=0, prepend=-1).any(axis=1)
    return _Side(words, trees.words.offsets, spans[kept], offsets_of(kept)[trees.labels.offsets], *unlinked)


@inline
def _sum_probabilities(
    sides: tuple[_Side, _Side], words: tuple[Ids, Ids], index: Index, score: int, sums: Doubles
) -> None:
    """score2 sums P(own word | other word) over the other words, and score1 P(other word | own word).
    The last row is NULL's, and the last column holds each word's term for the other side's NULL."""
    lengths = len(words[0]), len(words[1])
    for side in range(2):
        own, other = sides[side], sides[1 - side]
        for at in range(lengths[side] + 1):
            sums[side, at, 0] = 0
        for at, word in enumerate(words[side]):
            sums[side, at, lengths[1 - side] + 1] = (own.given_null if score == 2 else own.null_given)[word]
        for at, word in enumerate(words[1 - side]):
            term = (other.null_given if score == 2 else other.given_null)[word]
            sums[side, lengths[side], at + 1] = sums[side, lengths[side], at] + term
    for i in range(lengths[0]):
        for j in range(lengths[1]):
            entry = find_entry(index, words[0][i], words[1][j])
            sums[0, i, j + 1] = sums[0, i, j] + (index.reverse if score == 2 else index.forward)[entry]
            sums[1, j, i + 1] = sums[1, j, i] + (index.forward if score == 2 else index.reverse)[entry]


@inline
def _log_product(sums: Doubles, own: Ids, other: Ids, length: int, width: int, score: int) -> float:
    """One side's share of a hypothesis's score: its inside given the other inside, and its outside
    likewise."""
    start, end = other[0], other[1]
    shares = (1 / (end - start + 1), 1 / (width - end + start + 1)) if score == 2 else (1.0, 1.0)
    inside, outside = (
        sums[length, end] - sums[length, start],
        sums[length, start] + (sums[length, width] - sums[length, end]),
    )
    product, total = (inside * shares[0] if inside else 1.0) * (outside * shares[1] if outside else 1.0), 0.0
    for at in range(length):
        if own[0] <= at < own[1]:
            product *= (sums[at, end] - sums[at, start] + sums[at, width + 1]) * shares[0]
        else:
            product *= (sums[at, start] + (sums[at, width] - sums[at, end]) + sums[at, width + 1]) * shares[1]
        if not 1e-200 < product < 1e200:
            if product == 0:
                return -math.inf
            product, total = 1.0, total + math.log(product)
    return total + math.log(product)


@inline
def _relation(spans: Ids, first: int, second: int) -> int:
    """1 if the first node dominates the second, 2 if the second the first, 3 if they are one, and else 0."""
    a, b = spans[first], spans[second]
    return (a[0] <= b[0] and b[1] <= a[1]) + 2 * (b[0] <= a[0] and a[1] <= b[1])


@inline
def _conflict(spans: tuple[Ids, Ids], hypotheses: Array, first: int, second: int) -> bool:
    a, b = hypotheses[first], hypotheses[second]
    relation = _relation(spans[0], a.source, b.source)
    return relation == 3 or relation != _relation(spans[1], a.target, b.target)


@inline
def _takes_part(spans: tuple[Ids, Ids], scratch: _Scratch, at: int, lexical: int) -> bool:
    """`lexical` asks for hypotheses with a node of one word (1), for the others (0), or for all (-1)."""
    source, target = scratch.hypotheses[at].source, scratch.hypotheses[at].target
    shortest = min(spans[0][source, 1] - spans[0][source, 0], spans[1][target, 1] - spans[1][target, 0])
    return lexical != int64(shortest > 1) and not (scratch.skipped[0, source] or scratch.skipped[1, target])


@inline
def _choose(spans: tuple[Ids, Ids], scratch: _Scratch, count: int, lexical: int, skip: int) -> int:
    """List in the heap's items the best group of tied hypotheses that do not conflict, and return its
    size."""
    hypotheses, chosen, end = scratch.hypotheses, scratch.heap, 0
    for side in range(2):
        for node in range(len(spans[side])):
            scratch.skipped[side, node] = False
    while end < count:
        level, size, clash = hypotheses[end].score, 0, False
        while end < count and hypotheses[end].score > level - _TIE:
            if _takes_part(spans, scratch, end, lexical):
                for earlier in range(0 if clash else size):
                    clash |= _conflict(spans, hypotheses, chosen[earlier].item, end)
                chosen[size].item, size = end, size + 1
            end += 1
        if size and not clash:
            return size
        for tied in range(size if skip == 2 else 0):
            skipped = hypotheses[chosen[tied].item]
            scratch.skipped[0, skipped.source] = scratch.skipped[1, skipped.target] = True
    return 0


@inline
def _rank(spans: tuple[Ids, Ids], lengths: tuple[int, int], score: int, scratch: _Scratch) -> int:
    count = 0
    for source in range(len(spans[0])):
        for target in range(len(spans[1])):
            total = _log_product(
                scratch.sums[0], spans[0][source], spans[1][target], lengths[0], lengths[1], score
            )
            if total > -math.inf:
                total += _log_product(
                    scratch.sums[1], spans[1][target], spans[0][source], lengths[1], lengths[0], score
                )
            if total > -math.inf:
                put(scratch.heap, count, total, source << 32 | target)
                count += 1
    heapify(scratch.heap, count)
    for at in range(count):
        best, hypothesis = scratch.heap[0], scratch.hypotheses[at]
        hypothesis.score, hypothesis.source, hypothesis.target = (
            best.priority,
            best.item >> 32,
            best.item & 0xFFFFFFFF,
        )
        drop_top(scratch.heap, count - at)
    return count


@kernel
def _align_rows(
    sides: tuple[_Side, _Side],
    index: Index,
    variant: tuple[int, int, int],
    first: int,
    scratch: _Scratch,
    out: Ids,
    counts: Offsets,
) -> None:
    (source, target), (score, skip, span1), hypotheses, found = sides, variant, scratch.hypotheses, 0
    for row in range(first, first + len(counts)):
        words = (
            source.words[source.offsets[row] : source.offsets[row + 1]],
            target.words[target.offsets[row] : target.offsets[row + 1]],
        )
        spans = (
            source.spans[source.node_offsets[row] : source.node_offsets[row + 1]],
            target.spans[target.node_offsets[row] : target.node_offsets[row + 1]],
        )
        if not len(spans[0]) or not len(spans[1]):
            continue
        _sum_probabilities(sides, words, index, score, scratch.sums)
        count = _rank(spans, (len(words[0]), len(words[1])), score, scratch)
        while count:
            linked = _choose(spans, scratch, count, span1 - 1, skip)
            if span1 and not linked:
                linked = _choose(spans, scratch, count, 1, skip)
            if not linked:
                break
            for link in scratch.heap[:linked]:
                chosen = hypotheses[link.item]
                for bound in range(2):
                    out[found, bound], out[found, 2 + bound] = (
                        spans[0][chosen.source, bound],
                        spans[1][chosen.target, bound],
                    )
                found += 1
                for other in range(count):
                    if _conflict(spans, hypotheses, link.item, other):
                        hypotheses[other].score = -math.inf
            counts[row - first] += linked
            kept = 0
            for at in range(count):
                hypotheses[kept] = hypotheses[at]
                kept += hypotheses[at].score > -math.inf
            count = kept
