"""Occurrences of phrase pairs in a corpus, and the role of the modules that find them."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from matrex_core.arrays import Bytes, Ids
from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.errors import InputError

MAX_PHRASE_LENGTH = 20


class PhraseSpans(NamedTuple):
    """One row for each occurrence, which counts once. Starts index the sides' flat token arrays."""

    source_start: Ids
    target_start: Ids
    source_length: Bytes
    target_length: Bytes


class PhraseSource(Protocol):
    def extract(self, corpus: ParallelCorpus, links: Links) -> PhraseSpans: ...


def join_spans(parts: Sequence[PhraseSpans], corpus: ParallelCorpus) -> PhraseSpans:
    """Merge the spans of several sources, and check them, since kernels index the corpus with them."""
    columns = [
        column[0] if len(parts) == 1 else np.concatenate(column) for column in zip(*parts, strict=True)
    ]
    for starts, lengths, side in zip(columns[:2], columns[2:], (corpus.source, corpus.target), strict=True):
        if len(starts) != len(columns[0]) or len(lengths) != len(starts):
            raise InputError("the columns of a phrase source's spans differ in length")
        if len(starts) and not 1 <= lengths.min() <= lengths.max() <= MAX_PHRASE_LENGTH:
            raise InputError(f"a phrase must have between 1 and {MAX_PHRASE_LENGTH} words")
        room = np.repeat(side.offsets[1:], side.lengths) - np.arange(len(side.tokens))
        inside = not len(starts) or 0 <= starts.min() <= starts.max() < len(room)
        if not inside or (lengths > np.minimum(room, MAX_PHRASE_LENGTH).astype(np.uint8)[starts]).any():
            raise InputError("a phrase source gave a span that leaves its sentence")
    if len(columns[0]) > np.iinfo(np.int32).max:
        raise InputError(f"{len(columns[0]):,} phrase occurrences are too many; lower --max-phrase-length")
    return PhraseSpans(*map(np.ascontiguousarray, columns, (np.int32, np.int32, np.uint8, np.uint8)))
