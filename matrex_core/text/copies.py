"""Source tokens that reappear in a translation get their own spelling and spacing back."""

from dataclasses import replace
from itertools import count

import numpy as np

from matrex_core.arrays import Array, Flags, Ids, Offsets
from matrex_core.text.tokens import Tokens, following, preceding
from matrex_core.text.traits import (
    CLINGING,
    CLOSER,
    CONTENT,
    EMOJI,
    MARKUP,
    OPENER,
    PAUSE,
    QUOTE,
    TERMINATOR,
    WIDE,
)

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


def with_tags_in_order(output: Tokens, origin: Offsets) -> tuple[Tokens, Offsets]:
    """Tags keep their places but take the order of the source, so that they nest as they did there."""
    at = np.flatnonzero(output.having(MARKUP) & output.having(OPENER | CLOSER) & (origin != NOWHERE))
    order = np.arange(len(origin))
    order[at] = at[np.lexsort((origin[at], output.line_of_each[at]))]
    return replace(output, ids=output.ids[order]), origin[order]


def with_markup_spacing(output: Tokens, source: Tokens, origin: Offsets) -> Tokens:
    """Tags and entities touch their neighbours as in the source, unless a script there has no spaces."""
    markup, joined = np.flatnonzero(output.having(MARKUP) & (origin != NOWHERE)), output.joined.copy()
    for step, edge in ((-1, "opens_line"), (1, "ends_line")):
        at = markup[~getattr(output, edge)[markup] & ~getattr(source, edge)[origin[markup]]]
        ours, theirs = output.traits[at + step], source.traits[origin[at] + step]
        at = at[((ours | theirs) & (WIDE | CLINGING) == 0) & ((ours ^ theirs) & (TERMINATOR | PAUSE) == 0)]
        joined[at + (step > 0)] = source.joined[origin[at] + (step > 0)]
    return replace(output, joined=joined)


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
