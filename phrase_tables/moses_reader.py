"""Build a phrase table from Moses' text tables."""

import numpy as np

from matrex_core.arrays import Array, Floats, Ids, Offsets, offsets_of
from matrex_core.corpus.files import FilePath, display_name
from matrex_core.corpus.side import Side
from matrex_core.errors import InputError, require_range
from matrex_core.ngrams import ROOT, Level, Trie, build_trie
from matrex_core.progress import progress
from phrase_tables.moses_lines import read_entries
from phrase_tables.reordering import ORIENTATIONS
from phrase_tables.table import SCORES, Pairs, PhraseTable
from phrase_tables.token_links import TokenLinks

MOST_SCORES = 100


def read_moses_tables(
    phrases: FilePath, reordering: FilePath | None = None, *, scores: int = SCORES
) -> PhraseTable:
    """Lines may come in any order. A pair that `reordering` lacks pays nothing for it, as in Moses."""
    require_range("the number of scores", scores, 1, MOST_SCORES)
    sources, targets, links, columns = [], [], [], []
    with progress("Reading the phrase table"):
        for entries, words in read_entries(phrases, scores):
            lengths = entries.lengths[:, 0]
            sources.append(Side.from_ids(words, entries.sources, offsets_of(lengths[lengths > 0])))
            targets.append(Side.from_ids(words, entries.targets, offsets_of(entries.lengths[:, 1])))
            ordered = np.sort(entries.links)
            of_each_word = np.bincount(ordered >> 8, minlength=len(entries.targets))
            links.append((of_each_word.astype(np.int32), (ordered & 0xFF).astype(np.int32)))
            columns.append((entries.keys, entries.scores, entries.counts, lengths > 0))
        if not sum(map(len, targets)):
            raise InputError(f"{display_name(phrases)} has no phrase pairs")
        source, target = Side.concatenate(sources), Side.concatenate(targets)
        keys, values, counts, opens = map(np.concatenate, zip(*columns, strict=True))
        link_counts, partners = map(np.concatenate, zip(*links, strict=True))
        del sources, targets, links, columns
        trie, nodes = _prefix_trie(source)
        node_of_pair = nodes[opens.cumsum() - 1]
        order = np.argsort(node_of_pair, kind="stable")
        orientations, rows = _reordering_rows(reordering, keys)
    pairs = Pairs(
        np.zeros(len(order), np.int32),
        target.offsets[order].astype(np.int32),
        target.lengths[order].astype(np.uint8),
        rows[order],
        values[order],
        counts[order, 1],
        counts[order, 0],
    )
    return PhraseTable(
        source.vocabulary,
        target.vocabulary,
        trie,
        offsets_of(np.bincount(node_of_pair, minlength=len(trie.words))).astype(np.int32),
        pairs,
        orientations,
        target.tokens,
        TokenLinks(offsets_of(link_counts).astype(np.int32), partners),
        int(source.lengths.max()),
    )


def _prefix_trie(phrases: Side) -> tuple[Trie, Offsets]:
    """The trie of the phrases, and the node of each."""
    size, lengths = len(phrases.vocabulary), phrases.lengths
    nodes = phrases.tokens[phrases.offsets[:-1]] + np.int64(ROOT + 1)
    no_tokens = np.zeros(0, np.int32)
    levels = [Level(ROOT + 1, no_tokens, np.arange(size, dtype=np.int32), np.array([size], np.int32))]
    for place in range(1, lengths.max()):
        longer, before = np.flatnonzero(lengths > place), levels[-1]
        steps = (nodes[longer] - before.first_node) * size + phrases.tokens[phrases.offsets[longer] + place]
        distinct, which = np.unique(steps, return_inverse=True)
        siblings = np.bincount(distinct // size, minlength=len(before.words)).astype(np.int32)
        first_node = before.first_node + len(before.words)
        levels.append(Level(first_node, no_tokens, (distinct % size).astype(np.int32), siblings))
        nodes[longer] = first_node + which
    return build_trie(levels), nodes


def _reordering_rows(path: FilePath | None, keys: Offsets) -> tuple[Floats, Ids]:
    """The distinct rows of scores, zeros among them, and each pair's row."""
    blocks = [] if path is None else [entries[:2] for entries, _ in read_entries(path, 2 * ORIENTATIONS)]
    blocks.append((keys[:1] * 0, np.zeros((1, 2 * ORIENTATIONS), np.float32)))
    listed, scores = map(np.concatenate, zip(*blocks, strict=True))
    _, examples, rows = np.unique(_row_hashes(scores), return_index=True, return_inverse=True)
    if not np.array_equal(listed[:-1], keys):
        order = np.argsort(listed)
        found = order[np.minimum(np.searchsorted(listed, keys, sorter=order), len(order) - 1)]
        rows = rows[np.where(listed[found] == keys, found, -1)]
    return scores[examples], rows[: len(keys)].astype(np.int32)


def _row_hashes(rows: Floats) -> Array:
    return rows.view(np.uint32) @ (np.random.default_rng(0).integers(1 << 63, size=rows.shape[1]) | 1)
