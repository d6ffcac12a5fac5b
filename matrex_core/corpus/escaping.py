"""Reversible escapes for words that mean something in another tool's format.

They are hexadecimal character references, which Moses' own escaping never writes. So text that arrives
Moses-escaped passes through as it is, and `|` stays distinct from `&#124;`.
"""

import re
from collections.abc import Callable

_REFERENCE = re.compile(r"&#x(?!09|0A|20)([0-7][0-9A-F]);")  # No word holds what divides words.
_MOSES_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", "'": "&apos;", '"': "&quot;"}
    | {char: f"&#{ord(char)};" for char in "|[]"}
)


def escaper(reserved: str) -> Callable[[str], str]:
    """A function that escapes what the pattern `reserved` matches: one ASCII character at a time."""
    pattern = re.compile(rf"&(?=#x[0-7][0-9A-F];)|[\0\r\v\f]|{reserved}")
    return lambda text: pattern.sub(lambda match: f"&#x{ord(match[0]):02X};", text)


def moses_escape(text: str) -> str:
    """As Moses' tokeniser would write it."""
    return text.translate(_MOSES_ESCAPES)


def unescape(text: str) -> str:
    return _REFERENCE.sub(lambda match: chr(int(match[1], 16)), text)
