"""Count the phrase pairs of any sources, and score them into a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from matrex_core.arrays import Array, Bytes, Floats, Ids, offsets_of, row_of_each
from matrex_core.corpus.links import Links, require_links
from matrex_core.corpus.parallel import ParallelCorpus, TrainingRows, require_corpus
from matrex_core.corpus.side import Side
from matrex_core.discounts import count_of_counts
from matrex_core.errors import InputError
from matrex_core.jit import kernel
from matrex_core.ngrams import Trie, build_trie, ngram_levels
from matrex_core.parallel import parallel_map, shards
from matrex_core.progress import progress
from phrase_tables import reordering
from phrase_tables.detached import WeighedSide, detach
from phrase_tables.extraction import LinkPhrases
from phrase_tables.lexical import Occurrences, WordTranslations, weigh_pairs, word_weights
from phrase_tables.smoothing import DEFAULT_SMOOTHING, HIGHEST_COUNT, PairCounts, Smoother, smoother
from phrase_tables.spans import PhraseSource, PhraseSpans, join_spans, name_of, require_sources
from phrase_tables.table import SCORES, Pairs, PhraseTable
from phrase_tables.token_links import TokenLinks, index_links

_SHARD_SPANS = 100_000
# An occurrence with all that scoring asks of it, so that sorting moves it in one piece.
_SPAN = np.dtype(
    [
        *((name, np.int32) for name in ("source_node", "target_node", "source_start", "target_start")),
        *((name, np.uint8) for name in ("source_length", "target_length", "orientations", "origin")),
    ],
    align=True,
)


class _IndexedSide(NamedTuple):
    weighed: WeighedSide
    occurrences: Ids  # For each node, how many spans spell it.


class _Shard(NamedTuple):
    """The sorted occurrences of a run of source phrases."""

    spans: Array
    pair_starts: Ids

    @property
    def joint(self) -> Ids:
        return np.diff(self.pair_starts)

    def of_pairs(self, field: str) -> Array:
        return self.spans[field][self.pair_starts[:-1]]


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
    with progress("Building the phrase table", 2) as advance:
        trie, source, target, parts = _group(corpus, links, phrases)
        advance(1)
        scorer = _Scorer.of(source, target, parts, smooth, len(origins))
        rows = list(parallel_map(scorer.score, range(len(parts))))
        advance(1)
    return PhraseTable(
        corpus.source.vocabulary,
        corpus.target.vocabulary,
        trie,
        _running_totals(scorer.source_partners),
        scorer.pairs,
        np.concatenate([reordering.single_occurrence_rows(), *rows]),
        target.weighed.tokens,
        target.weighed.links,
        int(parts[-1].spans["source_length"][-1]),
        origins,
        name_of(phrases[0]),
    )


def _group(
    corpus: ParallelCorpus, links: Links, phrases: Sequence[PhraseSource]
) -> tuple[Trie, _IndexedSide, _IndexedSide, list[_Shard]]:
    found = [source.extract(corpus, links) for source in phrases]
    origins = np.repeat(np.arange(len(found), dtype=np.uint8), [len(part.source_start) for part in found])
    spans = join_spans(found, corpus)
    del found
    if not len(spans.source_start):
        raise InputError("no phrase pairs could be extracted: too few words are linked")
    of_source, of_target = index_links(corpus, links)
    (source, source_nodes, trie, forward), (target, target_nodes, _, reverse) = parallel_map(
        lambda arguments: _index_side(*arguments),
        [
            (corpus.source, corpus.target, of_source, spans.source_start, spans.source_length),
            (corpus.target, corpus.source, of_target, spans.target_start, spans.target_length),
        ],
    )
    del _  # The target's trie only served to number its phrases.
    codes = np.empty(len(source_nodes), np.uint8)
    opens = reordering.Boundaries(*map(reordering.boundaries_of, (corpus.source, corpus.target)))
    reordering.orient(spans, of_target, opens, codes)
    if (suspect := np.array([not getattr(source, "follows_links", False) for source in phrases])).any():
        spans = spans._replace(source_start=spans.source_start.copy(), target_start=spans.target_start.copy())
        weighed = detach(spans, suspect[origins], [source.weighed, target.weighed], [forward, reverse])
        source, target = source._replace(weighed=weighed[0]), target._replace(weighed=weighed[1])
    first_span = _running_totals(source.occurrences)
    runs = shards(first_span, _SHARD_SPANS)
    bounds = first_span[[*(run.start for run in runs), -1]]
    shard_of_node = np.repeat(np.arange(len(runs), dtype=np.int32), [len(run) for run in runs])
    grouped = np.empty(len(codes), _SPAN)
    _distribute(
        spans, (source_nodes, target_nodes), (codes, origins), shard_of_node, bounds[:-1].copy(), grouped
    )
    return trie, source, target, list(parallel_map(_sort_shard, filter(len, np.split(grouped, bounds[1:-1]))))


def _index_side(
    side: Side, other: Side, links: TokenLinks, starts: Ids, lengths: Bytes
) -> tuple[_IndexedSide, Ids, Trie, WordTranslations]:
    """What scoring needs of one side, the trie node of each span, that trie, and the words' weights."""
    nodes, levels = np.empty(len(starts), np.int32), []
    for length, level in enumerate(
        ngram_levels(side.tokens, side.offsets, len(side.vocabulary), int(lengths.max())), 1
    ):
        _name_spans(starts, lengths, length, level.node_at, nodes)
        levels.append(level._replace(node_at=level.node_at[:0].copy()))
    trie = build_trie(levels)
    occurrences = np.zeros(len(trie.words), np.int32)
    _count_into(occurrences, nodes)
    translations, factors = word_weights(side, other, links)
    return _IndexedSide(WeighedSide(side.tokens, links, factors), occurrences), nodes, trie, translations


def _running_totals(counts: Ids) -> Ids:
    """Like `offsets_of`, in half the memory: these have an entry for every n-gram of the corpus."""
    totals = np.zeros(len(counts) + 1, np.int32)
    np.cumsum(counts, out=totals[1:], dtype=np.int32)
    return totals


def _sort_shard(spans: Array) -> _Shard:
    keys = spans["source_node"].astype(np.int64) << 32 | spans["target_node"]
    order = np.argsort(keys)
    opaque = spans.view(f"V{_SPAN.itemsize}")  # NumPy would copy records field by field.
    opaque[:] = opaque.take(order)
    return _Shard(spans, np.flatnonzero(np.diff(keys[order], prepend=-1, append=-1)).astype(np.int32))


@dataclass(frozen=True)
class _Scorer:
    """The statistics of all shards together, with which each fills its rows of `pairs`."""

    source: _IndexedSide
    target: _IndexedSide
    parts: list[_Shard]
    smooth: Smoother
    source_partners: Ids
    target_partners: Ids
    seen: Array  # The count of counts.
    first_pair: Array  # Of each shard.
    first_reordering_row: Array
    pairs: Pairs

    @classmethod
    def of(
        cls, source: _IndexedSide, target: _IndexedSide, parts: list[_Shard], smooth: Smoother, origins: int
    ) -> "_Scorer":
        partners = np.zeros_like(source.occurrences), np.zeros_like(target.occurrences)
        for part in parts:
            _count_into(partners[0], part.of_pairs("source_node"))
            _count_into(partners[1], part.of_pairs("target_node"))
        seen = np.array([count_of_counts(part.joint, HIGHEST_COUNT) for part in parts])
        first_pair = offsets_of([len(part.pair_starts) - 1 for part in parts])
        first_row = reordering.ORIENTATIONS**2 + offsets_of(np.diff(first_pair) - seen[:, 1])
        types: tuple[Any, ...] = (
            np.int32,
            np.int32,
            np.uint8,
            np.int32,
            (np.float32, SCORES + origins),
            np.float32,
            np.float32,
        )
        pairs = Pairs._make(np.empty(first_pair[-1], dtype) for dtype in types)
        return cls(source, target, parts, smooth, *partners, seen.sum(axis=0), first_pair, first_row, pairs)

    def score(self, index: int) -> Floats:
        """Fill one shard's pairs, and return its new reordering rows."""
        part = self.parts[index]
        own = slice(self.first_pair[index], self.first_pair[index + 1])
        out = Pairs._make(column[own] for column in self.pairs)
        joint, source_nodes, target_nodes = (
            part.joint,
            part.of_pairs("source_node"),
            part.of_pairs("target_node"),
        )
        counts = PairCounts(joint, self.source_partners[source_nodes], self.target_partners[target_nodes])
        smoothed = self.smooth(self.seen, int(self.first_pair[-1]), counts)
        out.joint_count[:], out.target_count[:] = joint, self.target.occurrences[target_nodes]
        out.scores[:, 0] = np.log(smoothed / out.target_count)
        out.scores[:, 2] = np.log(smoothed / self.source.occurrences[source_nodes].astype(np.float32))
        _, out.scores[:, 1] = _lexical_weights(part, self.source, "source", "target")
        chosen, out.scores[:, 3] = _lexical_weights(part, self.target, "target", "source")
        if out.scores.shape[1] > SCORES:
            out.scores[:, SCORES:] = 0
            out.scores[row_of_each(part.pair_starts), SCORES + part.spans["origin"]] = 1
        for field in ("source_start", "target_start", "target_length"):
            getattr(out, field)[:] = part.spans[field][chosen]
        first_row, end_row = self.first_reordering_row[index : index + 2]
        orientations = np.zeros((end_row - first_row, 2 * reordering.ORIENTATIONS), np.float32)
        codes = part.spans["orientations"].copy()
        reordering.count_orientations(codes, part.pair_starts, first_row, out.reordering_row, orientations)
        return reordering.log_probs(orientations)


def _lexical_weights(part: _Shard, side: _IndexedSide, own: str, other: str) -> tuple[Ids, Floats]:
    columns = (
        part.spans[field].astype(np.int32) for field in (f"{own}_start", f"{own}_length", f"{other}_start")
    )
    joint = part.joint
    chosen, weights = np.empty(len(joint), np.int32), np.empty(len(joint), np.float32)
    tally = np.empty((joint.max(), 2), np.int32)
    weigh_pairs(
        Occurrences(part.pair_starts, *columns),
        side.weighed.links,
        side.weighed.factors,
        tally,
        chosen,
        weights,
    )
    return chosen, weights


@kernel
def _name_spans(starts: Ids, lengths: Bytes, length: int, node_at: Ids, nodes: Ids) -> None:
    for at in range(len(nodes)):
        node, kept = node_at[starts[at]], nodes[at]
        nodes[at] = node if lengths[at] == length else kept


@kernel
def _count_into(counts: Ids, nodes: Ids) -> None:
    for at in range(len(nodes)):
        counts[nodes[at]] += 1


@kernel
def _distribute(
    spans: PhraseSpans,
    nodes: tuple[Ids, Ids],
    codes: tuple[Bytes, Bytes],
    shard_of_node: Ids,
    cursors: Array,
    out: Array,
) -> None:
    for at in range(len(out)):
        shard = shard_of_node[nodes[0][at]]
        span = out[cursors[shard]]
        cursors[shard] += 1
        span.source_node, span.target_node = nodes[0][at], nodes[1][at]
        span.orientations, span.origin = codes[0][at], codes[1][at]
        span.source_start, span.source_length = spans.source_start[at], spans.source_length[at]
        span.target_start, span.target_length = spans.target_start[at], spans.target_length[at]
