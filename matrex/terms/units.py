"""The smallest pieces of text that a term or an element can cover, whatever a model's tokens are."""

import html
import unicodedata

import regex

from matrex_core.text import arabic
from matrex_core.text.chinese import simplified
from matrex_core.text.inline import ENTITY, PLACEHOLDER, SPACE, TAG
from matrex_core.text.languages import HAN, UNSPACED
from matrex_core.text.letter_case import fold
from matrex_core.text.normalization import ZERO_WIDTH_SPACE, clean_chunks
from matrex_core.text.traits import DOUBLE_QUOTES, SINGLE_QUOTES

_LETTER = rf"[[\w\xad]--[{UNSPACED}\u0621-\u064a\u0671یک]]"
_ADDRESS = (
    rf"(?:[a-z]{{2,12}}://|www\.|[\w.+-]{{1,64}}@\w|[\w.-]{{1,64}}\.[a-z]{{2,6}}/)[^\s<>{UNSPACED}]*[\w/}}]"
)
# A word runs on in file.txt, 1,000, can't and C++, but ends at a hyphen or a clitic.
_WORD = (
    rf"[#@]?{_LETTER}+(?:(?:\.(?!\p{{Lu}}\p{{Ll}})|(?<=\d),(?=\d)|['’](?=[tT]\b)){_LETTER}+)*(?:\+\+|#|@@)?"
)
UNIT = regex.compile(
    rf"{TAG}|{ENTITY}|{PLACEHOLDER}|(?![{UNSPACED}]){_ADDRESS}|{arabic.WORD.pattern}|{_WORD}"
    rf"|[^\s{ZERO_WIDTH_SPACE}]\p{{M}}*",
    regex.VERSION1,
)
_HAN = regex.compile(f"[{HAN}]")
_ALIKE = str.maketrans(
    dict.fromkeys(DOUBLE_QUOTES, '"') | dict.fromkeys(SINGLE_QUOTES, "'") | dict.fromkeys("‐‑–", "-")
)


def unit_spans(word: str) -> list[tuple[int, int]]:
    if word.isascii() and word.isalnum():
        return [(0, len(word))]
    return [unit.span() for unit in UNIT.finditer(word.replace(SPACE, " "))]


def spelling(unit: str) -> str:
    """What all ways to type a unit share, but for case. It is empty for one that does not show."""
    if unit.isascii() and unit.isalnum():
        return unit
    if arabic.WORD.fullmatch(unit):
        return arabic.distinctive_spelling(unit)
    text = unicodedata.normalize("NFKC", "".join(clean_chunks(html.unescape(unit)))).translate(_ALIKE)
    return simplified(text) if _HAN.match(text) else text


def key(spelt: str) -> str:
    return fold(spelt).casefold()
