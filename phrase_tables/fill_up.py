"""Phrases from less trusted pairs, taken only where the trusted ones have nothing to offer."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.spill import spilled
from phrase_tables.spans import PhraseSource, PhraseSpans, name_of


@dataclass(frozen=True)
class FillUp:
    """Past the first `trusted` pairs, it keeps only phrases with a source word that those lack."""

    source: PhraseSource
    trusted: int

    @property
    def name(self) -> str:
        return name_of(self.source)

    @property
    def follows_links(self) -> bool:
        return getattr(self.source, "follows_links", False)

    def extract(self, corpus: ParallelCorpus, links: Links) -> PhraseSpans:
        return self.filter(corpus)(self.source.extract(corpus, links))

    def filter(self, corpus: ParallelCorpus) -> Callable[[PhraseSpans], PhraseSpans]:
        side, end = corpus.source, corpus.source.offsets[self.trusted]
        unknown = np.ones(len(side.vocabulary), bool)
        unknown[side.tokens[:end]] = False
        new_so_far = spilled(np.append(False, unknown[side.tokens]).cumsum(dtype=np.int32))

        def keep(spans: PhraseSpans) -> PhraseSpans:
            starts = spans.source_start
            kept = (starts < end) | (new_so_far[starts + spans.source_length] > new_so_far[starts])
            return PhraseSpans._make(np.compress(kept, column) for column in spans)

        return keep
