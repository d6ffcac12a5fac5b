"""Add to a table the pairs of another that it lacks."""

import numpy as np

from matrex_core.arrays import Array, Ids, Offsets, offsets_of, row_of_each, union
from matrex_core.corpus.side import Side
from matrex_core.corpus.vocabulary import Vocabulary
from matrex_core.ngrams import ROOT, Trie
from phrase_tables.table import IN_DOMAIN, SCORES, Pairs, PhraseTable
from phrase_tables.token_links import TokenLinks


def merged(table: PhraseTable, extra: PhraseTable, origin: str, *, new_sources_only: bool) -> PhraseTable:
    """The added pairs keep their scores, and are marked as from `origin`."""
    table.check()
    extra.check()
    sources = _vocabulary_of(table.source_vocabulary, extra.source_vocabulary, _source_words(extra))
    trie, (our_nodes, their_nodes) = _union([table, extra], sources)
    ours, theirs = our_nodes[row_of_each(table.first_pair)], their_nodes[row_of_each(extra.first_pair)]
    wanted = ~np.isin(theirs, ours, kind="table")
    if not new_sources_only:
        present = set(_spelt(table, ours, np.flatnonzero(np.isin(ours, theirs, kind="table"))))
        wanted = np.array(
            [pair not in present for pair in _spelt(extra, theirs, np.arange(len(extra)))], bool
        )
    rows = np.flatnonzero(wanted)

    added, links = Side.from_ids(extra.target_vocabulary.words, *extra.targets(rows)), extra.links(rows)
    targets = Vocabulary.of([*table.target_vocabulary.words, *added.vocabulary.words])
    origins = tuple(dict.fromkeys([*(table.origins or [IN_DOMAIN]), origin]))
    scores = np.zeros((len(table) + len(rows), SCORES + len(origins)), np.float32)
    scores[: len(table), SCORES] = 1
    scores[: len(table), : table.score_count] = table.pairs.scores
    scores[len(table) :, :SCORES], scores[len(table) :, SCORES + origins.index(origin)] = (
        extra.pairs.scores[rows, :SCORES],
        1,
    )
    new = Pairs._make(column[rows] for column in extra.pairs)._replace(
        source_start=np.zeros(len(rows), np.int32),
        target_start=(len(table.target_tokens) + added.offsets[:-1]).astype(np.int32),
        reordering_row=np.int32(len(table.reordering)) + extra.pairs.reordering_row[rows],
    )
    nodes, (starts, partners) = np.append(ours, theirs[rows]), table.target_links
    order = np.argsort(nodes, kind="stable")
    link_counts = np.bincount(
        added.offsets[row_of_each(links.offsets)] + links.target, minlength=len(added.tokens)
    )
    return PhraseTable(
        sources,
        targets,
        trie,
        offsets_of(np.bincount(nodes, minlength=len(trie.words))).astype(np.int32),
        Pairs._make(
            (scores if name == "scores" else np.append(getattr(table.pairs, name), getattr(new, name)))[order]
            for name in Pairs._fields
        ),
        np.concatenate([table.reordering, extra.reordering]),
        np.append(
            targets.ids(table.target_vocabulary.words)[table.target_tokens],
            targets.ids(added.vocabulary.words)[added.tokens],
        ),
        TokenLinks(
            np.append(starts, starts[-1] + link_counts.cumsum()).astype(np.int32),
            np.append(partners, links.source),
        ),
        max(table.longest_source, extra.longest_source),
        origins,
        table.first_origin,
    )


def _source_words(table: PhraseTable) -> Ids:
    """The words of its source phrases: not those of its corpus that stand in none."""
    first_level = 1 + len(table.source_vocabulary)
    used = (np.diff(table.first_pair) > 0) | (np.diff(table.sources.first_child) > 0)
    used[ROOT], used[first_level:] = False, True
    return table.sources.words[used]


def _vocabulary_of(ours: Vocabulary, theirs: Vocabulary, used: Ids) -> Vocabulary:
    return Vocabulary.of([*ours.words, *(theirs.words[word] for word in union(used).tolist())])


def _union(tables: list[PhraseTable], vocabulary: Vocabulary) -> tuple[Trie, list[Offsets]]:
    """The trie of all their source phrases, and the number there of each one's nodes."""
    words = [vocabulary.ids(table.source_vocabulary.words)[table.sources.words] for table in tables]
    parents = [np.append(ROOT, row_of_each(table.sources.first_child)) for table in tables]
    numbers = [1 + own.astype(np.int64) for own in words]  # So far right for nodes of one word alone.
    levels = [slice(1, 1 + len(table.source_vocabulary)) for table in tables]
    keys, size = [np.arange(len(vocabulary))], 1 + len(vocabulary)  # parent << 32 | word
    while any(level.start < level.stop for level in levels):
        levels = [
            slice(*table.sources.first_child[[level.start, level.stop]])
            for table, level in zip(tables, levels, strict=True)
        ]
        own = [
            number[parent[level]] << 32 | word[level]
            for number, parent, word, level in zip(numbers, parents, words, levels, strict=True)
        ]
        both = np.sort(np.concatenate(own), kind="stable")
        keys.append(both[np.diff(both, prepend=-1) > 0])
        for number, level, these in zip(numbers, levels, own, strict=True):
            number[level] = size + np.searchsorted(keys[-1], these)
        size += len(keys[-1])
    flat = np.concatenate(keys)
    first_child = 1 + offsets_of(np.bincount(flat >> 32, minlength=size))
    return Trie(first_child.astype(np.int32), np.append(0, flat & 0xFFFFFFFF).astype(np.int32)), numbers


def _spelt(table: PhraseTable, nodes: Offsets, rows: Array) -> list[tuple[int, str]]:
    return list(
        zip(nodes[rows].tolist(), Side(table.target_vocabulary, *table.targets(rows)).lines(), strict=True)
    )
