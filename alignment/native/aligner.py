"""The native aligner's face."""

from dataclasses import dataclass

from alignment.native.constants import Constants
from alignment.native.model import NativeModel
from alignment.native.training import train
from alignment.symmetrize import require_heuristic
from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus, require_corpus
from matrex_core.errors import require_range


@dataclass(frozen=True)
class NativeAligner:
    """Case is ignored. Without a `heuristic`, links are chosen by their probability, which errs less."""

    heuristic: str | None = None
    model1_iterations: int = 3
    hmm_iterations: int = 4

    def __post_init__(self) -> None:
        if self.heuristic is not None:
            require_heuristic(self.heuristic)
        require_range("model1_iterations", self.model1_iterations, 1)
        require_range("hmm_iterations", self.hmm_iterations, 1)

    def fit(self, corpus: ParallelCorpus) -> NativeModel:
        require_corpus(corpus, "corpus")
        return NativeModel(
            *train(corpus, self.model1_iterations, self.hmm_iterations, Constants()), self.heuristic
        )

    def align(self, corpus: ParallelCorpus) -> Links:
        return self.fit(corpus).align(corpus)

    def align_both_ways(self, corpus: ParallelCorpus) -> tuple[Links, Links]:
        """Forward links, at most one for each target word, and reverse links. Both are source first."""
        return self.fit(corpus).align_both_ways(corpus)
