"""Translation probabilities that back off from words to their stems, and from stems to word frequency.

One table of joint counts serves both directions. Probabilities are divided by the generated word's
frequency, which leaves posteriors unchanged and makes each level of back-off one line:

    stem ratio = (count(stems) / p(generated stem) + stem prior) / (count(given stem) + stem prior)
    word ratio = (count(words) / p(generated word) + prior * stem ratio) / (count(given word) + prior)
"""

import re
import unicodedata
from typing import Any, NamedTuple

import numpy as np
from numba import float32, uint64

from alignment.hmm import FIRST_COLUMN, stride_of
from alignment.pair_counts import PairCounts
from matrex_core.arrays import Array, Doubles, Floats, Ids
from matrex_core.corpus.side import Side
from matrex_core.corpus.vocabulary import Vocabulary
from matrex_core.hashing import find_slot, pair_key, prefetch_slot
from matrex_core.jit import inline, vectorised

STEM_LETTERS = 4
_STEM_PRIOR = np.float32(0.3)
_WORD_PRIOR = np.float32(2.0)
_SAME_STEM_COUNT = np.float32(1.0)  # Names, numbers and cognates link before any evidence.
_DAMPING = np.float32(0.5)  # Shrinks fractional counts, so that rare words stop collecting stray links.
_NEGLIGIBLE_COUNT = 0.01
_ACCENTS = re.compile("[\u0300-\u036f]")

_WORD = np.dtype(
    [
        ("stem", np.int32),
        *((name, np.float32) for name in ("stem_rarity", "stem_share", "rarity", "share")),
    ],
    align=True,
)


class Lexicon(NamedTuple):
    source: Array  # For each word: its stem; 1 / p and 1 / (count + prior) of the stem and the word.
    target: Array
    stem_pairs: Array
    word_pairs: Array


def stem(word: str) -> str:
    """The first letters, without accents."""
    if not word.isascii():
        word = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", word)))
    return word[:STEM_LETTERS]


class LexiconEstimator:
    """Turns expected counts into a Lexicon. Both sides share stem ids, so equal stems are easy to see."""

    def __init__(self, source: Side, target: Side) -> None:
        spelled = [[stem(word) for word in side.vocabulary.words] for side in (source, target)]
        stems = Vocabulary.of([*spelled[0], *spelled[1]])
        self.stem_count = len(stems)
        self.stems: list[Ids] = [stems.ids(words) for words in spelled]
        self.frequencies = [source.word_counts(), target.word_counts()]

    def stems_of(self, sources: Ids, targets: Ids) -> tuple[Ids, Ids]:
        return self.stems[0].take(sources), self.stems[1].take(targets)

    def estimate(self, stem_pairs: PairCounts, word_pairs: PairCounts) -> Lexicon:
        stem_totals = stem_pairs.totals(self.stem_count, self.stem_count)
        word_totals = word_pairs.totals(*map(len, self.stems))
        source, target = map(self._describe_words, self.stems, self.frequencies, stem_totals, word_totals)
        stem_pairs.prune(_NEGLIGIBLE_COUNT)
        word_pairs.prune(_NEGLIGIBLE_COUNT)
        return Lexicon(source, target, stem_pairs.slots, word_pairs.slots)

    def _describe_words(
        self, stems: Ids, frequency: Array, stem_total: Doubles, word_total: Doubles
    ) -> Array:
        stem_frequency, stem_total = np.bincount(stems, frequency)[stems], stem_total[stems]
        words = np.zeros(len(stems), _WORD)
        words["stem"] = stems
        words["stem_rarity"], words["rarity"] = frequency.sum() / stem_frequency, frequency.sum() / frequency
        words["stem_share"], words["share"] = 1 / (stem_total + _STEM_PRIOR), 1 / (word_total + _WORD_PRIOR)
        return words


@inline
def _count(slots: Array, source: int, target: int) -> float:
    count = float32(slots[uint64(find_slot(slots, pair_key(source, target)))].count)
    return count * count / (count + _DAMPING)


@inline
def _ratio(given: Any, generated: Any, stems: float, words: float) -> float:
    stem_ratio = (stems * generated.stem_rarity + _STEM_PRIOR) * given.stem_share
    return (words * generated.rarity + _WORD_PRIOR * stem_ratio) * given.share


@vectorised
def fill_emissions(lexicon: Lexicon, source: Ids, target: Ids, forward: Floats, reverse: Floats) -> None:
    across, down = stride_of(len(source)), stride_of(len(target))
    for j in range(len(target)):
        e, next_word = lexicon.target[target[j]], target[min(j + 1, len(target) - 1)]
        for i in range(len(source)):
            f = lexicon.source[uint64(source[i])]
            prefetch_slot(lexicon.stem_pairs, pair_key(f.stem, lexicon.target[next_word].stem))
            prefetch_slot(lexicon.word_pairs, pair_key(source[i], next_word))
        for i in range(len(source)):
            f = lexicon.source[uint64(source[i])]
            stems = _count(lexicon.stem_pairs, f.stem, e.stem)
            words = _count(lexicon.word_pairs, source[i], target[j]) if stems > 0 else float32(0)
            stems += _SAME_STEM_COUNT * float32(f.stem == e.stem)
            forward[uint64(j * across + FIRST_COLUMN + i)] = _ratio(f, e, stems, words)
            reverse[uint64(i * down + FIRST_COLUMN + j)] = _ratio(e, f, stems, words)
