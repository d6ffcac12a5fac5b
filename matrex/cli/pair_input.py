"""The sentence pairs that `align` reads: whole, in batches, or a sample and then batches."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple

import matrex as mx


class Pairs(NamedTuple):
    corpus: "mx.ParallelCorpus"
    lines: list[list[str]]  # Each side's, with their spacing. They may be missing if that was not asked for.


@dataclass(frozen=True)
class PairInput:
    source: str
    target: str | None
    options: dict[str, Any]  # Of `read_parallel`.

    def whole(self, *, with_lines: bool) -> Pairs:
        from matrex_core.corpus.readers import read_parallel_lines

        if with_lines:
            return self._pairs(*read_parallel_lines(self.source, self.target, **self.options))
        return Pairs(mx.read_parallel(self.source, self.target, **self.options), [])

    def batches(self) -> Iterator[Pairs]:
        return (self._pairs(*batch) for batch in self._lines())

    def sampled(self, size: int) -> "tuple[mx.ParallelCorpus, Iterator[Pairs]]":
        """From all over a file. A pipe can be read only once, so it gives its first pairs."""
        from alignment.sampling import turn_of
        from matrex_core.corpus.streams import is_stored

        batches = self._lines()
        seen = [next(batches)]
        if all(map(is_stored, filter(None, (self.source, self.target)))):
            numbered = enumerate(
                pair for lines, _ in chain(seen, batches) for pair in zip(*lines[:2], strict=True)
            )
            sample = [
                pair for _, pair in sorted(heapq.nsmallest(size, numbered, lambda own: turn_of(own[0])))
            ]
            again = self.batches()
        else:
            while sum(len(lines[0]) for lines, _ in seen) < size and (batch := next(batches, None)):
                seen.append(batch)
            sample = list(islice((pair for lines, _ in seen for pair in zip(*lines[:2], strict=True)), size))
            again = (self._pairs(*batch) for batch in chain(seen, batches))
        return self._pairs([[pair[side] for pair in sample] for side in (0, 1)], seen[0][1]).corpus, again

    def _lines(self) -> Iterator[tuple[list[list[str]], list[str | None]]]:
        from matrex_core.corpus.pair_streams import pair_batches

        return pair_batches(self.source, self.target, **self.options)

    def _pairs(self, lines: list[list[str]], languages: list[str | None]) -> Pairs:
        source, target = (
            self.options["source_lang"] or languages[0],
            self.options["target_lang"] or languages[1],
        )
        return Pairs(mx.ParallelCorpus(lines[0], lines[1], source_lang=source, target_lang=target), lines)
