"""Candidate word links, each with a probability."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from matrex_core.arrays import Array, Floats, gather_rows
from matrex_core.corpus.files import FilePath, write_lines
from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus

LEAST_LISTED = 0.05


@dataclass(frozen=True, eq=False)
class WeightedLinks:
    links: Links
    weights: Floats

    @classmethod
    def between_tokens(cls, parts: Sequence[tuple[Array, ...]], corpus: ParallelCorpus) -> Self:
        """Each part has indices into the source's and the target's tokens, and weights. Repeats add up."""
        none = np.zeros(0, np.int64)
        source, target, weights = map(np.concatenate, zip((none, none, none), *parts, strict=True))
        keys = target << 32 | source
        order = np.argsort(keys, kind="stable")
        new = np.diff(keys[order], prepend=-1) > 0
        sums = np.bincount(new.cumsum() - 1, weights[order]).astype(np.float32)
        return cls(Links.between_tokens(source[order[new]], target[order[new]], corpus), sums)

    def __len__(self) -> int:
        return len(self.links)

    def __getitem__(self, line: int) -> dict[tuple[int, int], float]:
        first = self.links.offsets[range(len(self))[line]]
        links = self.links[line]
        return dict(zip(links, self.weights[first : first + len(links)].tolist(), strict=True))

    def __iter__(self) -> Iterator[dict[tuple[int, int], float]]:
        return map(self.__getitem__, range(len(self)))

    def above(self, threshold: float) -> Links:
        return self.links.where(self.weights > threshold)

    def pruned(self, least: float) -> "WeightedLinks":
        return WeightedLinks(self.above(least), self.weights[self.weights > least])

    def select(self, rows: Array) -> "WeightedLinks":
        return WeightedLinks(self.links.select(rows), self.weights[gather_rows(self.links.offsets, rows)[0]])

    def lines(self) -> Iterator[str]:
        """As `0-0:0.98 2-1:0.41`."""
        spelled = [f":{hundredths / 100:.2f}" for hundredths in range(101)]
        hundredths = (self.weights.clip(0, 1) * 100).round().astype(np.int8)
        for line, (start, end) in zip(self.links.lines(), pairwise(self.links.offsets.tolist()), strict=True):
            yield " ".join(
                map(str.__add__, line.split(), map(spelled.__getitem__, hundredths[start:end].tolist()))
            )

    def write(self, path: FilePath) -> None:
        write_lines(self.lines(), path)
