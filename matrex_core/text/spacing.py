"""Detokenising. Each token has a usual spacing, and carries a mark only where the text departs from it."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from matrex_core.arrays import Array, Flags, Ids
from matrex_core.corpus.side import Side
from matrex_core.text.arabic import normalize
from matrex_core.text.inline import is_stand_in, revealed
from matrex_core.text.languages import Writing
from matrex_core.text.marks import APART, JOIN, add_marks, split_marks
from matrex_core.text.rules import clitic_patterns
from matrex_core.text.tokens import Tokens, following, preceding
from matrex_core.text.traits import (
    CLINGING,
    CLOSER,
    CONTENT,
    OPENER,
    PAUSE,
    PROTECTED,
    TERMINATOR,
    WIDE,
    WORD,
)

# Two neighbours touch when their pulls on each other add up to _TOUCH.
_CLING, _TOUCH = 1, 2
_MARKS = ("", JOIN, APART)
_PULL_OF_MARK = {"": 0, JOIN: 8, APART: -32}
_LEAN_BACK = "%‰”°™®"
_LEAN_ON = "$£¥„"


@dataclass(frozen=True)
class Spacing:
    language: str | None
    writing: Writing
    prefixes: frozenset[str] = frozenset()  # Clitics, which bear the mark so that their stems need not.
    suffixes: frozenset[str] = frozenset()

    def mark(self, tokens: Tokens, *, inside_words_only: bool = False) -> Side:
        """The tokens, marked so that `restore` gives their spacing back."""
        pulls, plain = self._pulls(tokens), len(tokens.words)
        kinds = defaultdict[int, int](count(plain).__next__)  # The id of each word with each variant.

        def marked_ids(shard: Tokens) -> tuple[Ids]:
            variant = self._variants(shard, pulls, inside_words_only)
            marked, ids = np.flatnonzero(variant), shard.ids.copy()
            ids[marked] = list(map(kinds.__getitem__, (ids[marked] * np.int64(9) + variant[marked]).tolist()))
            return (ids,)

        (ids,) = tokens.in_shards(marked_ids)
        words = [word if word.isalpha() else add_marks("", word, "") for word in tokens.words[:plain]]
        words += [add_marks(_MARKS[k % 9 // 3], tokens.words[k // 9], _MARKS[k % 3]) for k in kinds]
        return Side.from_ids(words, ids, tokens.offsets, self.language)

    def _variants(self, tokens: Tokens, pulls: tuple[Array, Array], inside_words_only: bool) -> Array:
        """For each token, 3 times the number of the mark before it, plus that of the mark after it."""
        wrong = np.flatnonzero((_touching(tokens, pulls) != tokens.joined) & ~tokens.opens_line)
        left, right = tokens.traits[wrong - 1], tokens.traits[wrong]
        if self.prefixes:  # Clitics lean on a term as on a word.
            left = left | WORD * tokens.answers(wrong - 1, is_stand_in)
            right = right | WORD * tokens.answers(wrong, is_stand_in)
        if inside_words_only:
            in_word = (left & right & WORD != 0) & ((left | right) & (WIDE | CLINGING) == 0)
            in_word &= tokens.joined[wrong]
            wrong, left, right = wrong[in_word], left[in_word], right[in_word]
        # Punctuation bears the mark where it can, and a number last of all, so that words keep one spelling.
        on_left = _reluctance(left) < _reluctance(right)
        if self.prefixes:
            prefix = tokens.answers(wrong - 1, lambda word: normalize(word) in self.prefixes) != 0
            suffix = tokens.answers(wrong, lambda word: normalize(word) in self.suffixes) != 0
            on_left = (on_left | prefix) & ~(suffix & (left & WORD != 0))
        marks = np.where(tokens.joined[wrong], _MARKS.index(JOIN), _MARKS.index(APART))
        variant = np.zeros(len(tokens.ids), np.int8)
        variant[wrong[~on_left]] = 3 * marks[~on_left]
        variant[wrong[on_left] - 1] += marks[on_left]
        return variant

    def restore(self, side: Side) -> Tokens:
        parts = [split_marks(word) for word in side.vocabulary.words]
        joined = np.zeros(len(side.tokens), bool)
        tokens = Tokens.of([word for _, word, _ in parts], side.tokens, side.offsets, joined)
        back = np.array([_PULL_OF_MARK[mark] for mark, _, _ in parts], np.int8)[side.tokens]
        on = np.array([_PULL_OF_MARK[mark] for _, _, mark in parts], np.int8)[side.tokens]
        return replace(tokens, joined=_touching(tokens, self._pulls(tokens), back + preceding(on)))

    def reveal(self, tokens: Tokens, terms: Flags) -> Tokens:
        """Spell out the stand-ins at `terms`. No subword or compound may grow onto one, but a clitic may."""
        tokens = tokens.respell(terms, revealed)
        word, usual = terms | tokens.having(CONTENT), _touching(tokens, self._pulls(tokens))
        beside = terms | preceding(terms)
        between_words = word & preceding(word) & (not self.prefixes or terms & preceding(terms))
        joined = np.where(beside, usual | tokens.joined & ~between_words, tokens.joined)
        # A hyphen or a slash that touches a term touches the word on its other side too.
        inner = preceding(word) & following(word) & ~tokens.opens_line & ~tokens.ends_line
        touching = inner & (joined & preceding(terms) | following(joined & terms))
        linking = tokens.testing(touching, ("-", "/").__contains__)
        return replace(tokens, joined=joined | linking | preceding(linking))

    def _pulls(self, tokens: Tokens) -> tuple[Array, Array]:
        """Each word's pull on the token before it, and on the one after."""
        traits = tokens.word_traits
        both = np.zeros(len(traits), np.int8)
        if self.writing != Writing.SPACED:
            both[traits & CLINGING != 0] = _CLING
            both[traits & WIDE != 0] = _TOUCH
        back, on = both.copy(), both.copy()
        back[traits & (TERMINATOR | PAUSE | CLOSER) != 0] = _TOUCH
        on[traits & OPENER != 0] = _TOUCH
        enclitic, proclitic = clitic_patterns(self.language)
        for pull, symbols, clitic in ((back, _LEAN_BACK, enclitic), (on, _LEAN_ON, proclitic)):
            leans = re.compile("|".join([f"[{symbols}]", *filter(None, [clitic])])).fullmatch
            pull[[at for at, word in enumerate(tokens.words) if not word.isalpha() and leans(word)]] = _TOUCH
        return back, on


def _touching(tokens: Tokens, pulls: tuple[Array, Array], marked_pull: Array | int = 0) -> Flags:
    back, on = (pull.take(tokens.ids) for pull in pulls)
    return (back + preceding(on) + marked_pull >= _TOUCH) & ~tokens.opens_line


def _reluctance(traits: Array) -> Array:
    of_word = np.where(traits & (WIDE | CLINGING | WORD) == WORD, 2, traits & WORD != 0)
    return np.where(traits & PROTECTED != 0, 3, of_word)
