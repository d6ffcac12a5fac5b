"""Which quotation marks open, and one spelling for the many that sources use."""

import numpy as np

from matrex_core.arrays import Flags
from matrex_core.text.tokens import Tokens, following
from matrex_core.text.traits import CONTENT, DOUBLE_QUOTES, OPENER, QUOTE, WIDE, WORD

_USUALLY_OPEN = "“„‟«「『‘‚‹"
_STRAIGHT = "\"'＂"


def opening_quotes(tokens: Tokens) -> Flags:
    """A mark opens if it leans on what follows. Where spaces do not tell, its shape or its turn does."""
    at = np.flatnonzero(tokens.having(QUOTE))
    marks = [tokens.words[word] for word in tokens.ids[at].tolist()]
    before = tokens.traits[at - 1] * ~tokens.opens_line[at]
    after = following(tokens.traits)[at] * ~tokens.ends_line[at]
    leans_back = tokens.joined[at] & (before & OPENER == 0)
    leans_on = following(tokens.joined)[at] & (after & (CONTENT | OPENER | QUOTE) != 0)
    straight = np.array([mark in _STRAIGHT for mark in marks], bool)
    earlier = np.cumsum(straight) - straight
    line_starts = tokens.offsets[np.searchsorted(tokens.offsets, at, "right") - 1]
    turn = earlier - earlier[np.searchsorted(at, line_starts)]
    by_shape = np.where(straight, turn % 2 == 0, np.array([mark in _USUALLY_OPEN for mark in marks], bool))
    opening = np.zeros(len(tokens.ids), bool)
    opening[at] = np.where((leans_back == leans_on) | ((before | after) & WIDE != 0), by_shape, leans_on)
    return opening


def fold_quotes(tokens: Tokens) -> Tokens:
    """Double quotes become “ and ”; single quotes and apostrophes become '."""
    at = np.flatnonzero(tokens.having(QUOTE))
    double = np.array([tokens.words[word] in DOUBLE_QUOTES for word in tokens.ids[at].tolist()], bool)
    tokens = tokens.put(at, ["'", "”", "“"], double * (1 + opening_quotes(tokens)[at]))
    curly = tokens.testing(tokens.having(WORD), lambda word: "’" in word or "‘" in word)
    return tokens.respell(curly, lambda word: word.replace("’", "'").replace("‘", "'"))
