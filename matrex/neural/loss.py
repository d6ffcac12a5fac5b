"""The output layer, its loss and their gradients in one pass."""

from typing import NamedTuple

import torch
from torch import Tensor

from matrex.neural.subwords import PAD

# Logits are made a chunk of rows at a time: few enough to stay in a CPU's cache, or to fit a GPU.
_CHUNK_LOGITS = {"cpu": 1 << 21, "cuda": 1 << 27}


class OutputGradients(NamedTuple):
    cross_entropy: Tensor  # Summed over tokens, without smoothing. Only reported.
    vectors: Tensor
    weights: Tensor


@torch.no_grad()
def output_gradients(
    vectors: Tensor, weights: Tensor, targets: Tensor, smoothing: float, consistency: float
) -> OutputGradients:
    """Differentiate label-smoothed cross-entropy, summed over tokens, by hand.

    `vectors` is (passes, tokens, width). Two passes over the same tokens, under different dropout, add
    `consistency` * (KL(p, q) + KL(q, p)) for their predictions p and q: R-Drop (Liang et al. 2021).
    """
    passes, _, width = vectors.shape
    present = (targets != PAD)[:, None]
    vectors = vectors * present
    chunk = max(64, _CHUNK_LOGITS[vectors.device.type] // (passes * len(weights)) // 64 * 64)
    # Smoothing takes the same amount off every logit's gradient, so it needs no pass over the logits.
    by_weights = (-smoothing / len(weights) * vectors.sum((0, 1), dtype=torch.float32)).repeat(
        len(weights), 1
    )
    by_vectors, likelihoods = [], []
    for rows, wanted in zip(vectors.split(chunk, 1), targets.split(chunk), strict=True):
        rows, wanted = rows.reshape(-1, width), wanted.repeat(passes)[:, None]
        logits = rows @ weights.T
        by_logits = logits.softmax(1)
        likelihoods.append(by_logits.gather(1, wanted).view(passes, -1, 1))
        if passes == 2:
            _add_consistency(by_logits, logits, consistency)
        by_logits.scatter_(1, wanted, by_logits.gather(1, wanted) - (1 - smoothing))
        by_vectors.append((by_logits @ weights).view(passes, -1, width))
        by_weights += by_logits.T @ rows
    cross_entropy = -(torch.cat(likelihoods, 1).float().clamp(min=1e-30).log() * present).sum() / passes
    return OutputGradients(
        cross_entropy,
        (torch.cat(by_vectors, 1) - smoothing * weights.mean(0)) * present,
        by_weights.to(weights.dtype),
    )


def _add_consistency(probabilities: Tensor, logits: Tensor, weight: float) -> None:
    """By p's logits, both divergences have the gradient p - q + p * (d - E_p[d]); d is logit differences."""
    p, q = probabilities.chunk(2)
    differences = torch.sub(*logits.chunk(2))
    by_p, by_q = p * differences, q * differences
    by_p.addcmul_(p, 1 - by_p.sum(1, keepdim=True)).sub_(q)
    by_q.addcmul_(q, -1 - by_q.sum(1, keepdim=True)).add_(p)
    p.add_(by_p, alpha=weight)
    q.sub_(by_q, alpha=weight)
