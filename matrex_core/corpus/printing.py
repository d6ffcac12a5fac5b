"""How kernels write large text files. Each helper appends to `out` at `at` and returns the new end."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from matrex_core.arrays import Bytes, Offsets, offsets_of
from matrex_core.jit import inline

NUMBER_WIDTH = 24  # No number takes more bytes, its separator included.
TAB, NEWLINE, SPACE, MINUS, POINT, ZERO, LETTER_E, BAR = b"\t\n -.0e|"
_POWERS_OF_TEN = 10.0 ** np.arange(-300, 301)


class Spellings(NamedTuple):
    """Words as UTF-8."""

    text: Bytes
    offsets: Offsets


def spell(words: Iterable[str]) -> Spellings:
    encoded = [word.encode() for word in words]
    text = np.frombuffer(bytearray().join(encoded), np.uint8)
    return Spellings(text, offsets_of([len(word) for word in encoded]))


@inline
def power_of_ten(exponent: int) -> float:
    return _POWERS_OF_TEN[min(max(exponent, -300), 300) + 300]


@inline
def put_byte(out: Bytes, at: int, byte: int) -> int:
    out[uint64(at)] = byte
    return at + 1


@inline
def put_word(out: Bytes, at: int, spellings: Spellings, word: int) -> int:
    for index in range(spellings.offsets[word], spellings.offsets[word + 1]):
        at = put_byte(out, at, spellings.text[uint64(index)])
    return at


@inline
def _put_digits(out: Bytes, at: int, value: int, width: int) -> int:
    rest = uint64(value)
    for place in range(at + width - 1, at - 1, -1):
        out[uint64(place)] = uint64(ZERO) + rest % uint64(10)
        rest //= uint64(10)
    return at + width


@inline
def put_integer(out: Bytes, at: int, value: int) -> int:
    width, limit = int64(1), int64(10)
    while value >= limit:
        width, limit = width + 1, limit * 10
    return _put_digits(out, at, value, width)


@inline
def put_number(out: Bytes, at: int, value: float, digits: int) -> int:
    """Write a finite number to `digits` significant digits, much as %g does."""
    if value < 0:
        at, value = put_byte(out, at, MINUS), -value
    exponent = int64(math.floor(math.log10(value))) if value > 0 else int64(0)
    shift = exponent if exponent < -4 or exponent > 14 else int64(0)
    decimals = max(digits - 1 - exponent + shift, 0)
    scaled, unit = int64(value * power_of_ten(decimals - shift) + 0.5), int64(power_of_ten(decimals))
    at = put_integer(out, at, scaled // unit)
    if scaled % unit:
        at = _put_digits(out, put_byte(out, at, POINT), scaled % unit, decimals)
        while out[at - 1] == ZERO:
            at -= 1
    if shift:
        at = put_byte(out, at, LETTER_E)
        at = put_integer(out, put_byte(out, at, MINUS) if shift < 0 else at, abs(shift))
    return at
