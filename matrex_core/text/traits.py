"""What kind of token a string is, as bits, so that whole corpora can be tested with array operations."""

import re

from matrex_core.text.inline import is_inline
from matrex_core.text.languages import HAN, KANA, SOUTHEAST_ASIAN
from matrex_core.text.protected import is_emoji, verbatim_key

WORD = 1 << 0  # Holds a letter and is not protected.
PROTECTED = 1 << 1
DIGIT_FIRST = 1 << 2
LOWER = 1 << 3  # A word whose first letter is small.
CAPITAL = 1 << 4  # A word whose first letter is a capital.
ALL_CAPS = 1 << 5
SHORT = 1 << 6  # A word of up to four characters.
WIDE = 1 << 7  # Han, kana or their punctuation.
CLINGING = 1 << 8  # Thai and its like: no space before more of the same.
TERMINATOR = 1 << 9
PAUSE = 1 << 10  # A comma, a colon or an ellipsis.
QUOTE = 1 << 11
OPENER = 1 << 12
CLOSER = 1 << 13
EMOJI = 1 << 14
MARKUP = 1 << 15  # A tag, which is an opener or a closer too, or an entity.

CASED = LOWER | CAPITAL
CONTENT = WORD | PROTECTED

APOSTROPHES = "'’"
DOUBLE_QUOTES = '"“”„‟«»「」『』＂'
SINGLE_QUOTES = "'‘’‚‹›"
_PUNCTUATION = {
    **dict.fromkeys(".!?。！？｡؟۔।॥։።។။", TERMINATOR),
    **dict.fromkeys([*",;:…，、；：،؛", "...", ".."], PAUSE),
    **dict.fromkeys(DOUBLE_QUOTES + SINGLE_QUOTES, QUOTE),
    **dict.fromkeys("([{¿¡（【《〈", OPENER),
    **dict.fromkeys(")]}）】》〉", CLOSER),
}
_WIDE = re.compile(f"[{HAN}{KANA}\u3001-\u303f\u30fb\uff01-\uff0f\uff1a-\uff20\uff5b-\uff65]")
_CLINGING = re.compile(f"[{SOUTHEAST_ASIAN}]")


def traits_of(token: str) -> int:
    if token.isalpha():
        letter, traits = token[0], WORD
    elif is_inline(token):
        if token[0] == "<":
            return MARKUP | (CLOSER if token[1] == "/" else OPENER)
        return MARKUP if token[0] == "&" else PROTECTED
    else:
        traits = DIGIT_FIRST if token[0].isdigit() else 0
        if verbatim_key(token) is not None:
            return traits | PROTECTED | (EMOJI if is_emoji(token) else 0)
        letter = next(filter(str.isalpha, token), "")
        traits |= WORD if letter or traits else _PUNCTUATION.get(token, 0)
    if letter.islower():
        traits |= LOWER
    elif letter.isupper():
        traits |= CAPITAL | ALL_CAPS if token.replace("ß", "").isupper() else CAPITAL
    elif _WIDE.match(letter or token):
        return traits | WIDE
    elif _CLINGING.match(letter or token):
        return traits | CLINGING
    return traits | SHORT if letter and len(token) <= 4 else traits
