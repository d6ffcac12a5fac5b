"""Words and their ids."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Self

import numpy as np

from matrex_core.arrays import Bytes, Ids

UNKNOWN = -1


@dataclass(frozen=True, repr=False)
class Vocabulary:
    """Distinct words in code point order; a word's id is its rank. No word is special.

    Being sorted, it is searched as it stands, so loading a model builds no dictionary.
    """

    words: list[str]

    @classmethod
    def of(cls, words: Iterable[str]) -> Self:
        return cls(sorted(dict.fromkeys(words)))

    @classmethod
    def with_ids(cls, words: Sequence[str]) -> tuple[Self, Ids]:
        """The vocabulary of some words, and the id of each."""
        rank = dict.fromkeys(words, 0)
        ordered = sorted(rank)
        rank.update(zip(ordered, count()))
        return cls(ordered), np.fromiter(map(rank.__getitem__, words), np.int32, len(words))

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: str) -> bool:
        return self.id(word) != UNKNOWN

    def __repr__(self) -> str:
        return f"<Vocabulary of {len(self):,} words>"

    def id(self, word: str) -> int:
        at = bisect_left(self.words, word)
        return at if at < len(self.words) and self.words[at] == word else UNKNOWN

    def ids(self, words: Iterable[str]) -> Ids:
        """The id of each word, or UNKNOWN."""
        return np.fromiter(map(self.id, words), np.int32)

    def to_array(self) -> Bytes:
        return np.frombuffer("\n".join(self.words).encode(), np.uint8)

    @classmethod
    def from_array(cls, array: Bytes) -> Self:
        return cls(array.tobytes().decode().split("\n") if len(array) else [])
