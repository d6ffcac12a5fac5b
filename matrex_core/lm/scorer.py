"""What any language model offers, given its probability for each token."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from matrex_core.arrays import Doubles, Flags, Floats, row_sums
from matrex_core.corpus.side import Sentences, Side, as_side
from matrex_core.errors import InputError
from matrex_core.storage import Bundle


class Perplexity(NamedTuple):
    perplexity: float
    perplexity_without_unknown: float
    tokens: int  # Each line's end counts as one.
    unknown: int


class SentenceScorer(ABC):
    @abstractmethod
    def knows(self, words: Sequence[str]) -> Flags: ...

    @abstractmethod
    def token_log_probs(self, side: Side) -> Floats:
        """Natural logs: for each line, one for each token and one for its end."""

    @abstractmethod
    def to_bundle(self) -> Bundle: ...

    def log_probs(self, sentences: Sentences) -> Doubles:
        """The natural log probability of each line, from its start through its end."""
        side = as_side(sentences)
        return row_sums(self.token_log_probs(side).astype(float), side.offsets + np.arange(len(side) + 1))

    def perplexity(self, sentences: Sentences) -> Perplexity:
        """Over all lines but blank ones."""
        side = as_side(sentences)
        if not len(side.tokens):
            raise InputError("there is no text to measure perplexity on")
        log_probs, counted = self.token_log_probs(side), np.repeat(side.lengths > 0, side.lengths + 1)
        known = np.insert(self.knows(side.vocabulary.words)[side.tokens], side.offsets[1:], True)
        overall, of_known = (
            math.exp(-log_probs[rows].mean(dtype=float)) for rows in (counted, counted & known)
        )
        return Perplexity(overall, of_known, int(counted.sum()), int((~known).sum()))
