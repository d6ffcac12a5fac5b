"""BLEU as a mean over tuning runs, and approximate randomisation between two systems (Clark et al. 2011)."""

import numpy as np
from sacrebleu.metrics import BLEU

from matrex_core.metrics.scores import metric_tokenizer

TRIALS = 10_000


def statistics(runs: list[list[str]], references, tokenized: bool = False) -> np.ndarray:
    """[sentence, run, statistic]"""
    tokenizer = metric_tokenizer(None, references[0], tokenized)
    metric = BLEU(tokenize=tokenizer, force=True, references=[side.lines() for side in references])
    return np.stack([metric._extract_corpus_statistics(run, None) for run in runs], axis=1).astype(float)


def bleu(totals: np.ndarray) -> np.ndarray:
    """From [..., run, statistic], summed over sentences."""
    precision = np.log(totals[..., 2:6].clip(1e-9) / totals[..., 6:10]).mean(axis=-1)
    return 100 * np.exp(precision + np.minimum(1 - totals[..., 1] / totals[..., 0], 0)).mean(axis=-1)


def p_value(first: np.ndarray, second: np.ndarray) -> float:
    swapped = np.random.default_rng(0).random((TRIALS, len(first))) < 0.5
    moved, totals = np.tensordot(swapped, second - first, 1), (first.sum(axis=0), second.sum(axis=0))
    differences = abs(bleu(totals[0] + moved) - bleu(totals[1] - moved))
    return (np.count_nonzero(differences >= abs(bleu(totals[0]) - bleu(totals[1]))) + 1) / (TRIALS + 1)


def cell(system: np.ndarray, baseline: np.ndarray) -> str:
    """BLEU, with a star if it differs from the baseline's at p < 0.05, and two at p < 0.01."""
    p = p_value(system, baseline)
    return f"{bleu(system.sum(axis=0)):.1f}" + r"\*" * (int(p < 0.05) + int(p < 0.01))
