"""Logistic regression on the words around a gap. At a line's end it sees the whole line, and so tells
questions."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numba import int64

from matrex.restoration.examples import RARE, Examples, without_rare
from matrex.restoration.roles import Punctuator
from matrex_core.arrays import Array, Doubles, Floats, Ids, Offsets, row_of_each
from matrex_core.corpus.side import Side
from matrex_core.corpus.vocabulary import UNKNOWN, Vocabulary
from matrex_core.damage import finite, require_sound
from matrex_core.hashing import mix
from matrex_core.jit import inline, kernel, prefetch
from matrex_core.lm.word_classes import word_classes
from matrex_core.parallel import parallel_each, parallel_map
from matrex_core.storage import Bundle
from matrex_core.text.transcript import sentence_starts
from matrex_core.text.units import MARKS

_CLASSES = 30, 120
_WORDS, _COARSE, _FINE = range(3)
# Each is a kind of unit, and the first and last place of an n-gram. The gap lies between places 0 and 1.
_AROUND = np.array(
    [
        *((_WORDS, place, place) for place in range(-2, 4)),
        *(
            (_WORDS, first, last)
            for first, last in ((-1, 0), (0, 1), (1, 2), (-2, 0), (-1, 1), (0, 2), (1, 3))
        ),
        *(
            (_FINE, first, last)
            for first, last in (
                (0, 0),
                (1, 1),
                (-1, 0),
                (0, 1),
                (1, 2),
                (2, 3),
                (-2, -1),
                (-1, 1),
                (0, 2),
                (1, 3),
                (-2, 0),
            )
        ),
        *(
            (_COARSE, first, last)
            for first, last in (
                (-1, 0),
                (0, 1),
                (1, 2),
                (-1, 1),
                (0, 2),
                (1, 3),
                (-2, 0),
                (-1, 2),
                (1, 4),
                (-3, 0),
            )
        ),
    ]
)
_LINE_WORDS = 30  # How many of a line's last words count at its end.
_MOST_FEATURES = len(_AROUND) + 2 * _LINE_WORDS + 20
_MARKS = len(MARKS)
_RATE, _EPOCHS, _SHARD_WORDS = 0.07, 2, 5_000


class _Text(NamedTuple):
    units: Ids  # [word, kind]
    lines: Ids
    offsets: Offsets


@dataclass(frozen=True, eq=False)
class GapClassifier(Punctuator):
    words: Vocabulary
    units: Ids  # [word, kind]
    weights: Floats  # [hash of a feature, mark]
    by_sentence = True  # A vote asks it again, once it knows where the sentences are.

    @classmethod
    def train(cls, examples: Examples, seed: int = 1) -> Self:
        """By Adagrad, on the text as running text and as utterances."""
        keys = without_rare(examples.keys)
        units = np.column_stack(
            [
                np.arange(len(keys.vocabulary)),
                *parallel_map(lambda count: word_classes(keys, count), _CLASSES),
            ]
        )
        rows = 1 << int(np.clip(math.log2(8 * len(keys.tokens)), 10, 22))
        weights, squares = np.zeros((rows, _MARKS), np.float32), np.full((rows, _MARKS), 0.1, np.float32)
        model, random = cls(keys.vocabulary, units.astype(np.int32), weights), np.random.default_rng(seed)
        sentences = np.append(np.flatnonzero(sentence_starts(examples.marks, keys.offsets)), len(keys.tokens))
        views = [
            model._text(view.keys) for view in (examples.joined(10_000), examples, examples.cut(sentences))
        ]
        for _ in range(_EPOCHS):
            # Away from the ends of lines, the views are alike: each gap counts once, and each end again.
            view_of = (random.random(len(keys.tokens)) < 0.3).astype(np.int64)
            gaps = np.append(np.arange(len(keys.tokens)), sentences[1:] - 1)
            view_of[keys.offsets[1:] - 1] = 0
            order = random.permutation(len(gaps))
            steps = gaps[order], np.append(view_of, np.full(len(sentences) - 1, 2))[order]
            _learn((views[0], views[1], views[2]), steps, examples.marks, weights, squares, _scratch())
        return model

    def log_probs(self, keys: Side, marks: Array, gaps: Offsets | None = None) -> Floats:
        text, gaps = self._text(keys), np.arange(len(marks)) if gaps is None else gaps
        out = np.empty((len(gaps), _MARKS), np.float32)
        parallel_each(
            lambda at: _predict(text, gaps[at : at + _SHARD_WORDS], self.weights, _scratch(), out[at:]),
            range(0, len(gaps), _SHARD_WORDS),
        )
        return finite(out, "weights in its gap classifier")

    def _text(self, keys: Side) -> _Text:
        ids = self.words.ids(keys.vocabulary.words)
        ids[ids == UNKNOWN] = self.words.id(RARE)
        return _Text(self.units[ids][keys.tokens], row_of_each(keys.offsets), keys.offsets)

    def to_bundle(self) -> Bundle:
        return Bundle(
            "gap-classifier",
            arrays={"words": self.words.to_array(), "units": self.units, "weights": self.weights},
        )

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        words = Vocabulary.from_array(bundle.arrays["words"])
        weights = bundle.array("weights", np.float32, None, _MARKS)
        require_sound(len(words) and len(weights).bit_count() == 1, "size of its gap classifier")
        return cls(words, bundle.array("units", np.int32, len(words), 1 + len(_CLASSES)), weights)


def _scratch() -> tuple[Offsets, Doubles]:
    return np.empty(_MOST_FEATURES, np.int64), np.empty(_MARKS)


@inline
def _ngram(text: _Text, template: int, kind: int, first: int, last: int, line: int) -> int:
    key = template
    for at in range(first, last + 1):
        key = mix(key, text.units[at, kind] if text.offsets[line] <= at < text.offsets[line + 1] else -1)
    return key


@inline
def _score(text: _Text, gap: int, weights: Floats, scratch: tuple[Offsets, Doubles]) -> int:
    """Leave the features' rows and the marks' log probabilities in `scratch`, and return how many
    features."""
    (rows, scores), line, count = scratch, int64(text.lines[gap]), len(_AROUND)
    first, is_last = text.offsets[line], gap + 1 == text.offsets[line + 1]
    for at in range(count):
        rows[at] = _ngram(text, at, _AROUND[at, 0], gap + _AROUND[at, 1], gap + _AROUND[at, 2], line)
    if is_last:
        for kind in range(3):
            for length in range(3):
                rows[count], count = _ngram(text, 100 + count, kind, first, first + length, line), count + 1
        rows[count], count = (
            mix(_ngram(text, 200, _WORDS, first, first, line), text.units[gap, _WORDS]),
            count + 1,
        )
        for at in range(max(first, gap + 1 - _LINE_WORDS), gap + 1):
            rows[count], rows[count + 1] = (
                _ngram(text, 201, _WORDS, at, at, line),
                _ngram(text, 202, _WORDS, at, at + 1, line),
            )
            count += 2
    rows[count], count = mix(203 + is_last, min(gap - first, 12) if is_last else 0), count + 1
    for at in range(count):
        rows[at] = rows[at] >> 8 & (len(weights) - 1)
        prefetch(weights, rows[at] * _MARKS)
    highest, total = -math.inf, 0.0
    for mark in range(_MARKS):
        scores[mark] = 0
        for at in range(count):
            scores[mark] += weights[rows[at], mark]
        highest = max(highest, scores[mark])
    for mark in range(_MARKS):
        total += math.exp(scores[mark] - highest)
    for mark in range(_MARKS):
        scores[mark] -= highest + math.log(total)
    return count


@kernel
def _predict(
    text: _Text, gaps: Offsets, weights: Floats, scratch: tuple[Offsets, Doubles], out: Floats
) -> None:
    for at, gap in enumerate(gaps):
        _score(text, gap, weights, scratch)
        for mark in range(_MARKS):
            out[at, mark] = scratch[1][mark]


@kernel
def _learn(
    views: tuple[_Text, _Text, _Text],
    steps: tuple[Offsets, Offsets],
    marks: Array,
    weights: Floats,
    squares: Floats,
    scratch: tuple[Offsets, Doubles],
) -> None:
    for step, gap in enumerate(steps[0]):
        count = _score(views[steps[1][step]], gap, weights, scratch)
        for mark in range(_MARKS):
            error = (mark == marks[gap]) - math.exp(scratch[1][mark])
            for row in scratch[0][: count if abs(error) > 1e-3 else 0]:
                squares[row, mark] += error * error
                weights[row, mark] += _RATE * error / math.sqrt(squares[row, mark])
