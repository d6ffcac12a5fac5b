"""Punctuated text as voters learn from it, and bare text in windows that they can take."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from matrex_core.arrays import Array, Flags, Offsets, gather_ranges, gather_rows, row_of_each, union
from matrex_core.corpus.side import Side
from matrex_core.text.transcript import Transcript, sentence_starts
from matrex_core.text.units import MARKS

LONGEST_UTTERANCE = 60  # In words. A longer line is running text, with sentences of its own.
# No word is spelt with a space.
MARK_TOKENS = [f" {name}" for name in MARKS]
RARE = " rare"


@dataclass(frozen=True, eq=False)
class Examples:
    """A line is an utterance: a short line of the text, or a sentence of a long one."""

    keys: Side
    forms: Side
    marks: Array
    from_running_text: bool = False

    @classmethod
    def of(cls, text: Transcript) -> Self:
        side = text.keys
        inner = sentence_starts(text.marks, side.offsets) & np.repeat(
            side.lengths > LONGEST_UTTERANCE, side.lengths
        )
        return cls(side, text.forms, text.marks, bool(2 * inner.sum() > len(side))).cut(
            union(side.offsets, np.flatnonzero(inner))
        )

    def __len__(self) -> int:
        return len(self.keys)

    def cut(self, offsets: Offsets) -> Self:
        return replace(
            self, keys=replace(self.keys, offsets=offsets), forms=replace(self.forms, offsets=offsets)
        )

    def joined(self, words: int) -> Self:
        """As lines of about so many words."""
        offsets = self.keys.offsets
        return self.cut(
            union(offsets[np.searchsorted(offsets, np.arange(0, offsets[-1], words))], offsets[-1])
        )

    def select(self, rows: Flags) -> Self:
        return type(self)(
            self.keys.select(rows),
            self.forms.select(rows),
            self.marks[gather_rows(self.keys.offsets, rows)[0]],
        )

    def in_true_case(self) -> Side:
        """The forms, with each sentence's first word as it is most often written inside one."""
        keys, forms, inside = self.keys, self.forms, ~sentence_starts(self.marks, self.keys.offsets)
        counts = np.bincount(forms.tokens, inside, len(forms.vocabulary))
        key_of = np.zeros(len(counts), np.int64)
        key_of[forms.tokens] = keys.tokens
        # A word that only ever opens sentences keeps its capitals if it has more than that would give it.
        counts += np.array([0.5 * (word[1:] != word[1:].lower()) for word in forms.vocabulary.words])
        commonest, order = len(counts) + np.arange(len(keys.vocabulary)), np.argsort(counts, kind="stable")
        commonest[key_of[order[counts[order] > 0]]] = order[counts[order] > 0]
        words = [*forms.vocabulary.words, *keys.vocabulary.words]
        return Side.from_ids(words, np.where(inside, forms.tokens, commonest[keys.tokens]), keys.offsets)


def with_marks(words: Side, marks: Array) -> Side:
    """The words, each followed by its mark as a token."""
    marked = np.flatnonzero(marks)
    ids = np.insert(words.tokens, marked + 1, len(words.vocabulary) + marks[marked].astype(np.int32))
    return Side.from_ids(
        [*words.vocabulary.words, *MARK_TOKENS], ids, words.offsets + np.searchsorted(marked, words.offsets)
    )


def without_rare(words: Side) -> Side:
    """Words that occur once become one, which stands for unseen words later."""
    once = (words.word_counts() == 1)[words.tokens]
    return Side.from_ids(
        [*words.vocabulary.words, RARE], np.where(once, len(words.vocabulary), words.tokens), words.offsets
    )


class Windows(NamedTuple):
    """Lines in overlapping pieces, so that time and memory are linear in their length."""

    words: Offsets  # The word at each place of each window.
    offsets: Offsets
    kept: Flags  # For each place: whether it is the one that speaks for its word.

    @classmethod
    def of(cls, offsets: Offsets, size: int, margin: int) -> "Windows":
        rank, first_windows = gather_ranges(
            np.zeros(len(offsets) - 1, np.int64), -(-np.diff(offsets) // size)
        )
        line = row_of_each(first_windows)
        own = offsets[line] + rank * size
        starts, ends = (
            np.maximum(own - margin, offsets[line]),
            np.minimum(own + size + margin, offsets[line + 1]),
        )
        words, bounds = gather_ranges(starts, ends - starts)
        place = words - np.repeat(own, ends - starts)
        return cls(words, bounds, (place >= 0) & (place < size))
