"""Cased, punctuated BLEU from speech-style input, with each way of restoring.

    python benchmarks/speech.py DATA

Tatoeba's Chinese is stripped, and restored before it is translated. Fisher's Spanish is real recogniser
output and has no punctuated transcript, so it is translated into bare English, and that is restored.
"""

import argparse
from pathlib import Path

from hybrid import SEEDS, Task
from processes import print_header, print_row
from restoration import METHODS
from significance import cell, p_value, statistics

import matrex as mx


def report(name: str, systems: list, restorers: dict, source, references, other: list) -> None:
    """`other` holds the runs of a system to compare with."""
    found = [
        statistics(
            [mx.SpeechTranslator(system, **restorer).translate(source) for system in systems], references
        )
        for restorer in [{}, *restorers.values()]
    ]
    closest = max(p_value(found[-1], own) for own in found[1:-1])
    print_row(
        name, *(cell(own, found[0]) for own in [*found, statistics(other, references)]), f"{closest:.4f}"
    )


def tatoeba(data: Path) -> None:
    task = Task(data, "zh", "en")
    systems = task.systems()
    restorers = {
        method: {"source_restorer": mx.train_restorer(task.train.source, method=method)}
        for method in METHODS.values()
    }
    written = [system.translate(task.test.source) for system in systems]
    report(
        "Tatoeba zh-en", systems, restorers, mx.strip_text(task.test.source), task.test.references, written
    )


def fisher(data: Path) -> None:
    def read(part: str) -> mx.ParallelCorpus:
        targets = sorted((data / "fisher-asr").glob(f"{part}.en.*"))
        return mx.read_parallel(data / f"fisher-asr/{part}.asr.es.gz", *targets, target_lang="en")

    def bare(corpus: mx.ParallelCorpus) -> mx.ParallelCorpus:
        first, *more = map(mx.strip_text, corpus.references)
        return mx.ParallelCorpus(corpus.source, first, more, target_lang="en")

    def trained(train: mx.ParallelCorpus, dev: mx.ParallelCorpus) -> list:
        untuned = mx.train(train, tuning=None)
        return [untuned.tune(dev, seed=seed) for seed in SEEDS]

    train, dev, test = map(read, ("callhome_train", "fisher_dev", "fisher_test"))
    restorers = {
        method: {"target_restorer": mx.train_restorer(train.target, method=method)}
        for method in METHODS.values()
    }
    implicit = [system.translate(test.source) for system in trained(train, dev)]
    report("Fisher es-en", trained(bare(train), bare(dev)), restorers, test.source, test.references, implicit)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    print_header(
        "Task", "None", *METHODS, "For comparison", "The default vote's highest p against the other three"
    )
    tatoeba(data)
    fisher(data)


if __name__ == "__main__":
    main()
