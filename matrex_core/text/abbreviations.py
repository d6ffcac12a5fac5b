"""Periods that belong to the token before them: abbreviations, initials and ordinal numbers."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from matrex_core.arrays import Offsets
from matrex_core.text.languages import base_language
from matrex_core.text.tokens import Tokens
from matrex_core.text.traits import CAPITAL, DIGIT_FIRST, LOWER, PAUSE, WORD

# Model-written lists of what a small corpus would not reveal.
_EVERYWHERE = "Dr Prof Mr Mrs St etc vs"
_LISTED = {
    "en": "Ms Jr Sr Mt Ft Gen Gov Sen Rep Rev Lt Col Sgt Capt Inc Ltd Co Corp Bros Ave Dept approx cf",
    "de": "Hr Fr Nr Str Abs Mio Mrd Tel bzw ca usw vgl ggf evtl inkl zzgl bspw sog max min Std z d u",
    "fr": "MM Mgr av bd cf env ex p",
    "es": "Sr Sra Srta Sres Dra Ud Uds Vd Vds Lic Ing Av Avda EE UU aprox pág núm ej p",
    "it": "Sig Dott Avv Ing On ecc pag",
    "pt": "Sr Sra Dra Av Exmo pág",
    "nl": "dhr mevr dr ir drs prof mr bijv enz blz nr ca",
    "ru": "г гг ул им см стр тыс млн млрд руб проф т",
}
_BEFORE_NUMBERS = frozenset("no nos nr art fig vol p pp ch jan feb aug sep sept oct nov dec".split())  # noqa: SIM905
_ORDINAL_PERIOD = frozenset("cs da de et fi hr hu is lv no pl sk sl sr tr".split())  # noqa: SIM905
_DOTTED = re.compile(r"(?:[^\W\d]{1,2}\.)+[^\W\d]|EE\.UU|[pt]\.e[jx]")
_LONGEST_LEARNED = 6


def writes_ordinals_with_period(language: str | None) -> bool:
    return base_language(language) in _ORDINAL_PERIOD


def is_abbreviation(word: str, language: str | None) -> bool:
    """Whether a period after it is its own, as far as its shape and the lists tell. Case is no guide."""
    if word.isdecimal():
        return len(word) <= 2 and writes_ordinals_with_period(language)
    initial = len(word) == 1 and word.lower() != word.upper() and word not in "Iiaeoyéèя"
    return initial or word.lower() in _listed(language).lower().split() or _DOTTED.fullmatch(word) is not None


def _listed(language: str | None) -> str:
    return f"{_EVERYWHERE} {_LISTED.get(base_language(language) or '', '')}"


@dataclass(frozen=True)
class Abbreviations:
    language: str | None
    words: frozenset[str]

    @classmethod
    def learn(cls, tokens: Tokens, language: str | None) -> Self:
        """Add the short words that nearly always have a period, and mostly one that ends no sentence."""
        periods = _periods(tokens)
        inner = periods[~tokens.ends_line[periods]]
        continued = inner[tokens.traits[inner + 1] & (LOWER | DIGIT_FIRST | PAUSE) != 0]
        total, dotted, going_on = (
            np.bincount(ids, minlength=len(tokens.words))
            for ids in (tokens.ids, tokens.ids[periods - 1], tokens.ids[continued - 1])
        )
        found = (going_on >= 2) & (2 * going_on > dotted) & (dotted >= 0.8 * total)
        learned = [tokens.words[word] for word in np.flatnonzero(found).tolist()]
        words = [word for word in learned if word.isalpha() and len(word) <= _LONGEST_LEARNED]
        words += _listed(language).split()
        return cls(language, frozenset([*words, *map(str.upper, words)]))

    def attach(self, tokens: Tokens) -> Tokens:
        periods = _periods(tokens)
        before, inner = tokens.ids[periods - 1], ~tokens.ends_line[periods]
        after = tokens.traits[np.minimum(periods + 1, len(tokens.ids) - 1)]
        always, inside_line, before_number = np.zeros((3, len(tokens.words)), bool)
        for word in tokens.distinct(periods - 1):
            always[word] = "." in tokens.words[word] and _DOTTED.fullmatch(tokens.words[word]) is not None
        for word in tokens.distinct(periods[inner] - 1):
            inside_line[word] = self._takes_period(tokens.words[word], int(tokens.word_traits[word]))
            before_number[word] = tokens.words[word].lower() in _BEFORE_NUMBERS
        owned = periods[
            always[before]
            | inner & (inside_line[before] | before_number[before] & (after & DIGIT_FIRST != 0))
        ]
        return tokens.respell(owned - 1, lambda word: f"{word}.").without(owned)

    def _takes_period(self, word: str, traits: int) -> bool:
        if word.isdecimal():
            return len(word) <= 2 and writes_ordinals_with_period(self.language)
        if len(word) == 1 and traits & CAPITAL:
            return word != "I" or base_language(self.language) != "en"
        return bool(traits & WORD) and word in self.words


def _periods(tokens: Tokens) -> Offsets:
    """The positions of the periods that touch the token before them."""
    period = tokens.words.index(".") if "." in tokens.words else -1
    return np.flatnonzero((tokens.ids == period) & tokens.joined)
