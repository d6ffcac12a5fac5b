"""Cased, punctuated BLEU from speech-style input, with each way of restoring.

    python benchmarks/speech.py DATA

Tatoeba's Chinese is stripped, and restored before it is translated. Fisher's Spanish is real recogniser
output and has no punctuated transcript, so it is translated into bare English, and that is restored.
"""

import argparse
from pathlib import Path

from processes import print_header, print_row
from restoration import METHODS
from tatoeba import cells, read_parts, tuned

import matrex as mx


def report(name: str, systems: list, restorers: dict, source, references, other: list) -> None:
    """`other` holds the runs of a system to compare with."""
    outputs = {
        method: [mx.SpeechTranslator(system, **restorer).translate(source) for system in systems]
        for method, restorer in {"none": {}, **restorers}.items()
    }
    rivals = mx.compare(
        {name: outputs[name] for name in restorers}, references, baseline="vote", metrics=["bleu"]
    )
    closest = max(own["bleu"].p or 0 for own in rivals.values())
    print_row(name, *cells({**outputs, "other": other}, references), f"{closest:.4f}")


def tatoeba(data: Path) -> None:
    train, dev, test = read_parts(data, "zh-en", "zh", "en")
    systems = tuned(train, dev)
    restorers = {
        method: {"source_restorer": mx.train_restorer(train.source, method=method)}
        for method in METHODS.values()
    }
    written = [system.translate(test.source) for system in systems]
    report("Tatoeba zh-en", systems, restorers, mx.strip_text(test.source), test.references, written)


def fisher(data: Path) -> None:
    def read(part: str) -> mx.ParallelCorpus:
        targets = sorted((data / "fisher-asr").glob(f"{part}.en.*"))
        return mx.read_parallel(data / f"fisher-asr/{part}.asr.es.gz", *targets, target_lang="en")

    def bare(corpus: mx.ParallelCorpus) -> mx.ParallelCorpus:
        first, *more = map(mx.strip_text, corpus.references)
        return mx.ParallelCorpus(corpus.source, first, more, target_lang="en")

    train, dev, test = map(read, ("callhome_train", "fisher_dev", "fisher_test"))
    restorers = {
        method: {"target_restorer": mx.train_restorer(train.target, method=method)}
        for method in METHODS.values()
    }
    implicit = [system.translate(test.source) for system in tuned(train, dev)]
    report("Fisher es-en", tuned(bare(train), bare(dev)), restorers, test.source, test.references, implicit)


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
