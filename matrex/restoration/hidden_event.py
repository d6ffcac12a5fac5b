"""Punctuation as events hidden between words, under an n-gram model (Stolcke and Shriberg 1996)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from matrex.restoration.examples import MARK_TOKENS, RARE, Examples, with_marks, without_rare
from matrex.restoration.lattice import IMPOSSIBLE, NO_TOKEN, Lattice, marginals
from matrex.restoration.roles import Punctuator
from matrex_core.arrays import Array, Floats, Ids
from matrex_core.corpus.side import Side
from matrex_core.damage import finite
from matrex_core.lm.class_model import ClassLanguageModel, lm_from_bundle
from matrex_core.lm.kneser_ney import train_lm
from matrex_core.lm.model import LanguageModel
from matrex_core.lm.word_classes import word_classes
from matrex_core.storage import Bundle
from matrex_core.text.transcript import last_words
from matrex_core.text.units import MARKS, NONE, PERIOD

_WORD_ORDER, _CLASS_ORDER = 4, 5
_RUNNING_WORDS = 10_000


def ids_or_rare(lm: LanguageModel, words: Side, rare: str = RARE) -> Ids:
    own = words.vocabulary.words
    return np.where(lm.knows(own), lm.word_ids(own), lm.word_ids([rare]))[words.tokens]


def mark_ids(lm: LanguageModel) -> Ids:
    return np.append(np.int32(NO_TOKEN), lm.word_ids(MARK_TOKENS[1:]))


def after_period(lm: LanguageModel) -> int:
    """The model knows running text, in which a sentence starts after another."""
    return int(lm.score_words(lm.word_ids([MARK_TOKENS[PERIOD]]), np.arange(2))[1][0])


@dataclass(frozen=True, eq=False)
class HiddenEventModel(Punctuator):
    lm: LanguageModel
    endings: Floats  # For each mark, what a line's end adds to its score.
    bias: float = 0.0  # What any other mark adds.

    @classmethod
    def train(cls, examples: Examples, classes: int = 0) -> Self:
        """With `classes`, over that many word classes. Each mark has one to itself."""
        running = examples.joined(_RUNNING_WORDS)
        text = with_marks(without_rare(running.keys), running.marks)
        ends = np.bincount(examples.marks[last_words(examples.keys)], minlength=len(MARKS))
        share = ends / np.bincount(examples.marks, minlength=len(MARKS)).clip(1)
        endings = np.log(share, out=np.full(len(MARKS), IMPOSSIBLE), where=share > 0).astype(np.float32)
        if not classes:
            return cls(train_lm(text, _WORD_ORDER), endings)
        of_word, names = word_classes(text, classes), list(map(str, range(classes + len(MARKS))))
        own = text.vocabulary.ids(MARK_TOKENS)
        of_word[own[own >= 0]] = classes + np.flatnonzero(own >= 0)
        lm = train_lm(Side.from_ids(names, of_word[text.tokens], text.offsets), _CLASS_ORDER)
        ids = lm.word_ids(names)[np.append(of_word, 0)]
        return cls(ClassLanguageModel(text.vocabulary, lm.counts, lm.automaton, ids), endings)

    def log_probs(self, keys: Side, marks: Array) -> Floats:
        return self._marginals(keys, marks, summed=True)

    def punctuate(self, keys: Side, marks: Array) -> Array:
        return self.two_best(keys, marks)[0]

    def two_best(self, keys: Side, marks: Array) -> tuple[Array, Array]:
        """The best sequence of marks, and the same with each line's second-best final mark."""
        ranked = np.argsort(-self._marginals(keys, marks, summed=False), axis=1, kind="stable")
        second, last = ranked[:, 0].copy(), last_words(keys)
        second[last] = np.where(marks[last] == NONE, ranked[last, 1], marks[last])
        return ranked[:, 0], second

    def _marginals(self, keys: Side, marks: Array, *, summed: bool) -> Floats:
        inner = np.where(self.lm.knows(MARK_TOKENS), np.float32(self.bias), np.float32(IMPOSSIBLE))
        inner[NONE] = 0
        scores = np.tile(inner, (len(marks), 1))
        scores[last_words(keys)] = self.endings
        scores[marks != NONE] = IMPOSSIBLE * (1 - np.eye(len(MARKS)))[marks[marks != NONE]]
        words = np.repeat(ids_or_rare(self.lm, keys)[:, None], len(MARKS), axis=1)
        lattice = Lattice(words, np.tile(mark_ids(self.lm), (len(marks), 1)), scores)
        return marginals(self.lm.automaton, after_period(self.lm), lattice, keys.offsets, summed=summed)

    def to_bundle(self) -> Bundle:
        return Bundle(
            "hidden-event-model",
            {"bias": self.bias},
            {"endings": self.endings},
            parts={"lm": self.lm.to_bundle()},
        )

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        endings = finite(bundle.array("endings", np.float32, len(MARKS)), "endings")
        return cls(lm_from_bundle(bundle.parts["lm"]), endings, float(bundle.settings["bias"]))
