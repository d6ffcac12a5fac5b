"""Tokens that must come through translation unharmed: numbers, addresses, codes and emoji."""

import re
import unicodedata

from matrex_core.text.inline import is_stand_in

_NUMBER = re.compile(r"[-+−]?\.?\d+(?:[.,:'’\xa0\u202f٫٬]\d+)*")
_THOUSANDS = re.compile(r"(?<=\d)(?<!^0)[.,'’\xa0\u202f٬](?=\d{3}(?!\d))")
_DECIMAL_MARKS = str.maketrans(",:٫−", "...-")
_ADDRESS = re.compile(r"://|\w@\w|^[#@]\w|\w_\w|^[^\W\d]+(?:\+\+|#)$|\w\.[^\W\d]{2}(?!\.$)|\w/")
_EMOJI = re.compile("[\u203c\u2049\u20e3\u231a-\u23ff\u2600-\u27bf\u2b00-\u2bff\ufe0f\U0001f000-\U0001faff]")
_DIGIT = re.compile(r"\d")
_NUMBER_AND_SUFFIX = re.compile(r"\d+(?:[.,]\d+)?(?:\.|['’.-]?(\D+))")
_TONE_NUMBERS = re.compile(r"(?:[^\W\d_]{2,}[1-5]{1,2}){1,8}")
_UNITS = frozenset(("mm", "cm", "m", "km", "mg", "g", "kg", "ml", "cl", "l", "oz", "lb", "ft", "x", "p", "k"))
_ENGLISH_ORDINAL = re.compile(r"(\d+)(?:st|nd|rd|th|ST|ND|RD|TH|(?<=0)s)")


def verbatim_key(token: str) -> str | None:
    """None for a word. A number's key ignores how it is punctuated, so 1,000.5 and 1.000,5 share one."""
    if token.isalpha():
        return None
    if is_stand_in(token):
        return token
    if _NUMBER.fullmatch(token):
        plain = _THOUSANDS.sub("", token).translate(_DECIMAL_MARKS)
        return plain if plain.isascii() else "".join(str(unicodedata.decimal(char, char)) for char in plain)
    if _ADDRESS.search(token) or is_emoji(token) or (_DIGIT.search(token) and not _is_numbered_word(token)):
        return token
    return None


def is_emoji(token: str) -> bool:
    return _EMOJI.search(token) is not None


def english_ordinal(token: str) -> str | None:
    """The number in 19th or 1990s."""
    match = _ENGLISH_ORDINAL.fullmatch(token)
    return match[1] if match else None


def _is_numbered_word(token: str) -> bool:
    """Whether a token with digits is language and not a code: 19th, 3., 1990s, 3-year-old, 5月, ni3hao3."""
    if english_ordinal(token) or (token.islower() and _TONE_NUMBERS.fullmatch(token)):
        return True
    if match := _NUMBER_AND_SUFFIX.fullmatch(token):
        suffix = match[1] or ""
        if suffix == suffix.lower() and "/" not in suffix:
            return suffix not in _UNITS
    parts = token.split("-")
    return all(part.isalpha() or _NUMBER.fullmatch(part) for part in parts) and any(
        len(part) > 2 and part.isalpha() and not part.isupper() for part in parts
    )
