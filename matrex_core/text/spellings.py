"""The words that a text has had at any stage of its tokenising."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from itertools import count, islice

import numpy as np

from matrex_core.arrays import Array, Ids
from matrex_core.text.traits import traits_of

# Held while a text's words are judged or added to. That is Python's work, which threads could not share.
WORD_WORK = threading.RLock()


class Spellings:
    """Distinct words in no order. They are only ever added to, so an id keeps its meaning."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self._index: defaultdict[str, int] = defaultdict(count().__next__)
        self._traits = np.zeros(0, np.uint16)

    @property
    def traits(self) -> Array:
        known = len(self.words)  # Read first: another thread may be adding some.
        return self._traits[:known]

    def find(self, word: str) -> int:
        """Its id, or -1."""
        return self._index.get(word, -1)

    def add(self, words: Sequence[str]) -> Ids:
        """The id of each word, new or not."""
        with WORD_WORK:
            known = len(self.words)
            ids = np.fromiter(map(self._index.__getitem__, words), np.int32, len(words))
            if new := len(self._index) - known:
                added = list(islice(reversed(self._index), new))[::-1]
                self._traits = with_room(self._traits, known + new)
                self._traits[known : known + new] = np.fromiter(map(traits_of, added), np.uint16, new)
                self.words += added
        return ids


def with_room(values: Array, size: int) -> Array:
    """The values, followed by zeros. Room doubles, so that growing costs a constant for each."""
    if size <= len(values):
        return values
    larger = np.zeros(max(size, 2 * len(values)), values.dtype)
    larger[: len(values)] = values
    return larger
