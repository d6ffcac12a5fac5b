"""A linear SVM over candidate links, with its settings chosen by cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from alignment.syntax.features import COLUMNS, Candidates
from matrex_core.arrays import Array, Doubles, Flags, Floats, join_offsets
from matrex_core.jit import kernel
from matrex_core.parallel import parallel_map

_FOLDS = 3
_COSTS = 0.01, 0.04, 0.16


@dataclass(frozen=True, eq=False)
class Classifier:
    weights: Floats  # Scaled, so that their sum is the log odds of a link, less `offset`.
    offset: float
    threshold: float  # Of the probability.

    @classmethod
    def train(
        cls, parts: Sequence[Candidates], sure: Flags, possible: Flags, lines: Array, wanted: int
    ) -> Self:
        """`wanted` counts the sure links, candidates or not. Links that are only possible teach nothing."""
        from scipy.sparse import csr_array
        from sklearn.linear_model import LogisticRegression
        from threadpoolctl import threadpool_limits

        used, columns = np.unique(np.concatenate([part.columns for part in parts]), return_inverse=True)
        values, offsets = (
            np.concatenate([part.values for part in parts]),
            join_offsets([part.offsets for part in parts]),
        )
        matrix = csr_array((values.astype(np.float64), columns.astype(np.int32), offsets.astype(np.int32)))
        clear, folds = sure | ~possible, lines % _FOLDS

        def held_out_scores(cost: float) -> Doubles:
            scores = np.zeros(len(sure))
            for fold in range(_FOLDS):
                seen = clear & (folds != fold)
                scores[folds == fold] = matrix[folds == fold] @ _svm(matrix[seen], sure[seen], cost)
            return scores

        with threadpool_limits(1):  # On a busy machine, BLAS threads wait for each other at every step.
            trials = list(parallel_map(held_out_scores, _COSTS))
            cuts = [_best_cut(scores, sure, possible, wanted) for scores in trials]
            best = min(range(len(_COSTS)), key=cuts.__getitem__)
            platt = LogisticRegression().fit(trials[best][clear, None], sure[clear])
            weights = np.zeros(COLUMNS, np.float32)
            weights[used] = platt.coef_[0, 0] * _svm(matrix[clear], sure[clear], _COSTS[best])
        return cls(weights, float(platt.intercept_[0]), float(platt.predict_proba([[cuts[best][1]]])[0, 1]))

    def probabilities(self, candidates: Candidates) -> Floats:
        odds = np.empty(len(candidates.source), np.float32)
        _sum_weights(candidates, self.weights, odds)
        return (1 + np.tanh((odds + np.float32(self.offset)) / 2)) / 2


def _svm(matrix: Any, labels: Flags, cost: float) -> Doubles:
    from sklearn.svm import LinearSVC

    # The primal solver draws no random numbers, so threads do not change what it finds.
    return LinearSVC(C=cost, dual=False, fit_intercept=False, tol=1e-3).fit(matrix, labels).coef_[0]


def _best_cut(scores: Doubles, sure: Flags, possible: Flags, wanted: int) -> tuple[float, float]:
    """The lowest alignment error that a threshold gives, and that threshold."""
    order = np.argsort(-scores, kind="stable")
    errors = 1 - (sure[order].cumsum() + possible[order].cumsum()) / (np.arange(1, len(order) + 1) + wanted)
    best = errors.argmin()
    return float(errors[best]), float(scores[order[best : best + 2]].mean())


@kernel
def _sum_weights(candidates: Candidates, weights: Floats, out: Floats) -> None:
    for row in range(len(out)):
        total = 0.0
        for at in range(candidates.offsets[row], candidates.offsets[row + 1]):
            total += weights[candidates.columns[at]] * candidates.values[at]
        out[row] = total
