"""Expectation maximisation, in which a link counts as far as both directions agree (Liang et al. 2006)."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from alignment.native.constants import Constants
from alignment.native.expectation import (
    MODEL_1,
    NO_LINKS,
    SHARD_CELLS,
    WEIGHTED,
    Notes,
    Parameters,
    Pass,
    Text,
    expect,
)
from alignment.native.hmm import jump_probabilities
from alignment.native.leaning import with_leanings
from alignment.native.lexicon import Lexicon, lift
from alignment.native.pair_counts import PairCounts
from alignment.native.words import KINDS, SHAPES, Words
from alignment.sampling import turn_of
from matrex_core.arrays import Array, Doubles, Floats, Ids, Offsets, offsets_of
from matrex_core.corpus.parallel import ParallelCorpus, TrainingRows
from matrex_core.jit import kernel
from matrex_core.lanes import LANES
from matrex_core.parallel import shard_map, shards
from matrex_core.progress import progress
from matrex_core.spill import Column
from matrex_core.text.letter_case import fold

_TRAINING_ROUNDS = 2
_FIRST_PASS_CELLS = 1_500_000
_WHOLE_PASSES = 2
_WORDS_FOR_A_PASS = 50
_LEAST_POSTERIOR = 0.02
_LEAST_COUNT = 0.01
_WHOLE_PAIRS = 500_000


class _Tallies(NamedTuple):
    kinds: Doubles
    shapes: Doubles
    source_links: Doubles  # For each word.
    target_links: Doubles
    source_counts: Doubles
    target_counts: Doubles


@dataclass
class _Counts:
    stems: PairCounts
    words: PairCounts
    tallies: _Tallies
    jumps: Doubles

    @classmethod
    def empty(cls, words: list[Words], stem_pairs: int = 0, word_pairs: int = 0) -> "_Counts":
        shapes = [(KINDS, KINDS), (SHAPES, SHAPES), *((len(side.records),) for side in words * 2)]
        tallies = _Tallies._make(np.zeros(shape) for shape in shapes)
        return cls(PairCounts(stem_pairs), PairCounts(word_pairs), tallies, np.zeros((2, KINDS + 1, LANES)))

    def add(self, links: Array, jumps: Floats, texts: list[Text], rows: Offsets, whole_words: bool) -> None:
        self.jumps += jumps.reshape(self.jumps.shape)
        pairs, weights = np.empty((4, len(links)), np.int32), np.ascontiguousarray(links["weight"])
        _tally(links, texts[0], texts[1], rows, self.tallies, pairs)
        self.stems.add(pairs[0], pairs[1], weights)
        if whole_words:  # They are too sparse for Model 1 to learn from.
            self.words.add(pairs[2], pairs[3], weights)


def train(
    corpus: ParallelCorpus, model1_passes: int, hmm_passes: int, constants: Constants
) -> tuple[Words, Words, Parameters]:
    """On a large corpus, the early passes see a sample, which grows from each to the next."""
    corpus = _capped(corpus)
    usable = TrainingRows.of(corpus).usable
    sides = [side.map_words(fold) for side in (corpus.source, corpus.target)]
    words = [Words.of(side) for side in sides]
    texts = [Text(own.records, side.tokens, side.offsets) for own, side in zip(words, sides, strict=True)]
    cells = sides[0].lengths * sides[1].lengths * usable
    # The longer the sentences, the less each pass of Model 1 narrows their links down.
    model1_passes += int(sides[0].lengths[usable].mean() // _WORDS_FOR_A_PASS)
    passes = [MODEL_1] * model1_passes + [_TRAINING_ROUNDS] * hmm_passes
    shares = np.ones(len(passes))
    growing = max(len(passes) - _WHOLE_PASSES, 0)
    shares[:growing] = np.geomspace(min(_FIRST_PASS_CELLS / cells.sum(), 1), 1, growing, endpoint=False)
    counts, own = _Counts.empty(words), NO_LINKS
    parameters = _estimate(counts, words, constants, whole_words=False)
    with progress("Aligning words", shares.sum()) as advance:
        for number, (rounds, share) in enumerate(zip(passes, shares, strict=True)):
            rows = np.flatnonzero(usable & (turn_of(np.arange(len(corpus))) < share))
            counts, counted = (
                _Counts.empty(words, counts.stems.size, counts.words.size),
                Column(WEIGHTED),
            )
            parts = [rows[part.start : part.stop] for part in shards(offsets_of(cells[rows]), SHARD_CELLS)]
            found = shard_map(partial(_expect_shard, parameters, texts, rounds, own), parts)
            for part, (links, jumps) in zip(parts, found, strict=True):
                if number + 1 < len(passes):
                    counted.append(links)
                counts.add(links, jumps, texts, part, whole_words=rounds != MODEL_1)
                advance(share / len(parts))
            own = counted.finish()
            parameters = _estimate(counts, words, constants, whole_words=rounds != MODEL_1)
    source, target = map(partial(with_leanings, constants=constants), words, sides, counts.tallies[2:4])
    return source, target, parameters


def _capped(corpus: ParallelCorpus) -> ParallelCorpus:
    """Past _WHOLE_PAIRS, the pairs that are learnt from grow with the square root of the corpus."""
    if (
        len(corpus) <= _WHOLE_PAIRS
        or len(rows := TrainingRows.of(corpus).usable.nonzero()[0]) <= _WHOLE_PAIRS
    ):
        return corpus
    rows = rows[turn_of(np.arange(len(rows))) < (_WHOLE_PAIRS / len(rows)) ** 0.5]
    source, target = (replace(side, layers={}).select(rows) for side in (corpus.source, corpus.target))
    return ParallelCorpus(source, target)


def _expect_shard(
    parameters: Parameters, texts: list[Text], rounds: int, own: Array, rows: Offsets
) -> tuple[Array, Floats]:
    found = expect(parameters, texts[0], texts[1], rows, Pass(rounds, _LEAST_POSTERIOR, True), Notes(own))
    counted = np.empty(len(found.links), WEIGHTED)
    kept = _agree(found.links, parameters.constants.lone_share, rounds == MODEL_1, counted)
    return counted[:kept].copy(), found.jump_counts


@kernel
def _agree(links: Array, lone_share: float, flat: bool, counted: Array) -> int:
    kept = 0
    for link in links:
        both = link.forward * link.reverse
        # Model 1's posteriors are so flat that their product would vanish.
        count = np.sqrt(both) if flat else both + lone_share * ((link.forward + link.reverse) / 2 - both)
        out = counted[kept]
        out.source, out.target, out.weight = link.source, link.target, count
        kept += flat or count > _LEAST_COUNT
    return kept


@kernel
def _tally(links: Array, source: Text, target: Text, rows: Offsets, tallies: _Tallies, pairs: Ids) -> None:
    for row in rows:
        for at in range(source.offsets[row], source.offsets[row + 1]):
            tallies.source_counts[source.tokens[at]] += 1
        for at in range(target.offsets[row], target.offsets[row + 1]):
            tallies.target_counts[target.tokens[at]] += 1
    for at, link in enumerate(links):
        f, e = source.words[source.tokens[link.source]], target.words[target.tokens[link.target]]
        pairs[0, at], pairs[1, at], pairs[2, at], pairs[3, at] = f.stem, e.stem, f.id, e.id
        tallies.kinds[e.kind, f.kind] += link.weight
        tallies.shapes[e.shape, f.shape] += link.weight
        tallies.source_links[f.id] += link.weight
        tallies.target_links[e.id] += link.weight


def _estimate(counts: _Counts, words: list[Words], constants: Constants, whole_words: bool) -> Parameters:
    """The M-step. It also writes the words' counts into their records."""
    kinds, shapes, frequencies = [], [], counts.tallies[4:]
    for side, frequency in zip(words, frequencies, strict=True):
        records = side.records
        side.stem_counts[:] = np.bincount(records["stem"], frequency, len(side.stem_counts))
        records["stem_count"], records["count"] = side.stem_counts[records["stem"]], frequency * whole_words
        kinds.append(np.bincount(records["kind"], frequency, KINDS))
        shapes.append(np.bincount(records["shape"], frequency, SHAPES))
    lexicon = Lexicon(
        counts.stems.slots,
        counts.words.slots,
        lift(counts.tallies.kinds, kinds, constants.kind_prior, constants.kind_power),
        lift(counts.tallies.shapes, shapes, constants.shape_prior),
        *(float(frequency.sum()) for frequency in frequencies),
    )
    return Parameters(
        constants, lexicon, np.stack([jump_probabilities(way, constants) for way in counts.jumps])
    )
