"""The rule tokeniser: words, numbers, addresses, emoji and punctuation, at about Moses' granularity."""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import regex

from matrex_core.corpus.side import Side
from matrex_core.storage import Bundle
from matrex_core.text.languages import UNSPACED, base_language
from matrex_core.text.traits import APOSTROPHES

# In other languages an apostrophe at the edge of a word may be a glottal stop, and stays.
_APOSTROPHES_QUOTE = frozenset(
    "ar bg ca cs da de el en es et fi fr hr hu is it ja ko lt lv nl no pl pt ro ru sk sl sr sv tr uk zh".split()  # noqa: SIM905, E501
)
_ENGLISH_CLITIC = r"['’](?i:s|t|m|d|re|ve|ll)"
_ELISION = {
    "fr": r"(?i:[cdjlmnst]|(?:jus|lors|puis|quoi)?qu)['’]",
    "it": r"(?i:[cdlmnstv]|un|quest|(?:a|da|de|ne|su|que)ll)['’]",
    "ca": r"(?i:[dlmnst])['’]",
}

# Letters, marks, digits, joiners and tone letters.
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}\u200c\u200d\u02c2-\u02ff\ua700-\ua71f\ua789\ua78a]--[{UNSPACED}]]"
_URL_CHARACTER = rf"""[^<>"“”„«»()\u3000-\u303f\uff00-\uffef\p{{So}}{UNSPACED}]"""
_URL_REST = rf"""(?:{_URL_CHARACTER}|\([^()]{{0,99}}\)|(?<=[/=])\p{{L}}+)*(?<![.,;:!?'’…\]}}])"""
_INSIDE_WORD = r"""(?:
    [-‐‑'’‘·&׳״] | _+
  | (?!(?<=\p{Ll}{2})\.\p{Lu}\p{Ll})\.    # But not the full stop in end.Start
  | (?<=\d)[,:\xa0\u202f٫٬](?=\d) | (?<=\d)/ | [/*×+](?=\d)
)"""
_TOKEN = rf"""
    (?: (?i:[a-z]{{2,12}}://|www\.) | (?:[a-z0-9-]{{1,63}}\.){{1,5}}[a-z]{{2,6}}(?=/|:\d) ){_URL_REST}
  | [[\w.+%-]--[{UNSPACED}]]{{1,64}}@[a-zA-Z0-9-]+(?:\.[a-zA-Z0-9-]+)+
  | [\#*0-9]\ufe0f?\u20e3 | &\#?[a-zA-Z0-9]{{2,8}};
  | \d\d?(?:月|世[纪紀]) | \d0年代    # Words elsewhere: May, nineteenth, sixties
  | (?=[{UNSPACED}])[{UNSPACED}\p{{M}}\u200c\u200d]+
  | (?: (?<![\w\#@])[\#@] | (?<![\w.)%+-])[-+−.](?=\d) )?
    (?=[\p{{L}}\p{{N}}\p{{Sk}}]){_LETTER}+ (?:{_INSIDE_WORD}{_LETTER}+)*
    (?: (?<=[a-zA-Z])\+\+(?![\w+]) | (?<=\b[A-Z])\#(?!\w) )?
  | \.{{2,}} | -{{2,}} | \|+ | @+ | \X
"""


@cache
def _token_pattern() -> "regex.Pattern[str]":
    return regex.compile(_TOKEN, regex.VERBOSE | regex.VERSION1)


_UNSPACED_LETTER = re.compile(f"[{UNSPACED}]")


def is_unspaced(token: str) -> bool:
    return _UNSPACED_LETTER.match(token) is not None


def clitic_patterns(language: str | None) -> tuple[str | None, str | None]:
    """What leans on the word before it (English 's), and what on the word after it (French l')."""
    base = base_language(language)
    return _ENGLISH_CLITIC if base == "en" else None, _ELISION.get(base or "")


@dataclass(frozen=True)
class RuleTokenizer:
    """A run of a script without spaces is one token here; other tokenisers cut it further."""

    language: str | None = None  # By default, that of the training text.

    def learn(self, text: Side) -> "RuleTokenizer":
        return RuleTokenizer(self.language or text.language)

    def split(self, text: str) -> list[str]:
        if text.isalpha() and (text.isascii() or not _UNSPACED_LETTER.search(text)):
            return [text]
        if text[-1] in ".," and text.isascii() and text[:-1].isalpha():
            return [text[:-1], text[-1]]
        tokens = _token_pattern().findall(text)
        if "'" not in text and "’" not in text:
            return tokens
        if base_language(self.language) not in _APOSTROPHES_QUOTE:
            return _keep_glottal_stops(tokens)
        if self._with_clitics is None:
            return tokens
        return [piece for token in tokens for piece in self._split_clitics(self._with_clitics, token)]

    def to_bundle(self) -> Bundle:
        return Bundle("rule-tokenizer", {"language": self.language})

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        return cls(**bundle.settings)

    @cached_property
    def _with_clitics(self) -> re.Pattern[str] | None:
        enclitic, proclitic = clitic_patterns(self.language)
        if enclitic:
            return re.compile(f"([^/]+)({enclitic})")
        return re.compile(f"({proclitic})({proclitic})?(.+)") if proclitic else None

    @staticmethod
    def _split_clitics(pattern: re.Pattern[str], token: str) -> list[str]:
        match = pattern.fullmatch(token)
        return [part for part in match.groups() if part] if match else [token]


def _keep_glottal_stops(tokens: list[str]) -> list[str]:
    """Give a lone apostrophe back to the word that it touches. Two of them quote the word."""
    marks = [at for at, token in enumerate(tokens) if token in (*APOSTROPHES, "‘")]
    if len(marks) == 1:
        for first in (marks[0] - 1, marks[0]):
            pair = "".join(tokens[max(first, 0) : first + 2])
            if 0 <= first < len(tokens) - 1 and regex.fullmatch(r"['’‘]?\p{L}[\p{L}\p{M}'’-]*", pair):
                return [*tokens[:first], pair, *tokens[first + 2 :]]
    return tokens
