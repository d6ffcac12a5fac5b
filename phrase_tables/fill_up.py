"""Phrases from less trusted pairs, taken only where the trusted ones have nothing to offer."""

from dataclasses import dataclass

import numpy as np

from matrex_core.arrays import offsets_of
from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus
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
        spans, side = self.source.extract(corpus, links), corpus.source
        end = side.offsets[self.trusted]
        known = np.bincount(side.tokens[:end], minlength=len(side.vocabulary)) > 0
        new_so_far = offsets_of(~known[side.tokens])
        starts = spans.source_start
        kept = (starts < end) | (new_so_far[starts + spans.source_length] > new_so_far[starts])
        return PhraseSpans._make(np.compress(kept, column) for column in spans)
