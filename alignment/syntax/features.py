"""Candidate links and their features. A feature's column is a hash of its template and what fills it."""

import math
import zlib
from typing import Any, NamedTuple

import numpy as np
from numba import int64, uint64

from alignment.bilingual_lexicon import NO_ENTRY, Index, find_entry
from alignment.syntax.statistics import ANCHOR, Statistics
from matrex_core.arrays import Array, Doubles, Flags, Floats, Ids, Offsets, offsets_of
from matrex_core.corpus.parallel import MAX_TRAINING_TOKENS, ParallelCorpus
from matrex_core.corpus.side import Side
from matrex_core.corpus.weighted_links import WeightedLinks
from matrex_core.hashing import mix
from matrex_core.jit import inline, kernel
from matrex_core.parallel import shards
from matrex_core.syntax.trees import ROOT, Dependencies
from matrex_core.text.letter_case import fold

COLUMNS = 1 << 18
_SHARD_CELLS = 100_000
_SUPPORT = 0.3  # A link that is likelier than this speaks for its neighbours.
_REACH = 2
(
    _BIAS, _POSTERIOR, _BAND, _STATE, _LEXICON, _RIVAL, _DISTORTION, _DIAGONAL, _TAGS, _TAG, _WORD,
    _BESIDE, _BESIDE_TAG, _BESIDE_WORD, _ARC, _ARC_LABEL, _ARC_WORD, _AGREEMENT, _AGREEMENT_LABELS,
) = range(19)  # fmt: skip

_TOKEN = np.dtype([(name, np.int32) for name in ("entry", "tag_entry", "word", "tag", "relation", "head")])
_ARC_TO = np.dtype([(name, np.int32) for name in ("position", "label")])
_POSITION = np.dtype([("best", np.float32), ("second", np.float32), ("partner", np.int32)])


class _Parsed(NamedTuple):
    offsets: Offsets
    tokens: Array  # Of _TOKEN.
    arc_offsets: Offsets
    arcs: Array  # Of _ARC_TO: each token's head and dependents. An odd label leads up.


class _Evidence(NamedTuple):
    sides: tuple[_Parsed, _Parsed]
    links: tuple[Ids, Ids, Floats, Offsets]
    words: Index
    tags: Index
    associations: Doubles


class Candidates(NamedTuple):
    """A sparse matrix with a row for each candidate, whose two tokens go by their index in the corpus."""

    source: Offsets
    target: Offsets
    offsets: Offsets
    columns: Ids
    values: Floats


class _Scratch(NamedTuple):
    posteriors: Floats
    wanted: Flags
    positions: Array  # Of _POSITION, a row for each side.


class Featurizer:
    def __init__(
        self,
        corpus: ParallelCorpus,
        trees: tuple[Dependencies, Dependencies],
        links: WeightedLinks,
        statistics: Statistics,
    ) -> None:
        entries = (
            statistics.words.ids(corpus),
            statistics.tags.ids(ParallelCorpus(trees[0].tags, trees[1].tags)),
        )
        source, target = map(_parsed, (corpus.source, corpus.target), trees, *entries)
        known = links.links.source, links.links.target, links.weights, links.links.offsets
        self._evidence = _Evidence(
            (source, target),
            known,
            statistics.words.index(),
            statistics.tags.index(),
            statistics.associations,
        )
        lengths = np.stack([corpus.source.lengths, corpus.target.lengths])
        self.too_long = lengths.max(axis=0) > MAX_TRAINING_TOKENS
        self._lengths = lengths * ~self.too_long

    def shards(self) -> list[range]:
        return shards(offsets_of(self._lengths.prod(axis=0)), _SHARD_CELLS)

    def candidates(self, shard: range) -> Candidates:
        rows = shard.start + np.flatnonzero(self._lengths[:, shard.start : shard.stop].all(axis=0))
        lengths = self._lengths[:, rows]
        cells, (height, width) = int(lengths[0] @ lengths[1]), lengths.max(axis=1, initial=0) + 2 * _REACH
        scratch = _Scratch(
            np.empty((height, width), np.float32),
            np.empty((height, width), bool),
            np.empty((2, max(height, width)), _POSITION),
        )
        room = 40 * cells
        while True:
            out = Candidates(
                np.empty(cells, np.int64),
                np.empty(cells, np.int64),
                np.zeros(cells + 1, np.int64),
                np.empty(room, np.int32),
                np.empty(room, np.float32),
            )
            found = _describe_rows(self._evidence, rows, scratch, out)
            if (used := out.offsets[found]) <= room:
                return Candidates(
                    out.source[:found],
                    out.target[:found],
                    out.offsets[: found + 1],
                    out.columns[:used],
                    out.values[:used],
                )
            room = used


def _names(side: Side) -> Ids:
    """A number for each token that depends on its spelling alone."""
    return np.array(
        [zlib.crc32(fold(word).encode(errors="replace")) >> 3 for word in side.vocabulary.words], np.int32
    )[side.tokens]


def _parsed(side: Side, trees: Dependencies, entries: Ids, tag_entries: Ids) -> _Parsed:
    tokens = np.empty(len(side.tokens), _TOKEN)
    columns = entries, tag_entries, _names(side), _names(trees.tags), _names(trees.relations), trees.heads
    for name, column in zip(tokens.dtype.names or (), columns, strict=True):
        tokens[name] = column
    dependents = np.flatnonzero(trees.heads != ROOT)
    heads, labels = trees.parents()[dependents], 2 * tokens["relation"][dependents]
    owners, arcs = np.append(dependents, heads), np.empty(2 * len(heads), _ARC_TO)
    arcs["position"] = np.append(trees.heads[dependents], trees.heads[dependents] + dependents - heads)
    arcs["label"] = np.append(labels + 1, labels)
    return _Parsed(
        side.offsets,
        tokens,
        offsets_of(np.bincount(owners, minlength=len(tokens))),
        arcs[np.argsort(owners, kind="stable")],
    )


@inline
def _put(out: Candidates, row: int, template: int, first: int, second: int, value: float) -> None:
    """Past the end of `out` it only counts."""
    at = out.offsets[row + 1]
    if at < len(out.values):
        out.columns[at], out.values[at] = mix(mix(template, first), second) >> 8 & (COLUMNS - 1), value
    out.offsets[row + 1] = at + 1


@inline
def _at(scratch: _Scratch, side: int, own: int, other: int) -> float:
    """The posterior of a position on `side` and one on the other."""
    return scratch.posteriors[
        uint64(_REACH + (other if side else own)), uint64(_REACH + (own if side else other))
    ]


@inline
def _read_posteriors(
    evidence: _Evidence, row: int, firsts: tuple[int, int], lengths: tuple[int, int], scratch: _Scratch
) -> None:
    """Also mark as wanted each link that is likely, or next to a likely one in a sentence or a tree."""
    for i in range(lengths[0] + 2 * _REACH):
        for j in range(lengths[1] + 2 * _REACH):
            scratch.posteriors[i, j], scratch.wanted[i, j] = 0, False
    for side in range(2):
        for position in scratch.positions[side, : lengths[side]]:
            position.best = position.second = 0
    sources, targets, weights, offsets = evidence.links
    source, target = evidence.sides
    for link in range(offsets[row], offsets[row + 1]):
        i, j, weight = int64(sources[link]), int64(targets[link]), weights[link]
        scratch.posteriors[_REACH + i, _REACH + j], scratch.wanted[_REACH + i, _REACH + j] = weight, True
        for side, (own, other) in enumerate(((i, j), (j, i))):
            position = scratch.positions[side, own]
            position.second = max(position.second, min(position.best, weight))
            if weight > position.best:
                position.best, position.partner = weight, other
        if weight > _SUPPORT:
            for step in range(2 * _REACH + 1):
                scratch.wanted[i + step, _REACH + j] = scratch.wanted[_REACH + i, j + step] = True
            for arc in source.arcs[source.arc_offsets[firsts[0] + i] : source.arc_offsets[firsts[0] + i + 1]]:
                scratch.wanted[_REACH + arc.position, _REACH + j] = True
            for arc in target.arcs[target.arc_offsets[firsts[1] + j] : target.arc_offsets[firsts[1] + j + 1]]:
                scratch.wanted[_REACH + i, _REACH + arc.position] = True


@inline
def _rival(position: Any, other: int) -> float:
    """The posterior of a word's best link to anything but `other`."""
    return position.second if position.partner == other else position.best


@inline
def _distortion(scratch: _Scratch, side: int, own: int, other: int, length: int) -> int:
    """How far the link is off the diagonal of the nearest anchor on either side, in buckets."""
    least = 64
    for way in (-1, 1):
        at = own + way
        while 0 <= at < length and scratch.positions[side, at].best <= ANCHOR:
            at += way
        if 0 <= at < length:
            least = min(least, abs(other - scratch.positions[side, at].partner - own + at))
    return least if least < 4 else 4 if least < 8 else 5


@inline
def _describe_word(
    parsed: _Parsed,
    side: int,
    first: int,
    length: int,
    own: int,
    other: int,
    scratch: _Scratch,
    out: Candidates,
    row: int,
) -> None:
    """The features of one of a link's two words, and of its neighbours that are linked to the other."""
    token, rival = parsed.tokens[first + own], _rival(scratch.positions[side, own], other)
    free, posterior = 1 - rival, _at(scratch, side, own, other)
    _put(out, row, _RIVAL, side, 0, rival)
    _put(out, row, _DISTORTION, side, _distortion(scratch, side, own, other, length), 1.0)
    _put(out, row, _TAG, 2 * side, token.tag, free)
    _put(out, row, _TAG, 2 * side + 1, token.tag, posterior)
    _put(out, row, _WORD, side, token.word, 0.5 * free)
    for step in range(-_REACH, _REACH + 1):
        support = _at(scratch, side, own + step, other)
        if step and support > _SUPPORT:
            place = 8 * side + step + _REACH
            _put(out, row, _BESIDE, place, 0, support)
            _put(out, row, _BESIDE, place, 1, support * free)
            _put(
                out,
                row,
                _BESIDE_TAG,
                mix(place, token.tag),
                parsed.tokens[first + own + step].tag,
                support * free,
            )
            _put(out, row, _BESIDE_WORD, place, token.word, support * free)
    for arc in parsed.arcs[parsed.arc_offsets[first + own] : parsed.arc_offsets[first + own + 1]]:
        support = _at(scratch, side, int64(arc.position), other)
        if support > _SUPPORT:
            place = 2 * side + (arc.label & 1)
            _put(out, row, _ARC, place, 0, support)
            _put(out, row, _ARC, place, 1, support * free)
            _put(out, row, _ARC_LABEL, side, arc.label, support * free)
            _put(out, row, _ARC_WORD, place, token.word, support * free)


@inline
def _describe_link(
    evidence: _Evidence,
    firsts: tuple[int, int],
    i: int,
    j: int,
    entry: int,
    scratch: _Scratch,
    out: Candidates,
    row: int,
) -> None:
    source, target = evidence.sides
    f, e, posterior = source.tokens[firsts[0] + i], target.tokens[firsts[1] + j], _at(scratch, 0, i, j)
    rivals = _rival(scratch.positions[0, i], j), _rival(scratch.positions[1, j], i)
    state = 4 * (posterior > ANCHOR) + 2 * (rivals[0] > ANCHOR) + (rivals[1] > ANCHOR)
    _put(out, row, _BIAS, 0, 0, 3.0)
    _put(out, row, _POSTERIOR, 0, 0, 2 * posterior)
    _put(out, row, _BAND, int64(5 * posterior + 0.99), 0, 1.0)
    _put(out, row, _STATE, state, 0, 1.0)
    _put(out, row, _TAGS, f.tag, e.tag, 1.0)
    _put(out, row, _LEXICON, 0, 0, evidence.tags.forward[find_entry(evidence.tags, f.tag_entry, e.tag_entry)])
    if entry != NO_ENTRY:
        _put(out, row, _LEXICON, 1, 0, 2 * math.sqrt(evidence.words.forward[entry]))
        _put(out, row, _LEXICON, 2, 0, 2 * math.sqrt(evidence.words.reverse[entry]))
        _put(out, row, _LEXICON, 3, 0, math.log1p(evidence.associations[entry]) / 3)
    _put(out, row, _DIAGONAL, 0, 0, _at(scratch, 0, i - 1, j - 1) + _at(scratch, 0, i + 1, j + 1))
    _put(out, row, _DIAGONAL, 1, 0, _at(scratch, 0, i - 1, j + 1) + _at(scratch, 0, i + 1, j - 1))
    for here in source.arcs[source.arc_offsets[firsts[0] + i] : source.arc_offsets[firsts[0] + i + 1]]:
        for there in target.arcs[target.arc_offsets[firsts[1] + j] : target.arc_offsets[firsts[1] + j + 1]]:
            support = _at(scratch, 0, int64(here.position), int64(there.position))
            if support > _SUPPORT:
                _put(out, row, _AGREEMENT, here.label & 1, there.label & 1, support)
                _put(out, row, _AGREEMENT_LABELS, here.label, there.label, support)


@kernel
def _describe_rows(evidence: _Evidence, rows: Offsets, scratch: _Scratch, out: Candidates) -> int:
    (source, target), found = evidence.sides, 0
    for row in rows:
        firsts = source.offsets[row], target.offsets[row]
        lengths = source.offsets[row + 1] - firsts[0], target.offsets[row + 1] - firsts[1]
        _read_posteriors(evidence, row, firsts, lengths, scratch)
        for j in range(lengths[1]):
            for i in range(lengths[0]):
                entry = find_entry(
                    evidence.words, source.tokens[firsts[0] + i].entry, target.tokens[firsts[1] + j].entry
                )
                both_free = max(scratch.positions[0, i].best, scratch.positions[1, j].best) <= ANCHOR
                known = min(evidence.words.forward[entry], evidence.words.reverse[entry]) > 0.02
                if scratch.wanted[_REACH + i, _REACH + j] or both_free or known:
                    out.source[found], out.target[found] = firsts[0] + i, firsts[1] + j
                    out.offsets[found + 1] = out.offsets[found]
                    _describe_link(evidence, firsts, i, j, entry, scratch, out, found)
                    for side, (own, other) in enumerate(((i, j), (j, i))):
                        _describe_word(
                            evidence.sides[side],
                            side,
                            firsts[side],
                            lengths[side],
                            own,
                            other,
                            scratch,
                            out,
                            found,
                        )
                    found += 1
    return found
