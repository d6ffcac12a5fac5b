"""The Transformer (Vaswani et al. 2017), normalised before each block (Nguyen and Salazar 2019).

Those normalisations have no gain or bias: the linear maps that follow them need none.
Queries, keys and values are (sentences, heads, length, width / heads).
"""

from collections.abc import Iterable
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from matrex.neural.network import DecoderState, Grouping, Network
from matrex.neural.photos.attention import PhotoAttention, PhotoSize, View
from matrex.neural.settings import Architecture


class Transformer(Network):
    def __init__(self, size: Architecture, ids: int, output_ids: int, photo: PhotoSize | None = None) -> None:
        super().__init__(size.width, ids, output_ids)
        self.encoder = cast(list[_Layer], nn.ModuleList(_Layer(size) for _ in range(size.layers)))
        self.decoder = cast(list[_Layer], nn.ModuleList(_Layer(size) for _ in range(size.layers)))
        self.readers = cast(list[_Reader], nn.ModuleList(_Reader(size) for _ in range(size.layers)))
        self.output_norm = nn.LayerNorm(size.width)
        if photo:
            self.photo_attention = PhotoAttention(photo, size.width, self.dropout)
            self.photo_output = nn.Linear(photo.width, size.width, bias=False)

    def forward(self, source: Tensor, previous: Tensor, view: View | None = None) -> Tensor:
        encoded = self.start(source)
        states = self._embed_from(0, previous)
        future = states.new_full((previous.shape[1],) * 2, -torch.inf).triu(1)
        for layer, reader, memory in self._decoder_layers(encoded):
            states = states + self.dropout(layer.attend(layer.project(states), future))
            states = states + self.dropout(reader.output(reader.attend(reader.ask(states), *memory)))
            if view and self._looks(layer):
                states = states + self.dropout(self._look(states, view))
            states = states + self.dropout(layer.feed_forward(states))
        return self.output_norm(states)

    def start(self, source: Tensor, view: View | None = None) -> DecoderState:
        padding = self.padding_bias(source)[:, None]
        states = self._embed_from(0, source)
        for layer in self.encoder:
            states = states + self.dropout(layer.attend(layer.project(states), padding))
            states = states + self.dropout(layer.feed_forward(states))
        states = _normalise(states)
        return DecoderState(
            [padding, *(part for reader in self.readers for part in reader.index(states))], [], view
        )

    def step(self, state: DecoderState, previous: Tensor, grouping: Grouping) -> Tensor:
        states = self._embed_from(state.position, previous[:, None])
        past, state.per_row = iter(state.per_row), []
        for layer, reader, memory in self._decoder_layers(state):
            queries, keys, values = layer.project(states)
            if state.position:
                keys, values = torch.cat([next(past), keys], 2), torch.cat([next(past), values], 2)
            state.per_row += [keys, values]
            states += layer.attend([queries, keys, values], None)
            read = reader.attend(grouping.spread(reader.ask(states)[:, 0]), *memory)
            states += reader.output(grouping.collect(read))[:, None]
            if state.view and self._looks(layer):
                states += grouping.collect(self._look(grouping.spread(states[:, 0]), state.view))[:, None]
            states += layer.feed_forward(states)
        state.position += 1
        return self.output_norm(states[:, 0])

    def _looks(self, layer: "_Layer") -> bool:
        """One layer does, since looking costs as much as all the rest of it."""
        return layer is self.decoder[len(self.decoder) // 2]

    def _look(self, states: Tensor, view: View) -> Tensor:
        assert self.photo_attention
        states = _normalise(states)
        return self.photo_output(self.photo_attention(states, states, view))

    def _decoder_layers(self, state: DecoderState) -> Iterable[tuple["_Layer", "_Reader", list[Tensor]]]:
        padding, *parts = state.per_sentence
        memories = ([*parts[at : at + 2], padding] for at in range(0, len(parts), 2))
        return zip(self.decoder, self.readers, memories, strict=True)

    def _embed_from(self, position: int, ids: Tensor) -> Tensor:
        half = self.embeddings.shape[1] // 2
        rates = 10_000 ** (torch.arange(half, device=ids.device) / -half)
        angles = torch.arange(position, position + ids.shape[1], device=ids.device)[:, None] * rates
        positions = torch.cat([angles.sin(), angles.cos()], 1).to(self.embeddings.dtype)
        return self.dropout(self.embed(ids) + positions)


class _Layer(nn.Module):
    """Attention within a sentence, and the feed-forward block."""

    def __init__(self, size: Architecture) -> None:
        super().__init__()
        self.heads = size.heads
        self.projection = nn.Linear(size.width, 3 * size.width, bias=False)
        self.output = nn.Linear(size.width, size.width, bias=False)
        self.widen = nn.Linear(size.width, size.hidden, bias=False)
        self.narrow = nn.Linear(size.hidden, size.width, bias=False)

    def project(self, states: Tensor) -> list[Tensor]:
        return _split_heads(self.projection(_normalise(states)), 3, self.heads)

    def attend(self, projected: list[Tensor], bias: Tensor | None) -> Tensor:
        queries, keys, values = projected
        return self.output(_attention(queries, keys, values, bias))

    def feed_forward(self, states: Tensor) -> Tensor:
        return self.narrow(self.widen(_normalise(states)).relu())


class _Reader(nn.Module):
    """A decoder layer's attention over a sequence that stays the same at every step."""

    def __init__(self, size: Architecture) -> None:
        super().__init__()
        self.heads = size.heads
        self.query = nn.Linear(size.width, size.width, bias=False)
        self.projection = nn.Linear(size.width, 2 * size.width, bias=False)
        self.output = nn.Linear(size.width, size.width, bias=False)

    def index(self, sequence: Tensor) -> list[Tensor]:
        return _split_heads(self.projection(sequence), 2, self.heads)

    def ask(self, states: Tensor) -> Tensor:
        return self.query(_normalise(states))

    def attend(self, asked: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
        return _attention(asked.unflatten(2, (self.heads, -1)).transpose(1, 2), keys, values, bias)


def _normalise(states: Tensor) -> Tensor:
    return functional.layer_norm(states, states.shape[-1:])


def _split_heads(projected: Tensor, parts: int, heads: int) -> list[Tensor]:
    split = [part.transpose(1, 2) for part in projected.unflatten(2, (parts, heads, -1)).unbind(2)]
    return split if projected.is_cuda else [part.contiguous() for part in split]


def _attention(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None) -> Tensor:
    """(sentences, length, width), the heads side by side."""
    if queries.is_cuda:
        read = functional.scaled_dot_product_attention(queries, keys, values, bias)
    else:  # At the length of a sentence, the CPU's fused bfloat16 kernel takes ten times as long as this.
        scores, scale = queries @ keys.mT, queries.shape[-1] ** -0.5
        read = (scores * scale if bias is None else torch.add(bias, scores, alpha=scale)).softmax(-1) @ values
    return read.transpose(1, 2).flatten(2)
