"""N-gram language models."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import index
from typing import Self

import numpy as np

from matrex_core.arrays import Flags, Floats, Ids, Offsets
from matrex_core.corpus.side import Side
from matrex_core.corpus.vocabulary import UNKNOWN, Vocabulary
from matrex_core.damage import finite, require_sound
from matrex_core.lm.automaton import END, MARKERS, START, UNKNOWN_WORD, Automaton, new_automaton, walk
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
        return finite(log_probs, "probabilities in its language model"), states

    def to_bundle(self) -> Bundle:
        arrays = {"vocabulary": self.vocabulary.to_array(), **self.automaton._asdict()}
        return Bundle("language-model", {"counts": self.counts}, arrays)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        vocabulary, counts, automaton = stored_parts(bundle)
        require_sound(len(vocabulary) + len(MARKERS) == counts[0], "vocabulary in its language model")
        return cls(vocabulary, counts, automaton)


def stored_parts(bundle: Bundle) -> tuple[Vocabulary, tuple[int, ...], Automaton]:
    counts, blank = tuple(map(index, bundle.settings["counts"])), new_automaton([0])
    automaton = Automaton(
        finite(bundle.array("unigrams", blank.unigrams.dtype, counts[0]), "unigrams"),
        bundle.array("states", blank.states.dtype, 1 + sum(counts[:-1])),
        bundle.array("arcs", blank.arcs.dtype, None),
    )
    sound = counts[0] >= len(MARKERS) and min(counts) >= 0 and len(automaton.arcs) > sum(counts[1:])
    require_sound(sound, "counts of n-grams")
    return Vocabulary.from_array(bundle.array("vocabulary", np.uint8, None)), counts, automaton
