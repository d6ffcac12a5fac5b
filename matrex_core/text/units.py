"""Tell the word in a stretch of text from the punctuation around it."""

import html
import unicodedata
from functools import lru_cache
from typing import NamedTuple

import regex

from matrex_core.text.abbreviations import is_abbreviation
from matrex_core.text.languages import HAN, KANA

MARKS = "none", "comma", "period", "question", "exclamation"
NONE, COMMA, PERIOD, QUESTION, EXCLAMATION = range(len(MARKS))
# Each mark's usual spellings, and what else stands for it. Of several in a row, the last class here counts.
SPELLINGS = "", ",，、،", ".。۔।։።။។", "?？؟", "!！"
_STAND_INS = "", ";:；：؛—–", "…｡॥", "", ""
OPENERS = {QUESTION: "¿", EXCLAMATION: "¡"}
INNER_SPACE = "\0"  # Stands for a space inside a tag, which must not divide it.
TAG = regex.compile(r"</?[a-zA-Z][^<>]{0,80}>|\[[\w\0 -]{1,30}\]|\{\\?\w{1,30}\}|%(?i:hesitation)|!SIL\b")

_MARK_OF = {letter: mark for mark in range(len(MARKS)) for letter in SPELLINGS[mark] + _STAND_INS[mark]}
_WIDE = "\u3001-\u3004\u3008-\u303f\uff01\uff08\uff09\uff0c\uff1a\uff1b\uff1f"
_UNIT = regex.compile(rf"[{HAN}{KANA}]\p{{M}}*|[{_WIDE}]|[^{HAN}{KANA}{_WIDE}]+")
_AROUND = rf"{TAG.pattern}|&\#?\w{{2,6}};"
_BEFORE = regex.compile(rf"(?:{_AROUND}|(?![-+−.]\d|[@\#]\w)[^\p{{L}}\p{{N}}\p{{M}}])*+")
_AFTER = regex.compile(rf"(?:{_AROUND}|[^\p{{L}}\p{{N}}\p{{M}}+\#])*+", regex.REVERSE)
_CLITIC = regex.compile(r"(?:['’]|&apos;)(?i:s|t|m|d|re|ve|ll)")


class Unit(NamedTuple):
    start: int  # The word is unit[start:end]. It may be empty.
    end: int
    mark_before: int = NONE
    mark: int = NONE
    opener: int = NONE  # The mark that one of OPENERS in it calls for.
    abbreviated: bool = False  # Its period is its own.
    leads: bool = False  # It has no word, and a mark after the last one would not follow it.
    dash: bool = False
    may_go_on: bool = False  # Its mark is an ellipsis or inside quotes, and need not end the sentence.


def units_of(text: str) -> list[str]:
    """Text without spaces is one unit, but each character of Chinese or Japanese is its own."""
    return [text] if text.isascii() else _UNIT.findall(text)


def analyse(unit: str, language: str | None) -> Unit:
    if unit.isalnum() or _CLITIC.fullmatch(unit):
        return Unit(0, len(unit))
    start = _BEFORE.match(unit).end()  # type: ignore[union-attr]
    opener = max((mark for mark, letter in OPENERS.items() if letter in unit[:start]), default=NONE)
    if start == len(unit):
        dash, mark = set(unit) == {"-"}, _strongest(unit)
        leads = bool(opener) or unicodedata.category(unit[-1]) in ("Ps", "Pi") or not TAG.sub("", unit)
        return Unit(0, 0, COMMA if dash else mark, NONE, opener, False, leads, dash, _may_go_on(unit))
    end = max(_AFTER.match(unit, start).start(), start + 1)  # type: ignore[union-attr]
    after = unit[end:]
    abbreviated = after[:1] == "." != after[1:2] and is_abbreviation(unit[start:end], language)
    return Unit(
        start,
        end,
        _strongest(unit[:start]),
        _strongest(after[abbreviated:]),
        opener,
        abbreviated,
        may_go_on=_may_go_on(after),
    )


@lru_cache(maxsize=1024)  # Many words share their punctuation.
def _strongest(punctuation: str) -> int:
    return max(
        (_MARK_OF.get(letter, NONE) for letter in html.unescape(TAG.sub("", punctuation))), default=NONE
    )


@lru_cache(maxsize=1024)
def _may_go_on(punctuation: str) -> bool:
    return (
        ".." in punctuation
        or "…" in punctuation
        or regex.search(r"[?!].", TAG.sub("", punctuation).rstrip("?!")) is not None
    )
