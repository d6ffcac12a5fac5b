"""Marker-based chunking (Green 1979; Stroppa and Way 2006)."""

import html
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from matrex_core.arrays import Ids, Offsets, offsets_of, row_of_each
from matrex_core.corpus.side import Sentences, Side, as_side
from matrex_core.errors import InputError, require_choice
from matrex_core.text.arabic import normalize
from matrex_core.text.languages import base_language
from matrex_core.text.letter_case import fold
from matrex_core.text.marks import without_marks
from phrase_tables.markers import LABELS, LISTS, parse_markers

_NAMES = (*LABELS, "NONE")
_PUNCTUATION, NO_LABEL = LABELS.index("PUNCT"), len(LABELS)


@dataclass(frozen=True, eq=False, repr=False)
class Chunks:
    side: Side
    starts: Offsets  # Chunk i is the tokens starts[i]:starts[i + 1] of the whole side.
    offsets: Offsets  # Each line's chunks.
    labels: Ids

    def __len__(self) -> int:
        return len(self.side)

    def __getitem__(self, line: int) -> list[tuple[str, list[str]]]:
        line = range(len(self))[line]
        words, first = self.side[line], self.side.offsets[line]
        return [
            (_NAMES[self.labels[chunk]], words[self.starts[chunk] - first : self.starts[chunk + 1] - first])
            for chunk in range(self.offsets[line], self.offsets[line + 1])
        ]

    def lines(self) -> Iterator[str]:
        """As `[PRON he went] [PREP to the station]`. Brackets in words are escaped as Moses does."""
        escapes = str.maketrans({"[": "&#91;", "]": "&#93;"})
        for line in range(len(self)):
            yield " ".join(f"[{label} {' '.join(words).translate(escapes)}]" for label, words in self[line])


@dataclass(frozen=True, eq=False)
class MarkerChunker:
    """`markers` maps words to labels, in place of the list for the text's language."""

    markers: Mapping[str, str] | None = None

    def markers_for(self, language: str | None) -> Mapping[str, str]:
        if self.markers is not None:
            for label in self.markers.values():
                require_choice("marker label", label, LABELS)
            return self.markers
        if (code := base_language(language)) not in LISTS:
            named = f"for {language!r}" if language else "for text whose language is not given"
            raise InputError(
                f"there are no marker words {named}; give a list, or a language from {', '.join(LISTS)}"
            )
        return parse_markers(LISTS[code].splitlines(), code)

    def chunk(self, sentences: Sentences, language: str | None = None) -> Chunks:
        """A marker opens a chunk if the one at hand has another word, and punctuation closes it.
        Markers that lead up to no other word join the chunk before."""
        side = as_side(sentences, language=language)
        known = {_key(word): LABELS.index(label) for word, label in self.markers_for(side.language).items()}
        keys = map(_key, side.vocabulary.words)
        kinds = np.array(
            [known.get(key, NO_LABEL if any(map(str.isalnum, key)) else _PUNCTUATION) for key in keys],
            np.int32,
        )[side.tokens]
        plain, mark, first = kinds == NO_LABEL, kinds == _PUNCTUATION, np.zeros(len(kinds) + 1, bool)
        first[side.offsets] = True
        opens = first.copy()
        opens[1:-1] |= ~mark[1:] & (mark[:-1] | plain[:-1] & ~plain[1:])
        starts, so_far = np.flatnonzero(opens), offsets_of(plain)
        has_words = so_far[starts[1:]] > so_far[starts[:-1]]
        after_words = so_far[starts[:-1]] > so_far[side.offsets[row_of_each(side.offsets)[starts[:-1]]]]
        starts = starts[first[starts] | np.append(has_words & after_words, True)]
        # The label is that of the first word that is not punctuation.
        words = np.append(np.flatnonzero(~mark), len(kinds))
        labelled = np.minimum(words[np.searchsorted(words, starts[:-1])], starts[1:] - 1)
        return Chunks(side, starts, np.searchsorted(starts, side.offsets), kinds[labelled])


def _key(word: str) -> str:
    return normalize(fold(html.unescape(without_marks(word))).replace("’", "'"))
