"""Changes of case that mind the language."""

import unicodedata
from dataclasses import dataclass
from typing import Self

from matrex_core.text.languages import base_language

# Greek capitals drop their accents.
_GREEK_ACCENTS = str.maketrans("άέήίόύώΆΈΉΊΌΎΏ", "αεηιουωΑΕΗΙΟΥΩ")


def fold(word: str) -> str:
    """One spelling for all cases and Unicode forms of a word, whatever the language."""
    return word.lower() if word.isascii() else unicodedata.normalize("NFC", word.lower().replace("i̇", "i"))


@dataclass(frozen=True)
class LetterCase:
    dotless_i: bool  # Whether I pairs with ı and İ with i, as in Turkish.

    @classmethod
    def of(cls, language: str | None) -> Self:
        return cls(base_language(language) in ("tr", "az"))

    def lower(self, word: str) -> str:
        return (word.replace("I", "ı") if self.dotless_i else word).replace("İ", "i").lower()

    def upper(self, word: str) -> str:
        return self._dotted(word).translate(_GREEK_ACCENTS).upper()

    def key(self, word: str) -> str:
        """What a word shares with its spelling in capitals: Straße with STRASSE."""
        lower = self.lower(word)
        return lower if lower.isascii() else lower.casefold().translate(_GREEK_ACCENTS)

    def capitalized(self, word: str) -> str:
        """With a capital first, unless it has capitals of its own, as iPhone has."""
        if word[0].isalpha() and word[:2].islower() and not any(map(str.isupper, word.partition("-")[0])):
            return self._dotted(word[0]).title() + word[1:]
        return word

    def decapitalized(self, word: str) -> str:
        """The inverse of `capitalized`, where there is one."""
        lowered = self.lower(word[0]) + word[1:]
        return lowered if self.capitalized(lowered) == word else word

    def _dotted(self, word: str) -> str:
        return word.replace("i", "İ") if self.dotless_i else word
