"""Word links, and their Pharaoh format: `0-0 2-1`, zero-based, source first."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise
from typing import Self

import numpy as np

from matrex_core.arrays import Array, Flags, Ids, Offsets, gather_rows, offsets_of, row_of_each
from matrex_core.corpus.files import FilePath, line_error, read_lines, require_equal_lengths, write_lines
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.pieces import line_runs, part_of
from matrex_core.errors import InputError
from matrex_core.spill import Column

_LINE = re.compile(r"\s*(?:[0-9]{1,9}-[0-9]{1,9}(?:\s+|$))*", re.ASCII)


@dataclass(frozen=True, eq=False, repr=False)
class Links:
    """For each sentence pair, distinct (source position, target position) pairs, by target then source."""

    source: Ids
    target: Ids
    offsets: Offsets
    origin: str = "the list of links"  # For error messages.

    @classmethod
    def from_unsorted(cls, source: Array, target: Array, offsets: Offsets) -> Self:
        rows = row_of_each(offsets)
        order = np.lexsort((target.astype(np.int64) << 32 | source, rows))
        source, target = source[order].astype(np.int32), target[order].astype(np.int32)
        new = np.ones(len(rows), bool)
        new[1:] = (np.diff(rows) != 0) | (np.diff(target) != 0) | (np.diff(source) != 0)
        return cls(source[new], target[new], offsets_of(new)[offsets])

    @classmethod
    def from_pairs(cls, sentences: Iterable[Iterable[tuple[int, int]]]) -> Self:
        rows = [list(sentence) for sentence in sentences]
        flat = np.array([link for row in rows for link in row], np.int32).reshape(-1, 2)
        return cls.from_unsorted(flat[:, 0], flat[:, 1], offsets_of([len(row) for row in rows]))

    @classmethod
    def between_tokens(cls, source: Array, target: Array, corpus: ParallelCorpus) -> Self:
        """From distinct pairs of indices into the two sides' tokens, sorted by target and then source."""
        return cls.in_lines(source, target, corpus.source.offsets, corpus.target.offsets)

    @classmethod
    def in_lines(cls, source: Array, target: Array, source_offsets: Offsets, target_offsets: Offsets) -> Self:
        offsets = np.searchsorted(target, target_offsets.astype(target.dtype))
        counts = np.diff(offsets)
        return cls(
            (source - np.repeat(source_offsets[:-1], counts)).astype(np.int32),
            (target - np.repeat(target_offsets[:-1], counts)).astype(np.int32),
            offsets,
        )

    @staticmethod
    def concatenate(parts: Iterable["Links"]) -> "Links":
        """They go to disk if there are many."""
        remaining = iter(parts)
        if len(first := list(islice(remaining, 2))) == 1:
            return first[0]
        columns = LinkColumns()
        for part in chain(first, remaining):
            columns.append(part)
        return columns.finish()

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, line: int) -> list[tuple[int, int]]:
        line = range(len(self))[line]
        span = slice(self.offsets[line], self.offsets[line + 1])
        return list(zip(self.source[span].tolist(), self.target[span].tolist(), strict=True))

    def __iter__(self) -> Iterator[list[tuple[int, int]]]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"<Links: {len(self.source):,} in {len(self):,} lines>"

    def part(self, lines: slice) -> "Links":
        source, offsets = part_of(self.source, self.offsets, lines)
        return Links(source, part_of(self.target, self.offsets, lines)[0], offsets)

    def select(self, rows: Array) -> "Links":
        indices, offsets = gather_rows(self.offsets, rows)
        return Links(self.source[indices], self.target[indices], offsets)

    def where(self, kept: Flags) -> "Links":
        return Links(self.source[kept], self.target[kept], offsets_of(kept)[self.offsets])

    def among(self, other: "Links") -> Flags:
        """Which of these links the same lines of `other` have too."""
        positions = np.concatenate(
            [links.target.astype(np.int64) << 32 | links.source for links in (self, other)]
        )
        rows = np.concatenate([row_of_each(links.offsets) for links in (self, other)])
        order = np.lexsort((positions, rows))
        repeated = (np.diff(positions[order]) == 0) & (np.diff(rows[order]) == 0)
        found = np.zeros(len(self.source), bool)
        found[order[:-1][repeated]] = True
        return found

    def tokens(self, corpus: ParallelCorpus) -> tuple[Offsets, Offsets]:
        """Each link's two indices into the sides' tokens."""
        counts = np.diff(self.offsets)
        return (
            np.repeat(corpus.source.offsets[:-1], counts) + self.source,
            np.repeat(corpus.target.offsets[:-1], counts) + self.target,
        )

    def lines(self) -> Iterator[str]:
        for part in map(self.part, line_runs(self.offsets)):
            distinct, which = np.unique(part.source.astype(np.int64) << 32 | part.target, return_inverse=True)
            spelled = np.array([f"{key >> 32}-{key & 0xFFFFFFFF}" for key in distinct.tolist()], object)
            flat = spelled[which].tolist()
            yield from (" ".join(flat[start:end]) for start, end in pairwise(part.offsets.tolist()))

    def write(self, path: FilePath) -> None:
        write_lines(self.lines(), path)

    def outside(self, corpus: ParallelCorpus) -> Flags:
        """Which links point past their sentences."""
        return np.concatenate([self._outside(corpus, lines) for lines in line_runs(self.offsets)])

    def _outside(self, corpus: ParallelCorpus, lines: slice) -> Flags:
        part = self.part(lines)
        sources, targets = (
            np.repeat(np.diff(side.offsets[lines.start : lines.stop + 1]), np.diff(part.offsets))
            for side in (corpus.source, corpus.target)
        )
        return (part.source >= sources) | (part.target >= targets) | (part.source < 0) | (part.target < 0)

    def check(self, corpus: ParallelCorpus) -> None:
        """Refuse links that do not fit the tokens of `corpus`."""
        require_equal_lengths([("the corpus", len(corpus)), (self.origin, len(self))])
        for lines in line_runs(self.offsets):
            if (outside := self._outside(corpus, lines)).any():
                at = self.offsets[lines.start] + outside.argmax()
                row = int(self.offsets.searchsorted(at, "right")) - 1
                raise line_error(
                    self.origin,
                    row + 1,
                    f"link {self.source[at]}-{self.target[at]} is outside a pair of "
                    f"{len(corpus.source[row])} and {len(corpus.target[row])} tokens; "
                    "links count tokens from 0, source first",
                )


class LinkColumns:
    """Links that are gathered a run of lines at a time, on disk if there are many."""

    def __init__(self) -> None:
        self._source, self._target, self._offsets = Column(np.int32), Column(np.int32), Column(np.int64)
        self._offsets.append(np.zeros(1, np.int64))

    def append(self, part: Links) -> None:
        self._offsets.append(part.offsets[1:] + len(self._source))
        self._source.append(part.source)
        self._target.append(part.target)

    def finish(self) -> Links:
        return Links(self._source.finish(), self._target.finish(), self._offsets.finish())


def read_links(path: FilePath, *, encoding: str = "utf-8") -> Links:
    return parse_links(enumerate(read_lines(path, encoding), 1), path)


def parse_links(numbered_lines: Iterable[tuple[int, str]], path: FilePath) -> Links:
    lines = []
    for number, line in numbered_lines:
        lines.append(line)
        if not _LINE.fullmatch(line):
            found = next((item for item in line.split(" ") if not _LINE.fullmatch(item)), line)
            raise line_error(path, number, f"expected links such as 0-0 2-1, found {found[:40]!r}")
    offsets = offsets_of([line.count("-") for line in lines])
    flat = np.fromstring(" ".join(lines).replace("-", " "), np.int32, 2 * offsets[-1], sep=" ")
    return replace(Links.from_unsorted(flat[0::2], flat[1::2], offsets), origin=str(path))


def require_links(value: object) -> None:
    if not isinstance(value, Links):
        raise InputError(
            f"links must be Links, not a {type(value).__name__}; use read_links or Links.from_pairs"
        )
