"""Language codes, and how a language or a text is written."""

import re
from collections.abc import Sequence
from enum import StrEnum

import numpy as np

from matrex_core.corpus.side import Side
from matrex_core.errors import InputError

_TWO_LETTERS = dict(
    pair.split(":")
    for pair in """
    ara:ar aze:az bod:bo tib:bo bul:bg cat:ca ces:cs cze:cs cmn:zh zho:zh chi:zh dan:da deu:de ger:de dzo:dz
    ell:el gre:el eng:en est:et fin:fi fra:fr fre:fr hrv:hr hun:hu isl:is ice:is ita:it jpn:ja jp:ja khm:km
    kor:ko lao:lo lav:lv lit:lt mya:my bur:my nld:nl dut:nl nor:no nob:no nno:no nb:no nn:no pol:pl por:pt
    ron:ro rum:ro rus:ru slk:sk slo:sk slv:sl spa:es srp:sr swe:sv tha:th tur:tr ukr:uk
    """.split()  # noqa: SIM905
)
_SAMPLED_WORDS = 1000

# The insides of character classes.
HAN = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
KANA = "\u3041-\u309f\u30a1-\u30fa\u30fc-\u30ff\u31f0-\u31ff\uff66-\uff9f"
# Thai, Lao, Tibetan, Burmese and Khmer, without their digits and full stops.
SOUTHEAST_ASIAN = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u0edc-\u0edf\u0f0b\u0f40-\u0fbc"
    "\u1000-\u103f\u104c-\u108f\u1780-\u17d3\u17d7"
)
UNSPACED = HAN + KANA + SOUTHEAST_ASIAN


class Writing(StrEnum):
    SPACED = "spaced"
    CHINESE = "chinese"
    UNSPACED = "unspaced"  # Any other script that puts no spaces between words.


_WRITING = {
    **dict.fromkeys(("zh", "yue", "wuu", "lzh"), Writing.CHINESE),
    **dict.fromkeys(("ja", "th", "km", "lo", "my", "bo", "dz"), Writing.UNSPACED),
}


def base_language(code: str | None) -> str | None:
    """`zh` for zh-CN, zh_TW or zho, and so on. An unknown code only loses its region."""
    if not code:
        return None
    base = re.split("[-_]", code.lower())[0]
    return _TWO_LETTERS.get(base, base)


def require_same_languages(ours: Sequence[str | None], theirs: Sequence[str | None], complaint: str) -> None:
    """Unless one is unknown. `complaint` has a `{}` for each of them."""
    first, second = list(map(base_language, ours)), list(map(base_language, theirs))
    if None not in first + second and first != second:
        raise InputError(complaint.format(*first, *second))


def writing_of(language: str | None, text: Side) -> Writing:
    """By the language code where that settles it, or else by the letters of the text."""
    if known := _WRITING.get(base_language(language) or ""):
        return known
    positions = np.linspace(0, len(text.tokens) - 1, min(len(text.tokens), _SAMPLED_WORDS)).astype(np.int64)
    sample = "".join(text.vocabulary.words[word][:100] for word in text.tokens[positions].tolist())
    if sample.isascii():
        return Writing.SPACED
    han, kana, southeast_asian = (
        len(re.findall(f"[{script}]", sample)) for script in (HAN, KANA, SOUTHEAST_ASIAN)
    )
    # A Han character says about as much as three letters do.
    unspaced = 3 * han + kana + southeast_asian
    if unspaced <= sum(map(str.isalpha, sample)) - han - kana - southeast_asian:
        return Writing.SPACED
    return Writing.CHINESE if han > 9 * kana and han > southeast_asian else Writing.UNSPACED
