"""What stands inside a line without being language: tags, entities, placeholders, and stand-ins for terms.

Each is one token, in which SPACE takes the place of a space.
"""

import re
from functools import cache
from typing import TYPE_CHECKING

from matrex_core.corpus.side import Side

if TYPE_CHECKING:
    import regex

SPACE = "\u2063"  # Normalisation drops it from text.
FENCE = "\ufdd0"  # A noncharacter, on both sides of a stand-in.

ATTRIBUTE = r"""[^\s"'<>/=]+(?:\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'<>]+))?"""
# Attributes without any value are taken for prose, as in: if a<b and c>d.
TAG = rf"</?[a-zA-Z][\w:-]*(?:(?=[^<>]*=)(?:\s+{ATTRIBUTE})+)?\s*/?>"
ENTITY = r"&(?:[a-zA-Z][a-zA-Z0-9]{1,31}|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});"
_IN_BRACES = r"(?:[^{}]|\{" * 6 + r"[^{}]*+" + r"\})*+" * 6  # Nested that deep at most.
ICU_CHOICE = rf"\{{\s*\w+\s*,\s*(?:plural|select|selectordinal)\s*,{_IN_BRACES}\}}"
PLACEHOLDER = (
    rf"{ICU_CHOICE}|"
    r"\{\{\{?[^{}]{1,80}\}?\}\}|[$%]?\{(?! )[^{}]{0,60}\}"
    r"|(?<![0-9%])%(?:[0-9]\$|\(\w+\))?[0-9]{0,2}(?:\.[0-9])?l?[sdif@](?![a-zA-Z0-9])"
)
# Inside an address, an entity or a placeholder is part of it.
_ADDRESS = rf"(?:://|www\.)[^\s<>{FENCE}]*(*SKIP)(*FAIL)"
_FIRST_LETTERS = f"<&{{%${FENCE}"
_SIGN = re.compile(f"[<&{{%{FENCE}]")
_LEFT_OPEN = re.compile(r"</?[a-zA-Z][^<> ]* |\{[^{} ]* |\{\w+,")


@cache
def _pattern() -> "regex.Pattern[str]":
    import regex  # Tokenised models do without.

    return regex.compile(f"{_ADDRESS}|({FENCE}[^{FENCE}]+{FENCE}|{TAG}|{ENTITY}|{PLACEHOLDER})")


def is_inline(token: str) -> bool:
    return token[0] in _FIRST_LETTERS and _pattern().fullmatch(token.replace(SPACE, " ")) is not None


def is_tag(token: str) -> bool:
    return token[0] == "<" and is_inline(token)


def stand_in(translation: str) -> str:
    return f"{FENCE}{translation.replace(' ', SPACE)}{FENCE}"


def is_stand_in(token: str) -> bool:
    return len(token) > 2 and token[0] == token[-1] == FENCE


def revealed(token: str) -> str:
    """The translation that a stand-in holds. Any other token stays."""
    return token[1:-1].replace(SPACE, " ") if is_stand_in(token) else token


def with_inline_whole(raw: Side) -> Side:
    """The same text, in which no space divides a tag or a placeholder."""
    if not _LEFT_OPEN.search(" ".join([*raw.vocabulary.words, ""])):
        return raw
    lines = (
        _pattern().sub(lambda found: found[0].replace(" ", SPACE), line)
        if "<" in line or "{" in line
        else line
        for line in map(" ".join, raw)
    )
    return Side.from_lines(lines, raw.language)


def cut_at_inline(word: str) -> list[str]:
    """Text and inline tokens in turn, beginning and ending with text, which may be empty."""
    if not _SIGN.search(word):
        return [word]
    parts = _pattern().split(word.replace(SPACE, " "))
    return [part.replace(" ", SPACE * (at % 2)) for at, part in enumerate(parts)]
