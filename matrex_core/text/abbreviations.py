"""Periods that belong to the token before them: abbreviations, initials and ordinal numbers."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from matrex_core.arrays import Flags
from matrex_core.text.languages import base_language
from matrex_core.text.tokens import Tokens, following
from matrex_core.text.traits import CAPITAL, DIGIT_FIRST, LOWER, PAUSE, WORD, traits_of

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
        total, dotted, going_on = map(tokens.word_counts, (None, *tokens.in_shards(_before_periods)))
        found = (going_on >= 2) & (2 * going_on > dotted) & (dotted >= 0.8 * total)
        learned = [tokens.words[word] for word in np.flatnonzero(found).tolist()]
        words = [word for word in learned if word.isalpha() and len(word) <= _LONGEST_LEARNED]
        words += _listed(language).split()
        return cls(language, frozenset([*words, *map(str.upper, words)]))

    def attach(self, tokens: Tokens) -> Tokens:
        return tokens.changed(self._attached)

    def _attached(self, tokens: Tokens) -> Tokens:
        periods = np.flatnonzero(_periods(tokens))
        owned = tokens.answers(periods - 1, _is_dotted) != 0
        if (inner := ~tokens.ends_line[periods]).any():
            before, after = periods[inner] - 1, tokens.traits[periods[inner] + 1]
            counting = tokens.answers(before, lambda word: word.lower() in _BEFORE_NUMBERS) != 0
            owned[inner] |= counting & (after & DIGIT_FIRST != 0)
            owned[inner] |= tokens.answers(before, self._takes_period) != 0
        return tokens.respell(periods[owned] - 1, lambda word: f"{word}.").without(periods[owned])

    def _takes_period(self, word: str) -> bool:
        if word.isdecimal():
            return len(word) <= 2 and writes_ordinals_with_period(self.language)
        if len(word) == 1 and traits_of(word) & CAPITAL:
            return word != "I" or base_language(self.language) != "en"
        return word in self.words and bool(traits_of(word) & WORD)


def _is_dotted(word: str) -> bool:
    return "." in word and _DOTTED.fullmatch(word) is not None


def _periods(tokens: Tokens) -> Flags:
    """The periods that touch the token before them."""
    return (tokens.ids == tokens.spellings.find(".")) & tokens.joined


def _before_periods(tokens: Tokens) -> tuple[Flags, Flags]:
    """The tokens that have a period, and those after whose period the sentence seems to go on."""
    periods = _periods(tokens)
    goes_on = ~tokens.ends_line & following(tokens.having(LOWER | DIGIT_FIRST | PAUSE))
    return following(periods), following(periods & goes_on)
