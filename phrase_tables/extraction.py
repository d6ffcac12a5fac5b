"""Phrase pairs consistent with word links (Och and Ney 2004)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from matrex_core.arrays import Offsets, offsets_of
from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.errors import require_range
from matrex_core.jit import inline, kernel
from matrex_core.parallel import parallel_each, parallel_map, shards
from phrase_tables.spans import MAX_PHRASE_LENGTH, PhraseSpans
from phrase_tables.token_links import TokenLinks, index_links, is_linked

_SHARD_TOKENS = 50_000


class _Aligned(NamedTuple):
    source_offsets: Offsets
    target_offsets: Offsets
    of_source: TokenLinks
    of_target: TokenLinks


@dataclass(frozen=True)
class LinkPhrases:
    """Every pair of spans that holds a link, with none leading out of it."""

    max_length: int = 7
    name = "links"
    follows_links = True

    def __post_init__(self) -> None:
        require_range("the longest phrase", self.max_length, 1, MAX_PHRASE_LENGTH)

    def extract(self, corpus: ParallelCorpus, links: Links) -> PhraseSpans:
        aligned = _Aligned(corpus.source.offsets, corpus.target.offsets, *index_links(corpus, links))
        parts = shards(corpus.target.offsets, _SHARD_TOKENS)

        def run(part: int, first: int, spans: PhraseSpans) -> int:
            return _extract(aligned, parts[part].start, parts[part].stop, self.max_length, first, spans)

        # Counting first is cheaper than copying the shards together, and needs half the memory.
        firsts = offsets_of(list(parallel_map(lambda part: run(part, 0, _new_spans(0)), range(len(parts)))))
        spans = _new_spans(firsts[-1])
        parallel_each(lambda part: run(part, firsts[part], spans), range(len(parts)))
        return spans


def _new_spans(size: int) -> PhraseSpans:
    return PhraseSpans(*np.empty((2, size), np.int32), *np.empty((2, size), np.uint8))


@inline
def _links_stay_inside(links: TokenLinks, low: int, high: int, first: int, last: int) -> bool:
    for at in range(links.starts[low], links.starts[high + 1]):
        if not first <= links.partners[at] <= last:
            return False
    return True


@kernel
def _extract(corpus: _Aligned, first_row: int, end_row: int, longest: int, at: int, out: PhraseSpans) -> int:
    """Write spans from `at` on, as far as `out` has room, and return where they end."""
    of_source, of_target = corpus.of_source, corpus.of_target
    for row in range(first_row, end_row):
        source_first, source_end = corpus.source_offsets[row], corpus.source_offsets[row + 1]
        for first in range(corpus.target_offsets[row], corpus.target_offsets[row + 1]):
            low, high = source_end, source_first - 1
            for last in range(first, min(first + longest, corpus.target_offsets[row + 1])):
                if is_linked(of_target, last):
                    low = min(low, of_target.partners[of_target.starts[last]])
                    high = max(high, of_target.partners[of_target.starts[last + 1] - 1])
                if high - low >= longest:
                    break
                if high < low or not _links_stay_inside(of_source, low, high, first, last):
                    continue
                for start in range(low, max(high - longest, source_first - 1), -1):
                    if start < low and is_linked(of_source, start):
                        break
                    for stop in range(high, min(start + longest, source_end)):
                        if stop > high and is_linked(of_source, stop):
                            break
                        if at < len(out.source_start):
                            out.source_start[at], out.source_length[at] = start, stop - start + 1
                            out.target_start[at], out.target_length[at] = first, last - first + 1
                        at += 1
    return at
