"""Whether a glossary of 1,000 terms is obeyed in every sentence, and what it costs.

    python benchmarks/glossary.py DATA [--model MODEL] [--threads N]

Its terms are the nouns of Multi30k's training set that are most often linked to one German noun, so nearly
every sentence has several. Obedience is counted without the glossary's own matcher.
"""

import argparse
import re
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

import matrex as mx

TERMS, ROUNDS, SINGLE_CALLS = 1_000, 9, 200


def commonest_nouns(corpus: mx.ParallelCorpus) -> dict[str, str]:
    tokens = mx.TextModel.learn(corpus)[1]
    pairs = Counter(
        (source[i], target[j])
        for source, target, links in zip(
            tokens.source, tokens.target, mx.NativeAligner().align(tokens), strict=True
        )
        for i, j in links
    )
    best: dict[str, str] = {}
    for (source, target), _ in pairs.most_common():
        best.setdefault(source, target)
    nouns = [pair for pair in best.items() if re.fullmatch(r"[a-z]{3,} [A-ZÄÖÜ][a-zäöüß]+", " ".join(pair))]
    return dict(nouns[:TERMS])


def owed(line: str, terms: dict[str, str]) -> Counter[str]:
    return Counter(terms[word] for word in re.findall(r"\w+", line.lower()) if word in terms)


def fastest(*jobs: Callable[[], object]) -> list[tuple[float, float]]:
    """The least CPU time and the least wall time of each. They take turns, so that noise hits all alike."""
    times: list[list[tuple[float, float]]] = [[] for _ in jobs]
    for _ in range(ROUNDS):
        for job, own in zip(jobs, times, strict=True):
            cpu, wall = time.process_time(), time.perf_counter()
            job()
            own.append((time.process_time() - cpu, time.perf_counter() - wall))
    return [(min(cpu for cpu, _ in own), min(wall for _, wall in own)) for own in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", help="From raw English to German. By default, one is trained.")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    folder = arguments.data / "multi30k/raw"
    train = mx.read_parallel(folder / "train.en.gz", folder / "train.de.gz")
    test = mx.read_parallel(folder / "test.en", folder / "test.de")
    lines = test.source.lines()
    with mx.use_threads(arguments.threads):
        plain, terms = (
            mx.load(arguments.model) if arguments.model else mx.train(train),
            commonest_nouns(train),
        )
        start = time.process_time()
        enforced = mx.Glossary(terms).enforced_on(plain)
        print(f"{len(terms):,} terms, ready in {1000 * (time.process_time() - start):.0f} ms of CPU time")
        wanted = [owed(line, terms) for line in lines]
        print(f"{sum(own.total() for own in wanted):,} occurrences in {sum(map(bool, wanted)):,} sentences")
        for name, translator in (("without", plain), ("with", enforced)):
            texts = translator.translate(lines)
            obeyed = sum(
                own <= Counter(re.findall(r"\w+", text)) for own, text in zip(wanted, texts, strict=True)
            )
            bleu = mx.score(texts, test.references, metrics=["bleu"])["bleu"].score
            print(f"{name:>8}: {obeyed:,} of {len(lines):,} sentences obey it, BLEU {bleu:.1f}")
        absent = mx.Glossary({f"{term}q": target for term, target in terms.items()}).enforced_on(plain)
        ways: dict[str, Callable[[mx.Translator], object]] = {
            f"{len(lines):,} sentences": lambda own: own.translate(lines),
            f"{SINGLE_CALLS} calls of one": lambda own: [own.translate([x]) for x in lines[:SINGLE_CALLS]],
        }
        for name, way in ways.items():
            times = fastest(*(partial(way, own) for own in (plain, enforced, absent)))
            for label, (cpu, wall) in zip(("without", "with", "terms that never occur"), times, strict=True):
                print(
                    f"{name}, {label}: CPU {cpu:.3f} s ({cpu / times[0][0] - 1:+.1%}), "
                    f"wall {wall:.3f} s ({wall / times[0][1] - 1:+.1%})"
                )


if __name__ == "__main__":
    main()
