"""Rerank the default phrase-based model's lists with a neural model, on Multi30k.

    python benchmarks/reranking.py NEURAL_MODEL MULTI30K/tok

NEURAL_MODEL is what neural_quality.py saves. p comes from paired approximate randomisation.
"""

import argparse
import time
from pathlib import Path

from processes import print_header, print_row

import matrex as mx


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("data", type=Path)
    arguments = parser.parse_args()
    train, dev, test = (
        mx.read_parallel(*(arguments.data / name.format(side) for side in ("en", "de")))
        for name in ("train.{}.gz", "dev.{}", "test.{}")
    )
    base, neural = mx.train(train, dev, tokenized=True), mx.load(arguments.model)
    systems = {"Phrase-based": base, "Neural alone": neural}
    for size in (10, 100):
        systems[f"Reranked {size}-best"] = mx.train_reranker(
            base, [neural], dev, mx.Tuning(rounds=1, nbest=size)
        )
    outputs, seconds = {}, []
    for name, system in systems.items():
        start = time.perf_counter()
        outputs[name] = system.translate(test.source)
        seconds.append(time.perf_counter() - start)
    runs = {name: [lines] for name, lines in outputs.items()}
    results = mx.compare(runs, test.references, tokenized=True, metrics=["bleu", "ter"])

    print("Target: 2.0 BLEU over the phrase-based model and a lower TER, with p < 0.05.")
    print_header("System", "BLEU", "p", "TER", "p", "Mean length", "Seconds")
    for at, (name, lines) in enumerate(outputs.items()):
        own = results[name].values()
        cells = [cell for one in own for cell in (f"{one.score:.2f}", f"{one.p:.4f}" if at else "")]
        print_row(name, *cells, f"{mx.Side.from_lines(lines).lengths.mean():.2f}", f"{seconds[at]:.1f}")
    print_header("Oracle of", "BLEU", "TER", "Mean length of the lists")
    for oracle in mx.oracles(base.nbest(test.source, 100), test.references, (10, 100), tokenized=True):
        print_row(f"{oracle.size}-best", *(f"{value:.2f}" for value in oracle[1:]))


if __name__ == "__main__":
    main()
