"""Chinese word segmentation, and the folding of traditional characters into simplified ones."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate, pairwise
from typing import Self

from matrex_core.storage import Bundle
from matrex_core.text.languages import HAN
from matrex_core.text.rules import RuleTokenizer

_NUMERAL = "[〇零一二两三四五六七八九十百千万亿]"
_MEASURE = "[个只本位名次天年月日号岁点分块元张条件辆种杯周]"
# One numeral inside a word is seldom a number: 一起, 十分, 四川.
_NUMBER = re.compile(f"({_NUMERAL}{{2,}}|(?<=第){_NUMERAL}|^(?!十分|一点){_NUMERAL}(?={_MEASURE}$))")
_HAN = re.compile(f"[{HAN}]")
_PLAIN_SENTENCE = re.compile(f"[{HAN}，。？！、]+")
_RULES = RuleTokenizer("zh")


@cache
def _converter() -> Callable[[str], str]:
    import opencc

    return opencc.OpenCC("t2s").convert


@cache
def _segmenter() -> Callable[[str], list[str]]:
    import rjieba

    return rjieba.cut


def simplified(text: str) -> str:
    return _converter()(text)


def cut_like(text: str, pieces: Iterable[str]) -> list[str]:
    """Cut `text` where another spelling of it, of the same length, was cut into `pieces`."""
    return [text[start:end] for start, end in pairwise(accumulate(map(len, pieces), initial=0))]


@dataclass(frozen=True)
class ChineseTokenizer:
    """Jieba's words, with numbers split into characters, in either script."""

    def split(self, text: str) -> list[str]:
        if _PLAIN_SENTENCE.fullmatch(text):
            return _segment(text)
        tokens = _RULES.split(text)
        return [word for token in tokens for word in (_segment(token) if _HAN.match(token) else [token])]

    def to_bundle(self) -> Bundle:
        return Bundle("chinese-tokenizer")

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        return cls()


def _segment(text: str) -> list[str]:
    # Jieba's dictionary is in simplified characters.
    folded = simplified(text)
    if len(folded) != len(text):
        folded = text
    words = [piece for word in _segmenter()(folded) for piece in _split_number(word)]
    return words if folded == text else cut_like(text, words)


@lru_cache(maxsize=1 << 16)
def _split_number(word: str) -> tuple[str, ...]:
    parts = enumerate(_NUMBER.split(word))
    return tuple(piece for at, part in parts for piece in (part if at % 2 else [part]) if piece)
