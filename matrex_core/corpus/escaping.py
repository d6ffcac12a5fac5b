"""Reversible escapes for words that mean something in another tool's format.

They are hexadecimal character references, which Moses' own escaping never writes. So text that arrives
Moses-escaped passes through as it is, and `|` stays distinct from `&#124;`.
"""

import re
from collections.abc import Callable

_REFERENCE = re.compile(r"&#x([0-7][0-9A-F]);")


def escaper(reserved: str) -> Callable[[str], str]:
    """A function that escapes what the pattern `reserved` matches: one ASCII character at a time."""
    pattern = re.compile(rf"&(?=#x[0-7][0-9A-F];)|[\0\r\v\f]|{reserved}")
    return lambda text: pattern.sub(lambda match: f"&#x{ord(match[0]):02X};", text)


def unescape(text: str) -> str:
    return _REFERENCE.sub(lambda match: chr(int(match[1], 16)), text)
