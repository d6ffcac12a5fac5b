"""Unicode normalisation, and the invisible characters of raw text."""

import re
import unicodedata

ZERO_WIDTH_SPACE = "\u200b"

# Controls, the soft hyphen, direction marks, the word joiner, the BOM and lone surrogates.
_STRAY = re.compile(
    "[\0-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u061c\u200e\u200f\u202a-\u202e\u2060-\u206f\ufeff\ud800-\udfff]"
)
# A no-break space that groups the digits of a number belongs to the number.
_SPACE = re.compile(r"(?!(?<=\d)[\xa0\u202f]\d{3}(?!\d))\s")


def clean_chunks(word: str) -> list[str]:
    """The NFC stretches of `word` between Unicode spaces and line breaks, without stray characters."""
    if word.isprintable():
        return [unicodedata.normalize("NFC", word)]
    return _SPACE.split(unicodedata.normalize("NFC", _STRAY.sub("", word)))
