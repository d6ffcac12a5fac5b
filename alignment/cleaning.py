"""Dropping the pairs that a corpus is better without."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from alignment.aligner import Aligner, fitted, link_probabilities, require_aligner
from alignment.native.aligner import NativeAligner
from alignment.overlap import Overlap, find_overlap
from alignment.pair_scores import pair_scores
from matrex_core.arrays import Array, Doubles, Flags
from matrex_core.corpus.parallel import ParallelCorpus, require_corpus
from matrex_core.corpus.side import Sentences, Side, as_side
from matrex_core.errors import InputError, require_range
from matrex_core.parallel import use_threads
from matrex_core.progress import notice
from matrex_core.text.model import TextModel

REASONS = "empty", "duplicate", "misaligned", "test"
_FEWEST_PAIRS = 100
_DECOY_SHARE, _FEWEST_DECOYS, _MOST_DECOYS = 0.1, 300, 5_000
_MOST_NOISE = 0.75  # Beyond this, the aligner has learnt too little to be the judge.


@dataclass(frozen=True, eq=False, repr=False)
class Cleaning:
    corpus: ParallelCorpus  # The pairs that are kept.
    reasons: Array  # For each pair given: one of REASONS, or "" if it is kept.
    scores: Doubles  # NaN for a pair that was not scored.
    threshold: float  # Pairs that score less are taken to be misaligned.
    overlaps: list[Overlap]  # Of each test set with the pairs that are kept.

    @property
    def kept(self) -> Flags:
        return self.reasons == ""

    @property
    def counts(self) -> dict[str, int]:
        return {reason: int(np.count_nonzero(self.reasons == reason)) for reason in REASONS}

    def __repr__(self) -> str:
        causes = {
            "empty": "with an empty side",
            "duplicate": "repeated",
            "misaligned": f"misaligned (scoring under {self.threshold:.2f})",
            "test": "with test sentences",
        }
        dropped = ", ".join(f"{count:,} {causes[reason]}" for reason, count in self.counts.items() if count)
        return f"Kept {len(self.corpus):,} of {len(self.reasons):,} pairs. Dropped: {dropped or 'none'}."


def clean(
    corpus: ParallelCorpus,
    *,
    tests: Sequence[Sentences] = (),
    drop_test: bool = False,
    threshold: float | None = None,
    tokenized: bool = False,
    aligner: Aligner = NativeAligner(),
    seed: int = 1,
    threads: int | None = None,
) -> Cleaning:
    """Drop empty, repeated and misaligned pairs, and warn of sentences of `tests` in those that are left.

    Each of `tests` is a test set in either language. By default, `threshold` is found from the corpus.
    """
    require_corpus(corpus, "corpus")
    require_aligner(aligner)
    require_range("threshold", threshold or 0, 0, 1)
    test_sides = [as_side(test, "each of tests") for test in tests]
    if drop_test and not test_sides:
        raise InputError("--drop-test needs --test")
    reasons = np.full(len(corpus), "", object)
    reasons[_repeats(corpus)] = "duplicate"
    reasons[~(corpus.source.has_text() & corpus.target.has_text())] = "empty"
    rows, scores = np.flatnonzero(reasons == ""), np.full(len(corpus), np.nan)
    if not len(rows):
        raise InputError("the corpus has no pair with text on both sides")
    with use_threads(threads):
        if threshold is None and len(rows) < _FEWEST_PAIRS:
            notice(f"With under {_FEWEST_PAIRS} pairs, misaligned ones cannot be told, and none is dropped.")
        elif threshold != 0:
            tokens = TextModel.learn(corpus.select(rows), tokenized=tokenized)[1]
            scores[rows], decoys = _scores_with_decoys(tokens, aligner, np.random.default_rng(seed))
            threshold = calibrated_threshold(scores[rows], decoys) if threshold is None else threshold
    reasons[scores < (threshold or 0)] = "misaligned"
    overlaps = find_overlap(corpus, test_sides, reasons == "")
    for number, overlap in enumerate(overlaps, 1):
        if drop_test:
            reasons[overlap.pairs] = "test"
        elif overlap.sentences_found:
            name = f"test set {number}" if len(overlaps) > 1 else "the test set"
            notice(f"Warning: scores on {name} will be too high: {overlap}")
    return Cleaning(corpus.select(reasons == ""), reasons, scores, threshold or 0, overlaps)


def calibrated_threshold(scores: Doubles, decoys: Doubles) -> float:
    """The cut-off that errs least, if misaligned pairs score as the decoys do.

    Hardly any translation scores under the decoys' median, and half the misaligned pairs do: that gives their
    number, as in estimates of a false discovery rate.
    """
    scores, decoys = np.sort(scores), np.sort(decoys)
    misaligned = 2 * np.searchsorted(scores, np.median(decoys))
    if misaligned > _MOST_NOISE * len(scores):
        notice(
            "Warning: most pairs score no better than mismatched ones, so none is dropped as misaligned. "
            "Either the corpus is too small to learn from, or its sides are out of step."
        )
        return 0.0
    dropped = np.searchsorted(scores, scores)
    rightly = misaligned * np.searchsorted(decoys, scores) / len(decoys)
    return float(scores[np.argmax(rightly - (dropped - rightly))])


def _scores_with_decoys(
    tokens: ParallelCorpus, aligner: Aligner, random: np.random.Generator
) -> list[Doubles]:
    """Decoys are mismatched on purpose. They are trained on too, since that lifts a wrong pair's score."""
    count = min(int(np.clip(len(tokens) * _DECOY_SHARE, _FEWEST_DECOYS, _MOST_DECOYS)), len(tokens) // 2)
    rows = np.sort(random.choice(len(tokens), count, replace=False))
    # Lines that slip are paired with their neighbours, which share their topic.
    partners = (rows + random.integers(1, 4, count)) % len(tokens)
    both = tokens.followed_by(ParallelCorpus(tokens.source.select(rows), tokens.target.select(partners)))
    return np.split(pair_scores(both, link_probabilities(fitted(aligner, both), both)), [len(tokens)])


def _repeats(corpus: ParallelCorpus) -> Flags:
    """Which pairs equal an earlier one, spacing aside."""

    def lines(side: Side) -> list[bytes]:
        return [side.tokens[start:end].tobytes() for start, end in pairwise(side.offsets.tolist())]

    firsts = dict[tuple[bytes, bytes], int]()
    pairs = zip(lines(corpus.source), lines(corpus.target), strict=True)
    return np.array([firsts.setdefault(pair, at) != at for at, pair in enumerate(pairs)], bool)
