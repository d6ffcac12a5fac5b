"""A module of one's own, as demo.toml uses it."""

from dataclasses import dataclass

import matrex as mx


@dataclass
class DiagonalAligner:
    """Links words that stand at about the same place in their sentences, whatever they mean."""

    reach: float = 0.1  # As a share of the sentence.

    def align(self, corpus: mx.ParallelCorpus) -> mx.Links:
        return mx.Links.from_pairs(
            [
                (i, j)
                for i in range(sources)
                for j in range(targets)
                if abs((i + 0.5) / sources - (j + 0.5) / targets) <= self.reach
            ]
            for sources, targets in zip(corpus.source.lengths, corpus.target.lengths, strict=True)
        )
