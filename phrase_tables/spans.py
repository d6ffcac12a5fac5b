"""Occurrences of phrase pairs in a corpus, and the role of the modules that find them."""

from typing import NamedTuple, Protocol

import numpy as np

from matrex_core.arrays import Bytes, Ids, row_of_each
from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.span_links import SpanLinks
from matrex_core.errors import InputError, require_range

MAX_PHRASE_LENGTH = 20
_MOST_SOURCES = 8


class PhraseSpans(NamedTuple):
    """One row for each occurrence, which counts once. Starts index the sides' flat token arrays."""

    source_start: Ids
    target_start: Ids
    source_length: Bytes
    target_length: Bytes


class PhraseSource(Protocol):
    """It may have a `name` for its pairs' origin, and `follows_links = True` if no link leaves its pairs.

    A `check(corpus)` method may refuse the raw corpus before any work is done.
    """

    def extract(self, corpus: ParallelCorpus, links: Links) -> PhraseSpans: ...


def require_sources(sources: object) -> None:
    if not isinstance(sources, list | tuple) or not all(hasattr(source, "extract") for source in sources):
        raise InputError("phrases must be a list of phrase sources, such as [LinkPhrases(), ChunkPhrases()]")
    require_range("the number of phrase sources", len(sources), 1, _MOST_SOURCES)


def name_of(source: PhraseSource) -> str:
    return getattr(source, "name", type(source).__name__)


def spans_of(links: SpanLinks, corpus: ParallelCorpus, longest: int) -> PhraseSpans:
    """The linked spans that are short enough."""
    starts, lengths = links.spans[:, 0::2], links.spans[:, 1::2] - links.spans[:, 0::2]
    kept = lengths.max(axis=1) <= longest
    line = row_of_each(links.offsets)[kept]
    return PhraseSpans(
        (corpus.source.offsets[line] + starts[kept, 0]).astype(np.int32),
        (corpus.target.offsets[line] + starts[kept, 1]).astype(np.int32),
        lengths[kept, 0].astype(np.uint8),
        lengths[kept, 1].astype(np.uint8),
    )


def checked_spans(spans: PhraseSpans, corpus: ParallelCorpus) -> PhraseSpans:
    """Kernels will index the corpus with them."""
    columns = list(map(np.asarray, spans))
    for starts, lengths, side in zip(columns[:2], columns[2:], (corpus.source, corpus.target), strict=True):
        if len(starts) != len(columns[0]) or len(lengths) != len(starts):
            raise InputError("the columns of a phrase source's spans differ in length")
        if len(starts) and not 1 <= lengths.min() <= lengths.max() <= MAX_PHRASE_LENGTH:
            raise InputError(f"a phrase must have between 1 and {MAX_PHRASE_LENGTH} words")
        room = np.repeat(side.offsets[1:], side.lengths) - np.arange(len(side.tokens))
        inside = not len(starts) or 0 <= starts.min() <= starts.max() < len(room)
        if not inside or (lengths > np.minimum(room, MAX_PHRASE_LENGTH).astype(np.uint8)[starts]).any():
            raise InputError("a phrase source gave a span that leaves its sentence")
    return PhraseSpans(*map(np.ascontiguousarray, columns, (np.int32, np.int32, np.uint8, np.uint8)))
