"""For each round of tuning, the small table that holds the dev set's best options under its weights."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from decoder_bridge.candidates import Candidates, candidates_of, lm_ids_of
from decoder_bridge.features import Phrases
from matrex_core.arrays import Doubles, Ids, gather_rows, offsets_of
from matrex_core.corpus.side import Side
from matrex_core.corpus.vocabulary import UNKNOWN
from matrex_core.jit import kernel
from matrex_core.lm.model import LanguageModel
from matrex_core.ngram_counting import ngram_levels
from matrex_core.ngrams import NO_NODE, ROOT, Trie, build_trie, find_child
from matrex_core.parallel import parallel_map
from matrex_core.spill import Column
from phrase_tables.table import Pairs, PhraseTable


class DevTables:
    """The options of phrases that have too many are scored once, and may wait on disk to be ranked."""

    def __init__(self, table: PhraseTable, lms: Sequence[LanguageModel], source: Side, limit: int) -> None:
        self._table, self._limit = table, limit
        self._trie, nodes = _shared_trie(table, source)
        sizes = (table.first_pair[nodes + 1] - table.first_pair[nodes]) * (nodes != NO_NODE)
        self._first_pair = offsets_of(np.minimum(sizes, limit)).astype(np.int32)
        self._few = gather_rows(table.first_pair, nodes[(sizes > 0) & (sizes <= limit)])[0]
        self.lm_ids = lm_ids_of(table, lms)
        self._crowded = _stored(
            candidates_of(nodes[sizes > limit], table, lms, self.lm_ids, lambda own: own), table
        )

    def best(self, weights: Doubles) -> PhraseTable:
        best = parallel_map(lambda own: own.phrases.pairs[own.rank(weights, self._limit).rows], self._crowded)
        # Both tries number their nodes by length and then spelling, so the rows ascend in both.
        rows = np.sort(np.concatenate([self._few, *best]))
        pairs = Pairs._make(column.take(rows, axis=0) for column in self._table.pairs)
        used, renumbered = np.unique(pairs.reordering_row, return_inverse=True)
        return replace(
            self._table,
            sources=self._trie,
            first_pair=self._first_pair,
            pairs=pairs._replace(reordering_row=renumbered.astype(np.int32)),
            reordering=self._table.reordering[used],
        )


def _shared_trie(table: PhraseTable, source: Side) -> tuple[Trie, Ids]:
    """The trie of the source's n-grams in the table's words, and for each node the table's, or NO_NODE."""
    tokens, size = (
        table.source_vocabulary.ids(source.vocabulary.words)[source.tokens],
        len(table.source_vocabulary),
    )
    known = tokens != UNKNOWN
    offsets = offsets_of(known)[np.union1d(source.offsets, np.flatnonzero(~known))]
    trie = build_trie(
        list(ngram_levels(tokens[known], offsets, size, table.longest_source if known.any() else 1))
    )
    nodes = np.full(len(trie.words), ROOT, np.int32)
    _follow(trie, table.sources, nodes)
    return trie, nodes


def _stored(shards: Iterable[Candidates], table: PhraseTable) -> list[Candidates]:
    columns, entries = list[Column](), []
    for own in shards:
        arrays = own.phrases.pairs, own.values, own.lm_estimates.T
        columns = columns or [Column((array.dtype, array.shape[1:])) for array in arrays]
        entries.append((own.entry_offsets, slice(len(columns[0]), len(columns[0]) + len(own.values))))
        for column, array in zip(columns, arrays, strict=True):
            column.append(array)
    whole = [column.finish() for column in columns]
    return [
        Candidates(offsets, Phrases(table, whole[0][rows], offsets[:0]), whole[1][rows], whole[2][rows].T)
        for offsets, rows in entries
    ]


@kernel
def _follow(ours: Trie, theirs: Trie, nodes: Ids) -> None:
    for parent in range(len(nodes)):
        for child in range(ours.first_child[parent], ours.first_child[parent + 1]):
            found = nodes[parent] != NO_NODE
            nodes[child] = find_child(theirs, nodes[parent], ours.words[child]) if found else NO_NODE
