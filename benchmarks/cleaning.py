"""How well `clean` finds misaligned pairs that were put into real corpora.

    python benchmarks/cleaning.py DATA [--threads N]

Runs of 2 to 20 lines slip by one, as they do when a sentence aligner errs. A pair that was wrong in the
corpus as published counts against precision.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from processes import print_header, print_row

import matrex as mx

CORPORA = {
    "Multi30k en-de": ("multi30k/raw/train.en.gz", "multi30k/raw/train.de.gz", None),
    "Multi30k, first 1,000": ("multi30k/raw/train.en.gz", "multi30k/raw/train.de.gz", 1_000),
    "Europarl en-fr": ("europarl/train.en.xz", "europarl/train.fr.xz", 20_000),
    "News zh-en": ("news/zh-en/train.zh.gz", "news/zh-en/train.en.gz", 10_000),
    "Tatoeba zh-en": ("tatoeba/zh-en/train.zh.gz", "tatoeba/zh-en/train.en.gz", None),
    "Tatoeba ar-en": ("tatoeba/ar-en/train.ar.gz", "tatoeba/ar-en/train.en.gz", None),
    "IKEA en-de": ("ecommerce/ikea-en-de/train.en.gz", "ecommerce/ikea-en-de/train.de.gz", None),
}
SHARES = 0.02, 0.1, 0.3


def slipped(count: int, share: float, random: np.random.Generator) -> np.ndarray:
    """The target line that each source line gets."""
    order = np.arange(count)
    ends = np.cumsum(random.integers(2, 21, count))
    for run in np.split(order, ends[ends < count - 1]):
        if random.random() < share:
            run[:] = np.roll(run, 1)
    return order


def precision_and_recall(corpus: mx.ParallelCorpus, share: float) -> str:
    order = slipped(len(corpus), share, np.random.default_rng(2))
    noisy = mx.ParallelCorpus(corpus.source, corpus.target.select(order))
    wrong = np.array(noisy.target.lines(), object) != np.array(corpus.target.lines(), object)
    reasons = mx.clean(noisy).reasons
    dropped, wrong = reasons == "misaligned", wrong & np.isin(reasons, ["", "misaligned"])
    found = (dropped & wrong).sum()
    return f"{100 * found / max(dropped.sum(), 1):.0f} / {100 * found / wrong.sum():.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    print_header(
        "Corpus", "Pairs", "Seconds", "Dropped as published", *(f"P / R, {own:.0%} slipped" for own in SHARES)
    )
    with mx.use_threads(arguments.threads):
        for name, (source, target, most) in CORPORA.items():
            corpus = mx.read_parallel(arguments.data / source, arguments.data / target)
            corpus = corpus.select(np.arange(len(corpus))[:most])
            cells = [precision_and_recall(corpus, share) for share in SHARES]
            start = time.perf_counter()
            dropped = mx.clean(corpus).counts["misaligned"] / len(corpus)
            print_row(
                name, f"{len(corpus):,}", f"{time.perf_counter() - start:.1f}", f"{dropped:.2%}", *cells
            )


if __name__ == "__main__":
    main()
