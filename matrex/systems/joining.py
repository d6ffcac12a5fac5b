"""Lines that were translated in parts, put together again."""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from decoder_bridge.explanation import Explainer, Explanation
from decoder_bridge.nbest import NBestList
from matrex_core.arrays import Offsets, offsets_of


def joined(parts: NBestList, lines: Offsets, n: int, join: Callable[[int, list[str]], str]) -> NBestList:
    """The `n` best ways to take one hypothesis for each part of a line. Every line needs a part.

    `join` is given a line's number and the texts of its parts. The result has no word links.
    """
    scores, bounds, chosen, counts = parts.scores.tolist(), parts.offsets.tolist(), list[list[int]](), []
    texts, finished = parts.texts(), []
    for line, (first, end) in enumerate(pairwise(lines.tolist())):
        paths: list[tuple[float, Any]] = [(0.0, None)]
        for start, stop in pairwise(bounds[first : end + 1]):
            longer = (
                (score + scores[row], (row, path)) for score, path in paths for row in range(start, stop)
            )
            paths = heapq.nlargest(n, longer, key=lambda scored: scored[0])
        counts.append(len(paths))
        for _, path in paths:
            chosen.append([])
            while path:
                chosen[-1].append(path[0])
                path = path[1]
            chosen[-1].reverse()
            finished.append(join(line, [texts[row] for row in chosen[-1]]))
    rows = np.array([row for own in chosen for row in own], np.int64)
    offsets, tokens = offsets_of(list(map(len, chosen))), parts.tokens.select(rows)
    each = parts.explainers
    return NBestList(
        offsets_of(counts),
        replace(tokens, offsets=tokens.offsets[offsets]),
        np.add.reduceat(parts.scores[rows], offsets[:-1]),
        np.add.reduceat(parts.features[rows], offsets[:-1]),
        parts.layout,
        finished=finished,
        explainers=[partial(_explained, [each[row] for row in own]) for own in chosen] if each else None,
    )


def _explained(explainers: Sequence[Explainer]) -> Explanation:
    return _together([explainer() for explainer in explainers])


def _together(parts: Sequence[Explanation]) -> Explanation:
    earlier = [part.previous for part in parts if part.previous]
    return Explanation(
        " ".join(part.text for part in parts),
        tuple(phrase for part in parts for phrase in part.phrases),
        previous=_together(earlier) if earlier else None,
    )
