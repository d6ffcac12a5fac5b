"""For each round of tuning, the small table that holds the dev set's best options under its weights."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from decoder_bridge.candidates import Candidates, candidates_of, lm_ids_of
from decoder_bridge.features import Phrases
from matrex_core.arrays import Doubles, Ids, gather_ranges, offsets_of, union
from matrex_core.corpus.side import Side
from matrex_core.corpus.vocabulary import UNKNOWN
from matrex_core.jit import kernel
from matrex_core.lm.model import LanguageModel
from matrex_core.ngram_counting import ngram_levels
from matrex_core.ngrams import NO_NODE, ROOT, Trie, build_trie, find_child
from matrex_core.parallel import parallel_map
from matrex_core.spill import Column, append_each, give_back, take_ascending
from phrase_tables.table import Pairs, PhraseTable

_NODES_AT_ONCE = 2_000


class DevTables:
    """The options of phrases that have too many are scored once, and may wait on disk to be ranked."""

    def __init__(self, table: PhraseTable, lms: Sequence[LanguageModel], source: Side, limit: int) -> None:
        table.check()
        self._table, self._limit = table, limit
        self._trie, nodes = _shared_trie(table, source)
        found, sizes = nodes != NO_NODE, np.zeros(len(nodes), np.int64)
        starts, ends = (take_ascending(table.first_pair, nodes[found] + step) for step in (0, 1))
        sizes[found] = ends - starts
        self._first_pair = offsets_of(np.minimum(sizes, limit)).astype(np.int32)
        self._few = gather_ranges(starts, (ends - starts) * (ends - starts <= limit))[0]
        self.lm_ids = lm_ids_of(table, lms)
        self._crowded = _stored(
            candidates_of(nodes[sizes > limit], table, lms, self.lm_ids, lambda own: own), table
        )

    def best(self, weights: Doubles) -> PhraseTable:
        best = parallel_map(lambda own: own.phrases.pairs[own.rank(weights, self._limit).rows], self._crowded)
        # Both tries number their nodes by length and then spelling, so the rows ascend in both.
        rows = np.sort(np.concatenate([self._few, *best]))
        pairs = Pairs._make(take_ascending(column, rows) for column in self._table.pairs)
        used, renumbered = np.unique(pairs.reordering_row, return_inverse=True)
        return replace(
            self._table,
            sources=self._trie,
            first_pair=self._first_pair,
            pairs=pairs._replace(reordering_row=renumbered.astype(np.int32)),
            reordering=take_ascending(self._table.reordering, used),
        )


def _shared_trie(table: PhraseTable, source: Side) -> tuple[Trie, Ids]:
    """The trie of the source's n-grams in the table's words, and for each node the table's, or NO_NODE."""
    tokens, size = (
        table.source_vocabulary.ids(source.vocabulary.words)[source.tokens],
        len(table.source_vocabulary),
    )
    known = tokens != UNKNOWN
    offsets = offsets_of(known)[union(source.offsets, np.flatnonzero(~known))]
    trie = build_trie(
        list(ngram_levels(tokens[known], offsets, size, table.longest_source if known.any() else 1))
    )
    nodes = np.full(len(trie.words), ROOT, np.int32)
    for first in range(0, len(nodes), _NODES_AT_ONCE):
        _follow(trie, table.sources, first, nodes)
        give_back()
    return trie, nodes


def _stored(shards: Iterable[Candidates], table: PhraseTable) -> list[Candidates]:
    columns, entries = list[Column](), []
    for own in shards:
        arrays = own.phrases.pairs, own.values, own.lm_estimates.T
        columns = columns or [Column((array.dtype, array.shape[1:])) for array in arrays]
        entries.append((own.entry_offsets, slice(len(columns[0]), len(columns[0]) + len(own.values))))
        append_each(columns, arrays)
    whole = [column.finish() for column in columns]
    return [
        Candidates(offsets, Phrases(table, whole[0][rows], offsets[:0]), whole[1][rows], whole[2][rows].T)
        for offsets, rows in entries
    ]


@kernel
def _follow(ours: Trie, theirs: Trie, first: int, nodes: Ids) -> None:
    for parent in range(first, min(first + _NODES_AT_ONCE, len(nodes))):
        for child in range(ours.first_child[parent], ours.first_child[parent + 1]):
            found = nodes[parent] != NO_NODE
            nodes[child] = find_child(theirs, nodes[parent], ours.words[child]) if found else NO_NODE
