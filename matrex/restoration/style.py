"""How a language, and a text in it, writes its marks and its sentences' first letters."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from matrex_core.arrays import Array, Flags
from matrex_core.storage import Bundle
from matrex_core.text.languages import base_language
from matrex_core.text.transcript import Transcript, sentence_starts
from matrex_core.text.units import NONE, OPENERS, SPELLINGS

_NATIVE = {"zh": "，。？！", "yue": "，。？！", "ja": "、。？！", "ar": "،.؟!", "fa": "،.؟!", "ur": "،۔؟!"}
_USUAL_ODDS = 0.25, 4.0  # Of opening a question, after a comma and at a sentence's start.


@dataclass(frozen=True)
class Style:
    spellings: list[str]  # Of each mark, with any space before it.
    capitalizes: bool
    # If questions open with ¿: how much likelier than usual a clause with this first word has it.
    opening_odds: dict[str, float] | None

    @classmethod
    def of(cls, text: Transcript) -> Self:
        language, spellings = base_language(text.keys.language) or "", [""]
        for mark, found in list(enumerate(text.spellings_of_marks()))[1:]:
            usual = Counter(found).most_common(1)[0][0] if found else SPELLINGS[mark][0]
            spellings.append(usual[:-1] + _NATIVE[language][mark - 1] if language in _NATIVE else usual)
        starts = sentence_starts(text.marks, text.keys.offsets)
        capital = np.array([word[0].isupper() for word in text.forms.vocabulary.words])[text.forms.tokens]
        inverted, odds = text.openers() != NONE, None
        if language == "es" or 2 * inverted.sum() > np.isin(text.marks, list(OPENERS)).sum():
            clauses = _clauses(text.marks, starts)[0]
            usual_share = 1 - 1 / (1 + np.take(_USUAL_ODDS, starts[clauses].astype(int)))
            seen, expected = (
                np.bincount(text.keys.tokens[clauses], own) for own in (inverted[clauses], usual_share)
            )
            odds = {
                text.keys.vocabulary.words[key]: round(float((seen[key] + 0.5) / (expected[key] + 0.5)), 2)
                for key in np.flatnonzero(expected).tolist()
            }
        return cls(spellings, bool(2 * capital[starts].sum() > starts.sum()), odds)

    def openers(self, text: Transcript, marks: Array) -> Array:
        """What goes before each word: ¿ at the likeliest clause of a question that has none yet, and ¡
        likewise."""
        before = np.full(len(marks), "", object)
        if self.opening_odds is not None:
            starts = sentence_starts(marks, text.keys.offsets)
            clauses, ends = _clauses(marks, starts)
            odds = np.array([self.opening_odds.get(key, 1.0) for key in text.keys.vocabulary.words])[
                text.keys.tokens[clauses]
            ]
            order = np.lexsort((-(odds**2) * np.take(_USUAL_ODDS, starts[clauses].astype(int)), ends))
            best = order[np.diff(ends[order], prepend=-1) > 0]
            sentence = starts.cumsum() - 1
            best = best[np.bincount(sentence, text.openers())[sentence[ends[best]]] == 0]
            before[clauses[best]] = [OPENERS[mark] for mark in marks[ends[best]].tolist()]
        return before

    def to_bundle(self) -> Bundle:
        return Bundle("punctuation-style", asdict(self))


def _clauses(marks: Array, starts: Flags) -> tuple[Array, Array]:
    """The first word of each clause of a question or a cry, and the last word of its sentence."""
    clauses = np.flatnonzero(starts | np.append(False, marks != NONE)[:-1])
    ends = np.append(np.flatnonzero(starts)[1:], len(marks))[starts.cumsum()[clauses] - 1] - 1
    opened = np.isin(marks[ends], list(OPENERS))
    return clauses[opened], ends[opened]
