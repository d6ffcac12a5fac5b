"""Test sentences that occur in training, as whole lines or inside paragraphs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import regex

from matrex_core.arrays import Flags, union
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.side import Side
from matrex_core.text.letter_case import fold
from matrex_core.text.rules import RuleTokenizer
from matrex_core.text.sentences import later_starts
from matrex_core.text.tokens import Tokens

_NOT_LETTERS = regex.compile(r"\W+")
_FEWEST_BYTES = 12  # A shorter part of a line, such as "Thank you.", recurs by chance.


@dataclass(frozen=True, eq=False)
class Overlap:
    sentences: int
    sentences_found: int
    lines: Flags  # The lines of the test set with such a sentence.
    pairs: Flags  # The training pairs with one.

    def __str__(self) -> str:
        return (
            f"{self.sentences_found:,} of its {self.sentences:,} sentences "
            f"({self.sentences_found / max(self.sentences, 1):.1%}) occur in training, "
            f"on {self.lines.sum():,} of its lines and in {self.pairs.sum():,} pairs."
        )


def find_overlap(corpus: ParallelCorpus, tests: Sequence[Side], among: Flags) -> list[Overlap]:
    """Each test set against either side of the pairs `among`. Case, spacing and punctuation do not count."""
    if not tests:
        return []
    wanted = [[*_sentences(test)] for test in tests]
    rows_of = {key: list[int]() for sentences in wanted for _, key in sentences}
    for side in (corpus.source, corpus.target):
        for row, key in _sentences(side):
            if key in rows_of and among[row]:
                rows_of[key].append(row)
    overlaps = []
    for test, sentences in zip(tests, wanted, strict=True):
        found = [(line, key) for line, key in sentences if rows_of[key]]
        lines, pairs = np.zeros(len(test), bool), np.zeros(len(corpus), bool)
        lines[[line for line, _ in found]] = True
        pairs[[row for key in {key for _, key in found} for row in rows_of[key]]] = True
        overlaps.append(Overlap(len(sentences), len(found), lines, pairs))
    return overlaps


def _sentences(side: Side) -> Iterator[tuple[int, str]]:
    """Each sentence's line, and its letters and digits."""
    tokens = Tokens.split(side, RuleTokenizer(side.language).split)
    letters = np.array([_NOT_LETTERS.sub("", fold(word)) for word in tokens.words], object)[tokens.ids]
    bounds = union(tokens.offsets, later_starts(tokens))
    for line, (start, end) in zip(
        tokens.line_of_each[bounds[:-1]].tolist(), pairwise(bounds.tolist()), strict=True
    ):
        key = "".join(letters[start:end])
        if len(key.encode()) >= (
            1 if tokens.opens_line[start] and tokens.ends_line[end - 1] else _FEWEST_BYTES
        ):
            yield line, key
