"""A sorted list of words that is searched where it lies on disk."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from matrex_core.arrays import Bytes, Offsets
from matrex_core.corpus.vocabulary import UNKNOWN, Vocabulary
from matrex_core.damage import require_sound
from matrex_core.storage import Bundle

_WORDS_DECODED_PER_SEARCH = 300  # About what one search of the bytes costs.


@dataclass(eq=False, repr=False)
class WordList:
    """A Vocabulary that is decoded only once it has been searched often enough to repay that."""

    text: Bytes
    starts: Offsets  # Word i is text[starts[i]:starts[i + 1] - 1].
    _searches: int = 0

    @classmethod
    def of(cls, vocabulary: Vocabulary) -> Self:
        text = vocabulary.to_array()
        return cls(text, _starts(text))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, at: int) -> str:
        return self.text[self.starts[at] : self.starts[at + 1] - 1].tobytes().decode()

    def id(self, word: str) -> int:
        self._searches += 1
        if self._searches * _WORDS_DECODED_PER_SEARCH > len(self):
            return self._vocabulary.id(word)
        at = bisect_left(self, word)
        return at if at < len(self) and self[at] == word else UNKNOWN

    def to_bundle(self) -> Bundle:
        return Bundle("word-list", arrays={"text": self.text, "starts": self.starts})

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        text = bundle.array("text", np.uint8, None)
        str(text.data, "utf-8")  # A search would fail on what is not UTF-8.
        starts = _starts(text)
        require_sound(np.array_equal(starts, bundle.arrays["starts"]), "word list")
        return cls(text, starts)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary.from_array(self.text)


def _starts(text: Bytes) -> Offsets:
    breaks = np.flatnonzero(text == ord("\n")) + 1
    return np.concatenate([[0], breaks, [len(text) + 1]]) if len(text) else np.zeros(1, np.int64)
