"""Count the phrase pairs of any sources, and score them into a table.

Occurrences are sorted twice, a bucket at a time: by target, which counts them into pairs, then by source.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from matrex_core.arrays import Array, Ids
from matrex_core.buckets import Buckets, in_order, shard_size
from matrex_core.corpus.links import Links, require_links
from matrex_core.corpus.parallel import ParallelCorpus, TrainingRows, require_corpus
from matrex_core.ngrams import depth_of
from matrex_core.pages import resident
from matrex_core.parallel import shard_map, threads_within_memory
from matrex_core.progress import progress
from matrex_core.spill import Column, append_each
from phrase_tables import reordering
from phrase_tables.counting import PAIR, count_pairs
from phrase_tables.extraction import LinkPhrases
from phrase_tables.occurrences import Occurrences, find_occurrences
from phrase_tables.smoothing import DEFAULT_SMOOTHING, HIGHEST_COUNT, PairCounts, Smoother, smoother
from phrase_tables.spans import PhraseSource, name_of, require_sources
from phrase_tables.table import SCORES, Pairs, PhraseTable

_BYTES_FOR_EACH_SPAN = 800  # That a thread needs, with the shards that wait for it, by a corpus's tokens.


def build_phrase_table(
    corpus: ParallelCorpus,
    links: Links,
    phrases: Sequence[PhraseSource] = (LinkPhrases(),),
    smoothing: str = DEFAULT_SMOOTHING,
) -> PhraseTable:
    """Extract and score the phrase pairs of a tokenised corpus. Counts of several sources add up."""
    require_corpus(corpus, "corpus")
    require_links(links)
    links.check(corpus)
    smooth = smoother(smoothing)
    require_sources(phrases)
    origins = tuple(map(name_of, phrases)) if len(phrases) > 1 else ()
    usable = TrainingRows.of(corpus).usable
    if not usable.all():
        corpus, links = corpus.select(usable), links.select(usable)
    with (
        threads_within_memory(_BYTES_FOR_EACH_SPAN * shard_size(len(corpus.target.tokens))),
        progress("Building the phrase table", 3) as advance,
    ):
        found = find_occurrences(corpus, links, phrases)
        advance(1)
        by_source, orientations, seen = _count(found)
        advance(1)
        first_pair, pairs = _score(by_source, smooth, seen, len(origins))
        advance(1)
    return PhraseTable(
        corpus.source.vocabulary,
        corpus.target.vocabulary,
        found.sources,
        first_pair,
        pairs,
        orientations,
        found.sides[1].tokens,
        found.sides[1].links,
        depth_of(found.sources, int(first_pair.searchsorted(first_pair[-1])) - 1),
        origins,
        name_of(phrases[0]),
    )


def _count(found: Occurrences) -> tuple[Buckets, Array, Array]:
    """The distinct pairs, their reordering rows and their count of counts."""
    pairs, seen = Buckets(PAIR, found.source_bounds), np.zeros(HIGHEST_COUNT + 1, np.int64)
    shared, orientations = (
        reordering.single_occurrence_rows(),
        Column((np.float32, 2 * reordering.ORIENTATIONS)),
    )
    orientations.append(shared)
    buckets = (spans for _, spans in found.by_target.drain() if len(spans))
    with resident(*(array for side in found.sides for array in (*side.links, side.factors))):
        for counted in shard_map(partial(count_pairs, found.sides, found.source_bounds), buckets):
            rows = counted.by_source.records["reordering_row"]
            rows[rows >= len(shared)] += len(orientations) - len(shared)
            pairs.add(counted.by_source)
            orientations.append(counted.reordering)
            seen += counted.seen
    return pairs, orientations.finish(), seen


def _score(by_source: Buckets, smooth: Smoother, seen: Array, origins: int) -> tuple[Ids, Pairs]:
    types: Any = (
        np.int32,
        np.int32,
        np.uint8,
        np.int32,
        (np.float32, SCORES + origins),
        np.float32,
        np.float32,
    )
    first_pair, columns = Column(np.int32), list(map(Column, types))
    first_pair.append(np.zeros(1))
    work = partial(_score_bucket, partial(smooth, seen, len(by_source)), origins)
    for ends, pairs in shard_map(work, by_source.drain()):
        first_pair.append(ends + len(columns[0]))
        append_each(columns, pairs)
    return first_pair.finish(), Pairs._make(column.finish() for column in columns)


def _score_bucket(smooth: Any, origins: int, bucket: tuple[range, Array]) -> tuple[Ids, Pairs]:
    """Where each node's pairs end, and the pairs. Those of one source stay in the order of their targets."""
    nodes, pairs = bucket
    keys = np.sort((pairs["source_node"].astype(np.int64) - nodes.start) << 32 | np.arange(len(pairs)))
    pairs, node = in_order(pairs, keys & 0xFFFFFFFF), keys >> 32
    joint, target_count = pairs["joint"].copy(), pairs["target_count"].astype(np.float32)
    partners, totals = np.bincount(node, minlength=len(nodes)), np.bincount(node, joint).astype(np.float32)
    smoothed = smooth(PairCounts(joint, partners[node], pairs["target_partners"]))
    scores = np.empty((len(pairs), SCORES + origins), np.float32)
    scores[:, 0], scores[:, 1] = np.log(smoothed / target_count), pairs["source_weight"]
    scores[:, 2], scores[:, 3] = np.log(smoothed / totals[node]), pairs["target_weight"]
    for origin in range(origins):
        scores[:, SCORES + origin] = pairs["origins"] >> origin & 1
    own = {name: pairs[name].copy() for name in Pairs._fields[:4]}
    return partners.cumsum(dtype=np.int32), Pairs(
        **own, scores=scores, joint_count=joint.astype(np.float32), target_count=target_count
    )
