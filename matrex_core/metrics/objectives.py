"""BLEU and chrF as sufficient statistics over token ids, fast enough to tune on n-best lists.

Reported scores come from sacreBLEU; tests hold these to the same values.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numba import int64

from matrex_core.arrays import Array, Doubles, Floats, Ids, Offsets, row_of_each
from matrex_core.corpus.side import Side
from matrex_core.corpus.vocabulary import Vocabulary
from matrex_core.hashing import FREE, find_slot, new_table, pair_key
from matrex_core.jit import kernel
from matrex_core.parallel import parallel_each, shards

_SHARD_TOKENS = 100_000
_BLEU_ORDER, _CHRF_ORDER, _CHRF_BETA = 4, 6, 2

# A token as the units that a metric counts.
Splitter = Callable[[str], Sequence[str]]


class Objective(Protocol):
    """A corpus metric against fixed references; higher is better."""

    name: str

    def statistics(self, hypotheses: Side, offsets: Offsets) -> Floats:
        """A row for each hypothesis. Those of sentence i are offsets[i]:offsets[i + 1]."""
        ...

    def score(self, totals: Array) -> Doubles:
        """The metric, from 0 to 100, of statistics summed over a corpus, which are the last axis."""
        ...


class _Text(NamedTuple):
    units: Ids
    offsets: Offsets


class _References:
    """Reference sets in one numbering of units, and the clipped n-gram matches of hypotheses against them."""

    def __init__(self, references: Sequence[Side], split: Splitter | None) -> None:
        self._split = split
        joined = self._units(Side.concatenate(references))
        self._vocabulary: Vocabulary = joined.vocabulary
        self._text = _Text(joined.tokens, joined.offsets)
        self.rows = np.arange(len(joined)).reshape(len(references), -1)  # [reference set, sentence]
        self.lengths = joined.lengths[self.rows]

    def _units(self, side: Side) -> Side:
        return side.split_words(self._split) if self._split else side

    def encode(self, hypotheses: Side) -> _Text:
        side = self._units(hypotheses)
        return _Text(self._vocabulary.ids(side.vocabulary.words)[side.tokens], side.offsets)

    def matches(self, hypotheses: _Text, offsets: Offsets, rows: Offsets, order: int) -> Floats:
        matches = np.zeros((offsets[-1], order), np.float32)
        most = order * int(self.lengths.sum(axis=0).max())

        def match_shard(shard: range) -> None:
            fields = [(name, np.int32) for name in ("limit", "count", "reader")]
            _match(
                self._text,
                rows,
                hypotheses,
                offsets,
                (shard.start, shard.stop),
                new_table(most, *fields),
                matches,
            )

        parallel_each(match_shard, shards(hypotheses.offsets[offsets], _SHARD_TOKENS))
        return matches


def _ngram_counts(lengths: Array, order: int) -> Array:
    return np.maximum(lengths[:, None] - np.arange(order), 0)


@dataclass
class Bleu:
    """Statistics: matches of each order, n-grams of each order, and the closest reference length."""

    references: _References
    name = "BLEU"

    def statistics(self, hypotheses: Side, offsets: Offsets) -> Floats:
        text = self.references.encode(hypotheses)
        lengths = np.diff(text.offsets)
        choices = np.sort(self.references.lengths, axis=0)[:, row_of_each(offsets)]  # Ties go to the shorter.
        closest = np.take_along_axis(choices, np.abs(choices - lengths).argmin(axis=0)[None], 0)[0]
        matches = self.references.matches(text, offsets, self.references.rows, _BLEU_ORDER)
        return np.hstack([matches, _ngram_counts(lengths, _BLEU_ORDER), closest[:, None]], dtype=np.float32)

    @staticmethod
    def score(totals: Array) -> Doubles:
        matches, ngrams = (
            np.maximum(totals[..., :_BLEU_ORDER], 0.1),
            np.maximum(totals[..., _BLEU_ORDER:-1], 1),
        )
        brevity = np.minimum(1 - totals[..., -1] / ngrams[..., 0], 0)
        return 100 * np.exp(np.log(matches / ngrams).mean(axis=-1) + brevity)


def sentence_bleu(statistics: Floats) -> Doubles:
    """Of each row of BLEU's statistics, with one added to the counts of longer n-grams (Lin and Och 2004)."""
    added = np.append(np.tile(np.arange(_BLEU_ORDER) > 0, 2), 0)
    return Bleu.score(statistics + added)


@dataclass
class Chrf:
    """Statistics, for each order: matches, the hypothesis' n-grams and those of its best reference."""

    references: _References
    name = "chrF"

    def statistics(self, hypotheses: Side, offsets: Offsets) -> Floats:
        text, sentence = self.references.encode(hypotheses), row_of_each(offsets)
        produced, each = _ngram_counts(np.diff(text.offsets), _CHRF_ORDER), []
        for rows, lengths in zip(self.references.rows, self.references.lengths, strict=True):
            matches = self.references.matches(text, offsets, rows[None], _CHRF_ORDER)
            wanted = _ngram_counts(lengths[sentence], _CHRF_ORDER)
            each.append(np.hstack([matches, produced * (wanted > 0), wanted], dtype=np.float32))
        stacked = np.stack(each)
        return stacked[self.score(stacked.astype(float)).argmax(axis=0), np.arange(len(sentence))]

    @staticmethod
    def score(totals: Array) -> Doubles:
        matches, produced, wanted = np.split(totals, 3, axis=-1)
        orders = np.maximum(((produced > 0) & (wanted > 0)).sum(axis=-1), 1)
        precision, recall = (
            (matches / np.maximum(base, 1)).sum(axis=-1) / orders for base in (produced, wanted)
        )
        weighted = np.maximum(_CHRF_BETA**2 * precision + recall, 1e-16)
        return 100 * (1 + _CHRF_BETA**2) * precision * recall / weighted


def bleu_objective(references: Sequence[Side], split: Splitter | None = None) -> Objective:
    return Bleu(_References(references, split))


def chrf_objective(references: Sequence[Side], split: Splitter | None = None) -> Objective:
    return Chrf(
        _References(
            references, lambda token: list("".join("".join(split(token) if split else token).split()))
        )
    )


OBJECTIVES = {"bleu": bleu_objective, "chrf": chrf_objective}


@kernel
def _match(
    references: _Text,
    rows: Offsets,
    hypotheses: _Text,
    offsets: Offsets,
    span: tuple[int, int],
    table: Array,
    out: Floats,
) -> None:
    """The references' n-grams form a trie in `table`: a slot's key is its parent's slot and its last unit."""
    reader = 0
    for sentence in range(span[0], span[1]):
        length = 0
        for row in rows[:, sentence]:
            length += references.offsets[row + 1] - references.offsets[row]
        trie = table[: 2 * out.shape[1] * length + 2]
        for slot in range(len(trie)):
            trie[slot].key, trie[slot].limit = FREE, 0
        for index in range(-len(rows), offsets[sentence + 1] - offsets[sentence]):
            is_reference = index < 0
            text, row = (
                (references, rows[index, sentence])
                if is_reference
                else (hypotheses, offsets[sentence] + index)
            )
            reader += 1
            for start in range(text.offsets[row], text.offsets[row + 1]):
                parent = int64(len(trie))
                for at in range(start, min(start + out.shape[1], text.offsets[row + 1])):
                    key = pair_key(parent, text.units[at] + 1)
                    parent = find_slot(trie, key)
                    ngram = trie[parent]
                    if not is_reference and ngram.key == FREE:
                        break
                    ngram.key, ngram.count, ngram.reader = (
                        key,
                        1 + ngram.count * (ngram.reader == reader),
                        reader,
                    )
                    if is_reference:
                        ngram.limit = max(ngram.limit, ngram.count)
                    else:
                        out[row, at - start] += ngram.count <= ngram.limit
