"""Source tokens that reappear in a translation get their own spelling and spacing back."""

from dataclasses import replace
from itertools import count

import numpy as np

from matrex_core.arrays import Array, Flags, Ids, Offsets
from matrex_core.text.tokens import Tokens, following, preceding
from matrex_core.text.traits import CLINGING, CONTENT, EMOJI, PAUSE, QUOTE, TERMINATOR, WIDE

NOWHERE = -1


def counterparts(source: Tokens, lines: Ids, output: Tokens) -> Offsets:
    """For each output token, the position of the same token in its source line, or NOWHERE.

    Repeated tokens pair off in order. Needing no word links, this serves any kind of translator.
    """
    found = np.full(len(output.ids), NOWHERE, np.int64)
    index = dict(zip(source.words, count()))
    as_source = np.array([index.get(word, NOWHERE) for word in output.words], np.int64)[output.ids]
    at = np.flatnonzero(as_source != NOWHERE)
    size = np.int64(len(source.words))
    held = source.line_of_each * size + source.ids
    order = np.argsort(held, kind="stable")
    rows = output.line_of_each[at]
    held, wanted = held[order], lines[rows] * size + as_source[at]
    first, end = np.searchsorted(held, wanted), np.searchsorted(held, wanted, "right")
    repeated = end - first > 1
    turn = _earlier_equals(rows[repeated] * size + as_source[at[repeated]])
    first[repeated] = np.minimum(first[repeated] + turn, end[repeated] - 1)
    found[at[first < end]] = order[first[first < end]]
    return found


def with_source_spacing(output: Tokens, source: Tokens, origin: Offsets, copied: Flags) -> Tokens:
    """Keep the spacing inside 50% or a copied phrase, and around emoji and symbols that the target lacks."""
    found = origin != NOWHERE
    if not found.any():
        return output
    joined = output.joined.copy()
    # A source script without spaces says nothing about the spaces that the target needs.
    content = source.having(CONTENT) & ~source.having(WIDE | CLINGING)
    symbol = found & (output.having(EMOJI) | copied & ~output.having(CONTENT))
    word = output.having(CONTENT)
    at = np.flatnonzero(symbol & preceding(word))
    at = at[preceding(content)[origin[at]] & ~source.opens_line[origin[at]]]
    joined[at] = source.joined[origin[at]]
    at = np.flatnonzero(symbol & following(word))
    at = at[following(content)[origin[at]] & ~source.ends_line[origin[at]]]
    joined[at + 1] = source.joined[origin[at] + 1]
    # The target's own punctuation follows the target's typography.
    kept = found & (copied | ~output.having(TERMINATOR | PAUSE | QUOTE | WIDE | CLINGING))
    at = np.flatnonzero(kept & preceding(kept) & (origin == preceding(origin) + 1))
    joined[at] = source.joined[origin[at]]
    return replace(output, joined=joined & ~output.opens_line)


def _earlier_equals(values: Array) -> Array:
    """For each value, how many equal ones come before it."""
    order = np.argsort(values, kind="stable")
    counts = np.empty(len(values), np.int64)
    counts[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return counts
