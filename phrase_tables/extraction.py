"""Phrase pairs consistent with word links (Och and Ney 2004)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from matrex_core.arrays import Offsets
from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.errors import require_range
from matrex_core.jit import inline, kernel
from phrase_tables.fill_up import FillUp
from phrase_tables.spans import MAX_PHRASE_LENGTH, PhraseSource, PhraseSpans
from phrase_tables.token_links import TokenLinks, index_links, is_linked

_USUAL_SPANS = 10  # For each token.


class Aligned(NamedTuple):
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
        aligned = Aligned(corpus.source.offsets, corpus.target.offsets, *index_links(corpus, links))
        return ShardExtractor(self.max_length).spans(aligned, range(len(corpus)))


@dataclass(frozen=True, eq=False)
class ShardExtractor:
    """LinkPhrases for some lines at a time: a large corpus has too many to hold."""

    longest: int
    keep: Callable[[PhraseSpans], PhraseSpans] | None = None

    def spans(self, corpus: Aligned, rows: range) -> PhraseSpans:
        room = _USUAL_SPANS * int(corpus.target_offsets[rows.stop] - corpus.target_offsets[rows.start])
        while (
            count := _extract(corpus, rows.start, rows.stop, self.longest, spans := _new_spans(room))
        ) > room:
            room = count
        spans = PhraseSpans._make(column[:count] for column in spans)
        return self.keep(spans) if self.keep else spans


def shard_extractor(source: PhraseSource, corpus: ParallelCorpus) -> ShardExtractor | None:
    """For a source that needs no more of the corpus than the lines in hand."""
    inner = source.source if isinstance(source, FillUp) else source
    if type(inner) is not LinkPhrases:
        return None
    return ShardExtractor(inner.max_length, source.filter(corpus) if isinstance(source, FillUp) else None)


def _new_spans(size: int) -> PhraseSpans:
    return PhraseSpans(*np.empty((2, size), np.int32), *np.empty((2, size), np.uint8))


@inline
def _links_stay_inside(links: TokenLinks, low: int, high: int, first: int, last: int) -> bool:
    for at in range(links.starts[low], links.starts[high + 1]):
        if not first <= links.partners[at] <= last:
            return False
    return True


@kernel
def _extract(corpus: Aligned, first_row: int, end_row: int, longest: int, out: PhraseSpans) -> int:
    """Write spans as far as `out` has room, and return how many there are."""
    of_source, of_target, at = corpus.of_source, corpus.of_target, 0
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
