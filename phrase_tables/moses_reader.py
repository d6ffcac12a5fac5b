"""Build a phrase table from Moses' text tables."""

from collections import defaultdict
from itertools import count

import numpy as np

from matrex_core.arrays import Array, Floats, Ids, Offsets, offsets_of
from matrex_core.corpus.escaping import unescape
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
    numbers: defaultdict[bytes, int] = defaultdict(count().__next__)
    blocks: list[list[Array]] = []
    with progress("Reading the phrase table"):
        for entries, text in read_entries(phrases, scores):
            spans = map(slice, *entries.spellings.T.tolist())  # Lists would keep the collector busy.
            ids = np.array([numbers[text[span]] for span in spans], np.int32)
            links = np.sort(entries.links)
            of_each_word = np.bincount(links >> 8, minlength=len(entries.targets)).astype(np.int32)
            blocks.append(
                [
                    *entries[:4],
                    ids[entries.sources],
                    ids[entries.targets],
                    of_each_word,
                    links.astype(np.uint8),
                ]
            )
        if not sum(len(block[0]) for block in blocks):
            raise InputError(f"{display_name(phrases)} has no phrase pairs")
        keys, values, counts, lengths, sources, targets, link_counts, partners = _join_columns(blocks)
        words, opens = [unescape(word.decode()) for word in numbers], lengths[:, 0] > 0
        source = Side.from_ids(words, sources, offsets_of(lengths[opens, 0]))
        target = Side.from_ids(words, targets, offsets_of(lengths[:, 1]))
        link_starts = offsets_of(link_counts).astype(np.int32)
        del sources, targets, link_counts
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
        TokenLinks(link_starts, partners.astype(np.int32)),
        int(source.lengths.max()),
    )


def _join_columns(blocks: list[list[Array]]) -> list[Array]:
    """It empties the blocks as it goes, so that only one column is ever held twice."""
    return [np.concatenate([block.pop(0) for block in blocks]) for _ in range(len(blocks[0]))]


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
    blocks: list[list[Array]] = (
        [] if path is None else [[*entries[:2]] for entries, _ in read_entries(path, 2 * ORIENTATIONS)]
    )
    blocks.append([keys[:1] * 0, np.zeros((1, 2 * ORIENTATIONS), np.float32)])
    listed, scores = _join_columns(blocks)
    _, examples, rows = np.unique(_row_hashes(scores), return_index=True, return_inverse=True)
    if not np.array_equal(listed[:-1], keys):
        order = np.argsort(listed)
        found = order[np.minimum(np.searchsorted(listed, keys, sorter=order), len(order) - 1)]
        rows = rows[np.where(listed[found] == keys, found, -1)]
    return scores[examples], rows[: len(keys)].astype(np.int32)


def _row_hashes(rows: Floats) -> Array:
    factors = np.random.default_rng(0).integers(1 << 63, size=rows.shape[1]) | 1
    return np.einsum("ij,j->i", rows.view(np.uint32), factors)
