"""Link probabilities from the vectors of a multilingual encoder (Jalili Sabet et al. 2020; Dou and Neubig
2021)."""

import numpy as np

from matrex_core.encoders import Encoder, Pieces  # isort: skip  # It says so if the extra is missing.

import torch

from alignment.pieces import cut_long_pairs
from matrex_core.arrays import Array, Offsets, offsets_of
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.weighted_links import WeightedLinks
from matrex_core.device import mixed_precision, torch_threads
from matrex_core.parallel import shards
from matrex_core.progress import progress
from matrex_core.text.marks import without_marks

_TEMPERATURE = 0.06
_LEAST = 0.02
_LONGEST_PIECE = 1_024
_BATCH_PIECES = {"cpu": 2_000, "cuda": 30_000}


def similar_words(encoder: Encoder, corpus: ParallelCorpus) -> WeightedLinks:
    """Two pieces get the geometric mean of the softmaxes of their cosine over either sentence; two words,
    the most that any two of their pieces get."""
    pieces = [encoder.pieces(side.map_words(without_marks)) for side in (corpus.source, corpus.target)]
    *offsets, _ = cut_long_pairs(corpus.source.offsets, corpus.target.offsets, _LONGEST_PIECE)
    sizes = np.stack([np.diff(own.starts[bounds]) for own, bounds in zip(pieces, offsets, strict=True)])
    rows = np.flatnonzero(sizes.all(axis=0))
    rows = rows[np.argsort(sizes[:, rows].max(axis=0), kind="stable")]
    device, parts = encoder.network.device, []
    with (
        progress("Encoding", len(rows)) as advance,
        torch_threads(),
        torch.no_grad(),
        mixed_precision(device),
    ):
        for batch in shards(offsets_of(sizes[:, rows].max(axis=0)), _BATCH_PIECES[device.type]):
            parts.append(_compare(encoder, pieces, offsets, rows[batch.start : batch.stop]))
            advance(len(batch))
    return WeightedLinks.between_tokens(parts, corpus)


def _compare(
    encoder: Encoder, pieces: list[Pieces], offsets: list[Offsets], rows: Offsets
) -> tuple[Array, ...]:
    vectors, padding, firsts = [], [], []
    for own, bounds in zip(pieces, offsets, strict=True):
        starts = own.starts[bounds[rows]]
        lengths = own.starts[bounds[rows + 1]] - starts
        vectors.append(
            torch.nn.functional.normalize(encoder.read_long(own.ids, starts, lengths).float(), dim=2)
        )
        padding.append(torch.from_numpy(np.arange(lengths.max()) >= lengths[:, None]).to(vectors[0].device))
        firsts.append(starts)
    with torch.autocast(vectors[0].device.type, enabled=False):
        scores = vectors[0] @ vectors[1].mT / _TEMPERATURE
    outside = padding[0][:, :, None] | padding[1][:, None, :]
    scores.masked_fill_(outside, -1e4)
    both = (scores.softmax(dim=1) * scores.softmax(dim=2)).sqrt().masked_fill_(outside, 0)
    row, *places = (both > _LEAST).nonzero().cpu().numpy().T
    weights = both[both > _LEAST].cpu().numpy()
    source, target = (
        np.searchsorted(own.starts, first[row] + place, "right") - 1
        for own, first, place in zip(pieces, firsts, places, strict=True)
    )
    order = np.argsort(-weights)
    best = order[np.unique((target << 32 | source)[order], return_index=True)[1]]
    return source[best], target[best], weights[best]
