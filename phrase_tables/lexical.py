"""Lexical weights (Koehn et al. 2003), from the relative frequencies of word links."""

from typing import NamedTuple

import numpy as np
from numba import int64

from matrex_core.arrays import Doubles, Floats, Ids, Offsets
from matrex_core.buckets import distinct_keys
from matrex_core.corpus.side import Side
from matrex_core.hashing import LOOKAHEAD
from matrex_core.jit import inline, kernel, prefetch
from matrex_core.parallel import parallel_map
from matrex_core.spill import column_of
from phrase_tables.token_links import TokenLinks, is_linked

_SHARD_TOKENS = 200_000


class Occurrences(NamedTuple):
    """Spans seen from the side whose words are weighted, those of one phrase pair next to each other."""

    pair_starts: Ids
    start: Ids
    length: Ids
    other_start: Ids


class WordTranslations(NamedTuple):
    """w(word | partner), for the words of one side."""

    keys: Offsets  # word << 32 | partner, ascending.
    weights: Doubles
    of_null: Doubles  # For each word.
    least: float  # Lower than any weight.

    def of(self, words: Ids, partners: Ids) -> Doubles:
        wanted = words.astype(np.int64) << 32 | partners
        at = np.searchsorted(self.keys, wanted)
        return np.append(self.weights, 0)[at] * (np.append(self.keys, -1)[at] == wanted)


def word_weights(
    side: Side, other: Side, links: TokenLinks, their_links: TokenLinks
) -> tuple[WordTranslations, Floats]:
    """The weights, and each token's log factor: the mean w(word | partner) over its links, or w(word | NULL).

    No link leaves a consistent phrase pair, so the pair's lexical weight is the product of those factors.
    """
    runs = [slice(start, start + _SHARD_TOKENS) for start in range(0, len(side.tokens), _SHARD_TOKENS)]

    def linked(run: slice) -> tuple[Offsets, Ids]:
        starts = links.starts[run.start : run.stop + 1]
        words = np.repeat(side.tokens[run].astype(np.int64), fertility := np.diff(starts))
        return words << 32 | other.tokens[links.partners[starts[0] : starts[-1]]], fertility

    keys, joint = distinct_keys(parallel_map(lambda run: np.unique(linked(run)[0], return_counts=True), runs))
    # An unlinked word counts once, against NULL.
    unlinked, theirs = _unlinked(side, links), _unlinked(other, their_links)
    totals = np.bincount(keys & 0xFFFFFFFF, joint, len(theirs)) + theirs
    of_null = unlinked / max(unlinked.sum(), 1)
    table = WordTranslations(keys, joint / totals[keys & 0xFFFFFFFF], of_null, 0.1 / totals.sum())

    def factors(run: slice) -> Doubles:
        own, fertility = linked(run)
        distinct, which = np.unique(own, return_inverse=True)
        weights = table.weights[keys.searchsorted(distinct)][which]
        sums = np.bincount(np.repeat(np.arange(len(fertility)), fertility), weights, len(fertility))
        return np.log(np.where(fertility, sums / np.maximum(fertility, 1), of_null[side.tokens[run]]))

    return table, column_of(parallel_map(factors, runs), np.float32)


def _unlinked(side: Side, links: TokenLinks) -> Offsets:
    counts = np.zeros(len(side.vocabulary), np.int64)
    _count_unlinked(side.tokens, links, counts)
    return counts


@kernel
def _count_unlinked(tokens: Ids, links: TokenLinks, counts: Offsets) -> None:
    for at in range(len(tokens)):
        counts[tokens[at]] += not is_linked(links, at)


@inline
def _compare_links(links: TokenLinks, seen: Occurrences, left: int, right: int) -> int:
    """The sign of the difference between two occurrences' lists of each word's partners."""
    shift = seen.other_start[right] - seen.other_start[left]
    for word in range(seen.length[left]):
        a, a_end = links.starts[seen.start[left] + word], links.starts[seen.start[left] + word + 1]
        b, b_end = links.starts[seen.start[right] + word], links.starts[seen.start[right] + word + 1]
        for step in range(min(a_end - a, b_end - b)):
            if links.partners[a + step] + shift != links.partners[b + step]:
                return links.partners[a + step] + shift - links.partners[b + step]
        if a_end - a != b_end - b:
            return (a_end - a) - (b_end - b)
    return 0


@kernel
def weigh_pairs(
    seen: Occurrences, links: TokenLinks, factors: Floats, tally: Ids, chosen: Ids, out: Floats
) -> None:
    """Choose an occurrence of each pair with its most frequent links, and give its log lexical weight.

    Ties go to the greater links, as in Moses. `tally` is scratch: an occurrence and a count for each variant.
    """
    for pair in range(len(chosen)):
        first, end = seen.pair_starts[pair], seen.pair_starts[pair + 1]
        variants = int64(0)
        for occurrence in range(int64(first), end):
            if occurrence + LOOKAHEAD < len(seen.start):
                prefetch(factors, int64(seen.start[occurrence + LOOKAHEAD]))
                prefetch(links.starts, int64(seen.start[occurrence + LOOKAHEAD]))
            at = 0
            while at < variants and _compare_links(links, seen, int64(tally[at, 0]), occurrence):
                at += 1
            if at == variants:
                tally[at, 0], tally[at, 1], variants = occurrence, 0, variants + 1
            elif (
                seen.start[occurrence] < seen.start[tally[at, 0]]
            ):  # So that the order of sorting is immaterial.
                tally[at, 0] = occurrence
            tally[at, 1] += 1
        best = 0
        for at in range(1, variants):
            lead = tally[at, 1] - tally[best, 1]
            if lead > 0 or (
                lead == 0 and _compare_links(links, seen, int64(tally[at, 0]), int64(tally[best, 0])) > 0
            ):
                best = at
        chosen[pair], weight = tally[best, 0], 0.0
        for word in range(seen.length[chosen[pair]]):
            weight += factors[seen.start[chosen[pair]] + word]
        out[pair] = weight
