"""Batch k-best MIRA (Cherry and Foster 2012).

One departure: a hypothesis' gain is its statistics times the metric's gradient at the corpus' current
1-best, instead of its score in a decaying background. That serves any metric, and costs one dot product.
"""

from dataclasses import dataclass

import numpy as np

from decoder_bridge.tuning.pool import Pool, best_of, weigh
from matrex_core.arrays import Doubles, Floats, Offsets
from matrex_core.jit import kernel
from matrex_core.metrics.objectives import Objective

# Wide enough to round off the corner that the brevity penalty has at equal lengths.
_RELATIVE_STEP = 0.01
_GAIN_SCALE = 0.1  # The margin in model score for each point of one sentence's metric.


@dataclass(frozen=True)
class Mira:
    epochs: int = 25
    largest_step: float = 0.002

    def optimize(
        self, pool: Pool, objective: Objective, weights: Doubles, random: np.random.Generator
    ) -> Doubles:
        sentences = len(pool.offsets) - 1
        current, summed, averaged = weights.copy(), np.zeros_like(weights), weights
        scratch = np.stack([pool.scratch()] * 3)
        for epoch in range(1, self.epochs + 1):
            gain = _GAIN_SCALE * sentences * _gradient(objective, pool.totals(averaged))
            _run_epoch(pool, random.permutation(sentences), gain, self.largest_step, current, summed, scratch)
            averaged = summed / (epoch * sentences)
        return averaged


def _gradient(objective: Objective, totals: Doubles) -> Doubles:
    steps = np.maximum(totals * _RELATIVE_STEP, 0.5)
    return (objective.score(totals + np.diag(steps)) - objective.score(totals - np.diag(steps))) / (2 * steps)


@kernel
def _run_epoch(
    pool: Pool,
    order: Offsets,
    gain: Doubles,
    largest_step: float,
    weights: Doubles,
    summed: Doubles,
    scratch: Floats,
) -> None:
    scores, gains, mixed = scratch[0], scratch[1], scratch[2]
    for sentence in order:
        first, end = pool.offsets[sentence], pool.offsets[sentence + 1]
        weigh(pool.features, weights, first, end, scores)
        weigh(pool.statistics, gain, first, end, gains)
        for at in range(end - first):
            mixed[at] = scores[at] + gains[at]
        hope = best_of(mixed, end - first)
        for at in range(end - first):
            mixed[at] = scores[at] - gains[at]
        fear = best_of(mixed, end - first)
        loss, norm = mixed[fear] - mixed[hope], 0.0
        for feature in range(len(weights)):
            norm += (pool.features[feature, first + hope] - pool.features[feature, first + fear]) ** 2
        step = min(largest_step, loss / norm) if norm > 0 else 0.0
        for feature in range(len(weights)):
            weights[feature] += step * (
                pool.features[feature, first + hope] - pool.features[feature, first + fear]
            )
            summed[feature] += weights[feature]
