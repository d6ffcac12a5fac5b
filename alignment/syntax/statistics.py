"""What a whole corpus says of a candidate link: how often its words, and its parts of speech, go together."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from alignment.bilingual_lexicon import NO_ENTRY, BilingualLexicon, Index, find_entry
from matrex_core.arrays import Array, Doubles, Ids, Offsets, offsets_of, row_of_each
from matrex_core.corpus.parallel import MAX_TRAINING_TOKENS, ParallelCorpus
from matrex_core.corpus.weighted_links import WeightedLinks
from matrex_core.damage import within
from matrex_core.jit import kernel
from matrex_core.parallel import parallel_map, shards
from matrex_core.storage import Bundle

ANCHOR = 0.75  # A link that is likelier than this is an anchor.
_SHARD_CELLS = 20_000_000


@dataclass(frozen=True, eq=False)
class Statistics:
    words: BilingualLexicon
    tags: BilingualLexicon
    associations: Doubles  # For each entry of `words`, Dunning's log-likelihood ratio. Then a zero.

    @classmethod
    def of(cls, corpus: ParallelCorpus, tags: ParallelCorpus, links: WeightedLinks) -> Self:
        words = BilingualLexicon.of(corpus, links)
        index, sets, frequencies = words.index(), [], []
        for side, ids in zip((corpus.source, corpus.target), words.ids(corpus), strict=True):
            line = row_of_each(side.offsets)
            short = side.lengths[line] <= MAX_TRAINING_TOKENS
            distinct = np.sort(line[short].astype(np.int64) << 32 | ids[short])
            distinct = distinct[np.diff(distinct, prepend=-1) > 0]
            own = (distinct & 0xFFFFFFFF).astype(np.int32)
            sets.append((own, np.searchsorted(distinct >> 32, np.arange(len(corpus) + 1))))
            frequencies.append(np.bincount(own, minlength=len(side.vocabulary)))

        def count(rows: range) -> Offsets:
            met = np.zeros(len(words) + 1, np.int64)
            _count_meetings(index, sets[0], sets[1], rows.start, rows.stop, met)
            return met[:NO_ENTRY]

        cells = offsets_of(np.diff(sets[0][1]) * np.diff(sets[1][1]))
        both = sum(parallel_map(count, shards(cells, _SHARD_CELLS)), np.zeros(len(words), np.int64))
        ratios = _log_likelihood_ratio(
            both, frequencies[0][words.sources], frequencies[1][words.targets], len(corpus)
        )
        return cls(words, BilingualLexicon.of(tags, links.above(ANCHOR)), np.append(ratios, 0))

    def to_bundle(self) -> Bundle:
        parts = {"words": self.words.to_bundle(), "tags": self.tags.to_bundle()}
        return Bundle("link-statistics", arrays={"associations": self.associations}, parts=parts)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        words, tags = (BilingualLexicon.from_bundle(bundle.parts[name]) for name in ("words", "tags"))
        return cls(
            words,
            tags,
            within(bundle.array("associations", np.float64, len(words) + 1), 0, np.inf, "associations"),
        )


def _log_likelihood_ratio(both: Array, source: Array, target: Array, total: int) -> Doubles:
    """Zero for words that meet less often than by chance."""

    def information(*counts: Array | int) -> Array:
        return sum(count * np.log(np.maximum(count, 1)) for count in counts)  # type: ignore[return-value]

    cells = information(both, source - both, target - both, total - source - target + both, total)
    margins = information(source, total - source, target, total - target)
    return np.maximum(cells - margins, 0) * (both * total > source * target)


@kernel
def _count_meetings(
    index: Index, source: tuple[Ids, Offsets], target: tuple[Ids, Offsets], first: int, end: int, met: Offsets
) -> None:
    for row in range(first, end):
        for f in source[0][source[1][row] : source[1][row + 1]]:
            for e in target[0][target[1][row] : target[1][row + 1]]:
                met[find_entry(index, f, e)] += 1
