"""The stored translations of whole training sentences."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from decoder_bridge.decoder_input import DecoderInput, ForcedSpan
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.vocabulary import UNKNOWN, Vocabulary
from matrex_core.damage import require_sound
from matrex_core.storage import Bundle

_LONGEST_PIECE = 20  # A longer sentence is offered in pieces, since search has room for no more.


@dataclass(frozen=True, eq=False, repr=False)
class TranslationMemory:
    sources: Vocabulary  # Whole lines of tokens.
    targets: list[str]  # The most frequent translation of each.

    @classmethod
    def of(cls, tokens: ParallelCorpus) -> Self:
        pairs = Counter(zip(tokens.source.lines(), tokens.target.lines(), strict=True))
        best = {source: target for (source, target), _ in reversed(pairs.most_common())}
        sources = Vocabulary.of(best)
        return cls(sources, [best[source] for source in sources.words])

    def offer(self, given: DecoderInput) -> DecoderInput:
        """Each known line gets its stored translation as a candidate, which competes with all others."""
        side, found = given.tokens, self.sources.ids(given.tokens.lines())
        spans = list[ForcedSpan]()
        for line in np.flatnonzero(found != UNKNOWN).tolist():
            words, length = (
                self.targets[found[line]].split(" "),
                int(side.offsets[line + 1] - side.offsets[line]),
            )
            if (pieces := -(-length // _LONGEST_PIECE)) <= len(words):
                for piece in range(pieces):
                    part = words[piece * len(words) // pieces : (piece + 1) * len(words) // pieces]
                    spans.append(
                        ForcedSpan(
                            line,
                            piece * length // pieces,
                            (piece + 1) * length // pieces,
                            [(part, 1.0)],
                            "inclusive",
                        )
                    )
        starts = given.sentence_starts
        if starts is not None:  # No phrase may cross into another sentence, but these must.
            starts = starts & np.repeat(found == UNKNOWN, side.lengths)
        return replace(given, sentence_starts=starts, forced=spans)

    def to_bundle(self) -> Bundle:
        return Bundle(
            "translation-memory",
            arrays={"sources": self.sources.to_array(), "targets": Vocabulary(self.targets).to_array()},
        )

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        sources, targets = (Vocabulary.from_array(bundle.arrays[name]) for name in ("sources", "targets"))
        require_sound(len(sources) == len(targets), "translation memory")
        return cls(sources, targets.words)
