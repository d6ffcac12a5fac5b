"""Punctuators made of several."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from matrex.restoration.examples import LONGEST_UTTERANCE, Examples
from matrex.restoration.hidden_event import HiddenEventModel
from matrex.restoration.lattice import IMPOSSIBLE
from matrex.restoration.roles import Punctuator, certain, log_softmax
from matrex_core.arrays import Array, Doubles, Floats, union
from matrex_core.corpus.side import Side
from matrex_core.damage import finite
from matrex_core.kinds import bundle_of, from_bundle
from matrex_core.metrics.restoration import score_marks
from matrex_core.storage import Bundle
from matrex_core.text.transcript import last_words
from matrex_core.text.units import MARKS, NONE, PERIOD

# Marks are weighed differently inside an utterance, inside running text and at the end of a line.
IN_UTTERANCE, IN_RUNNING_TEXT, AT_END = _PLACES = range(3)
_INSERTION_BIASES = sorted(np.linspace(-0.5, 2, 11).tolist(), key=abs)
_FLOOR = -12.0  # No voter has a veto.
_SHRINKAGE = 2.0
_RUNNING_WORDS = 2_000


@dataclass(frozen=True, eq=False)
class MajorityVote(Punctuator):
    """The vote of Ma et al. 2008 on each line's final mark, among the language model's two best and the
    translation. With no majority the model's best stands, as it does at every other gap."""

    lm: HiddenEventModel
    translation: Punctuator

    def log_probs(self, keys: Side, marks: Array) -> Floats:
        (first, second), last = self.lm.two_best(keys, marks), last_words(keys)
        third = self.translation.punctuate(keys, marks)[last]
        first[last] = np.where(second[last] == third, third, first[last])
        return certain(first)

    def to_bundle(self) -> Bundle:
        return Bundle(
            "majority-vote", parts={"lm": self.lm.to_bundle(), "translation": bundle_of(self.translation)}
        )

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        return cls(**{name: from_bundle(part) for name, part in bundle.parts.items()})


@dataclass(frozen=True, eq=False)
class WeightedVote(Punctuator):
    """At every gap, a weighted sum of the voters' log probabilities and a bias for each mark."""

    voters: Sequence[Punctuator]
    weights: Doubles  # [place, voter]
    biases: Doubles  # [place, mark]

    @classmethod
    def tune(cls, voters: Sequence[Punctuator], held_out: Examples | None, known: Array) -> Self:
        """Fit the likelihood of text that the voters have not seen, and then a bias against no mark, for F1.

        `known` tells which marks exist. Without text to tune on, voters count alike.
        """
        weights = np.full((len(_PLACES), len(voters)), 1 / len(voters))
        biases = np.tile(np.where(known, 0, IMPOSSIBLE), (len(_PLACES), 1))
        if held_out is not None:
            views = held_out, held_out.joined(_RUNNING_WORDS)
            opinions = np.concatenate(
                [_opinions(voters, view.keys, 0 * view.marks) for view in views], axis=1
            )
            places, marks = (
                np.concatenate([_places(view.keys) for view in views]),
                np.tile(held_out.marks, len(views)),
            )
            for place in _PLACES:
                rows = np.flatnonzero((places == place) & known[marks])
                weights[place], biases[place] = _fit(
                    opinions[:, rows], marks[rows], weights[place], biases[place]
                )
                if place != AT_END:
                    scores = np.tensordot(weights[place], opinions[:, rows], 1) + biases[place]
                    biases[place, NONE] -= _insertion_bias(scores, marks[rows])
        return cls(tuple(voters), weights, biases)

    def log_probs(self, keys: Side, marks: Array) -> Floats:
        opinions, places = _opinions(self.voters, keys, marks), _places(keys)
        scores = np.einsum("nv,vnm->nm", self.weights[places], opinions) + self.biases[places]
        # Only now are the sentences inside lines known, and whether one is a question shows at its start.
        ends = np.flatnonzero(np.where(marks == NONE, scores.argmax(axis=1), marks) >= PERIOD)
        if (places[ends] != AT_END).any():
            sentences = replace(keys, offsets=union(keys.offsets, ends + 1))
            for voter, own in zip(self.voters, opinions, strict=True):
                if getattr(voter, "by_sentence", False):
                    own[ends] = voter.log_probs(sentences, marks, ends).clip(_FLOOR)  # type: ignore[call-arg]
            again = (np.tensordot(self.weights[AT_END], opinions[:, ends], 1) + self.biases[AT_END])[
                :, PERIOD:
            ]
            scores[ends, PERIOD:] = again + (scores[ends, PERIOD:].max(axis=1) - again.max(axis=1))[:, None]
        return log_softmax(scores).astype(np.float32)

    def to_bundle(self) -> Bundle:
        parts = {f"voter{at}": bundle_of(voter) for at, voter in enumerate(self.voters)}
        return Bundle("weighted-vote", arrays={"weights": self.weights, "biases": self.biases}, parts=parts)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        weights, biases = (
            finite(bundle.array(name, np.float64, len(_PLACES), columns), name)
            for name, columns in (("weights", len(bundle.parts)), ("biases", len(MARKS)))
        )
        return cls(tuple(map(from_bundle, bundle.parts.values())), weights, biases)


def _opinions(voters: Sequence[Punctuator], keys: Side, marks: Array) -> Floats:
    return np.stack([voter.log_probs(keys, marks) for voter in voters]).clip(_FLOOR)


def _places(keys: Side) -> Array:
    places = np.repeat(
        np.where(keys.lengths > LONGEST_UTTERANCE, IN_RUNNING_TEXT, IN_UTTERANCE), keys.lengths
    )
    places[last_words(keys)] = AT_END
    return places


def _insertion_bias(scores: Doubles, marks: Array) -> float:
    """The smallest that gives the highest F1."""
    none = np.eye(len(MARKS))[NONE]
    return max(
        _INSERTION_BIASES, key=lambda bias: score_marks((scores - bias * none).argmax(axis=1), marks).f1
    )


def _fit(opinions: Floats, marks: Array, weights: Doubles, biases: Doubles) -> tuple[Doubles, Doubles]:
    """Logistic regression, held near its start."""
    from scipy.optimize import minimize

    start, wanted, count = np.append(weights, biases), np.eye(len(MARKS))[marks], len(weights)
    flat = opinions.reshape(count, -1).astype(np.float64)

    def loss(values: Doubles) -> tuple[float, Doubles]:
        log_probs = log_softmax((values[:count] @ flat).reshape(wanted.shape) + values[count:])
        errors, moved = np.exp(log_probs) - wanted, values - start
        gradient = np.append(flat @ errors.ravel(), errors.sum(axis=0)) + _SHRINKAGE * moved
        return _SHRINKAGE * moved @ moved / 2 - (log_probs * wanted).sum(), gradient

    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 40}).x
    return best[:count], best[count:]
