"""How alike two words sound, in any script: the share of letter pairs that they have in common."""

import re
from collections.abc import Sequence

import numpy as np

from matrex_core.arrays import Array, Bytes
from matrex_core.hashing import mix
from matrex_core.jit import inline, kernel
from matrex_core.lanes import count_bits

SIGNATURE_WORDS = 2
_ALIKE = str.maketrans({"c": "k", "q": "k", "x": "ks", "y": "i", "j": "i", "w": "v", "z": "s", "h": ""})
_DOUBLED = re.compile(r"(?<=([a-z]))\1+")
_END = ord("\n")
_VOWELS = np.isin(np.arange(256), list(b"aeiou"))


def signatures(words: Sequence[str]) -> Array:
    """For each word, a bit for each pair of neighbouring sounds, and for each pair of consonants."""
    text = "\n".join([*words, ""])
    if not text.isascii():
        from anyascii import anyascii

        text = text.translate(
            {ord(letter): anyascii(letter).replace("\n", "") for letter in set(text) - {"\n"}}
        )
    sounds = _DOUBLED.sub("", text.lower().replace("ph", "f").translate(_ALIKE))
    bits = np.zeros((len(words), SIGNATURE_WORDS), np.int64)
    _sign(np.frombuffer(bytearray(sounds.encode()), np.uint8), bits)
    return bits


@inline
def shared_bits(first: Array, second: Array) -> int:
    return count_bits(first[0] & second[0]) + count_bits(first[1] & second[1])


@inline
def _set_bit(signature: Array, first: int, second: int) -> None:
    bit = mix(first, second) >> 8 & (64 * SIGNATURE_WORDS - 1)
    signature[bit >> 6] |= 1 << (bit & 63)


@kernel
def _sign(sounds: Bytes, bits: Array) -> None:
    word, last, consonant, length = 0, _END, _END, 0
    for sound in sounds:
        # A very long word would set every bit, and so resemble every other.
        if length < 24 and (length or sound != _END):
            _set_bit(bits[word], last, sound)
            if not _VOWELS[sound]:
                _set_bit(bits[word], consonant + 256, sound)
                consonant = sound
        last, length = sound, length + 1
        if sound == _END:
            word, consonant, length = word + 1, _END, 0
