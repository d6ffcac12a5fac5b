"""Sentences as piece ids, and batches of them by token count."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from matrex.neural.photos.sight import Features
from matrex.neural.subwords import END, PAD
from matrex_core.arrays import Array, Flags, Ids, Offsets, gather_rows
from matrex_core.photos.layer import NO_PHOTO

HIDDEN_PHOTOS = 0.2  # The share that each epoch goes without, so that the network can translate text alone.


@dataclass(frozen=True, eq=False)
class Pieces:
    """Sentence i is ids[offsets[i]:offsets[i + 1]]. END is left out until they are padded."""

    ids: Ids
    offsets: Offsets

    @classmethod
    def of(cls, sentences: Iterable[Sequence[int]]) -> Self:
        ids, offsets = array("i"), [0]
        for sentence in sentences:
            ids.extend(sentence)
            offsets.append(len(ids))
        return cls(np.array(ids, np.int32), np.array(offsets, np.int64))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Offsets:
        """With END."""
        return np.diff(self.offsets) + 1

    def select(self, rows: Array) -> "Pieces":
        indices, offsets = gather_rows(self.offsets, rows)
        return Pieces(self.ids[indices], offsets)

    def padded(self, width: int | None = None) -> Offsets:
        ends = self.lengths - 1
        table = np.full((len(self), width or ends.max() + 1), PAD, np.int64)
        table[np.arange(table.shape[1]) < ends[:, None]] = self.ids
        table[np.arange(len(self)), ends] = END
        return table


class Batch(NamedTuple):
    source: Offsets  # (sentences, length)
    target: Offsets
    photos: Tensor | None = None  # Valid until the next batch is made: (first sentences, regions, channels)


class TrainingBatches:
    """Pairs of similar length, in few distinct shapes: kernels and CUDA graphs are built for each shape."""

    def __init__(
        self,
        source: Pieces,
        target: Pieces,
        tokens: int,
        *,
        coarse: bool,
        photos: Features | None = None,
        precision: torch.dtype = torch.float32,
    ) -> None:
        self._sides, self._photos, self._coarse = (source, target), photos, coarse
        longer = np.maximum(source.lengths, target.lengths)
        widths = [8]
        while widths[-1] < longer.max():
            widths.append(widths[-1] + (8 * (1 + widths[-1] // 32) if coarse else 1 + widths[-1] // 20))
        self._shape_of = np.searchsorted(widths, longer)
        self._rows = np.maximum(tokens // np.array(widths), 1)
        self._widths = np.zeros((2, len(widths)), np.int64)
        for side_widths, side in zip(self._widths, self._sides, strict=True):
            np.maximum.at(side_widths, self._shape_of, side.lengths)
        self._widths = np.maximum.accumulate(self._widths, axis=1)
        if coarse:
            self._widths += -self._widths % 8
        # One place for all batches' photos: fresh memory of that size costs more than filling it.
        self._features = torch.empty(self._rows.max(), *(photos.shape if photos else [0]), dtype=precision)
        self._starts = [0]
        descending = np.sort(self._shape_of)[::-1]
        while (start := self._starts[-1] + self._rows[descending[self._starts[-1]]]) < len(descending):
            self._starts.append(start)

    def __len__(self) -> int:
        return len(self._starts)

    def stream(self, seed: int, first: int, stride: int) -> Iterator[Batch]:
        """Every `stride`-th batch from the `first`, through epoch after epoch."""
        while True:
            epoch, at = divmod(first, len(self))
            random = np.random.default_rng([seed, epoch])
            order = np.argsort(random.random(len(self._shape_of)) - self._shape_of)
            starts, hidden = random.permutation(self._starts), random.random(len(order)) < HIDDEN_PHOTOS
            for start in starts[at::stride]:
                yield self._batch(order[start:], hidden)
                first += stride

    def _batch(self, longest_first: Array, hidden: Flags) -> Batch:
        shape = self._shape_of[longest_first[0]]
        rows = longest_first[: self._rows[shape]]
        widths = self._widths[:, shape]
        if self._photos is not None:  # Sentences without a photo go last, where they cost nothing.
            index = np.where(hidden[rows], NO_PHOTO, self._photos.index[rows])
            order = np.argsort(index == NO_PHOTO, kind="stable")
            seeing = len(rows) if self._coarse else 8 * (np.count_nonzero(index != NO_PHOTO) // 8 + 1)
            rows, index = rows[order], index[order][:seeing]
        source, target = (
            side.select(rows).padded(width) for side, width in zip(self._sides, widths, strict=True)
        )
        if self._photos is None:
            return Batch(source, target)
        return Batch(source, target, self._photos.read(index, self._features))


def by_length(lengths: Array, costs: Array, budget: int) -> list[Array]:
    """Rows of similar length, in batches whose `costs` come to about `budget`."""
    order = np.argsort(-lengths, kind="stable")
    batch_of = (np.cumsum(costs[order]) - costs[order]) // budget
    return np.split(order, np.flatnonzero(np.diff(batch_of)) + 1) if len(order) else []
