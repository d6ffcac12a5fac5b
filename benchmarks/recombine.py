"""Write a synthetic corpus of any size, for measuring time and memory. It is of no use for judging quality.

Each pair is the first half of one Europarl pair, a made-up word and its made-up translation, and the second
half of another. The made-up vocabulary keeps growing by Heaps' law.

python benchmarks/recombine.py DATA OUT --millions 5 [--tokenized]
"""

import argparse
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

import matrex as mx
from matrex_core.corpus.files import write_lines

LANGUAGES = "en", "fr"
PAIRS_AT_ONCE = 100_000
# The made-up words come on top of the real ones, so their curve starts part of the way along.
HEAPS_FACTOR, HEAPS_EXPONENT, HEAD_START = 30, 0.7, 100_000


def halves(source: str, target: str) -> list[tuple[str, str]]:
    """Each side before and after its cut. The word after the cut makes way for a made-up one."""
    sides = source.split(" "), target.split(" ")
    commas = [[at + 1 for at, word in enumerate(words[:-1]) if word.endswith(",")] for words in sides]
    matching = len(commas[0]) == len(commas[1]) > 0
    cuts = [own[len(own) // 2] for own in commas] if matching else [len(words) // 2 for words in sides]
    return [
        (" ".join([*words[:cut], ""]), " ".join(["", *words[cut + 1 :]]))
        for words, cut in zip(sides, cuts, strict=True)
    ]


def made_up_words(pairs: np.ndarray) -> np.ndarray:
    """How many there are after so many pairs."""
    return (HEAPS_FACTOR * ((pairs + HEAD_START) ** HEAPS_EXPONENT - HEAD_START**HEAPS_EXPONENT)).astype(int)


def draws(count: int, real: int, seed: int) -> Iterator[list[int]]:
    """For each new pair: the real pairs that give its halves, and its made-up word. Old ones follow Zipf."""
    random = np.random.default_rng(seed)
    for start in range(0, count, PAIRS_AT_ONCE):
        known = made_up_words(np.arange(start, start + PAIRS_AT_ONCE + 1))
        old = ((known[:-1] + 1) ** random.random(PAIRS_AT_ONCE)).astype(int) - 1
        words = np.where(np.diff(known) > 0, known[:-1], old)
        rows = np.column_stack([random.integers(real, size=(PAIRS_AT_ONCE, 2)), words])
        yield from rows[: count - start].tolist()


def recombined(parts: list[tuple[str, str]], side: int, count: int, seed: int) -> Iterator[str]:
    syllables = ["".join(letters) for letters in product("bcdfghjklmnpqrstvwxz", "aeiou")]
    stems = np.random.default_rng([seed, side]).permutation(list(map("".join, product(syllables, repeat=2))))
    spelt, size = stems.tolist(), len(stems)
    for first, second, word in draws(count, len(parts), seed):
        yield f"{parts[first][0]}{spelt[word % size]}{spelt[word // size]}{parts[second][1]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path, help="the folder for synthetic.en and synthetic.fr")
    parser.add_argument("--millions", type=float, default=5)
    parser.add_argument("--tokenized", action="store_true", help="start from 100,000 tokenised pairs")
    parser.add_argument("--files", nargs=2, type=Path, help="start from these pairs instead")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    folder = given.data / ("europarl/tok100k" if given.tokenized else "europarl")
    files = given.files or [folder / f"train.{language}.xz" for language in LANGUAGES]
    real = [halves(*pair) for pair in zip(*map(mx.read_lines, files), strict=True) if all(pair)]
    given.out.mkdir(parents=True, exist_ok=True)
    for side, language in enumerate(LANGUAGES):
        lines = recombined([pair[side] for pair in real], side, round(given.millions * 1e6), given.seed)
        write_lines(lines, given.out / f"synthetic.{language}")


if __name__ == "__main__":
    main()
