"""Lexicalised reordering: Moses' wbe-msd-bidirectional-fe model.

A row has log probabilities of monotone, swap and discontinuous towards the previous phrase, then the next.
"""

from typing import NamedTuple

import numpy as np
from numba import int64

from matrex_core.arrays import Bytes, Flags, Floats, Ids
from matrex_core.corpus.side import Side
from matrex_core.jit import inline, kernel
from phrase_tables.spans import PhraseSpans
from phrase_tables.token_links import TokenLinks, has_link

MONOTONE, SWAP, DISCONTINUOUS = range(3)
ORIENTATIONS = 3
_PSEUDO_COUNT = 0.5


class Boundaries(NamedTuple):
    """For each token, and one past the last: whether a sentence starts there."""

    source: Flags
    target: Flags


def boundaries_of(side: Side) -> Flags:
    flags = np.zeros(len(side.tokens) + 1, bool)
    flags[side.offsets] = True
    return flags


def log_probs(counts: Floats) -> Floats:
    totals = counts[:, :ORIENTATIONS].sum(axis=1, keepdims=True)
    return np.log((counts + _PSEUDO_COUNT) / (totals + ORIENTATIONS * _PSEUDO_COUNT))


def single_occurrence_rows() -> Floats:
    """Most pairs occur once, and share these nine rows. An occurrence's orientation code is its row."""
    codes = np.arange(ORIENTATIONS**2)
    return log_probs(
        np.hstack([np.eye(ORIENTATIONS, dtype=np.float32)[way] for way in divmod(codes, ORIENTATIONS)])
    )


@inline
def _orientation(monotone: bool, swap: bool) -> int:
    return DISCONTINUOUS if monotone == swap else MONOTONE if monotone else SWAP


@kernel
def orient(spans: PhraseSpans, links: TokenLinks, opens: Boundaries, codes: Bytes) -> None:
    """Give each span the code 3 * previous + next. The corners of a sentence pair count as links."""
    for at in range(len(codes)):
        start, first = int64(spans.source_start[at]), int64(spans.target_start[at])
        end, past = start + spans.source_length[at], first + spans.target_length[at]
        if opens.target[first]:
            previous = _orientation(opens.source[start], False)
        else:
            previous = _orientation(has_link(links, first - 1, start - 1), has_link(links, first - 1, end))
        if opens.target[past]:
            following = _orientation(opens.source[end], False)
        else:
            following = _orientation(has_link(links, past, end), has_link(links, past, start - 1))
        codes[at] = ORIENTATIONS * previous + following


@kernel
def count_orientations(codes: Bytes, pair_starts: Ids, rows: Ids, counts: Floats) -> None:
    """Give each pair its row. Pairs seen more than once get new ones, in `counts`."""
    added = 0
    for pair in range(len(rows)):
        if pair_starts[pair + 1] - pair_starts[pair] == 1:
            rows[pair] = codes[pair_starts[pair]]
            continue
        for at in range(pair_starts[pair], pair_starts[pair + 1]):
            counts[added, codes[at] // ORIENTATIONS] += 1
            counts[added, ORIENTATIONS + codes[at] % ORIENTATIONS] += 1
        rows[pair] = ORIENTATIONS**2 + added
        added += 1
