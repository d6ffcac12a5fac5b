"""The sub-tree aligner against SMULTRON's links, and its speed on Tatoeba.

    python benchmarks/subtrees.py DATA [--trees TREES]

TREES holds tatoeba.zh.conllu and tatoeba.en.conllu.
"""

import argparse
import re
import time
from itertools import product
from pathlib import Path

from processes import print_header, print_row

import matrex as mx


def agreement(found: set, good: set, every: set) -> list[str]:
    """Precision counts fuzzy links as right, and recall asks for the good ones."""
    return [f"{100 * len(found & every) / len(found):.1f}", f"{100 * len(found & good) / len(good):.1f}"]


def phrasal(links: set) -> set:
    return {link for link in links if link[2] - link[1] > 1 and link[4] - link[3] > 1}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--trees", type=Path)
    options = parser.parse_args()
    folder, news = options.data / "constituency/smultron", options.data / "news/en-de"
    pairs = mx.read_parallel(folder / "de.txt", folder / "en.txt")
    everything = pairs.followed_by(
        mx.TextModel.learn(mx.read_parallel(news / "train.de.gz", news / "train.en.gz"))[1]
    )
    lexicon = mx.BilingualLexicon.of(everything, mx.NativeAligner().align(everything))
    pairs = pairs.with_trees(mx.read_trees(folder / "de.trees"), mx.read_trees(folder / "en.trees"))
    good, every = (
        {
            (row, *map(int, link))
            for row, line in enumerate(mx.read_lines(folder / "spans.links"))
            for link in re.findall(rf"(\d+)-(\d+)[{kinds}](\d+)-(\d+)", line)
        }
        for kinds in (":", ":?")
    )
    print_header("Variant", "Precision", "Recall", "Phrases only: precision", "Recall")
    for score, skip, span1 in product((1, 2), (1, 2), (False, True)):
        links = mx.SubtreeAligner(score, skip, span1).align(pairs, lexicon)
        found = {(row, *source, *target) for row, line in enumerate(links) for source, target in line}
        name = f"score{score}, skip{skip}" + ", span1" * span1
        print_row(name, *agreement(found, good, every), *agreement(*map(phrasal, (found, good, every))))
    if options.trees:
        folder = options.data / "tatoeba/zh-en/tok"
        trees = (mx.read_trees(options.trees / f"tatoeba.{side}.conllu") for side in ("zh", "en"))
        corpus = mx.read_parallel(folder / "train.zh.gz", folder / "train.en.gz").with_trees(*trees)
        links, start = mx.NativeAligner().align(corpus), time.perf_counter()
        mx.TreebankPhrases().extract(corpus, links)
        print(f"\n{len(corpus) / (time.perf_counter() - start):,.0f} tree pairs a second (target 1,000)")


if __name__ == "__main__":
    main()
