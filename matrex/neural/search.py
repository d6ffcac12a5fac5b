"""Beam search, for any network."""

from typing import NamedTuple

import torch
from torch import Tensor

from matrex.neural.network import Grouping, Network
from matrex.neural.photos.attention import View
from matrex.neural.subwords import END, ID_BLOCK, PAD, PLACEHOLDERS, UNKNOWN

_PLACEHOLDERS = slice(PLACEHOLDERS.start, PLACEHOLDERS.stop)
_LATE_COPY_PENALTY = 3.0  # In nats, for a placeholder that is written only because the sentence must end.


class Found(NamedTuple):
    ids: list[int]  # Without END.
    log_probability: float
    ran_out: bool  # Whether the length limit ended it, not the network.

    @property
    def score(self) -> float:
        return self.log_probability / (len(self.ids) + 1)


class Search(NamedTuple):
    beam: int
    writable: int  # Ids from here on are no target pieces.
    length_ratio: float  # Output stops at so many pieces for each source piece, and ten more.


@torch.inference_mode()
def beam_search(
    network: Network, source: Tensor, search: Search, view: View | None = None
) -> list[list[Found]]:
    """For each padded sentence, its translations by falling log probability per piece.

    Each holds every placeholder of its source exactly once, and no other.
    """
    found: list[list[Found]] = [[] for _ in source]
    state = network.start(source, view)
    placeholders = torch.arange(PLACEHOLDERS.start, PLACEHOLDERS.stop, device=source.device)
    # For each sentence that is still open:
    sentences = torch.arange(len(source), device=source.device)
    limits = ((source != PAD).sum(1) * max(search.length_ratio, 1)).long() + 10
    finished = torch.zeros_like(sentences)
    best = torch.full((len(source),), -torch.inf, device=source.device)
    totals = torch.zeros(len(source), 1, device=source.device)
    # For each of their rows:
    owed = (source[:, :, None] == placeholders).any(1)
    written = torch.full((len(source), 1), END, device=source.device)

    while len(sentences):
        width, length = totals.shape[1], written.shape[1]
        vectors = network.step(state, written[:, -1], Grouping(len(sentences), width))
        scores = network.log_probabilities(vectors)
        scores[:, [PAD, UNKNOWN, END] if length == 1 else [PAD, UNKNOWN]] = -torch.inf
        scores[:, search.writable :] = -torch.inf
        _enforce_copies(scores, owed, limits.repeat_interleave(width) - length)
        totals, rows, ids = _best_extensions(scores, totals, 2 * search.beam)

        ending = (ids == END) & totals.isfinite()
        ending[:, search.beam :] = False
        at = ending.nonzero(as_tuple=True)
        columns = sentences[at[0]], written[rows[at], 1:], totals[at], limits[at[0]] <= length
        for sentence, *fields in zip(*(column.tolist() for column in columns), strict=True):
            found[sentence].append(Found(*fields))
        finished += ending.sum(1)
        best = torch.maximum(best, totals.masked_fill(~ending, -torch.inf).amax(1) / length)

        totals, kept = totals.masked_fill(ids == END, -torch.inf).topk(min(search.beam, totals.shape[1]))
        rows, ids = rows.gather(1, kept), ids.gather(1, kept)
        # A full list is not enough: poor hypotheses may fill it while the best one is still being written.
        hopeful = (finished < search.beam) | (totals[:, 0] / length > best)
        still_open = (hopeful & totals[:, 0].isfinite()).nonzero()[:, 0]
        if len(still_open) < len(sentences):
            state.keep_sentences(still_open)
            sentences, limits, finished, best, totals, rows, ids = (
                values[still_open] for values in (sentences, limits, finished, best, totals, rows, ids)
            )
        rows, ids = rows.flatten(), ids.reshape(-1, 1)
        state.keep_rows(rows)
        written = torch.cat([written[rows], ids], 1)
        owed = owed[rows] & (ids != placeholders)
    return [sorted(hypotheses, key=lambda hypothesis: -hypothesis.score) for hypotheses in found]


def _enforce_copies(scores: Tensor, owed: Tensor, room: Tensor) -> None:
    """Let a row end only when it owes no placeholder, and make it pay and end when it runs out of room."""
    debts = owed.sum(1)
    # Merely forbidding END would make the network ramble on, so its wish to end goes to what is owed.
    copies = torch.maximum(scores[:, _PLACEHOLDERS], scores[:, END, None] - _LATE_COPY_PENALTY)
    scores[:, _PLACEHOLDERS] = copies.masked_fill(~owed, -torch.inf)
    scores[:, END].masked_fill_(debts > 0, -torch.inf)
    scores[(room <= debts).nonzero()[:, 0], PLACEHOLDERS.stop :] = -torch.inf


def _best_extensions(scores: Tensor, totals: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """The total, row and id of each sentence's best extensions, the best first.

    The k best lie within the k blocks of ids with the best maxima, and a maximum is far cheaper than top-k.
    """
    sentences, blocks_in_row = len(totals), scores.shape[1] // ID_BLOCK
    blocks, totals = scores.view(-1, ID_BLOCK), totals.flatten()
    maxima = (blocks.amax(1).view(len(scores), -1) + totals[:, None]).view(sentences, -1)
    chosen = maxima.topk(min(count, maxima.shape[1]), sorted=False).indices
    chosen += torch.arange(sentences, device=scores.device)[:, None] * maxima.shape[1]
    candidates = (blocks[chosen] + totals[chosen // blocks_in_row, None]).flatten(1)
    best, at = candidates.topk(min(count, candidates.shape[1]))
    chosen = chosen.gather(1, at // ID_BLOCK)
    return best, chosen // blocks_in_row, chosen % blocks_in_row * ID_BLOCK + at % ID_BLOCK
