"""Tatoeba's language pairs, and systems tuned several times on them."""

from pathlib import Path

import matrex as mx
from matrex.tasks.summary import marks

SEEDS = 1, 2, 3


def read_parts(data: Path, pair: str, source: str, target: str) -> list[mx.ParallelCorpus]:
    """Train, dev and test."""
    folder = data / "tatoeba" / pair
    return [
        mx.read_parallel(next(folder.glob(f"{part}.{source}*")), *sorted(folder.glob(f"{part}.{target}*")))
        for part in ("train", "dev", "test")
    ]


def tuned(train: mx.ParallelCorpus, dev: mx.ParallelCorpus, **options) -> list[mx.Translator]:
    untuned = mx.train(train, tuning=None, **options)
    return [untuned.tune(dev, seed=seed) for seed in SEEDS]


def cells(outputs: dict[str, list[list[str]]], references) -> list[str]:
    """BLEU, with stars against the first."""
    found = mx.compare(outputs, references, metrics=["bleu"]).values()
    return [f"{own['bleu'].score:.1f}{marks(own['bleu'].p)}" for own in found]
