"""A score for each sentence pair, to tell translations from misaligned lines."""

import numpy as np

from matrex_core.arrays import Doubles, row_sums
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.weighted_links import WeightedLinks


def pair_scores(corpus: ParallelCorpus, links: WeightedLinks) -> Doubles:
    """From 0 to 1: the mean probability of each word's best link, on the side where that is lower."""
    links.links.check(corpus)
    shares = []
    for side, tokens in zip((corpus.source, corpus.target), links.links.tokens(corpus), strict=True):
        best = np.zeros(len(side.tokens))
        np.maximum.at(best, tokens, links.weights.astype(float))
        shares.append(row_sums(best, side.offsets) / np.maximum(side.lengths, 1))
    return np.minimum(*shares).clip(0, 1)
