"""Scores and significance against sacreBLEU's own: the same figures, and the time that they take.

python benchmarks/scoring.py DATA

DATA holds multi30k/raw and ecommerce/ikea-en-de. Every timing starts with empty caches.
"""

import argparse
import time
from functools import partial
from pathlib import Path

from processes import print_header, print_row
from sacrebleu.metrics import BLEU, CHRF, TER
from sacrebleu.significance import PairedTest

import matrex as mx
from matrex_core.metrics import line_metric, significance

PEERS = {"bleu": BLEU, "chrf": CHRF, "ter": TER}
PARAGRAPHS = 100  # sacreBLEU needs minutes for all of them.


def timed(work):
    for cached in (line_metric._statistics, significance._resamples, significance._swaps):
        cached.cache_clear()
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def translations(folder: Path, *pop_limits: int) -> tuple[list[list[str]], list[str]]:
    model = mx.train(mx.read_parallel(folder / "train.en.gz", folder / "train.de.gz"))
    source, wanted = (mx.read_lines(folder / name) for name in ("test.en", "test.de"))
    return [model.with_search(pop_limit=limit).translate(source) for limit in pop_limits], wanted


def edit_rates(texts: dict[str, tuple[list[str], list[str]]]) -> None:
    print_header("TER of", "Lines", "Lines that differ from sacreBLEU's", "Seconds", "sacreBLEU")
    for name, (lines, wanted) in texts.items():
        ours, seconds = timed(partial(significance.sentence_statistics, lines, [wanted], metrics=["ter"]))
        theirs, peer_seconds = timed(partial(TER()._extract_corpus_statistics, lines, [wanted]))
        differing = (ours["ter"].values != theirs).any(axis=1).sum()
        print_row(name, f"{len(lines):,}", differing, f"{seconds:.2f}", f"{peer_seconds:.2f}")


def paired_tests(baseline: list[str], system: list[str], wanted: list[str]) -> None:
    print(f"\nTarget: 10,000 trials on {len(wanted):,} sentences in under a second.")
    print_header("Metric", "p", "sacreBLEU's p", "Seconds, interval included", "sacreBLEU, p alone")
    for name, peer in PEERS.items():
        base, own = (
            [significance.sentence_statistics(lines, [wanted], metrics=[name])[name]]
            for lines in (baseline, system)
        )
        ours, seconds = timed(partial(significance.estimate, own, base))
        metric = peer()
        test = PairedTest(
            [("baseline", baseline), ("system", system)], {name: metric}, [wanted], "ar", 10_000
        )
        metric._extract_corpus_statistics = lambda *_, own=own: own[
            0
        ].values.tolist()  # Time the trials alone.
        (_, results), peer_seconds = timed(test)
        _, (_, theirs) = results.values()
        print_row(name, f"{ours.p:.4f}", f"{theirs.p_value:.4f}", f"{seconds:.2f}", f"{peer_seconds:.2f}")
    _, seconds = timed(partial(mx.compare, {"baseline": [baseline], "system": [system]}, [wanted]))
    print(f"\nBoth systems from their text, with all three metrics: {seconds:.2f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    (narrow, wide), wanted = translations(data / "multi30k/raw", 10, 400)
    (paragraphs,), descriptions = translations(data / "ecommerce/ikea-en-de", 100)
    mx.compare({"kernels load": [["once"]]}, [["here"]], trials=1)
    edit_rates({"Multi30k": (wide, wanted), "IKEA": (paragraphs[:PARAGRAPHS], descriptions[:PARAGRAPHS])})
    paired_tests(narrow, wide, wanted)


if __name__ == "__main__":
    main()
