"""Train punctuators, and tune them on text that is held out and then added back."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from matrex.restoration.classifier import GapClassifier
from matrex.restoration.examples import Examples
from matrex.restoration.hidden_event import HiddenEventModel
from matrex.restoration.outside_voter import OutsideVoter
from matrex.restoration.restorer import Restorer
from matrex.restoration.roles import Punctuator
from matrex.restoration.translation import TranslationModel
from matrex.restoration.votes import WeightedVote
from matrex_core.arrays import Flags
from matrex_core.corpus.files import FilePath
from matrex_core.metrics.restoration import score_marks
from matrex_core.text.units import MARKS, NONE

_CLASSES = 100
_HELD_SHARE, _MOST_HELD_WORDS, _FEWEST_HELD_WORDS, _BLOCK_WORDS = 0.1, 40_000, 300, 500


def _hold_out(examples: Examples, seed: int) -> Flags:
    """Whole stretches, since running text is tuned for too. None of a text that is too short."""
    words = len(examples.marks)
    wanted = min(_HELD_SHARE * words, _MOST_HELD_WORDS)
    block = examples.keys.offsets[:-1] // _BLOCK_WORDS
    chosen = np.random.default_rng(seed).permutation(block[-1] + 1)[: round(wanted / _BLOCK_WORDS)]
    held = np.isin(block, chosen)
    return held & (_FEWEST_HELD_WORDS <= examples.keys.lengths[held].sum() < words / 2)


class Twice(NamedTuple):
    trial: Any  # A model that has not seen the held-out text.
    final: Callable[[], Any]  # It gives one that has seen all.


class Trainer:
    def __init__(self, examples: Examples, seed: int) -> None:
        self.all, self.seed, held = examples, seed, _hold_out(examples, seed)
        self.seen = examples.select(~held) if held.any() else examples
        self.held = examples.select(held) if held.any() else None

    def both(self, train: Callable[[Examples], Any]) -> Twice:
        trial = train(self.seen)
        return Twice(trial, lambda: trial if self.held is None else train(self.all))

    def translation(self, **kinds: bool) -> Twice:
        trial, whole = self.both(lambda examples: TranslationModel.train(examples, **kinds))
        tuned = trial if self.held is None else trial.tuned(self.held, self.seed)
        return Twice(tuned, lambda: whole().with_weights(tuned.decoder.weight_vector))

    def biased_lm(self) -> HiddenEventModel:
        """With the insertion bias that suits lines like those of the text."""
        trial, whole = self.both(HiddenEventModel.train)
        if self.held is None:
            return trial
        held = self.held.joined(2_000) if self.all.from_running_text else self.held

        def f1(bias: float) -> float:
            return score_marks(replace(trial, bias=bias).punctuate(held.keys, 0 * held.marks), held.marks).f1

        return replace(whole(), bias=max([0.0, 0.5, 1.0, 1.5, -1.0, -2.0, -3.0], key=f1))

    def vote(self, voters: Sequence[str | Restorer], encoder: FilePath | None, epochs: int) -> WeightedVote:
        def made(voter: str | Restorer) -> Twice:
            if voter == "translation":
                return self.translation()
            if voter in ("lm", "classes"):
                return self.both(
                    lambda examples: HiddenEventModel.train(examples, _CLASSES * (voter == "classes"))
                )
            if voter == "classifier":
                return self.both(lambda examples: GapClassifier.train(examples, self.seed))
            ready = self.tagger(encoder, epochs) if isinstance(voter, str) else OutsideVoter(voter)
            return Twice(ready, lambda: ready)

        trials, wholes = zip(*map(made, voters), strict=True)
        known = np.bincount(self.all.marks, minlength=len(MARKS)) > 0
        known[NONE] = True
        vote = WeightedVote.tune(trials, self.held, known)
        return replace(vote, voters=[whole() for whole in wholes])

    def tagger(self, encoder: FilePath | None, epochs: int) -> Punctuator:
        from matrex.restoration.tagger import Tagger

        return Tagger.train(self.seen, str(encoder) if encoder else None, epochs, self.seed)
