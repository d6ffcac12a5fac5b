"""Links between stretches of text, written `0:2-3:7`: half-open, from 0, source first."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from matrex_core.arrays import Ids, Offsets, offsets_of, row_of_each
from matrex_core.corpus.files import FilePath, write_lines


@dataclass(frozen=True, eq=False, repr=False)
class SpanLinks:
    spans: Ids  # A row for each link: source start, source end, target start, target end.
    offsets: Offsets

    @classmethod
    def of_shards(cls, shards: Iterable[tuple[Ids, Offsets]]) -> Self:
        """Each has its rows of spans, and how many each of its lines has. Each line's links get sorted."""
        spans, counts = map(
            np.concatenate, zip((np.zeros((0, 4), np.int32), np.zeros(0, np.int64)), *shards, strict=True)
        )
        offsets = offsets_of(counts)
        return cls(spans[np.lexsort((-spans[:, 1], spans[:, 0], row_of_each(offsets)))], offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, line: int) -> list[tuple[tuple[int, int], tuple[int, int]]]:
        line = range(len(self))[line]
        return [
            ((a, b), (c, d))
            for a, b, c, d in self.spans[self.offsets[line] : self.offsets[line + 1]].tolist()
        ]

    def __iter__(self) -> Iterator[list[tuple[tuple[int, int], tuple[int, int]]]]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"<SpanLinks: {len(self.spans):,} in {len(self):,} lines>"

    def lines(self) -> Iterator[str]:
        return (" ".join(f"{a}:{b}-{c}:{d}" for (a, b), (c, d) in links) for links in self)

    def write(self, path: FilePath) -> None:
        write_lines(self.lines(), path)
