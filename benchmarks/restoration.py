"""Punctuation of TED talks, the final mark on Tatoeba, and speed.

python benchmarks/restoration.py DATA [--parts ted final speed neural]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from processes import matrex, print_header, print_row

import matrex as mx
from matrex_core.metrics.restoration import score_marks

SPELLINGS = {"O": "", "COMMA": ",", "PERIOD": ".", "QUESTION": "?"}
METHODS = {
    "Language model": "lm",
    "Translation": "translation",
    "Majority vote": "majority",
    "Default vote": "vote",
}


def ted(data: Path, name: str) -> tuple[list[str], list[str]]:
    rows = [line.split("\t") for line in mx.read_lines(data / f"iwslt-punctuation/{name}.tsv")]
    return [word for word, _ in rows if word], [SPELLINGS[label] for word, label in rows if word]


def ted_scores(restorer, words: list[str], marks: list[str]) -> list[str]:
    """F1 of commas, periods, questions and all, by the benchmark's own labels. The test is one line."""
    restored = restorer.restore([" ".join(words)])[0].split(" ")
    ids = list(SPELLINGS.values()).index
    found = np.array([ids(ours[len(word) :]) for ours, word in zip(restored, words, strict=True)])
    return [f"{score_marks(found, np.array(list(map(ids, marks))), mark).f1:.1f}" for mark in (1, 2, 3, None)]


def compare_on_ted(data: Path, options: dict[str, dict]) -> None:
    text = [" ".join(map(str.__add__, *ted(data, "dev2012")))]
    print_header("Method", "Comma", "Period", "Question", "All", "All, from ASR", "Seconds to train")
    for name, own in options.items():
        start = time.perf_counter()
        restorer = mx.train_restorer(text, language="en", **own)
        seconds = time.perf_counter() - start
        asr = ted_scores(restorer, *ted(data, "test2011asr"))[-1]
        print_row(name, *ted_scores(restorer, *ted(data, "test2011")), asr, f"{seconds:.0f}")


def compare_final_marks(data: Path) -> None:
    print_header("Final mark (case)", *METHODS)
    for pair, language in (("zh-en", "zh"), ("zh-en", "en"), ("en-es", "es")):
        train, test = (
            mx.read_side(data / "tatoeba" / pair / name)
            for name in (f"train.{language}.gz", f"test.{language}")
        )
        restorers = (mx.train_restorer(train, method=method) for method in METHODS.values())
        scores = (mx.score_restoration(restorer.restore(mx.strip_text(test)), test) for restorer in restorers)
        print_row(language, *(f"{score.final_mark:.1f} ({score.case:.1f})" for score in scores))


def measure_speed(data: Path) -> None:
    lines = mx.read_lines(data / "news/en-de/train.en.gz")
    restorer = mx.train_restorer(lines, language="en")
    bare = mx.strip_text(mx.read_lines(data / "europarl/tok100k/train.en.xz")[:40_000], "en")
    words = " ".join(bare).split()
    restorer.restore(bare[:100])
    inputs = {"40,000 lines": bare} | {
        f"One line of {size:,} words": [" ".join(words[:size])] for size in (10_000, 100_000, 1_000_000)
    }
    print_header("Input", "Words a second (target 100,000)", "The command, start-up included")
    with tempfile.TemporaryDirectory() as work:
        restorer.save(Path(work, "model"))
        for name, text in inputs.items():
            count, start = sum(len(line.split()) for line in text), time.perf_counter()
            restorer.restore(text)
            seconds = time.perf_counter() - start
            mx.write_lines(text, Path(work, "input"))
            whole = matrex("restore", "apply", Path(work, "model"), Path(work, "input")).seconds
            print_row(name, f"{count / seconds:,.0f}", f"{count / whole:,.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", default=["ted", "final", "speed"])
    options = parser.parse_args()
    if "ted" in options.parts:
        compare_on_ted(options.data, {name: {"method": method} for name, method in METHODS.items()})
    if "final" in options.parts:
        compare_final_marks(options.data)
    if "speed" in options.parts:
        measure_speed(options.data)
    if "neural" in options.parts:
        voters = ["lm", "classes", "translation", "classifier", "neural"]
        compare_on_ted(options.data, {"With the neural voter": {"voters": voters}})


if __name__ == "__main__":
    main()
