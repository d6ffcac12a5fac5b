"""Minimum error rate training (Och 2003): exact line searches along axes and random directions."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import int64

from decoder_bridge.tuning.pool import Pool, weigh
from matrex_core.arrays import Doubles, Floats
from matrex_core.jit import kernel
from matrex_core.metrics.objectives import Objective
from matrex_core.parallel import parallel_map

_REACH = 1.0  # How far a line search looks either way, from weights whose sizes sum to one.
_LEAST_GAIN = 0.01


class _Changes(NamedTuple):
    """Where along a line some sentence's best hypothesis changes, and how that changes the statistics."""

    positions: Doubles
    differences: Floats
    totals: Doubles  # At the line's start.


@dataclass(frozen=True)
class Mert:
    restarts: int = 4
    random_directions: int = 10

    def optimize(
        self, pool: Pool, objective: Objective, weights: Doubles, random: np.random.Generator
    ) -> Doubles:
        size = np.abs(weights).sum() or 1.0

        def climb(restart: tuple[int, np.random.Generator]) -> tuple[float, Doubles]:
            number, own = restart
            point = weights / size + (own.normal(0, 0.5 / len(weights), len(weights)) if number else 0)
            return self._climb(pool, objective, point, own)

        found = parallel_map(climb, enumerate(random.spawn(self.restarts)))
        return max(found, key=lambda result: result[0])[1] * size

    def _climb(
        self, pool: Pool, objective: Objective, point: Doubles, random: np.random.Generator
    ) -> tuple[float, Doubles]:
        score, earlier = float(objective.score(pool.totals(point))), -np.inf
        while score > earlier + _LEAST_GAIN:
            earlier = score
            slanted = random.normal(0, 1 / len(point), (self.random_directions, len(point)))
            for direction in (*np.eye(len(point)), *slanted):
                reached, step = line_search(pool, objective, point, direction)
                if reached > score:
                    score, point = reached, point + step * direction
                    point /= np.abs(point).sum()
        return score, point


def line_search(pool: Pool, objective: Objective, point: Doubles, direction: Doubles) -> tuple[float, float]:
    """The best score along point + step * direction, and the middle of the steps that reach it."""
    width = len(pool.statistics)
    changes = _Changes(np.empty(pool.size), np.empty((pool.size, width), np.float32), np.zeros(width))
    count = _envelopes(pool, point, direction, np.stack([pool.scratch()] * 2), changes)
    order = np.argsort(changes.positions[:count], kind="stable")
    scores = objective.score(np.vstack([changes.totals, changes.differences[order]]).cumsum(axis=0))
    bounds = np.concatenate([[-_REACH], changes.positions[order], [_REACH]])
    scores[np.diff(bounds) < 1e-6] = -np.inf  # Narrower than the rounding of the scores.
    best = scores.argmax()
    return float(scores[best]), float(bounds[best : best + 2].mean())


@kernel
def _envelopes(pool: Pool, point: Doubles, direction: Doubles, scratch: Floats, out: _Changes) -> int:
    """Follow each sentence's best hypothesis along the line. Few ever lead, so this beats sorting."""
    heights, slopes, count = scratch[0], scratch[1], int64(0)
    for sentence in range(len(pool.offsets) - 1):
        first, end = pool.offsets[sentence], pool.offsets[sentence + 1]
        weigh(pool.features, point, first, end, heights)
        weigh(pool.features, direction, first, end, slopes)
        leader = 0
        for at in range(end - first):
            if heights[at] - _REACH * slopes[at] > heights[leader] - _REACH * slopes[leader]:
                leader = at
        for statistic in range(len(out.totals)):
            out.totals[statistic] += pool.statistics[statistic, first + leader]
        position = -_REACH
        while True:
            successor, crossing = -1, _REACH
            height, slope = float(heights[leader]), float(slopes[leader])
            for at in range(end - first):
                if height - heights[at] < crossing * (slopes[at] - slope) and slopes[at] > slope:
                    successor, crossing = at, (height - heights[at]) / (slopes[at] - slope)
            if successor < 0:
                break
            out.positions[count] = position = max(position, crossing)
            for statistic in range(len(out.totals)):
                values = pool.statistics[statistic]
                out.differences[count, statistic] = values[first + successor] - values[first + leader]
            leader, count = successor, count + 1
    return count
