"""Text as words with the mark that follows each, and the way back: marks and capitals added, nothing else."""

import html
import unicodedata
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import regex

from matrex_core.arrays import Array, Flags, Offsets, gather_rows, offsets_of, row_of_each
from matrex_core.corpus.side import Side
from matrex_core.text.abbreviations import is_abbreviation
from matrex_core.text.languages import HAN, KANA
from matrex_core.text.letter_case import LetterCase

MARKS = "none", "comma", "period", "question", "exclamation"
NONE, COMMA, PERIOD, QUESTION, EXCLAMATION = range(len(MARKS))
# Each mark's usual spellings, and what else stands for it. Of several in a row, the last class here counts.
SPELLINGS = "", ",，、،", ".。۔।։።။។", "?？؟", "!！"
_STAND_INS = "", ";:；：؛—–", "…｡॥", "", ""
OPENERS = {QUESTION: "¿", EXCLAMATION: "¡"}

_MARK_OF = {letter: mark for mark in range(len(MARKS)) for letter in SPELLINGS[mark] + _STAND_INS[mark]}
_WIDE = "\u3001-\u3004\u3008-\u303f\uff01\uff08\uff09\uff0c\uff1a\uff1b\uff1f"
_UNIT = regex.compile(rf"[{HAN}{KANA}]\p{{M}}*|[{_WIDE}]|[^{HAN}{KANA}{_WIDE}]+")
_EDGE = r"(?:</?\w{1,20}>|\{\\\w{1,9}\}|&\#?\w{2,6};|[^\p{L}\p{N}\p{M}])*+"
_BEFORE, _AFTER = regex.compile(_EDGE), regex.compile(_EDGE, regex.REVERSE)
_NOISE = regex.compile(r"\[[\w -]{1,30}\]")
_CLITIC = regex.compile(r"(?:['’]|&apos;)(?i:s|t|m|d|re|ve|ll)")


class _Unit(NamedTuple):
    start: int  # The word is unit[start:end]; the rest is punctuation. It may be empty.
    end: int
    mark_before: int
    mark: int
    abbreviated: bool  # Its period is its own.
    opens: bool  # It has no word, and belongs to the next.
    inverted: bool  # It holds one of OPENERS.


@dataclass(frozen=True, eq=False, repr=False)
class Transcript:
    """A unit is what stands between spaces, or one character of Chinese or Japanese."""

    units: Side
    joined: Flags  # For each unit, whether it touches the one before.
    facts: Array  # The _Unit of each of the units' vocabulary.
    at: Offsets  # For each word, its unit...
    tails: Offsets  # ...and the last unit of the punctuation after it.
    forms: Side  # The words as written.
    keys: Side  # And in small letters.
    marks: Array

    @classmethod
    def of(cls, text: Side) -> Self:
        pieces = [[word] if word.isascii() else _UNIT.findall(word) for word in text.vocabulary.words]
        indices, starts = gather_rows(offsets_of(np.array(list(map(len, pieces)), np.int64)), text.tokens)
        units = Side.from_ids(
            [piece for own in pieces for piece in own], indices, starts[text.offsets], text.language
        )
        joined = np.ones(len(indices) + 1, bool)
        joined[starts] = False
        spellings = units.vocabulary.words
        facts = np.array(
            [_analyse(unit, text.language) for unit in spellings],
            [(name, np.int32) for name in _Unit._fields],
        )
        is_word = (facts["end"] > facts["start"])[units.tokens]
        at, offsets = np.flatnonzero(is_word), offsets_of(is_word)[units.offsets]
        cores = [
            unit[start:end]
            for unit, start, end in zip(
                spellings, facts["start"].tolist(), facts["end"].tolist(), strict=True
            )
        ]
        forms, case = (
            Side.from_ids(cores, units.tokens[at], offsets, text.language),
            LetterCase.of(text.language),
        )
        keys = forms.map_words(lambda word: unicodedata.normalize("NFC", case.lower(word)).replace("’", "'"))

        marks, tails = facts["mark"][units.tokens[at]].astype(np.int8), at.copy()
        last = offsets[1:][np.diff(offsets) > 0] - 1
        marks[last] = np.maximum(marks[last], PERIOD * facts["abbreviated"][units.tokens[at[last]]])
        loose = np.flatnonzero((facts["mark_before"] > 0)[units.tokens] | ~is_word)
        owner = np.searchsorted(at, loose) - 1
        follows = owner >= offsets[row_of_each(units.offsets)[loose]]
        loose, owner = loose[follows], owner[follows]
        np.maximum.at(marks, owner, facts["mark_before"][units.tokens[loose]].astype(np.int8))
        closes = ~is_word[loose] & (facts["opens"][units.tokens[loose]] == 0)
        np.maximum.at(tails, owner[closes], loose[closes])
        return cls(units, joined[:-1], facts, at, tails, forms, keys, marks)

    def inverted(self) -> Flags:
        """Which words have a ¿ or ¡ before them."""
        flags = np.zeros(len(self.at) + 1, bool)
        flags[np.searchsorted(self.at, np.flatnonzero(self.facts["inverted"][self.units.tokens]))] = True
        return flags[:-1]

    def spellings_of_marks(self) -> list[list[str]]:
        """For each mark, how the text writes it at each place: with a space before it, or without."""
        found: list[list[str]] = [[] for _ in MARKS]
        marked = np.flatnonzero(self.marks)[:100_000]
        for mark, tail, spaced in zip(
            self.marks[marked].tolist(),
            self.units.tokens[self.tails[marked]].tolist(),
            ((self.tails != self.at) & ~self.joined[self.tails])[marked].tolist(),
            strict=True,
        ):
            if (letter := self.units.vocabulary.words[tail][-1]) in SPELLINGS[mark]:
                found[mark].append(" " * spaced + letter)
        return found

    def written(self, forms: Side, before: Array, after: Array) -> list[str]:
        """The lines with their words in these `forms`, and with some text added `before` and `after` each."""
        spellings, facts = self.units.vocabulary.words, self.facts
        flat = np.array(spellings, object)[self.units.tokens]
        pairs, which = np.unique(
            self.units.tokens[self.at].astype(np.int64) << 32 | forms.tokens, return_inverse=True
        )
        units = pairs >> 32
        flat[self.at] = np.array(
            [
                spellings[unit][:start] + forms.vocabulary.words[form] + spellings[unit][end:]
                for unit, form, start, end in zip(
                    *(
                        column.tolist()
                        for column in (units, pairs & 0xFFFFFFFF, facts["start"][units], facts["end"][units])
                    ),
                    strict=True,
                )
            ],
            object,
        )[which]
        # The period of U.S. ends a sentence too.
        doubled = (after == ".") & (facts["abbreviated"][self.units.tokens[self.tails]] > 0)
        opened, closed = np.flatnonzero(before != ""), np.flatnonzero((after != "") & ~doubled)
        flat[self.at[opened]] = before[opened] + flat[self.at[opened]]
        flat[self.tails[closed]] += after[closed]
        return _join(flat, self.joined, self.units.offsets)

    def sentences(self) -> tuple[list[str], Offsets]:
        """The text of each sentence, and which are those of each line. Every line has one at least."""
        ends = self.marks >= PERIOD
        ends[self.keys.offsets[1:][self.keys.lengths > 0] - 1] = False
        cuts = self.tails[ends] + 1
        flat = np.array(self.units.vocabulary.words, object)[self.units.tokens]
        lines = np.arange(len(self.units) + 1) + np.searchsorted(cuts, self.units.offsets)
        return _join(flat, self.joined, np.sort(np.append(self.units.offsets, cuts))), lines

    def stripped(self) -> list[str]:
        """The words alone, in small letters. Those with no space between them stay so."""
        touching = np.diff((~self.joined).cumsum()[self.at], prepend=0) == 0
        return _join(
            np.array(self.keys.vocabulary.words, object)[self.keys.tokens], touching, self.keys.offsets
        )


def _join(words: Array, joined: Flags, offsets: Offsets) -> list[str]:
    parts = np.column_stack([np.array([" ", ""], object)[joined.astype(np.int8)], words]).ravel().tolist()
    return ["".join(parts[2 * start + 1 : 2 * end]) for start, end in pairwise(offsets.tolist())]


def _strongest(punctuation: str) -> int:
    return max((_MARK_OF.get(letter, NONE) for letter in html.unescape(punctuation)), default=NONE)


def _analyse(unit: str, language: str | None) -> _Unit:
    if unit.isalnum() or _CLITIC.fullmatch(unit):
        return _Unit(0, len(unit), NONE, NONE, False, False, False)
    start = len(unit) if _NOISE.fullmatch(unit) else _BEFORE.match(unit).end()  # type: ignore[union-attr]
    inverted = any(opener in unit[:start] for opener in OPENERS.values())
    if start == len(unit):
        opens = inverted or unicodedata.category(unit[-1]) in ("Ps", "Pi")
        return _Unit(0, 0, COMMA if set(unit) == {"-"} else _strongest(unit), NONE, False, opens, inverted)
    end = _AFTER.match(unit, start).start()  # type: ignore[union-attr]
    abbreviated = (
        unit[end : end + 1] == "."
        and unit[end + 1 : end + 2] != "."
        and is_abbreviation(unit[start:end], language)
    )
    before = NONE if unit[start].isdigit() else _strongest(unit[:start])
    return _Unit(start, end, before, _strongest(unit[end + abbreviated :]), abbreviated, False, inverted)


def sentence_starts(marks: Array, offsets: Offsets) -> Flags:
    starts = np.append(True, marks >= PERIOD)
    starts[offsets] = True
    return starts[:-1]
