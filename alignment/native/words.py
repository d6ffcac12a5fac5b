"""What the aligner knows of each word of one language, and what it guesses about a new one.

A word has a stem, its first letters; a kind, which is itself if it is common and else its ending; and a
shape, which is its length and frequency, or that it is a number or a mark. Rare words lean on those three.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from alignment.native.spelling import SIGNATURE_WORDS, signatures
from matrex_core.arrays import Array, Ids
from matrex_core.corpus.side import Side
from matrex_core.corpus.vocabulary import UNKNOWN, Vocabulary
from matrex_core.damage import require_sound, within
from matrex_core.storage import Bundle
from matrex_core.text.languages import HAN
from matrex_core.text.letter_case import fold

KINDS, SHAPES = 512, 32
MARK, _NUMBER, _FIRST_WORD_SHAPE = range(3)
_COMMON_WORDS = 256
_FEWEST_FOR_KIND = 10
_LENGTHS, _FREQUENCIES = np.array([2, 3, 4, 6, 9]), np.array([3e-4, 1.5e-3, 6e-3])
_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u0652]")
_STEM = re.compile(f"^(?:[{HAN}]|.{{0,4}})", re.MULTILINE)
_ENDING = re.compile(f"^.*?([{HAN}]|.{{0,2}})$", re.MULTILINE)

WORD = np.dtype(
    [
        ("signature", np.int64, SIGNATURE_WORDS),
        *((name, np.int32) for name in ("id", "stem", "kind", "shape")),
        *(
            (name, np.float32)
            for name in ("signature_size", "count", "stem_count", "lean_left", "lean_right")
        ),
    ],
    align=True,
)


@dataclass(frozen=True, eq=False)
class Words:
    vocabulary: Vocabulary  # Folded.
    stems: Vocabulary
    endings: Vocabulary
    records: Array  # Of WORD. One more at the end holds what is true of unseen words.
    stem_counts: Array  # With a zero at the end, likewise.

    @classmethod
    def of(cls, side: Side) -> Self:
        """The words of a folded side. Their counts are still zero."""
        counts = side.word_counts()
        stems, endings = _stems_and_endings(side.vocabulary.words)
        common = np.argsort(-counts, kind="stable")[:_COMMON_WORDS]
        common = common[counts[common] >= _FEWEST_FOR_KIND]
        seen = Vocabulary.of(endings)
        ending_counts = np.bincount(seen.ids(endings), counts)
        usual = np.argsort(-ending_counts, kind="stable")[: KINDS - _COMMON_WORDS - 1]
        usual = usual[ending_counts[usual] >= _FEWEST_FOR_KIND]
        known_stems = Vocabulary.of(stems)
        words = cls(
            side.vocabulary,
            known_stems,
            Vocabulary.of(seen.words[at] for at in usual),
            np.zeros(1, WORD),
            np.zeros(len(known_stems) + 1, np.float32),
        )
        records = words._guess(side.vocabulary.words, stems, endings)
        records["id"] = np.arange(len(records))
        records["kind"][common] = KINDS - 1 - np.arange(len(common))
        band = np.searchsorted(_FREQUENCIES, counts / counts.sum()) * (len(_LENGTHS) + 1)
        records["shape"] += band * (records["shape"] >= _FIRST_WORD_SHAPE)
        return replace(words, records=np.append(records, words.records))

    def describe(self, words: Sequence[str]) -> Array:
        """A record for each of these words, which need be neither folded nor known."""
        folded = [fold(word) for word in words]
        ids = self.vocabulary.ids(folded)
        records = self.records[ids]
        if len(new := np.flatnonzero(ids == UNKNOWN)):
            unseen = [folded[at] for at in new.tolist()]
            records[new] = self._guess(unseen, *_stems_and_endings(unseen))
        return records

    def _guess(self, words: Sequence[str], stems: Sequence[str], endings: Sequence[str]) -> Array:
        records = self.records[-1:].repeat(len(words))
        records["signature"] = bits = signatures(words)
        records["signature_size"] = np.bitwise_count(bits.view(np.uint64)).sum(axis=1)
        records["id"] = UNKNOWN
        records["stem"] = stem_ids = self.stems.ids(stems)
        records["stem_count"] = self.stem_counts[stem_ids]
        records["kind"] = self.endings.ids(endings) + 1
        records["shape"] = _shapes(words)
        return records

    def to_bundle(self) -> Bundle:
        spellings = {name: getattr(self, name).to_array() for name in ("vocabulary", "stems", "endings")}
        return Bundle(
            "aligner-words", arrays={**spellings, "records": self.records, "stem_counts": self.stem_counts}
        )

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        spellings = (
            Vocabulary.from_array(bundle.arrays[name]) for name in ("vocabulary", "stems", "endings")
        )
        vocabulary, stems, endings = spellings
        records = bundle.array("records", WORD, len(vocabulary) + 1)
        within(records["kind"], 0, KINDS, "kinds of word")
        within(records["shape"], 0, SHAPES, "shapes of word")
        require_sound(len(endings) < KINDS, "endings")
        return cls(
            vocabulary, stems, endings, records, bundle.array("stem_counts", np.float32, len(stems) + 1)
        )


def _stems_and_endings(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Decomposing drops accents, and cuts Korean syllables into letters. A Han character is a stem by
    itself."""
    text = "\n".join(words)
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFD", text))
    return _STEM.findall(text), _ENDING.findall(text)


def _shapes(words: Sequence[str]) -> Ids:
    shapes = _FIRST_WORD_SHAPE + np.searchsorted(_LENGTHS, [len(word) for word in words])
    for at, word in enumerate(words):
        if not word.isalpha():
            if any(map(str.isdigit, word)):
                shapes[at] = _NUMBER
            elif not any(map(str.isalpha, word)):
                shapes[at] = MARK
    return shapes.astype(np.int32)
