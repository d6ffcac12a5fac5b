"""N-gram language models."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from matrex_core.arrays import Flags, Floats, Ids, Offsets
from matrex_core.corpus.side import Side
from matrex_core.corpus.vocabulary import UNKNOWN, Vocabulary
from matrex_core.lm.automaton import END, START, UNKNOWN_WORD, Automaton, walk
from matrex_core.lm.scorer import SentenceScorer
from matrex_core.ngrams import ROOT
from matrex_core.parallel import parallel_each, shards
from matrex_core.storage import Bundle

_SHARD_TOKENS = 20_000


@dataclass(frozen=True, eq=False, repr=False)
class LanguageModel(SentenceScorer):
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

    def knows(self, words: Sequence[str]) -> Flags:
        return self.vocabulary.ids(words) != UNKNOWN

    def token_log_probs(self, side: Side) -> Floats:
        words = self.word_ids(side.vocabulary.words)[side.tokens]
        words = np.insert(words, side.offsets[1:], self.counts[0] + END)
        start = 1 + self.counts[0] + START if self.order > 1 else ROOT
        return self.score_words(words, side.offsets + np.arange(len(side) + 1), start)[0]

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

    def to_bundle(self) -> Bundle:
        arrays = {"vocabulary": self.vocabulary.to_array(), **self.automaton._asdict()}
        return Bundle("language-model", {"counts": self.counts}, arrays)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        automaton = Automaton(*(bundle.arrays[name] for name in Automaton._fields))
        return cls(
            Vocabulary.from_array(bundle.arrays["vocabulary"]), tuple(bundle.settings["counts"]), automaton
        )
