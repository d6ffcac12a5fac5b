"""The syntax-enhanced aligner on the Chinese-English gold links, by nested cross-validation.

    python benchmarks/aligner_syntax.py DATA TREES

TREES holds gold.zh.conllu and gold.en.conllu, parses of the gold pairs' own tokens. Each fifth of the pairs
is aligned by an SVM that learnt, and chose its settings, on the other four.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from processes import print_header, print_row

import matrex as mx
from alignment.syntax.aligner import SyntaxModel, learn_from
from alignment.syntax.features import Featurizer
from alignment.syntax.statistics import Statistics

FOLDS = 5


def untagged(side: mx.Side) -> mx.Side:
    return side.map_words(lambda _: "X")


def without_arcs(trees: mx.Dependencies) -> mx.Dependencies:
    return replace(trees, heads=np.full_like(trees.heads, -1))


def without_syntax(trees: mx.Dependencies) -> mx.Dependencies:
    return replace(without_arcs(trees), tags=untagged(trees.tags))


def cross_validated(pairs, gold, trees, anchors, statistics) -> mx.Links:
    fold_of, parts = np.arange(len(pairs)) * FOLDS // len(pairs), []
    for fold in range(FOLDS):
        seen, held = (
            (pairs.select(rows), tuple(side.select(rows) for side in trees), anchors.select(rows))
            for rows in (fold_of != fold, fold_of == fold)
        )
        classifier = learn_from(Featurizer(*seen, statistics), seen[0], gold.select(fold_of != fold))
        parts.append(SyntaxModel(None, statistics, classifier).judge(*held).above(classifier.threshold))
    return mx.Links.concatenate(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("trees", type=Path)
    options = parser.parse_args()
    folder, news = options.data / "gold-alignments/zh-en", options.data / "news/zh-en"
    pairs, gold = (
        mx.read_parallel(folder / "test.zh", folder / "test.en"),
        mx.read_gold_links(folder / "test.links"),
    )
    trees = [mx.read_trees(options.trees / f"gold.{language}.conllu") for language in ("zh", "en")]
    everything = pairs.followed_by(
        mx.TextModel.learn(mx.read_parallel(news / "train.zh.gz", news / "train.en.gz"))[1]
    )
    native = mx.NativeAligner().fit(everything)
    links = native.link_probabilities(everything)
    anchors = links.select(np.arange(len(pairs)))

    print_header("Aligner", "AER", "Precision", "Recall", "Against the default (target -10%)")
    baseline = mx.score_links(native.align(pairs), gold)
    print_row("Native", *(f"{value:.1f}" for value in baseline), "")
    for name, change in {
        "SVM, no trees": without_syntax,
        "SVM, tags": without_arcs,
        "SVM, tags and arcs": lambda own: own,
    }.items():
        own = tuple(map(change, trees))
        # The news has no trees, so tags are counted in the gold pairs alone.
        tags = Statistics.of(pairs, mx.ParallelCorpus(own[0].tags, own[1].tags), anchors).tags
        statistics = replace(Statistics.of(everything, everything, links), tags=tags)
        score = mx.score_links(cross_validated(pairs, gold, own, anchors, statistics), gold)
        print_row(name, *(f"{value:.1f}" for value in score), f"{100 * (score.aer / baseline.aer - 1):+.1f}%")

    parsed = pairs.with_trees(*trees)
    model = replace(mx.SyntaxAligner(parsed, gold).fit(parsed), aligner=native, statistics=statistics)
    many = parsed.select(np.arange(50_000) % len(parsed))
    start = time.perf_counter()
    model.align(many)
    print(
        f"\n{len(many) / (time.perf_counter() - start):,.0f} pairs a second, anchors included (target 5,000)"
    )


if __name__ == "__main__":
    main()
