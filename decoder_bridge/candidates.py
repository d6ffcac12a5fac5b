"""The translations that the table offers for some source phrases, before any weights rank them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeVar

import numpy as np
from numba import int64

from decoder_bridge import features
from decoder_bridge.features import COPY, COPY_PENALTY, FIRST_PHRASE_FEATURE, Phrases
from matrex_core.arrays import (
    Array,
    Doubles,
    Floats,
    Ids,
    Offsets,
    gather_ranges,
    gather_rows,
    offsets_of,
)
from matrex_core.heap import ENTRY, drop_top, heapify, put
from matrex_core.jit import kernel
from matrex_core.lm.model import LanguageModel
from matrex_core.pages import resident
from matrex_core.parallel import parallel_map, shards
from matrex_core.spill import column_of, take_ascending
from phrase_tables.table import PhraseTable

_SHARD_PAIRS = 50_000
_SKIPPED_FOR_A_PAIR = 8  # The system maps the pairs between those that are read too, so they count a little.
_NODES_AT_ONCE = 1 << 21
Result = TypeVar("Result")


class Ranking(NamedTuple):
    """The best candidates of each entry, the best first."""

    rows: Offsets
    offsets: Offsets
    scores: Doubles  # Of the phrase features.
    estimates: Doubles  # With the context-free LM score too.


@dataclass(frozen=True)
class Candidates:
    """Rows grouped into entries, one entry for each source phrase."""

    entry_offsets: Offsets
    phrases: Phrases
    values: Floats  # Of the phrase features.
    lm_estimates: Doubles  # [language model, row]

    @classmethod
    def score(
        cls, entry_offsets: Offsets, phrases: Phrases, lms: Sequence[LanguageModel], words: Ids
    ) -> Self:
        """`words` has a row of ids for each language model."""
        offsets = offsets_of(phrases.target_lengths)
        estimates = [
            np.add.reduceat(lm.score_words(ids, offsets)[0], offsets[:-1], dtype=np.float64)
            for lm, ids in zip(lms, words, strict=True)
        ]
        return cls(entry_offsets, phrases, features.phrase_values(phrases), np.stack(estimates))

    def rank(self, weights: Doubles, limit: int, unknown_weight: float = 1.0) -> Ranking:
        sizes = np.diff(self.entry_offsets)
        offsets = offsets_of(np.minimum(sizes, limit))
        ranking = Ranking(
            np.empty(offsets[-1], np.int64), offsets, np.empty(offsets[-1]), np.empty(offsets[-1])
        )
        heap = np.empty(sizes.max(initial=0), ENTRY)
        lm_scores = (weights[-len(self.lm_estimates) :, None] * self.lm_estimates).sum(axis=0)
        penalties = (self.phrases.pairs == COPY) * (unknown_weight * COPY_PENALTY)
        _rank(self.entry_offsets, penalties, self.values, lm_scores, weights, heap, ranking)
        return ranking


class Shortlist(NamedTuple):
    """The best pairs of the source phrases that have too many, so that look-up need not rank them again."""

    nodes: Offsets
    offsets: Offsets
    pairs: Offsets
    lm_ids: Ids  # [language model, word of the table's target vocabulary]

    @classmethod
    def build(cls, table: PhraseTable, lms: Sequence[LanguageModel], weights: Doubles, limit: int) -> Self:
        table.check()
        starts, lm_ids = range(0, len(table.first_pair), _NODES_AT_ONCE), lm_ids_of(table, lms)
        nodes = np.concatenate(
            [
                at + np.flatnonzero(np.diff(table.first_pair[at : at + _NODES_AT_ONCE + 1]) > limit)
                for at in starts
            ]
        )
        best = candidates_of(
            nodes, table, lms, lm_ids, lambda own: own.phrases.pairs[own.rank(weights, limit).rows]
        )
        return cls(nodes, np.arange(len(nodes) + 1) * limit, column_of(best, np.int64), lm_ids)


def lm_ids_of(table: PhraseTable, lms: Sequence[LanguageModel]) -> Ids:
    return np.stack([lm.word_ids(table.target_vocabulary.words) for lm in lms])


def candidates_of(
    nodes: Array,
    table: PhraseTable,
    lms: Sequence[LanguageModel],
    lm_ids: Ids,
    use: Callable[[Candidates], Result],
) -> Iterator[Result]:
    """What `use` makes of all the pairs of some ascending nodes, a shard at a time."""

    def work(shard: range) -> Result:
        pairs, offsets = gather_rows(table.first_pair, nodes[shard.start : shard.stop])
        words, word_offsets = table.targets(pairs)
        phrases = Phrases(table, pairs, np.diff(word_offsets))
        return use(Candidates.score(offsets, phrases, lms, lm_ids.take(words, axis=1)))

    starts, ends = (take_ascending(table.first_pair, nodes + step) for step in (0, 1))
    costs = ends - starts + (starts - np.append(starts[:1], ends[:-1])) // _SKIPPED_FOR_A_PAIR
    with resident(table.target_tokens):
        yield from parallel_map(work, shards(offsets_of(costs), _SHARD_PAIRS))


def pairs_of(nodes: Array, table: PhraseTable, shortlist: Shortlist | None) -> tuple[Offsets, Offsets]:
    """The pairs worth ranking for each node, and the offsets that divide them."""
    if shortlist is None or not len(shortlist.nodes):
        return gather_rows(table.first_pair, nodes)
    at = np.minimum(np.searchsorted(shortlist.nodes, nodes), len(shortlist.nodes) - 1)
    listed = shortlist.nodes[at] == nodes
    starts = np.where(listed, shortlist.offsets[at], table.first_pair[nodes])
    sizes = np.where(listed, shortlist.offsets[at + 1], table.first_pair[nodes + 1]) - starts
    pairs, offsets = gather_ranges(starts, sizes)
    indirect = np.repeat(listed, sizes)
    pairs[indirect] = shortlist.pairs[pairs[indirect]]
    return pairs, offsets


@kernel
def _rank(
    entries: Offsets,
    penalties: Doubles,
    values: Floats,
    lm: Doubles,
    weights: Doubles,
    heap: Array,
    out: Ranking,
) -> None:
    for entry in range(len(entries) - 1):
        size = int64(0)
        for row in range(entries[entry], entries[entry + 1]):
            estimate = lm[row] + penalties[row]
            for feature in range(values.shape[1]):
                estimate += weights[FIRST_PHRASE_FEATURE + feature] * values[row, feature]
            put(heap, size, estimate, row)
            size += 1
        heapify(heap, size)
        for at in range(out.offsets[entry], out.offsets[entry + 1]):
            out.rows[at], out.estimates[at] = heap[0].item, heap[0].priority
            out.scores[at] = heap[0].priority - lm[heap[0].item]
            size = drop_top(heap, size)
