"""Long lines, cut into segments like those a network was trained on, and their translations joined again."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from matrex.neural.coding import Coder
from matrex.neural.subwords import PLACEHOLDERS

_SENTENCE_ENDS = frozenset(".!?…。！？؟।")
_PAUSES = frozenset(",;:–—|，；：、،؛")


class Translation(NamedTuple):
    tokens: list[str]
    log_probability: float
    pieces: int


def segments(sentence: list[str], coder: Coder, longest: int) -> Iterator[list[str]]:
    """Runs of at most `longest` pieces that need no more placeholders than there are, cut at punctuation."""
    start = 0
    while start < len(sentence):
        end, size, copied = start, 0, 0
        while end < len(sentence):
            size += coder.source_size(sentence[end])
            copied += bool(coder.key(sentence[end]))
            if end > start and (size > longest or copied > len(PLACEHOLDERS)):
                end = _best_cut(sentence, start, end)
                break
            end += 1
        yield sentence[start:end]
        start = end


def _best_cut(sentence: list[str], start: int, end: int) -> int:
    after_end = (at + 1 for at in range(start + 2, end) if sentence[at] in _SENTENCE_ENDS)
    after_pause = (at + 1 for at in reversed(range(start + 2, end)) if sentence[at] in _PAUSES)
    halved = start + (len(sentence) - start + 1) // 2  # Leaves no stub of a word or two at the end.
    return next(chain(after_end, after_pause), min(end, halved))


def joined(choices: Sequence[Sequence[Translation]], n: int) -> list[Translation]:
    """From each segment's ranked translations, the best of all, then those that differ in one segment."""
    if len(choices) == 1:
        return list(choices[0][:n])
    best = [ranked[0] for ranked in choices]
    swaps = sorted(
        (first.log_probability / first.pieces - other.log_probability / other.pieces, at, other)
        for at, (first, *others) in enumerate(choices)
        for other in others
    )
    return [
        Translation(
            [token for part in parts for token in part.tokens],
            sum(part.log_probability for part in parts),
            sum(part.pieces for part in parts),
        )
        for parts in (best, *([*best[:at], other, *best[at + 1 :]] for _, at, other in swaps[: n - 1]))
    ]
