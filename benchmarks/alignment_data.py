"""The gold-aligned test sets, each at the start of the text that an aligner may learn from."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

import matrex as mx

XL_WA = "es", "it", "nl", "ru", "hu"


class GoldSet(NamedTuple):
    corpus: mx.ParallelCorpus
    gold: mx.GoldLinks

    @property
    def rows(self):
        return np.arange(len(self.gold))

    def aer(self, links: mx.Links) -> float:
        return mx.score_links(links.select(self.rows), self.gold).aer


def lowered(*paths: Path) -> list[str]:
    return [line.lower() for path in paths for line in mx.read_lines(path)]


def xl_wa(data: Path, language: str, read=lowered) -> GoldSet:
    folder = data / f"xl-wa/en-{language}"
    sides = (
        read(*(folder / f"{part}.{side}" for part in ("test", "dev", "train"))) for side in ("en", language)
    )
    return GoldSet(mx.ParallelCorpus(*sides), mx.read_gold_links(folder / "test.links"))


def hansards(data: Path, pairs: int) -> GoldSet:
    folder = data / "gold-alignments/en-fr"
    sides = (
        lowered(folder / f"test.{side}") + lowered(folder / f"train.{side}.gz")[:pairs]
        for side in ("en", "fr")
    )
    corpus = mx.ParallelCorpus(*sides)
    corpus = corpus.select(
        corpus.source.has_text() & corpus.target.has_text()
    )  # fast_align stops at empty lines.
    return GoldSet(corpus, mx.read_gold_links(folder / "test.links"))
