"""How kernels read large text files. The text must end with a newline."""

import math

from numba import int64, uint64

from matrex_core.arrays import Bytes
from matrex_core.corpus.printing import LETTER_E, MINUS, NEWLINE, POINT, SPACE, TAB, ZERO, power_of_ten
from matrex_core.hashing import mix
from matrex_core.jit import inline

_RETURN, _PLUS, _LETTER_I = b"\r+i"


@inline
def spelling_key(text: Bytes, start: int, end: int) -> int:
    key = end - start
    for at in range(start, end):
        key = key * 1_000_003 + text[uint64(at)]
    return mix(key, end - start)


@inline
def _is_blank(byte: int) -> bool:
    return byte == SPACE or byte == TAB or byte == _RETURN


@inline
def next_field(text: Bytes, at: int) -> tuple[int, int]:
    """The start and end of the next run between blanks, which is empty at the end of the line."""
    while _is_blank(text[uint64(at)]):
        at += 1
    end = at
    while text[uint64(end)] != NEWLINE and not _is_blank(text[uint64(end)]):
        end += 1
    return at, end


@inline
def parse_number(text: Bytes, at: int, end: int) -> float:
    """A decimal number or -inf; NaN if it is neither."""
    sign = -1.0 if text[at] == MINUS else 1.0
    at += text[at] == MINUS or text[at] == _PLUS
    if sign < 0 and text[at] | 32 == _LETTER_I:
        return -math.inf
    value, exponent, digits, fraction = 0.0, int64(0), 0, False
    while at < end and text[at] | 32 != LETTER_E:
        if ZERO <= text[at] <= ZERO + 9:
            value, exponent, digits = value * 10 + (text[at] - ZERO), exponent - fraction, digits + 1
        elif text[at] == POINT and not fraction:
            fraction = True
        else:
            return math.nan
        at += 1
    if at < end:
        direction, power = -1 if text[at + 1] == MINUS else 1, int64(0)
        for place in range(at + 1 + (text[at + 1] == MINUS or text[at + 1] == _PLUS), end):
            if not ZERO <= text[place] <= ZERO + 9:
                return math.nan
            power = min(power * 10 + int64(text[place]) - ZERO, 999)
        exponent += direction * power
    return sign * value * power_of_ten(exponent) if digits else math.nan
