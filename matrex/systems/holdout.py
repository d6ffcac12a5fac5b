"""Choose training pairs to tune on when there is no dev set."""

import numpy as np

from matrex.systems.tuning import FEWEST_SENTENCES
from matrex_core.arrays import Array, Flags, Offsets, row_of_each, row_sums
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.side import Side

_MOST_SENTENCES = 1_500
_MOST_TOKENS = 40_000
_LARGEST_SHARE = 0.1


def hold_out(corpus: ParallelCorpus, usable: Flags, monolingual: Side | None, seed: int) -> Flags:
    """Pairs whose sentences occur nowhere else, since the model would know repeated ones by heart.

    None are chosen if there are too few to tune on.
    """
    random = np.random.default_rng(seed)
    targets = corpus.target if monolingual is None else Side.concatenate([corpus.target, monolingual])
    candidates = np.flatnonzero(
        usable & _occurs_once(corpus.source, random) & _occurs_once(targets, random)[: len(corpus)]
    )
    chosen = random.permutation(candidates)[: min(_MOST_SENTENCES, int(_LARGEST_SHARE * usable.sum()))]
    chosen = chosen[corpus.source.lengths[chosen].cumsum() <= _MOST_TOKENS]
    held = np.zeros(len(corpus), bool)
    held[chosen] = len(chosen) >= FEWEST_SENTENCES
    return held


def _occurs_once(side: Side, random: np.random.Generator) -> Flags:
    """Sentences are compared by a hash of their words, whatever their case and punctuation."""
    side = side.split_words(lambda word: [word.casefold()] if any(map(str.isalnum, word)) else [])
    of_word, of_position = (
        random.integers(1 << 62, size=count) | 1 for count in (len(side.vocabulary), side.lengths.max())
    )

    def hashes(tokens: Array, offsets: Offsets) -> Array:
        positions = np.arange(len(tokens)) - offsets[row_of_each(offsets)]
        return row_sums(of_word[tokens] * of_position[positions], offsets)

    sums = np.concatenate([hashes(*part) for part in side.parts()])
    _, which, counts = np.unique(sums, return_inverse=True, return_counts=True)
    return counts[which] == 1
