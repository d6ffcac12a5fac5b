"""The native aligner: an HMM for each direction, started from diagonal Model 1 and trained to agree."""

from dataclasses import dataclass

import numpy as np

from alignment.expectation import BLIND, HMM, MODEL_1, NO_LINK, BestLinks, Model, Pairs, expect
from alignment.hmm import JUMPS
from alignment.lexicon import LexiconEstimator
from alignment.pair_counts import PairCounts
from alignment.pieces import cut_long_pairs
from alignment.symmetrize import DEFAULT_HEURISTIC, require_heuristic, symmetrize
from matrex_core.arrays import Ids, Offsets, row_of_each
from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus, TrainingRows, require_corpus
from matrex_core.errors import require_range
from matrex_core.progress import progress

_LONGEST_PIECE = 2_048  # Longer pairs are cut along the diagonal, so their cost grows linearly.


@dataclass(frozen=True)
class NativeAligner:
    """Case is ignored."""

    heuristic: str = DEFAULT_HEURISTIC
    model1_iterations: int = 3
    hmm_iterations: int = 3

    def __post_init__(self) -> None:
        require_heuristic(self.heuristic)
        require_range("model1_iterations", self.model1_iterations, 1)
        require_range("hmm_iterations", self.hmm_iterations, 1)

    def align(self, corpus: ParallelCorpus) -> Links:
        return symmetrize(*self.align_both_ways(corpus), self.heuristic)

    def align_both_ways(self, corpus: ParallelCorpus) -> tuple[Links, Links]:
        """Forward links, at most one for each target word, and reverse links. Both are source first."""
        require_corpus(corpus, "corpus")
        usable = TrainingRows.of(corpus).usable
        source, target = corpus.source.map_words(str.casefold), corpus.target.map_words(str.casefold)
        sources, targets, line_of_pair = cut_long_pairs(source.offsets, target.offsets, _LONGEST_PIECE)
        pairs = Pairs(source.tokens, target.tokens, sources, targets)
        training_rows = np.flatnonzero(usable[line_of_pair])
        estimator = LexiconEstimator(source, target)
        stages = [BLIND, *[MODEL_1] * (self.model1_iterations - 1), *[HMM] * self.hmm_iterations]
        stems, words, jump_counts = PairCounts(), PairCounts(), np.zeros((2, JUMPS + 1))
        best = BestLinks.empty(len(source.tokens), len(target.tokens))
        with progress("Aligning words", len(stages) + 1) as advance:
            for stage in stages:
                model = Model(stage, estimator.estimate(stems, words), jump_counts)
                stems, words, jump_counts = PairCounts(stems.size), PairCounts(words.size), 0 * jump_counts
                for evidence in expect(model, pairs, training_rows, BestLinks.empty()):
                    jump_counts += evidence.jump_counts
                    stems.add(*estimator.stems_of(evidence.sources, evidence.targets), evidence.counts)
                    if stage == HMM:  # Whole words are too sparse to learn from before then.
                        words.add(evidence.sources, evidence.targets, evidence.counts)
                advance(1)
            model = Model(HMM, estimator.estimate(stems, words), jump_counts)
            for _ in expect(model, pairs, np.arange(len(line_of_pair)), best):
                pass
        linked, partners, offsets = _positions(best.of_target, target.offsets, source.offsets)
        reverse = Links.from_unsorted(*_positions(best.of_source, source.offsets, target.offsets))
        return Links(partners, linked, offsets), reverse


def _positions(best: Ids, own_offsets: Offsets, other_offsets: Offsets) -> tuple[Ids, Ids, Offsets]:
    """Links from each token's best partner: its own position, the partner's, and offsets by line."""
    linked = np.flatnonzero(best != NO_LINK)
    offsets = np.searchsorted(linked, own_offsets)
    line = row_of_each(offsets)
    own, other = linked - own_offsets[line], best[linked] - other_offsets[line]
    return own.astype(np.int32), other.astype(np.int32), offsets
