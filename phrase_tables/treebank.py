"""Phrase pairs from a parallel treebank: the words under linked nodes."""

from dataclasses import dataclass

from alignment.bilingual_lexicon import BilingualLexicon
from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.errors import require_range
from phrase_tables.spans import MAX_PHRASE_LENGTH, PhraseSpans, spans_of
from phrase_tables.subtrees import SubtreeAligner


@dataclass(frozen=True)
class TreebankPhrases:
    """It uses the corpus's trees, and the word links for their translation probabilities."""

    aligner: SubtreeAligner = SubtreeAligner()
    max_length: int = 7
    name = "treebank"
    needs_trees = True

    def __post_init__(self) -> None:
        require_range("the longest phrase", self.max_length, 1, MAX_PHRASE_LENGTH)

    def extract(self, corpus: ParallelCorpus, links: Links) -> PhraseSpans:
        return spans_of(
            self.aligner.align(corpus, BilingualLexicon.of(corpus, links)), corpus, self.max_length
        )
