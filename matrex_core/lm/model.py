"""N-gram language models: scores, perplexity and storage."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from matrex_core.arrays import Doubles, Floats, Ids, Offsets, row_sums
from matrex_core.corpus.side import Sentences, as_side
from matrex_core.corpus.vocabulary import UNKNOWN, Vocabulary
from matrex_core.errors import InputError
from matrex_core.lm.automaton import END, START, UNKNOWN_WORD, Automaton, walk
from matrex_core.ngrams import ROOT
from matrex_core.parallel import parallel_each, shards
from matrex_core.storage import Bundle

_SHARD_TOKENS = 100_000


class Perplexity(NamedTuple):
    perplexity: float
    perplexity_without_unknown: float
    tokens: int  # Each line's end counts as one.
    unknown: int


@dataclass(frozen=True, eq=False, repr=False)
class LanguageModel:
    """Made by `train_lm` or `read_arpa`. It works on tokens."""

    vocabulary: Vocabulary
    counts: tuple[int, ...]  # N-grams of each order.
    automaton: Automaton

    @property
    def order(self) -> int:
        return len(self.counts)

    def __repr__(self) -> str:
        return f"<LanguageModel of order {self.order}, {sum(self.counts):,} n-grams>"

    def word_ids(self, words: Iterable[str]) -> Ids:
        ids = self.vocabulary.ids(words)
        ids[ids == UNKNOWN] = self.counts[0] + UNKNOWN_WORD
        return ids

    def log_probs(self, sentences: Sentences) -> Doubles:
        """The natural log probability of each line, from its start through its end."""
        _, offsets, log_probs = self._score_sentences(sentences)
        return row_sums(log_probs.astype(np.float64), offsets)

    def perplexity(self, sentences: Sentences) -> Perplexity:
        """Over all lines but blank ones."""
        words, offsets, log_probs = self._score_sentences(sentences)
        counted = np.repeat(np.diff(offsets) > 1, np.diff(offsets))
        if not counted.any():
            raise InputError("there is no text to measure perplexity on")
        unknown = words == self.counts[0] + UNKNOWN_WORD
        overall, known = (
            math.exp(-log_probs[rows].mean(dtype=float)) for rows in (counted, counted & ~unknown)
        )
        return Perplexity(overall, known, int(counted.sum()), int(unknown.sum()))

    def score_words(self, words: Ids, offsets: Offsets, first_state: int = ROOT) -> tuple[Floats, Ids]:
        """Each word's log probability within its row, and the state after it. By default, with no context."""
        log_probs, states = np.empty(len(words), np.float32), np.empty(len(words), np.int32)
        parallel_each(
            lambda rows: walk(
                self.automaton, first_state, words, offsets[rows.start : rows.stop + 1], log_probs, states
            ),
            shards(offsets, _SHARD_TOKENS),
        )
        return log_probs, states

    def _score_sentences(self, sentences: Sentences) -> tuple[Ids, Offsets, Floats]:
        side = as_side(sentences)
        words = self.word_ids(side.vocabulary.words)[side.tokens]
        words = np.insert(words, side.offsets[1:], self.counts[0] + END)
        offsets = side.offsets + np.arange(len(side) + 1)
        start = 1 + self.counts[0] + START if self.order > 1 else ROOT
        return words, offsets, self.score_words(words, offsets, start)[0]

    def to_bundle(self) -> Bundle:
        arrays = {"vocabulary": self.vocabulary.to_array(), **self.automaton._asdict()}
        return Bundle("language-model", {"counts": self.counts}, arrays)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        automaton = Automaton(*(bundle.arrays[name] for name in Automaton._fields))
        return cls(
            Vocabulary.from_array(bundle.arrays["vocabulary"]), tuple(bundle.settings["counts"]), automaton
        )
