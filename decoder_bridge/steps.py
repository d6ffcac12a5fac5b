"""The phrases that each hypothesis was built from."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from decoder_bridge.features import ALIASED, COPY, FORCED
from matrex_core.arrays import Array, Flags, Offsets
from phrase_tables.table import PhraseTable

# What a translator uses each kind of phrase for that is not in the table.
_ORIGINS = {COPY: "copied", FORCED: "memory", ALIASED: "glossary"}


class Step(NamedTuple):
    source: range  # Of tokens.
    target: range
    origins: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Steps:
    offsets: Offsets  # Hypothesis i has the phrases offsets[i]:offsets[i + 1], in target order.
    source_spans: Array
    target_lengths: Array
    pairs: Offsets
    marks: Flags  # [phrase, origin]
    names: list[str]

    @classmethod
    def of(cls, offsets: Offsets, spans: Array, lengths: Array, pairs: Offsets, table: PhraseTable) -> Self:
        known, names = table.origin_marks(pairs[pairs >= 0])
        marks = np.zeros((len(pairs), len(names)), bool)
        marks[pairs >= 0] = known
        return cls(offsets, spans, lengths, pairs, marks, names)

    def of_hypothesis(self, row: int) -> Iterator[Step]:
        own, written = slice(*self.offsets[row : row + 2]), 0
        columns = self.source_spans, self.target_lengths, self.pairs, self.marks
        for span, length, pair, marks in zip(*(column[own].tolist() for column in columns), strict=True):
            origins = (_ORIGINS[pair],) if pair < 0 else tuple(compress(self.names, marks))
            yield Step(range(*span), range(written, written := written + length), origins)
