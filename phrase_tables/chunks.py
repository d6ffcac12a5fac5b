"""Example-based phrase pairs: marker chunks that translate each other."""

from dataclasses import dataclass

from alignment.bilingual_lexicon import BilingualLexicon
from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.span_links import SpanLinks
from matrex_core.errors import require_range
from phrase_tables.chunk_aligner import ChunkAligner
from phrase_tables.chunker import MarkerChunker
from phrase_tables.spans import MAX_PHRASE_LENGTH, PhraseSpans, spans_of


@dataclass(frozen=True)
class ChunkPhrases:
    """With `whole_sentences`, a translator trained with it also offers a known sentence's stored
    translation."""

    source_chunker: MarkerChunker = MarkerChunker()
    target_chunker: MarkerChunker = MarkerChunker()
    aligner: ChunkAligner = ChunkAligner()
    max_length: int = 7
    whole_sentences: bool = True
    name = "chunks"

    def __post_init__(self) -> None:
        require_range("the longest phrase", self.max_length, 1, MAX_PHRASE_LENGTH)

    def check(self, corpus: ParallelCorpus) -> None:
        self.source_chunker.markers_for(corpus.source.language)
        self.target_chunker.markers_for(corpus.target.language)

    def align(self, corpus: ParallelCorpus, lexicon: BilingualLexicon) -> SpanLinks:
        return self.aligner.align(
            self.source_chunker.chunk(corpus.source), self.target_chunker.chunk(corpus.target), lexicon
        )

    def extract(self, corpus: ParallelCorpus, links: Links) -> PhraseSpans:
        return spans_of(self.align(corpus, BilingualLexicon.of(corpus, links)), corpus, self.max_length)
