"""Phrase pairs that word links do not agree with, such as trees and chunks give.

A table reads a pair's links and lexical weights off one of its occurrences. So an occurrence that links lead
out of, or that holds none, is copied to the end of the corpus with its inner links alone.
"""

from typing import NamedTuple

import numpy as np

from matrex_core.arrays import Array, Flags, Floats, Ids, all_pairs, gather_ranges, offsets_of, row_of_each
from phrase_tables.lexical import WordTranslations
from phrase_tables.spans import PhraseSpans
from phrase_tables.token_links import TokenLinks


class WeighedSide(NamedTuple):
    tokens: Ids
    links: TokenLinks
    factors: Floats  # See `word_weights`.


def detach(
    spans: PhraseSpans, suspect: Flags, sides: list[WeighedSide], translations: list[WordTranslations]
) -> list[WeighedSide]:
    """Point those of the `suspect` spans that need it at copies, and return the sides with these."""
    rows = np.flatnonzero(suspect)
    ranges = [(spans[side][rows].astype(np.int64), spans[2 + side][rows].astype(np.int64)) for side in (0, 1)]
    outside, inside = np.zeros((2, len(rows)), np.int64)
    for own, side in enumerate(sides):
        span, _, _, stays = _links_of(side.links, ranges[own], ranges[1 - own])
        outside, inside = (
            outside + np.bincount(span[~stays], minlength=len(rows)),
            np.bincount(span[stays], minlength=len(rows)),
        )
    moved = (outside > 0) | (inside == 0)
    ranges = [(starts[moved], lengths[moved]) for starts, lengths in ranges]
    copies = [gather_ranges(*own) for own in ranges]
    tokens = [side.tokens[indices] for side, (indices, _) in zip(sides, copies, strict=True)]
    longer = []
    for own, side in enumerate(sides):
        firsts, other_firsts = copies[own][1], copies[1 - own][1]
        span, token, partner, stays = _links_of(side.links, ranges[own], ranges[1 - own])
        token, partner = token[stays], (partner - ranges[1 - own][0][span] + other_firsts[span])[stays]
        counts, table = np.bincount(token, minlength=firsts[-1]), translations[own]
        # A word whose links all led out is weighed as in Model 1, against every word of the other phrase.
        word, given, _ = all_pairs((firsts[:-1], ranges[own][1]), (other_firsts[:-1], ranges[1 - own][1]))
        sums = np.bincount(word, table.of(tokens[own][word], tokens[1 - own][given]), firsts[-1])
        model1 = (sums + table.of_null[tokens[own]]) / (np.repeat(ranges[1 - own][1], ranges[own][1]) + 1)
        linked = np.bincount(token, table.of(tokens[own][token], tokens[1 - own][partner]), firsts[-1])
        weights = np.where(counts > 0, linked / np.maximum(counts, 1), model1.clip(table.least))
        links = TokenLinks(
            np.append(side.links.starts, side.links.starts[-1] + offsets_of(counts)[1:]).astype(np.int32),
            np.append(side.links.partners, partner + len(sides[1 - own].tokens)).astype(np.int32),
        )
        longer.append(
            WeighedSide(
                np.append(side.tokens, tokens[own]),
                links,
                np.append(side.factors, np.log(weights).astype(np.float32)),
            )
        )
        spans[own][rows[moved]] = len(side.tokens) + firsts[:-1]
    return longer


def _links_of(
    links: TokenLinks, own: tuple[Array, Array], other: tuple[Array, Array]
) -> tuple[Array, Array, Array, Flags]:
    """For each link of the spans' tokens: its span, its token counted through all spans, its partner, and
    whether that is inside the other span."""
    tokens, offsets = gather_ranges(*own)
    indices, link_offsets = gather_ranges(
        links.starts[tokens], links.starts[tokens + 1] - links.starts[tokens]
    )
    token, partner = row_of_each(link_offsets), links.partners[indices]
    span = row_of_each(offsets)[token]
    return span, token, partner, (partner >= other[0][span]) & (partner < (other[0] + other[1])[span])
