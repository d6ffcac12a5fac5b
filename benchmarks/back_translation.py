"""What Multi30k's monolingual German adds, from raw text.

    python benchmarks/back_translation.py MULTI30K [--neural MINUTES] [--pairs N]

Every model is phrase-based or, with --neural, a neural one with that time budget.
With --pairs, only the first N pairs are parallel, and the German of the others is the monolingual text.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import numpy as np
from processes import print_header, print_row

import matrex as mx


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--neural", type=float, metavar="MINUTES")
    parser.add_argument("--pairs", type=int, metavar="N")
    arguments = parser.parse_args()
    corpus, dev, test = (
        mx.read_parallel(*(arguments.data / "raw" / name.format(side) for side in ("en", "de")))
        for name in ("train.{}.gz", "dev.{}", "test.{}")
    )
    train = partial(mx.train_neural, minutes=arguments.neural) if arguments.neural else mx.train
    german = mx.read_side(arguments.data / "mono.de.gz")
    if arguments.pairs:
        kept = np.arange(len(corpus)) < arguments.pairs
        corpus, german = corpus.select(kept), corpus.target.select(~kept)
    reverse = train(corpus.reversed(), dev.reversed())
    start = time.perf_counter()
    synthetic = mx.back_translate(reverse, german)
    print(f"Back-translating {len(german):,} lines took {time.perf_counter() - start:.0f} s.")
    conditions = {"Parallel text alone": {}, "With back-translation": {"synthetic": synthetic}}
    if not arguments.neural:
        conditions["With the German as --monolingual"] = {"monolingual": german}
    print_header("Training data", "Dev BLEU", "Test BLEU")
    for name, more in conditions.items():
        model = train(corpus, dev, **more)
        scores = (mx.score(model.translate(x.source), x.references, metrics=["bleu"]) for x in (dev, test))
        print_row(name, *(f"{score['bleu'].score:.1f}" for score in scores))


if __name__ == "__main__":
    main()
