"""The role that every word aligner fills."""

from typing import Protocol

from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus


class Aligner(Protocol):
    def align(self, corpus: ParallelCorpus) -> Links:
        """Links for every line of a tokenised corpus, empty and long lines included."""
        ...
