"""How good the best hypotheses of n-best lists are: the most that reranking could reach."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from decoder_bridge.nbest import NBestList
from matrex_core.arrays import Doubles, Offsets
from matrex_core.corpus.side import Sentences, Side, as_side
from matrex_core.errors import require_range
from matrex_core.metrics.line_metric import LineMetric
from matrex_core.metrics.objectives import bleu_objective, sentence_bleu
from matrex_core.metrics.scores import (
    Score,
    checked_references,
    metric_splitter,
    metric_tokenizer,
    present_references,
    score,
)
from matrex_core.progress import progress


class Oracle(NamedTuple):
    size: int  # How many hypotheses of each list it chose from.
    bleu: float  # Of those with the best smoothed sentence BLEU.
    ter: float  # Of those with the fewest edits.
    mean_length: float  # Of all that it chose from, in the tokens that BLEU counts.


def oracles(
    nbest: NBestList,
    references: Iterable[Sentences],
    sizes: Sequence[int] = (1, 10, 100),
    *,
    language: str | None = None,
    tokenized: bool = False,
) -> list[Oracle]:
    """For each size, the corpus scores of choosing by the references. Arguments are those of `score`."""
    sets = checked_references(nbest.best(), references)
    for size in sizes:
        require_range("the n-best size", size, 1)
    nbest = nbest.top(max(sizes, default=1))
    sides, texts = [as_side(one, language=language) for one in sets], nbest.texts()
    language = sides[0].language
    split = None if tokenized else metric_splitter(language, sides[0])
    hypotheses = Side.from_lines(texts)
    lengths = (hypotheses.split_words(split) if split else hypotheses).lengths
    bleus = sentence_bleu(bleu_objective(sides, split).statistics(hypotheses, nbest.offsets))
    ter = LineMetric("ter", metric_tokenizer(language, sides[0], tokenized))
    edits = _least_edits(texts, nbest.offsets, sides, ter)

    def oracle(size: int) -> Oracle:
        spans = [(first, min(first + size, end)) for first, end in pairwise(nbest.offsets.tolist())]
        scores: dict[str, Score] = {}
        for metric, gains in {"bleu": bleus, "ter": -edits}.items():
            chosen = [texts[first + gains[first:end].argmax()] for first, end in spans]
            scores |= score(chosen, sides, language=language, tokenized=tokenized, metrics=[metric])
        return Oracle(
            size, scores["bleu"].score, scores["ter"].score, float(lengths[nbest.ranks < size].mean())
        )

    return list(map(oracle, sizes))


def _least_edits(texts: list[str], offsets: Offsets, references: Sequence[Side], ter: LineMetric) -> Doubles:
    """TER's edits, or infinity where they cannot be fewer than an earlier hypothesis's: TER is slow."""
    counts = np.full(len(texts), np.inf)
    rows = zip(pairwise(offsets.tolist()), *(side.lines() for side in references), strict=True)
    with progress("Counting edits", len(offsets) - 1) as advance:
        for (first, end), *lines in rows:
            present = present_references(lines)
            wanted, least = [Counter(ter.prepare(line).split()) for line in present], np.inf
            for row in range(first, end):
                words = Counter(ter.prepare(texts[row]).split())
                # No shift can supply a missing word or remove a spare one.
                if min(max((words - bag).total(), (bag - words).total()) for bag in wanted) < least:
                    counts[row] = ter.statistics(texts[row], present)[0]
                    least = min(least, counts[row])
            advance(1)
    return counts
