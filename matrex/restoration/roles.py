"""The two parts of a restorer. Both see `keys`, words in small letters, and the marks that those have."""

from typing import Protocol

import numpy as np

from matrex_core.arrays import Array, Floats
from matrex_core.corpus.side import Side
from matrex_core.text.units import MARKS


class Punctuator(Protocol):
    def log_probs(self, keys: Side, marks: Array) -> Floats:
        """[word, mark]. Where `marks` has one already, that stays whatever this says."""
        ...

    def punctuate(self, keys: Side, marks: Array) -> Array:
        return self.log_probs(keys, marks).argmax(axis=1)


class Caser(Protocol):
    def forms(self, keys: Side, marks: Array) -> Side:
        """Each word as it would be written inside a sentence."""
        ...


def certain(marks: Array) -> Floats:
    """The say of a voter that has one answer and no probabilities."""
    return np.eye(len(MARKS), dtype=np.float32)[marks] - 1


def log_softmax(scores: Array) -> Array:
    shifted = scores - scores.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
