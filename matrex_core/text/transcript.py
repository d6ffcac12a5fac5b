"""Text as words with the mark that follows each, and the way back: marks and capitals added, nothing else."""

import unicodedata
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Self

import numpy as np

from matrex_core.arrays import Array, Flags, Offsets, gather_rows, offsets_of, row_of_each
from matrex_core.corpus.side import Side
from matrex_core.text.letter_case import LetterCase
from matrex_core.text.rules import is_unspaced
from matrex_core.text.units import INNER_SPACE, MARKS, NONE, PERIOD, SPELLINGS, TAG, Unit, analyse, units_of

_FACTS = np.dtype([(name, np.int32) for name in Unit._fields])
_SAMPLED_MARKS = 100_000


@dataclass(frozen=True, eq=False, repr=False)
class Transcript:
    units: Side
    joined: Flags  # For each unit, whether it touches the one before.
    facts: Array  # The Unit of each of the units' vocabulary.
    at: Offsets  # For each word, its unit...
    tails: Offsets  # ...and the last unit of the punctuation after it.
    forms: Side  # The words as written.
    keys: Side  # And in small letters.
    marks: Array

    @classmethod
    def of(cls, text: Side) -> Self:
        units, joined = _units(text)
        spellings, case = units.vocabulary.words, LetterCase.of(text.language)
        analysed = [analyse(unit, text.language) for unit in spellings]
        facts = np.array(analysed, _FACTS)
        is_word = (facts["end"] > facts["start"])[units.tokens]
        at, offsets = np.flatnonzero(is_word), offsets_of(is_word)[units.offsets]
        words = [unit[own.start : own.end] for unit, own in zip(spellings, analysed, strict=True)]
        forms = Side.from_ids(words, units.tokens[at], offsets, text.language)
        keys = forms.map_words(lambda word: unicodedata.normalize("NFC", case.lower(word)).replace("’", "'"))

        marks, tails, last = facts["mark"][units.tokens[at]].astype(np.int8), at.copy(), last_words(keys)
        marks[last] = np.maximum(marks[last], PERIOD * facts["abbreviated"][units.tokens[at[last]]])
        loose = np.flatnonzero((facts["mark_before"] != NONE)[units.tokens] | ~is_word)
        line, owner, own = (
            row_of_each(units.offsets)[loose],
            np.searchsorted(at, loose) - 1,
            facts[units.tokens[loose]],
        )
        # In a line that opens with a dash, each dash opens another speaker's words.
        turn = own["dash"] & facts["dash"][units.tokens[units.offsets[line]]]
        follows = (owner >= offsets[line]) & (turn == 0)
        np.maximum.at(marks, owner[follows], own["mark_before"][follows].astype(np.int8))
        closes = follows & ~is_word[loose] & (own["leads"] == 0)
        np.maximum.at(tails, owner[closes], loose[closes])
        return cls(units, joined, facts, at, tails, forms, keys, marks)

    def of_tails(self, fact: str) -> Flags:
        return self.facts[fact][self.units.tokens[self.tails]] > 0

    def openers(self) -> Array:
        """For each word, the mark that a ¿ or ¡ before it calls for."""
        kinds, marks = self.facts["opener"][self.units.tokens], np.zeros(len(self.at) + 1, np.int8)
        marks[np.searchsorted(self.at, np.flatnonzero(kinds))] = kinds[kinds != NONE]
        return marks[:-1]

    def spellings_of_marks(self) -> list[list[str]]:
        """For each mark, how the text writes it at each place: with a space before it, or without."""
        found: list[list[str]] = [[] for _ in MARKS]
        marked, apart = (
            np.flatnonzero(self.marks)[:_SAMPLED_MARKS],
            (self.tails != self.at) & ~self.joined[self.tails],
        )
        columns = (column[marked].tolist() for column in (self.marks, self.units.tokens[self.tails], apart))
        for mark, tail, spaced in zip(*columns, strict=True):
            if (letter := self.units.vocabulary.words[tail][-1]) in SPELLINGS[mark]:
                found[mark].append(" " * spaced + letter)
        return found

    def written(self, forms: Side, before: Array, after: Array) -> list[str]:
        """The lines with their words in these `forms`, and with some text added `before` and `after` each."""
        spellings, flat = self.units.vocabulary.words, _spelt(self.units)
        pairs, which = np.unique(
            self.units.tokens[self.at].astype(np.int64) << 32 | forms.tokens, return_inverse=True
        )
        columns = (
            pairs >> 32,
            pairs & 0xFFFFFFFF,
            self.facts["start"][pairs >> 32],
            self.facts["end"][pairs >> 32],
        )
        recased = [
            spellings[unit][:start] + forms.vocabulary.words[form] + spellings[unit][end:]
            for unit, form, start, end in zip(*(column.tolist() for column in columns), strict=True)
        ]
        flat[self.at] = np.array(recased, object)[which]
        doubled = (after == ".") & self.of_tails("abbreviated")  # The period of U.S. ends a sentence too.
        opened, closed = np.flatnonzero(before != ""), np.flatnonzero((after != "") & ~doubled)
        flat[self.at[opened]] = before[opened] + flat[self.at[opened]]
        flat[self.tails[closed]] += after[closed]
        return _join(flat, self.joined, self.units.offsets)

    def sentences(self) -> tuple[list[str], Offsets]:
        """The text of each sentence, and which are those of each line. Every line has one at least."""
        ends = (self.marks >= PERIOD) & ~self.of_tails("may_go_on")
        ends[last_words(self.keys)] = False
        cuts = self.tails[ends] + 1
        lines = np.arange(len(self.units) + 1) + np.searchsorted(cuts, self.units.offsets)
        return _join(_spelt(self.units), self.joined, np.sort(np.append(self.units.offsets, cuts))), lines

    def stripped(self) -> list[str]:
        """The words alone, in small letters. Chinese and its like get no spaces that they did not have."""
        keys, words = self.keys, _spelt(self.keys)
        unspaced, dotted = (
            np.array(list(map(test, keys.vocabulary.words)), bool)[keys.tokens]
            for test in (is_unspaced, lambda word: "." in word)
        )
        words[dotted & (self.facts["abbreviated"][self.units.tokens[self.at]] > 0)] += "."
        touching = np.diff((~self.joined).cumsum()[self.at], prepend=0) == 0
        return _join(words, touching & (unspaced | np.roll(unspaced, 1)), keys.offsets)


def last_words(side: Side) -> Offsets:
    return side.offsets[1:][side.lengths > 0] - 1


def sentence_starts(marks: Array, offsets: Offsets) -> Flags:
    starts = np.append(True, marks >= PERIOD)
    starts[offsets] = True
    return starts[:-1]


def _units(text: Side) -> tuple[Side, Flags]:
    if any(
        word.count("<") > word.count(">") or word.count("[") > word.count("]")
        for word in text.vocabulary.words
        if not word.isalpha()
    ):
        lines = (
            TAG.sub(lambda tag: tag[0].replace(" ", INNER_SPACE), line)
            if "<" in line or "[" in line
            else line
            for line in text.lines()
        )
        text = Side.from_lines(lines, text.language)
    pieces = list(map(units_of, text.vocabulary.words))
    indices, starts = gather_rows(offsets_of(list(map(len, pieces))), text.tokens)
    joined = np.ones(len(indices) + 1, bool)
    joined[starts] = False
    return Side.from_ids(
        list(chain.from_iterable(pieces)), indices, starts[text.offsets], text.language
    ), joined[:-1]


def _spelt(side: Side) -> Array:
    return np.array(side.vocabulary.words, object)[side.tokens]


def _join(words: Array, joined: Flags, offsets: Offsets) -> list[str]:
    parts = np.column_stack([np.array([" ", ""], object)[joined.astype(np.int8)], words]).ravel().tolist()
    return [
        "".join(parts[2 * start + 1 : 2 * end]).replace(INNER_SPACE, " ")
        for start, end in pairwise(offsets.tolist())
    ]
