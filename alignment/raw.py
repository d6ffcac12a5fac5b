"""An aligner of raw text: it tokenises first."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from alignment.aligner import Aligner, TrainedAligner, checked_links, fitted
from alignment.native.aligner import NativeAligner
from alignment.text_links import TextLinks
from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus, require_corpus
from matrex_core.corpus.side import as_lines
from matrex_core.kinds import bundle_of, from_bundle
from matrex_core.storage import Bundle
from matrex_core.text.model import TextModel


@dataclass(frozen=True, eq=False, repr=False)
class TextAligner(TrainedAligner):
    """An aligner with the text rules that it was trained under."""

    text: TextModel
    aligner: Aligner

    @classmethod
    def train(cls, corpus: ParallelCorpus, aligner: Aligner = NativeAligner()) -> Self:
        require_corpus(corpus, "corpus")
        text, tokens = TextModel.learn(corpus)
        return cls(text, fitted(aligner, tokens))

    def align(self, corpus: ParallelCorpus) -> Links:
        """Over the words of raw text."""
        require_corpus(corpus, "corpus")
        return self.align_lines(corpus.source.lines(), corpus.target.lines()).over_words()

    def align_lines(self, sources: Sequence[str], targets: Sequence[str]) -> TextLinks:
        sources, targets = as_lines(sources, "sources"), as_lines(targets, "targets")
        raw = ParallelCorpus(
            sources, targets, source_lang=self.text.source_language, target_lang=self.text.target_language
        )
        tokens = self.text.prepare(raw)
        return TextLinks(sources, targets, tokens, checked_links(self.aligner, tokens))

    def to_bundle(self) -> Bundle:
        return Bundle(
            "text-aligner", parts={"text": self.text.to_bundle(), "aligner": bundle_of(self.aligner)}
        )

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        return cls(TextModel.from_bundle(bundle.parts["text"]), from_bundle(bundle.parts["aligner"]))
