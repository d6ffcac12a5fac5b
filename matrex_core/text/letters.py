"""Find the same text in two tokenisations, by counting letters.

Letters are what remains of a text without its spaces, case, accents, kinds of quotation mark and other things
that tokenisers change. Each character is reduced on its own, so where a text is cut makes no difference.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import accumulate, pairwise

import numpy as np

from matrex_core.arrays import Flags, Offsets, offsets_of
from matrex_core.corpus.side import Side
from matrex_core.text.marks import RESERVED
from matrex_core.text.traits import DOUBLE_QUOTES, SINGLE_QUOTES

_ALIKE = {
    **dict.fromkeys(DOUBLE_QUOTES, "''"),  # As the Penn Treebank has it.
    **dict.fromkeys(f"{SINGLE_QUOTES}`", "'"),
    **dict.fromkeys([*RESERVED, "ـ"], ""),
}


@cache
def letters_of(character: str) -> str:
    if character in _ALIKE:
        return _ALIKE[character]
    if unicodedata.category(character) == "Sk":  # An accent on its own, as ´ for an apostrophe.
        return character
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    if parts != character:
        return "".join(map(letters_of, parts))
    category = unicodedata.category(character)
    return "" if category in ("Mn", "Me", "Cc", "Cf", "Cs") or category[0] == "Z" else character


def letters(words: Sequence[str]) -> list[str]:
    table = {ord(character): letters_of(character) for character in set("".join(words))}
    return [word.translate(table) for word in words]


def token_spans(text: str, tokens: Sequence[str]) -> list[tuple[int, int]]:
    """Where the tokens that spell `text` lie in it. Accents go with the letter that they follow."""
    places = [at for at, character in enumerate(text) for _ in letters_of(character)] + [len(text)]
    bounds = accumulate(
        (sum(len(letters_of(character)) for character in token) for token in tokens), initial=0
    )
    starts = [places[min(bound, len(places) - 1)] for bound in bounds]
    return [(start, start + len(text[start:end].rstrip())) for start, end in pairwise(starts)]


class Spelling:
    """A side as letters."""

    def __init__(self, side: Side) -> None:
        self.side, self.words = side, letters(side.vocabulary.words)
        sizes = np.array([len(word) for word in self.words], np.int64)
        self.bounds: Offsets = offsets_of(sizes[side.tokens])  # Token i spans bounds[i]:bounds[i + 1].

    def lines(self) -> list[str]:
        text = "".join(np.array(self.words, object)[self.side.tokens].tolist())
        ends = self.bounds[self.side.offsets].tolist()
        return [text[start:end] for start, end in pairwise(ends)]

    def same_lines(self, other: "Spelling") -> Flags:
        return np.fromiter(map(str.__eq__, self.lines(), other.lines()), bool)

    def same_lengths(self, other: "Spelling") -> Flags:
        """A weaker test, which a tokeniser passes even if it respells letters."""
        return np.diff(self.bounds[self.side.offsets]) == np.diff(other.bounds[other.side.offsets])
