"""What each aligner does for BLEU on Tatoeba zh-en, in an otherwise default system.

    python benchmarks/aligner_bleu.py DATA [--trees TREES] [--giza] [--neural]

TREES holds parses of the tokens: gold.zh.conllu, gold.en.conllu, tatoeba.zh.conllu and tatoeba.en.conllu.
"""

import argparse
import time
from pathlib import Path
from statistics import mean

from processes import print_header, print_row

import matrex as mx

SEEDS = 1, 2, 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--trees", type=Path)
    parser.add_argument("--giza", action="store_true")
    parser.add_argument("--neural", action="store_true")
    options = parser.parse_args()
    folder, gold = options.data / "tatoeba/zh-en/tok", options.data / "gold-alignments/zh-en"
    train = mx.read_parallel(folder / "train.zh.gz", folder / "train.en.gz")
    dev, test = (
        mx.read_parallel(folder / f"{part}.zh", *sorted(folder.glob(f"{part}.en*")))
        for part in ("dev", "test")
    )
    aligners = {"native": mx.NativeAligner(), "packing": mx.WordPacking()}
    if options.giza:
        aligners |= {"giza": mx.GizaAligner(), "packing:giza": mx.WordPacking(mx.GizaAligner(), rounds=1)}
    if options.trees:
        pairs, train = (
            corpus.with_trees(
                *(mx.read_trees(options.trees / f"{name}.{side}.conllu") for side in ("zh", "en"))
            )
            for name, corpus in (
                ("gold", mx.read_parallel(gold / "test.zh", gold / "test.en")),
                ("tatoeba", train),
            )
        )
        aligners["syntax"] = mx.SyntaxAligner(pairs, mx.read_gold_links(gold / "test.links"))
    if options.neural:
        aligners["neural"] = mx.NeuralAligner()
    print_header("Aligner", "BLEU", "Lowest and highest", "Seconds to align")
    for name, aligner in aligners.items():
        start = time.perf_counter()
        links, seconds = aligner.align(train), time.perf_counter() - start
        outputs = (
            mx.train(train, dev, tokenized=True, links=links, seed=seed).translate(test.source)
            for seed in SEEDS
        )
        scores = [
            mx.score(output, test.references, tokenized=True, metrics=["bleu"])["bleu"].score
            for output in outputs
        ]
        print_row(name, f"{mean(scores):.1f}", f"{min(scores):.1f}, {max(scores):.1f}", f"{seconds:.1f}")


if __name__ == "__main__":
    main()
