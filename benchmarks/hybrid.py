"""Each hybrid method alone and all together, from raw Tatoeba with news as the other domain; and pivoting.

    python benchmarks/hybrid.py DATA TREES [--parts methods arabic pivot]

TREES holds raw.zh.conllu and raw.en.conllu, parses of the raw zh-en training text.
"""

import argparse
from pathlib import Path

import numpy as np
from processes import print_header, print_row
from significance import cell, statistics

import matrex as mx
from phrase_tables.table_smoothing import unknown_rates

SEEDS = 1, 2, 3


def read(folder: Path, part: str, source: str, target: str) -> mx.ParallelCorpus:
    sources, targets = (sorted(folder.glob(f"{part}.{side}*")) for side in (source, target))
    return mx.read_parallel(sources[0], *targets)


class Task:
    def __init__(self, data: Path, source: str, target: str) -> None:
        self.pair = next(
            name
            for name in (f"{source}-{target}", f"{target}-{source}")
            if (data / "tatoeba" / name).is_dir()
        )
        self.languages = source, target
        self.train, self.dev, self.test = (
            read(data / "tatoeba" / self.pair, part, source, target) for part in ("train", "dev", "test")
        )

    def systems(self, **options) -> list:
        untuned = mx.train(self.train, tuning=None, **options)
        return [untuned.tune(self.dev, seed=seed) for seed in SEEDS]

    def measure(self, systems: list) -> np.ndarray:
        return statistics([system.translate(self.test.source) for system in systems], self.test.references)


def methods(news: mx.ParallelCorpus, parsed: bool) -> dict[str, dict | None]:
    links, treebank, chunks = mx.LinkPhrases(), [mx.TreebankPhrases()] * parsed, mx.ChunkPhrases()
    return {
        "Default": {},
        "Without back-off for unknown words": {"back_off": False},
        "Word packing": {"aligner": mx.WordPacking()},
        "Treebank phrases": {"phrases": [links, *treebank]} if parsed else None,
        "Chunks": {"phrases": [links, chunks]},
        "Smoothing, OOV": {"out_of_domain": mx.OutOfDomain(news)},
        "Smoothing, ALL": {"out_of_domain": mx.OutOfDomain(news, "all")},
        "Selection by vocabulary": {"out_of_domain": mx.OutOfDomain(news, None, mx.VocabularySelector())},
        "Selection by cross-entropy": {
            "out_of_domain": mx.OutOfDomain(news, None, mx.CrossEntropySelector())
        },
        "Out-of-domain language model": {"out_of_domain": mx.OutOfDomain(news, None, lm=True)},
        "All together": {
            "phrases": [links, *treebank, chunks],
            "out_of_domain": mx.OutOfDomain(news, "all", mx.CrossEntropySelector(), lm=True),
        },
    }


def compare_methods(data: Path, trees: Path) -> None:
    columns, notes = {}, []
    for source, target in (("zh", "en"), ("en", "zh"), ("ar", "en")):
        task, column = Task(data, source, target), columns.setdefault(f"{source}-{target}", {})
        if parsed := source != "ar":
            task.train = task.train.with_trees(
                *(mx.read_trees(trees / f"raw.{side}.conllu") for side in task.languages)
            )
        for name, options in methods(
            read(data / "news" / task.pair, "train", source, target), parsed
        ).items():
            systems = None if options is None else task.systems(**options)
            column[name] = systems and task.measure(systems)
            if name == "Smoothing, OOV":
                tokens = systems[0].text.prepare_source(task.test.source).tokens
                notes.append(
                    f"{source}-{target}, unknown words: {unknown_rates(systems[0].decoder.table, tokens)}"
                )
            if name in ("Treebank phrases", "Chunks") and source == "zh":
                notes += map(str, mx.contributions(systems[0].decoder.table))
    print_header("Method", *columns)
    for name in columns["zh-en"]:
        print_row(
            name, *("" if own[name] is None else cell(own[name], own["Default"]) for own in columns.values())
        )
    print("", *notes, sep="\n")


def compare_tokenizers(data: Path) -> None:
    print_header("8,000 pairs", "Words", "Clitics", "3,000 subwords", "The same in English too")
    for source, target, side, other in (("ar", "en", "source", "target"), ("en", "ar", "target", "source")):
        task = Task(data, source, target)
        task.train = task.train.select(np.arange(8_000))
        choices = [
            {f"{side}_tokenizer": own}
            for own in (mx.RuleTokenizer(), mx.ArabicTokenizer(), mx.SubwordTokenizer(3_000))
        ]
        choices.append({**choices[-1], f"{other}_tokenizer": mx.SubwordTokenizer(3_000)})
        found = [task.measure(task.systems(**options)) for options in choices]
        print_row(f"{source}-{target}", *(cell(own, found[0]) for own in found))


def compare_pivots(data: Path) -> None:
    direct, first, second = (Task(data, *pair) for pair in (("zh", "es"), ("zh", "en"), ("en", "es")))
    legs = list(zip(first.systems(), second.systems(), strict=True))
    found = {
        "Direct": direct.measure(direct.systems()),
        "Pivot, 1-best": direct.measure([mx.Pivot(*leg) for leg in legs]),
        "10-best": direct.measure([mx.Pivot(*leg, 10) for leg in legs]),
        "10-best, tuned": direct.measure([mx.Pivot(*leg, 10).tune(direct.dev) for leg in legs]),
    }
    print_header(*found)
    print_row(*(cell(own, found["Direct"]) for own in found.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("trees", type=Path)
    parser.add_argument("--parts", nargs="+", default=["methods", "arabic", "pivot"])
    options = parser.parse_args()
    if "methods" in options.parts:
        compare_methods(options.data, options.trees)
    if "arabic" in options.parts:
        compare_tokenizers(options.data)
    if "pivot" in options.parts:
        compare_pivots(options.data)


if __name__ == "__main__":
    main()
