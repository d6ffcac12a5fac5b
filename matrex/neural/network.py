"""What the trainer, the search and the rescorer ask of a network."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from matrex.neural.dropout import Dropout
from matrex.neural.photos.attention import PhotoAttention, View
from matrex.neural.subwords import PAD


@dataclass(frozen=True)
class Grouping:
    """Which sentence each row of the decoder translates, so that rows can share one encoding of it."""

    sentences: int
    width: int  # The most rows that a sentence has.
    slots: Tensor | None = None  # sentence * width + rank, for each row; None if every slot is filled.

    def spread(self, rows: Tensor) -> Tensor:
        """(rows, size) to (sentences, width, size)."""
        if self.slots is not None:
            rows = rows.new_zeros(self.sentences * self.width, rows.shape[1]).index_copy_(0, self.slots, rows)
        return rows.view(self.sentences, self.width, -1)

    def collect(self, spread: Tensor) -> Tensor:
        rows = spread.flatten(0, 1)
        return rows if self.slots is None else rows.index_select(0, self.slots)


@dataclass
class DecoderState:
    """What a decoder keeps between steps. It starts with one row for each sentence."""

    per_sentence: list[Tensor]
    per_row: list[Tensor]
    view: View | None = None
    position: int = 0

    def keep_rows(self, rows: Tensor) -> None:
        self.per_row = [values.index_select(0, rows) for values in self.per_row]

    def keep_sentences(self, sentences: Tensor) -> None:
        self.per_sentence = [values.index_select(0, sentences) for values in self.per_sentence]
        self.view = self.view and View(*(values.index_select(0, sentences) for values in self.view))


class Network(nn.Module, ABC):
    """An encoder and a decoder. One table embeds both languages, and its first rows score the output."""

    def __init__(self, width: int, ids: int, output_ids: int) -> None:
        super().__init__()
        self.embeddings = nn.Parameter(torch.randn(ids, width) * width**-0.5)
        self.output_ids = output_ids
        self.dropout = Dropout()
        self.photo_attention: PhotoAttention | None = None

    @abstractmethod
    def forward(self, source: Tensor, previous: Tensor, view: View | None = None) -> Tensor:
        """The vector that predicts each target id from the `previous` ones: (sentences, length, width)."""

    @abstractmethod
    def start(self, source: Tensor, view: View | None = None) -> DecoderState:
        """Encode padded ids: (sentences, length). Without a `view`, no sentence has a photo."""

    @abstractmethod
    def step(self, state: DecoderState, previous: Tensor, grouping: Grouping) -> Tensor:
        """Advance each row by one id, and return the vector that predicts its next: (rows, width)."""

    @property
    def device(self) -> torch.device:
        return self.embeddings.device

    @property
    def output_weights(self) -> Tensor:
        return self.embeddings[: self.output_ids]

    def embed(self, ids: Tensor) -> Tensor:
        return nn.functional.embedding(ids, self.embeddings) * self.embeddings.shape[1] ** 0.5

    def log_probabilities(self, vectors: Tensor) -> Tensor:
        return nn.functional.linear(vectors, self.output_weights).log_softmax(-1)

    def padding_bias(self, source: Tensor) -> Tensor:
        """Added to attention scores, it hides padding: (sentences, 1, length)."""
        return self.embeddings.new_zeros(source.shape).masked_fill_(source == PAD, -torch.inf)[:, None]
