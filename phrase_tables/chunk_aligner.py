"""Chunks aligned by edit distance with jumps (Leusch et al. 2006; Stroppa and Way 2006)."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from alignment.bilingual_lexicon import BilingualLexicon, Index, find_entry
from alignment.native.spelling import shared_bits, signatures
from matrex_core.arrays import Array, Doubles, Ids, Offsets, offsets_of
from matrex_core.corpus.parallel import MAX_TRAINING_TOKENS, ParallelCorpus
from matrex_core.corpus.span_links import SpanLinks
from matrex_core.errors import require_range
from matrex_core.jit import inline, kernel
from matrex_core.parallel import parallel_map, shards
from phrase_tables.chunker import Chunks

_SHARD_CELLS = 500_000
_LEAST_PROBABILITY, _LEAST_LIKENESS, _OTHER_LABEL = 1e-3, 0.2, 0.3
_MATCH, _SKIP_OTHER, _SKIP_OWN = -1, -2, -3  # Or else the row from which a jump came.


class ChunkCosts(NamedTuple):
    """The first three weigh log probabilities."""

    words: float = 1.0
    cognates: float = 0.3
    labels: float = 0.5
    skip: float = 3.0  # For each word of a chunk that has no partner.
    jump: float = 1.5  # Infinity makes the alignment monotone.


class _Side(NamedTuple):
    words: Ids  # In the lexicon.
    tokens: Ids
    signatures: Array  # For each word of the side.
    starts: Offsets
    offsets: Offsets
    labels: Ids


class _Scratch(NamedTuple):
    costs: Doubles  # [side, own chunk, other chunk]
    totals: Doubles  # The column before, and this one.
    steps: Ids  # [before or after jumps, own chunk + 1, other chunk + 1]
    partners: Ids  # [side, own chunk]


@dataclass(frozen=True)
class ChunkAligner:
    """Each side in turn is consumed in order, while the other's chunks may be skipped or used again.
    The links that both turns find are kept."""

    costs: ChunkCosts = ChunkCosts()

    def __post_init__(self) -> None:
        for name, value in self.costs._asdict().items():
            require_range(f"the cost of {name}", value, 0, math.inf if name == "jump" else 1e6)

    def align(self, source: Chunks, target: Chunks, lexicon: BilingualLexicon) -> SpanLinks:
        corpus = ParallelCorpus(source.side, target.side)
        first, second = (
            _Side(
                words,
                own.side.tokens,
                signatures(own.side.vocabulary.words),
                own.starts,
                own.offsets,
                own.labels,
            )
            for own, words in zip((source, target), lexicon.ids(corpus), strict=True)
        )
        short = np.maximum(corpus.source.lengths, corpus.target.lengths) <= MAX_TRAINING_TOKENS
        sizes, index = np.maximum(np.diff(source.offsets), np.diff(target.offsets)) * short, lexicon.index()
        costs = ChunkCosts._make(map(float, self.costs))

        def align_shard(shard: range) -> tuple[Ids, Offsets]:
            own = sizes[shard.start : shard.stop]
            most = own.max() + 1
            scratch = _Scratch(
                np.empty((2, most, most)),
                np.empty((2, most)),
                np.empty((2, most, most), np.int32),
                np.empty((2, most), np.int32),
            )
            spans, counts = np.empty((own.sum(), 4), np.int32), np.zeros(len(shard), np.int64)
            _align_rows(
                (first, second),
                index,
                costs,
                shard.start + np.flatnonzero(own),
                shard.start,
                scratch,
                spans,
                counts,
            )
            return spans[: counts.sum()], counts

        cells = offsets_of(corpus.source.lengths * corpus.target.lengths * short + 1)
        return SpanLinks.of_shards(parallel_map(align_shard, shards(cells, _SHARD_CELLS)))


@inline
def _substitution(
    sides: tuple[_Side, _Side], side: int, chunk: int, partner: int, index: Index, costs: ChunkCosts
) -> float:
    """-log P(chunk | partner), by each word's best translation there and its likest spelling, and by the
    labels."""
    own, other = sides[side], sides[1 - side]
    cost = 0.0 if own.labels[chunk] == other.labels[partner] else -costs.labels * math.log(_OTHER_LABEL)
    for at in range(own.starts[chunk], own.starts[chunk + 1]):
        probability, likeness, spelling = _LEAST_PROBABILITY, _LEAST_LIKENESS, own.signatures[own.tokens[at]]
        for given in range(other.starts[partner], other.starts[partner + 1]):
            if side:
                probability = max(
                    probability, index.forward[find_entry(index, other.words[given], own.words[at])]
                )
            else:
                probability = max(
                    probability, index.reverse[find_entry(index, own.words[at], other.words[given])]
                )
            theirs = other.signatures[other.tokens[given]]
            sizes = shared_bits(spelling, spelling) + shared_bits(theirs, theirs)
            likeness = max(likeness, 2 * shared_bits(spelling, theirs) / (sizes + 1))
        cost -= costs.words * math.log(probability) + costs.cognates * math.log(likeness)
    return cost


@inline
def _edit(
    own: Offsets, other: Offsets, substitutions: Doubles, costs: ChunkCosts, scratch: _Scratch, partners: Ids
) -> None:
    """`own` and `other` are the chunks' bounds. Find a partner for each of the own, or -1."""
    count, width, steps = len(own) - 1, len(other) - 1, scratch.steps
    for chunk in range(count + 1):
        before, here, best = scratch.totals[1 - chunk % 2], scratch.totals[chunk % 2], 0
        for at in range(width + 1):
            total, step = (math.inf if chunk or at else 0.0), _MATCH
            if chunk and at:
                total = before[at - 1] + substitutions[chunk - 1, at - 1]
            if chunk and before[at] + costs.skip * (own[chunk] - own[chunk - 1]) < total:
                total, step = before[at] + costs.skip * (own[chunk] - own[chunk - 1]), _SKIP_OWN
            if at and here[at - 1] + costs.skip * (other[at] - other[at - 1]) < total:
                total, step = here[at - 1] + costs.skip * (other[at] - other[at - 1]), _SKIP_OTHER
            here[at], steps[0, chunk, at] = total, step
            best = at if total < here[best] else best
        for at in range(width + 1):
            steps[1, chunk, at] = best if here[best] + costs.jump < here[at] else at
            here[at] = min(here[at], here[best] + costs.jump)
    at = width
    for chunk in range(count, 0, -1):
        at = steps[1, chunk, at]
        while steps[0, chunk, at] == _SKIP_OTHER:
            at -= 1
        matched = steps[0, chunk, at] == _MATCH
        at -= matched
        partners[chunk - 1] = at if matched else -1


@kernel
def _align_rows(
    sides: tuple[_Side, _Side],
    index: Index,
    costs: ChunkCosts,
    rows: Offsets,
    first: int,
    scratch: _Scratch,
    out: Ids,
    counts: Offsets,
) -> None:
    found = 0
    for row in rows:
        firsts = sides[0].offsets[row], sides[1].offsets[row]
        bounds = (
            sides[0].starts[firsts[0] : sides[0].offsets[row + 1] + 1],
            sides[1].starts[firsts[1] : sides[1].offsets[row + 1] + 1],
        )
        for side in range(2):
            for chunk in range(len(bounds[side]) - 1):
                for partner in range(len(bounds[1 - side]) - 1):
                    scratch.costs[side, chunk, partner] = _substitution(
                        sides, side, firsts[side] + chunk, firsts[1 - side] + partner, index, costs
                    )
            _edit(bounds[side], bounds[1 - side], scratch.costs[side], costs, scratch, scratch.partners[side])
        for chunk in range(len(bounds[0]) - 1):
            partner = scratch.partners[0, chunk]
            if partner >= 0 and scratch.partners[1, partner] == chunk:
                for end in range(2):
                    out[found, end], out[found, 2 + end] = (
                        bounds[0][chunk + end] - bounds[0][0],
                        bounds[1][partner + end] - bounds[1][0],
                    )
                found += 1
                counts[row - first] += 1
