"""Candidate word links, each with a probability."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from matrex_core.arrays import Array, Floats, gather_rows
from matrex_core.corpus.files import FilePath, write_lines
from matrex_core.corpus.links import LinkColumns, Links
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.pieces import line_runs, part_of
from matrex_core.spill import Column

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

    @classmethod
    def concatenate(cls, parts: Iterable["WeightedLinks"]) -> Self:
        """They go to disk if there are many."""
        links, weights = LinkColumns(), Column(np.float32)
        for part in parts:
            links.append(part.links)
            weights.append(part.weights)
        return cls(links.finish(), weights.finish())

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

    def part(self, lines: slice) -> "WeightedLinks":
        return WeightedLinks(self.links.part(lines), part_of(self.weights, self.links.offsets, lines)[0])

    def select(self, rows: Array) -> "WeightedLinks":
        return WeightedLinks(self.links.select(rows), self.weights[gather_rows(self.links.offsets, rows)[0]])

    def lines(self) -> Iterator[str]:
        """As `0-0:0.98 2-1:0.41`."""
        spelled = [f":{hundredths / 100:.2f}" for hundredths in range(101)]
        for part in map(self.part, line_runs(self.links.offsets)):
            weights = map(
                spelled.__getitem__, (part.weights.clip(0, 1) * 100).round().astype(np.int8).tolist()
            )
            yield from (" ".join(map(str.__add__, line.split(), weights)) for line in part.links.lines())

    def write(self, path: FilePath) -> None:
        write_lines(self.lines(), path)
