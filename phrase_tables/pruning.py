"""Significance pruning (Johnson et al. 2007): drop the pairs whose phrases may have met by chance.

Departure: it counts extracted occurrences, which the table has, not sentences with both phrases.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from matrex_core.arrays import Array, Flags, Floats, Ids, offsets_of
from matrex_core.errors import InputError
from matrex_core.jit import inline, kernel
from matrex_core.ngrams import Trie
from matrex_core.parallel import parallel_map, shards
from matrex_core.spill import Column, append_each, spilled
from phrase_tables.table import Pairs, PhraseTable
from phrase_tables.table_smoothing import added_pairs

_SHARD_PAIRS = 200_000


@dataclass(frozen=True)
class SignificancePruning:
    """A pair stays if Fisher's exact test finds it `margin` nats more significant than two phrases that
    occur once, and together. So does each word's commonest translation, so that no word becomes unknown."""

    margin: float = 0.01

    def transform(self, table: PhraseTable) -> PhraseTable:
        table.check()
        if not table.pairs.joint_count.min(initial=1) > 0:
            raise InputError("significance pruning needs a table with counts")
        total, words = float(table.pairs.joint_count.sum(dtype=float)), 1 + len(table.source_vocabulary)

        def prune(nodes: range) -> tuple[Array, Pairs]:
            starts = table.first_pair[nodes.start : nodes.stop + 1]
            own = slice(starts[0], starts[-1])
            kept, counts = (
                added_pairs(table, own),
                (table.pairs.joint_count[own], table.pairs.target_count[own]),
            )
            _mark(starts - starts[0], words - nodes.start, counts, total, math.log(total) + self.margin, kept)
            return np.diff(offsets_of(kept)[starts - starts[0]]), Pairs._make(
                one[own][kept] for one in table.pairs
            )

        sizes, columns = Column(np.int32), [Column((own.dtype, own.shape[1:])) for own in table.pairs]
        for own_sizes, pairs in parallel_map(prune, shards(table.first_pair, _SHARD_PAIRS)):
            sizes.append(own_sizes)
            append_each(columns, pairs)
        sources, first_pair = _without_dead_ends(table.sources, sizes.finish(), words)
        return replace(
            table, sources=sources, first_pair=first_pair, pairs=Pairs._make(map(Column.finish, columns))
        )


def _without_dead_ends(trie: Trie, sizes: Ids, words: int) -> tuple[Trie, Ids]:
    needed = sizes > 0
    needed[:words] = True
    children = np.zeros(len(needed), np.int32)
    _mark_prefixes(trie, needed, children)
    first_child, first_pair = (
        spilled((first + offsets_of(own[needed])).astype(np.int32))
        for first, own in ((1, children), (0, sizes))
    )
    return Trie(first_child, spilled(trie.words[needed])), first_pair


@kernel
def _mark_prefixes(trie: Trie, needed: Flags, children: Ids) -> None:
    for node in range(len(needed) - 1, -1, -1):
        for child in range(trie.first_child[node], trie.first_child[node + 1]):
            children[node] += needed[child]
        needed[node] |= children[node] > 0


@inline
def _log_choices(n: float, k: float) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


@inline
def _significance(joint: float, source: float, target: float, total: float) -> float:
    """Minus the log of the hypergeometric tail from `joint` on."""
    if joint * total <= source * target:
        return 0.0
    first = (
        _log_choices(source, joint)
        + _log_choices(total - source, target - joint)
        - _log_choices(total, target)
    )
    term = tail = 1.0
    while joint < min(source, target) and term > 1e-9 * tail:
        term *= (source - joint) * (target - joint) / ((joint + 1) * (total - source - target + joint + 1))
        joint, tail = joint + 1, tail + term
    return -first - math.log(tail)


@kernel
def _mark(
    starts: Ids, words: int, counts: tuple[Floats, Floats], total: float, least: float, kept: Flags
) -> None:
    joint, target = counts
    for node in range(len(starts) - 1):
        source, best = 0.0, starts[node]
        for pair in range(starts[node], starts[node + 1]):
            source += joint[pair]
            if joint[pair] > joint[best] or (joint[pair] == joint[best] and target[pair] < target[best]):
                best = pair
        for pair in range(starts[node], starts[node + 1]):
            kept[pair] |= node < words and pair == best
            kept[pair] |= (
                _significance(np.float64(joint[pair]), source, np.float64(target[pair]), total) > least
            )
