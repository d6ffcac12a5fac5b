"""The outer loop of tuning: decode, pool the hypotheses, optimise, and again."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from decoder_bridge.nbest import NBestList
from decoder_bridge.tuning.mert import Mert
from decoder_bridge.tuning.mira import Mira
from decoder_bridge.tuning.pool import Pool
from matrex_core.arrays import Doubles
from matrex_core.metrics.objectives import Objective
from matrex_core.progress import progress


class Optimizer(Protocol):
    def optimize(
        self, pool: Pool, objective: Objective, weights: Doubles, random: np.random.Generator
    ) -> Doubles:
        """Better weights for the pool, starting from `weights`."""
        ...


OPTIMIZERS: dict[str, Optimizer] = {"mira": Mira(), "mert": Mert()}


class Tuned(NamedTuple):
    weights: Doubles
    score: float
    untuned_score: float
    sentences: int


def tune_weights(
    decode: Callable[[Doubles], NBestList],
    weights: Doubles,
    objective: Objective,
    optimizer: Optimizer,
    rounds: int,
    seed: int,
) -> Tuned:
    """The weights that scored best when really decoded. It stops early if decoding finds nothing new."""
    random = np.random.default_rng(seed)
    pool: Pool | None = None
    tried: list[tuple[float, Doubles]] = []
    with progress("Tuning", rounds + 1) as advance:
        for done in range(rounds + 1):
            sentences = len(nbest := decode(weights))
            statistics = objective.statistics(nbest.tokens, nbest.offsets)
            tried.append(
                (float(objective.score(statistics[nbest.offsets[:-1]].sum(axis=0, dtype=float))), weights)
            )
            if done == rounds:
                break
            found = Pool.of(nbest.offsets, nbest.features, statistics)
            earlier, pool = pool and pool.size, pool.merge(found) if pool else found
            del nbest, statistics, found
            if earlier == pool.size:
                break
            weights = optimizer.optimize(pool, objective, weights, random)
            pool = pool.set_aside()
            advance(1)
    score, best = max(tried, key=lambda attempt: attempt[0])
    return Tuned(best, score, tried[0][0], sentences)
