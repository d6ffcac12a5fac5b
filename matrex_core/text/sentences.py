"""Where the sentences of a line begin."""

import numpy as np

from matrex_core.arrays import Flags, Offsets
from matrex_core.text.quotes import opening_quotes
from matrex_core.text.tokens import Tokens
from matrex_core.text.traits import (
    CLOSER,
    CONTENT,
    EMOJI,
    LOWER,
    MARKUP,
    OPENER,
    PAUSE,
    QUOTE,
    TERMINATOR,
    WIDE,
)

_MOST_CLOSERS = 3


def later_starts(tokens: Tokens) -> Offsets:
    """The positions at which a line's second and later sentences begin, judged by punctuation alone."""
    ends = np.flatnonzero(tokens.having(TERMINATOR) & ~tokens.ends_line)
    if not len(ends):
        return ends
    closing = tokens.having(CLOSER | EMOJI) | tokens.having(QUOTE) & ~opening_quotes(tokens)
    last = ends.copy()
    for _ in range(_MOST_CLOSERS):
        last += ~tokens.ends_line[last] & closing[np.minimum(last + 1, len(closing) - 1)]
    inner = ~tokens.ends_line[last]
    ends, starts = ends[inner], last[inner] + 1
    wide = (tokens.traits[ends] | tokens.traits[ends - 1] * ~tokens.opens_line[ends]) & WIDE != 0
    # "Why?" he asked: a question or a cry inside quotes or brackets seldom ends the sentence around it.
    cries = tokens.testing(tokens.having(TERMINATOR), lambda mark: mark in "?!")
    quoted = (tokens.traits[ends + 1] & (QUOTE | CLOSER) != 0) & (tokens.traits[ends + 1] & MARKUP == 0)
    quoted_cry = cries[ends] & quoted & (starts > ends + 1)
    goes_on = tokens.traits[starts] & (TERMINATOR | PAUSE | CLOSER) != 0
    apart = wide | ~tokens.joined[starts] | (tokens.traits[starts] == MARKUP | OPENER)
    return starts[apart & ~quoted_cry & ~goes_on]


def first_words(tokens: Tokens, starts: Offsets) -> Offsets:
    """For each start, the position of the first word or number from there on; the end if there is none."""
    content = np.append(np.flatnonzero(tokens.having(CONTENT) & ~tokens.having(EMOJI)), len(tokens.ids))
    return content[np.searchsorted(content, starts)]


def sentence_initial(tokens: Tokens) -> Flags:
    """Which tokens are the first word of a sentence."""
    flags = np.zeros(len(tokens.ids) + 1, bool)
    flags[first_words(tokens, np.append(tokens.offsets, later_starts(tokens)))] = True
    return flags[:-1]


def sure_later_starts(tokens: Tokens) -> Flags:
    """`later_starts` of raw text, but for small letters in a line that otherwise begins with a capital."""
    starts = later_starts(tokens)
    flags = np.zeros(len(tokens.ids), bool)
    if len(starts):
        lower = np.append(tokens.having(LOWER), False)
        words = first_words(tokens, starts)
        lines = np.searchsorted(tokens.offsets, starts, "right") - 1
        careless = lower[first_words(tokens, tokens.offsets[lines])]
        flags[starts[(words < tokens.offsets[lines + 1]) & (careless | ~lower[words])]] = True
    return flags
