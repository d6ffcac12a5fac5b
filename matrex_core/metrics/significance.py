"""Bootstrap intervals and approximate randomisation over several tuning runs (Clark et al. 2011).

Two departures from MultEval. A trial that ties with the observed difference counts against it, so identical
systems get p = 1. And a sentence changes sides with all of its runs: they mostly agree, so swapping them
one by one would count the same evidence once for each run.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from statistics import fmean

import numpy as np

from matrex_core.arrays import Bytes, Doubles
from matrex_core.corpus.side import Sentences, Side
from matrex_core.errors import InputError, require_choice, require_range
from matrex_core.metrics.scores import METRICS, output_statistics
from matrex_core.metrics.scores import sentence_statistics as sentence_statistics
from matrex_core.metrics.statistics import Statistics as Statistics
from matrex_core.metrics.statistics import scores_of

TRIALS = 10_000
_DRAWS_AT_ONCE = 2**20
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Estimate:
    score: float  # The mean over runs.
    runs: tuple[float, ...]
    low: float  # The 95% bootstrap interval of that mean.
    high: float
    p: float | None  # Against the baseline, which itself has none.
    signature: str

    def __str__(self) -> str:
        runs = f"  runs {' '.join(f'{run:.2f}' for run in self.runs)}" if len(self.runs) > 1 else ""
        p = "" if self.p is None else f"  p = {self.p:.3g}"
        return f"{self.score:.2f} [{self.low:.2f}, {self.high:.2f}]{p}{runs}"


def compare(
    systems: Mapping[str, Sequence[Sentences]],
    references: Iterable[Sentences],
    *,
    baseline: str | None = None,
    language: str | None = None,
    tokenized: bool = False,
    lowercase: bool = False,
    metrics: Iterable[str] = METRICS,
    trials: int = TRIALS,
    seed: int = 1,
) -> dict[str, dict[str, Estimate]]:
    """By system, then metric. Each system is a list of runs; the baseline is the first unless named."""
    runs = _checked_runs(systems)
    baseline = next(iter(runs)) if baseline is None else baseline
    require_choice("system", baseline, runs)
    _check_trials(trials, seed)
    outputs = [run for own in runs.values() for run in own]
    measured = iter(
        output_statistics(
            outputs, references, language=language, tokenized=tokenized, lowercase=lowercase, metrics=metrics
        )
    )
    by_system = {name: list(islice(measured, len(own))) for name, own in runs.items()}
    return {
        name: {
            metric: estimate(
                [run[metric] for run in own],
                None if name == baseline else [run[metric] for run in by_system[baseline]],
                trials,
                seed,
            )
            for metric in own[0]
        }
        for name, own in by_system.items()
    }


def estimate(
    runs: Sequence[Statistics],
    baseline: Sequence[Statistics] | None = None,
    trials: int = TRIALS,
    seed: int = 1,
) -> Estimate:
    """From one metric's `sentence_statistics` of each run of a system, and of the baseline."""
    _check_trials(trials, seed)
    if not runs or (baseline is not None and not baseline):
        raise InputError("a system needs at least one run")
    if len({(run.signature, run.values.shape) for run in (*runs, *(baseline or ()))}) > 1:
        raise InputError("all runs must be scored on the same sentences, by one metric with one signature")
    metric, scores = runs[0].metric, tuple(float(run.result().score) for run in runs)
    values = np.stack([run.values for run in runs], axis=1)  # [sentence, run, statistic]
    resampled = scores_of(metric, _weighted_sums(values, _resamples, trials, seed)).mean(axis=1)
    low, high = np.percentile(resampled, [2.5, 97.5]).tolist()
    p = None
    if baseline is not None:
        theirs = np.mean([run.values for run in baseline], axis=0)
        p = _p_value(metric, values.mean(axis=1), theirs, trials, seed)
    return Estimate(fmean(scores), scores, low, high, p, runs[0].signature)


def _p_value(metric: str, ours: Doubles, theirs: Doubles, trials: int, seed: int) -> float:
    def gap(moved: Doubles | float) -> Doubles:
        first, second = (ours.sum(axis=0) + moved).round(6), (theirs.sum(axis=0) - moved).round(6)
        return np.abs(scores_of(metric, first) - scores_of(metric, second))

    gaps = gap(_weighted_sums(theirs - ours, _swaps, trials, seed))
    return (int(np.count_nonzero(gaps >= gap(0.0) - _ROUNDING)) + 1) / (trials + 1)


def _weighted_sums(values: Doubles, draw: Callable[..., Bytes], trials: int, seed: int) -> Doubles:
    """For each trial, a sum over sentences (the first axis), each taken as often as `draw` says."""
    step = max(_DRAWS_AT_ONCE // len(values), 1)
    blocks = (draw(min(step, trials - at), len(values), (seed, at)) for at in range(0, trials, step))
    return np.concatenate([np.tensordot(block.astype(float), values, 1) for block in blocks])


# Drawing costs more than summing, and every system and metric of a test set takes the same draws.
@lru_cache(maxsize=32)
def _resamples(trials: int, sentences: int, seed: tuple[int, int]) -> Bytes:
    picks = np.random.default_rng(seed).integers(sentences, size=(trials, sentences))
    picks += sentences * np.arange(trials)[:, None]
    return np.bincount(picks.ravel(), minlength=picks.size).astype(np.uint8).reshape(picks.shape)


@lru_cache(maxsize=32)
def _swaps(trials: int, sentences: int, seed: tuple[int, int]) -> Bytes:
    return np.random.default_rng(seed).integers(2, size=(trials, sentences), dtype=bool).view(np.uint8)


def _check_trials(trials: int, seed: int) -> None:
    require_range("trials", trials, 1, 1_000_000)
    require_range("the seed", seed, 0)


def _checked_runs(systems: Mapping[str, Sequence[Sentences]]) -> dict[str, list[Sentences]]:
    if not isinstance(systems, Mapping) or not systems:
        raise InputError("systems must map at least one name to a list of runs")
    checked = {}
    for name, given in systems.items():
        checked[name] = list(given) if isinstance(given, Iterable) and not isinstance(given, Side) else []
        if not checked[name] or any(isinstance(run, str) for run in checked[name]):
            raise InputError(f"system {name!r} must be a list of runs: [translations] if there is one run")
    return checked
