"""A score for each sentence pair, to tell translations from misaligned lines."""

import numpy as np

from matrex_core.arrays import Doubles, row_of_each, row_sums
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.pieces import line_runs, part_of
from matrex_core.corpus.weighted_links import WeightedLinks


def pair_scores(corpus: ParallelCorpus, links: WeightedLinks) -> Doubles:
    """From 0 to 1: the mean probability of each word's best link, on the side where that is lower."""
    links.links.check(corpus)
    return np.concatenate([_scores(corpus, links, lines) for lines in line_runs(links.links.offsets)])


def _scores(corpus: ParallelCorpus, links: WeightedLinks, lines: slice) -> Doubles:
    part, shares = links.part(lines), []
    for side, positions in ((corpus.source, part.links.source), (corpus.target, part.links.target)):
        tokens, offsets = part_of(side.tokens, side.offsets, lines)
        best, linked = np.zeros(len(tokens)), offsets[row_of_each(part.links.offsets)] + positions
        np.maximum.at(best, linked, part.weights.astype(float))
        shares.append(row_sums(best, offsets) / np.maximum(np.diff(offsets), 1))
    return np.minimum(*shares).clip(0, 1)
