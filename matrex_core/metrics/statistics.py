"""The counts behind a score, sentence by sentence, and the metrics as formulas over many sums of them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from matrex_core.arrays import Doubles
from matrex_core.metrics.line_metric import LineMetric

if TYPE_CHECKING:
    from sacrebleu.metrics.base import Score


@dataclass(frozen=True, eq=False)
class Statistics:
    metric: str  # bleu, chrf or ter.
    values: Doubles  # [sentence, statistic], in sacreBLEU's order.
    signature: str

    def result(self) -> "Score":
        """sacreBLEU's, of the whole corpus."""
        return LineMetric(self.metric).result(self.values.sum(axis=0).tolist())

    def sentence_scores(self) -> Doubles:
        """As sacreBLEU scores single sentences: BLEU is smoothed, and skips orders that a line lacks."""
        if self.metric == "bleu":
            return _bleu(self.values, effective_order=True)
        return scores_of(self.metric, self.values)


def scores_of(metric: str, totals: Doubles) -> Doubles:
    """The corpus score of each sum of statistics, which are the last axis."""
    return {"bleu": _bleu, "chrf": _chrf, "ter": _ter}[metric](totals)


def _bleu(totals: Doubles, effective_order: bool = False) -> Doubles:
    produced, wanted, matches, ngrams = totals[..., 0], totals[..., 1], totals[..., 2:6], totals[..., 6:]
    present = ngrams > 0
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches <= 0, axis=-1))
    precisions = np.divide(smoothed, ngrams, out=np.ones_like(ngrams), where=present)
    logarithm = np.log(precisions).sum(axis=-1) / np.maximum(present.sum(axis=-1), 1)
    brevity = np.minimum(1 - wanted / np.maximum(produced, 1e-9), 0)
    return 100 * np.exp(logarithm + brevity) * ((matches[..., 0] > 0) & (present[..., -1] | effective_order))


def _chrf(totals: Doubles) -> Doubles:
    from matrex_core.metrics.objectives import Chrf  # Numba loads slowly.

    return Chrf.score(np.concatenate([totals[..., 2::3], totals[..., 0::3], totals[..., 1::3]], axis=-1))


def _ter(totals: Doubles) -> Doubles:
    edits, wanted = totals[..., 0], totals[..., 1]
    return 100 * np.where(wanted > 0, edits / np.maximum(wanted, 1e-9), edits > 0)
