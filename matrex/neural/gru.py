"""The attentive bidirectional GRU of Calixto et al. 2017, with the two-cell decoder of their companion paper.

Given photos, it is their doubly-attentive model. Unlike theirs, it shares its embeddings
with the output layer and is trained with Adam.
"""

import torch
from torch import Tensor, nn

from matrex.neural.network import DecoderState, Grouping, Network
from matrex.neural.photos.attention import PhotoAttention, PhotoSize, View
from matrex.neural.settings import Architecture
from matrex.neural.subwords import PAD


class AttentiveGru(Network):
    def __init__(self, size: Architecture, ids: int, output_ids: int, photo: PhotoSize | None = None) -> None:
        super().__init__(size.width, ids, output_ids)
        self.rightward = _cell(size.width, size.hidden)
        self.leftward = _cell(size.width, size.hidden)
        self.first_state = nn.Linear(2 * size.hidden, size.hidden)
        self.read_word = _cell(size.width, size.hidden)
        self.attention = _AdditiveAttention(size.hidden, 2 * size.hidden)
        context = 2 * size.hidden + (photo.width if photo else 0)
        self.read_context = _cell(context, size.hidden)
        self.readout = nn.Linear(size.hidden + context + size.width, size.width)
        self.photo_attention = photo and PhotoAttention(photo, size.hidden, self.dropout)

    def forward(self, source: Tensor, previous: Tensor, view: View | None = None) -> Tensor:
        state, grouping = self.start(source, view), Grouping(len(source), 1)
        words = self._embed_steps(previous)
        steps = [self._advance(state, word, grouping) for word in words.unbind(1)]
        return self._read_out(torch.stack(steps, 1), words)

    def start(self, source: Tensor, view: View | None = None) -> DecoderState:
        steps = list(zip(self._embed_steps(source).unbind(1), (source != PAD).T[..., None], strict=True))
        rightward, leftward = _scan(self.rightward, steps), _scan(self.leftward, steps[::-1])[::-1]
        annotations = self._drop_steps(torch.cat([torch.stack(rightward, 1), torch.stack(leftward, 1)], 2))
        first = self.first_state(torch.cat([rightward[-1], leftward[0]], 1)).tanh()
        return DecoderState(
            [self.attention.key(annotations), annotations, self.padding_bias(source)], [first], view
        )

    def step(self, state: DecoderState, previous: Tensor, grouping: Grouping) -> Tensor:
        word = self.embed(previous)
        return self._read_out(self._advance(state, word, grouping), word)

    def _advance(self, state: DecoderState, word: Tensor, grouping: Grouping) -> Tensor:
        """The decoder's next state, beside the context that it read."""
        proposal = self.read_word(word, state.per_row[0])
        context = self.attention(proposal, grouping, *state.per_sentence)
        if self.photo_attention:
            seen = self.photo_attention(
                grouping.spread(proposal), grouping.spread(state.per_row[0]), state.view
            )
            context = torch.cat([context, grouping.collect(seen)], 1)
        state.per_row = [self.read_context(context, proposal)]
        return torch.cat([state.per_row[0], context], 1)

    def _read_out(self, advanced: Tensor, words: Tensor) -> Tensor:
        return self.dropout(self.readout(torch.cat([self.dropout(advanced), words], -1)).tanh())

    def _embed_steps(self, ids: Tensor) -> Tensor:
        return self._drop_steps(self.embed(ids))

    def _drop_steps(self, sequence: Tensor) -> Tensor:
        """Dropout with one mask for all of a sentence's steps."""
        return sequence * self.dropout(sequence.new_ones(len(sequence), 1, sequence.shape[2]))


class _AdditiveAttention(nn.Module):
    def __init__(self, query_size: int, value_size: int) -> None:
        super().__init__()
        self.query = nn.Linear(query_size, query_size, bias=False)
        self.key = nn.Linear(value_size, query_size)
        self.score = nn.Linear(query_size, 1, bias=False)

    def forward(self, rows: Tensor, grouping: Grouping, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
        queries = grouping.spread(self.query(rows))
        scores = self.score((queries[:, :, None] + keys[:, None]).tanh_())[..., 0]
        return grouping.collect((scores + bias).softmax(-1) @ values)


def _cell(inputs: int, hidden: int) -> nn.GRUCell:
    cell = nn.GRUCell(inputs, hidden)
    for gate in cell.weight_hh.detach().chunk(3):
        nn.init.orthogonal_(gate)
    return cell


def _scan(cell: nn.GRUCell, steps: list[tuple[Tensor, Tensor]]) -> list[Tensor]:
    """The state after each step. Padding leaves it as it was."""
    states = [cell.weight_hh.new_zeros(len(steps[0][0]), cell.hidden_size)]
    for word, present in steps:
        states.append(torch.where(present, cell(word, states[-1]), states[-1]))
    return states[1:]
