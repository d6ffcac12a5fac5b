"""Every occurrence of a phrase pair, with the n-grams that its two sides spell, dealt out by its target."""

from collections.abc import Sequence
from functools import partial
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from matrex_core.arrays import Array, Bytes, Ids, Offsets
from matrex_core.buckets import Buckets, Dealt, deal, shard_size
from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.side import Side
from matrex_core.errors import InputError
from matrex_core.jit import kernel
from matrex_core.ngram_counting import ngram_levels
from matrex_core.ngrams import NO_NODE, Trie, build_trie
from matrex_core.parallel import shard_map, shards
from matrex_core.spill import spilled
from phrase_tables import reordering
from phrase_tables.detached import WeighedSide, detach
from phrase_tables.extraction import Aligned, ShardExtractor, shard_extractor
from phrase_tables.lexical import word_weights
from phrase_tables.spans import PhraseSource, PhraseSpans, checked_spans
from phrase_tables.token_links import index_links

_SPANS_FOR_EACH_TOKEN = 6  # Roughly.
_SAMPLES = 20_000

# With all that scoring asks of it, so that sorting moves it in one piece.
OCCURRENCE = np.dtype(
    [
        *((name, np.int32) for name in ("source_node", "target_node", "source_start", "target_start")),
        *((name, np.uint8) for name in ("source_length", "target_length", "orientations", "origin")),
    ],
    align=True,
)


class Occurrences(NamedTuple):
    by_target: Buckets
    sides: list[WeighedSide]
    sources: Trie
    source_bounds: Offsets  # Cuts the source nodes into runs with about as many occurrences each.


class _Corpus(NamedTuple):
    aligned: Aligned
    opens: reordering.Boundaries
    nodes: tuple[list[Ids], list[Ids]]  # For each side and length, the n-gram that starts at each token.


def find_occurrences(corpus: ParallelCorpus, links: Links, phrases: Sequence[PhraseSource]) -> Occurrences:
    """Sources that can are run a shard at a time. The others give all their spans at once."""
    extractors = [shard_extractor(source, corpus) for source in phrases]
    whole = {
        origin: checked_spans(source.extract(corpus, links), corpus)
        for origin, source in enumerate(phrases)
        if extractors[origin] is None
    }
    longest = max(
        [
            *(own.longest for own in extractors if own),
            *(int(lengths.max(initial=1)) for spans in whole.values() for lengths in spans[2:]),
        ]
    )
    size = shard_size(_SPANS_FOR_EACH_TOKEN * len(corpus.target.tokens))
    count = 1 + _SPANS_FOR_EACH_TOKEN * len(corpus.target.tokens) // size
    (source_nodes, source_bounds, trie), (target_nodes, bounds, _) = (
        _number(side, longest, count, with_trie=first)
        for side, first in ((corpus.source, True), (corpus.target, False))
    )
    of_source, of_target = index_links(corpus, links)
    opens = (spilled(reordering.boundaries_of(side)) for side in (corpus.source, corpus.target))
    known = _Corpus(
        Aligned(corpus.source.offsets, corpus.target.offsets, of_source, of_target),
        reordering.Boundaries(*opens),
        (source_nodes, target_nodes),
    )
    sides, translations = [], []
    for side, other, own, theirs in (
        (corpus.source, corpus.target, of_source, of_target),
        (corpus.target, corpus.source, of_target, of_source),
    ):
        weights, factors = word_weights(side, other, own, theirs)
        sides.append(WeighedSide(side.tokens, own, factors))
        translations.append(weights)
    given = np.concatenate([np.zeros(0, OCCURRENCE), *(_describe(known, *item) for item in whole.items())])
    suspect = np.array([not getattr(source, "follows_links", False) for source in phrases])[given["origin"]]
    if suspect.any():
        sides = detach(
            PhraseSpans(*(given[name] for name in PhraseSpans._fields)), suspect, sides, translations
        )
    del translations
    runs = shards(corpus.target.offsets, size // _SPANS_FOR_EACH_TOKEN)
    by_origin = {origin: own for origin, own in enumerate(extractors) if own}
    work = product(by_origin, runs)
    hands = chain(
        [deal(given, given["target_node"], bounds)],
        shard_map(partial(_extract, known, by_origin, bounds), work),
    )
    buckets = Buckets(OCCURRENCE, bounds, hands)
    if not len(buckets):
        raise InputError("no phrase pairs could be extracted: too few words are linked")
    if len(buckets) > np.iinfo(np.int32).max:
        raise InputError(f"{len(buckets):,} phrase occurrences are too many; lower --max-phrase-length")
    assert trie
    return Occurrences(buckets, sides, trie, source_bounds)


def _number(
    side: Side, longest: int, parts: int, *, with_trie: bool
) -> tuple[list[Ids], Offsets, Trie | None]:
    """Each level's nodes by token, and bounds that cut all nodes into `parts` of like frequency."""
    longest, step = min(longest, int(side.lengths.max())), 1 + len(side.tokens) // _SAMPLES
    levels = list(ngram_levels(side.tokens, side.offsets, len(side.vocabulary), longest))
    sample = np.concatenate([level.node_at[::step] for level in levels])
    cuts = np.quantile(sample[sample != NO_NODE], np.arange(1, parts) / parts, method="lower")
    bounds = np.unique([0, *cuts, levels[-1].first_node + len(levels[-1].words)]).astype(np.int64)
    return [level.node_at for level in levels], bounds, build_trie(levels) if with_trie else None


def _extract(
    corpus: _Corpus, extractors: dict[int, ShardExtractor], bounds: Offsets, work: tuple[int, range]
) -> Dealt:
    origin, rows = work
    found = _describe(corpus, origin, extractors[origin].spans(corpus.aligned, rows))
    return deal(found, found["target_node"], bounds)


def _describe(corpus: _Corpus, origin: int, spans: PhraseSpans) -> Array:
    nodes, codes = (
        np.empty((2, len(spans.source_start)), np.int32),
        np.empty(len(spans.source_start), np.uint8),
    )
    for levels, starts, lengths, out in zip(corpus.nodes, spans[:2], spans[2:], nodes, strict=True):
        for length, node_at in enumerate(levels, 1):
            _name_spans(starts, lengths, length, node_at, out)
    reordering.orient(spans, corpus.aligned.of_target, corpus.opens, codes)
    found = np.empty(len(codes), OCCURRENCE)
    _pack(spans, nodes, codes, origin, found)
    return found


@kernel
def _name_spans(starts: Ids, lengths: Bytes, length: int, node_at: Ids, nodes: Ids) -> None:
    for at in range(len(nodes)):
        node, kept = node_at[starts[at]], nodes[at]
        nodes[at] = node if lengths[at] == length else kept


@kernel
def _pack(spans: PhraseSpans, nodes: Ids, codes: Bytes, origin: int, out: Array) -> None:
    for at in range(len(out)):
        span = out[at]
        span.source_node, span.target_node = nodes[0, at], nodes[1, at]
        span.orientations, span.origin = codes[at], origin
        span.source_start, span.source_length = spans.source_start[at], spans.source_length[at]
        span.target_start, span.target_length = spans.target_start[at], spans.target_length[at]
