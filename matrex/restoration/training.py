"""Train a restorer on any cased, punctuated text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from matrex.restoration.cased_model import CasedModel
from matrex.restoration.classifier import GapClassifier
from matrex.restoration.examples import Examples
from matrex.restoration.hidden_event import HiddenEventModel
from matrex.restoration.restorer import Restorer, TrainedRestorer
from matrex.restoration.roles import Punctuator, certain
from matrex.restoration.style import Style
from matrex.restoration.translation import TranslationModel
from matrex.restoration.votes import MajorityVote, WeightedVote
from matrex_core.arrays import Array, Flags, Floats
from matrex_core.corpus.files import FilePath
from matrex_core.corpus.side import Sentences, Side, as_side
from matrex_core.errors import InputError, require_choice, require_extra, require_range
from matrex_core.kinds import bundle_of, from_bundle
from matrex_core.metrics.restoration import score_marks
from matrex_core.parallel import use_threads
from matrex_core.progress import notice, progress
from matrex_core.storage import Bundle
from matrex_core.text.transcript import Transcript
from matrex_core.text.units import MARKS, NONE

METHODS = "vote", "majority", "lm", "translation"
VOTERS = "lm", "classes", "translation", "classifier"
_CLASSES = 100
_HELD_SHARE, _MOST_HELD_WORDS, _FEWEST_HELD_WORDS, _BLOCK_WORDS = 0.1, 40_000, 300, 500
_FEWEST_MARKS = 0.005  # For each word. Text with fewer has only the stray marks of a transcript.


def train_restorer(
    text: Sentences,
    *,
    language: str | None = None,
    punctuation: bool = True,
    case: bool = True,
    method: str = "vote",
    voters: Sequence[str | Restorer] = VOTERS,
    encoder: FilePath | None = None,
    epochs: int = 2,
    seed: int = 1,
    threads: int | None = None,
) -> TrainedRestorer:
    """`voters` are those of the method `vote`: any of VOTERS, `neural`, and restorers that have not seen
    `text`.

    `encoder` and `epochs` are the neural voter's. Some text is held out to tune on, and added back
    afterwards.
    """
    require_choice("method of restoration", method, METHODS)
    require_range("the seed", seed, 0)
    require_range("the number of epochs", epochs, 1)
    if (
        isinstance(voters, str)
        or not voters
        or not all(isinstance(one, str) or hasattr(one, "restore") for one in voters)
    ):
        raise InputError("voters must be a list of names and restorers")
    for name in (one for one in voters if isinstance(one, str)):
        require_choice("voter", name, [*VOTERS, "neural"])
    if method != "vote" and tuple(voters) != VOTERS:
        raise InputError(f"voters are for the method vote, not {method}")
    if "neural" in voters:
        require_extra("neural", "torch", "transformers")
    transcript = Transcript.of(as_side(text, "text", language))
    punctuation = punctuation and is_punctuated(transcript)
    case = case and any(word != word.lower() for word in transcript.forms.vocabulary.words)
    if not punctuation and not case:
        raise InputError(
            "there is nothing to learn: the text lacks the punctuation or capitals that were asked for"
        )
    if not punctuation and not is_punctuated(transcript):
        notice("The text has next to no punctuation, so only case will be restored.")
    examples = Examples.of(transcript)
    with use_threads(threads), progress("Learning to restore"):
        trainer = _Trainer(examples, _hold_out(examples, seed), seed)
        caser: Any = CasedModel.train(examples) if case and method != "translation" else None
        if method == "translation":
            punctuator: Any = trainer.translation(punctuation=punctuation, case=case)[1]()
            caser = punctuator if case else None
        elif not punctuation:
            punctuator = None
        elif method == "vote":
            punctuator = trainer.vote(voters, encoder, epochs)
        else:
            punctuator = trainer.biased_lm()
            punctuator = (
                punctuator if method == "lm" else MajorityVote(punctuator, trainer.translation()[1]())
            )
    return TrainedRestorer(
        transcript.keys.language, Style.of(transcript), punctuator if punctuation else None, caser
    )


def is_punctuated(text: Transcript) -> bool:
    return bool(np.count_nonzero(text.marks) > _FEWEST_MARKS * len(text.marks))


def _hold_out(examples: Examples, seed: int) -> Flags:
    """Whole stretches, since running text is tuned for too. None of a text that is too short."""
    words = len(examples.marks)
    wanted = min(_HELD_SHARE * words, _MOST_HELD_WORDS)
    block = examples.keys.offsets[:-1] // _BLOCK_WORDS
    chosen = np.random.default_rng(seed).permutation(block[-1] + 1)[: round(wanted / _BLOCK_WORDS)]
    held = np.isin(block, chosen)
    return held & (_FEWEST_HELD_WORDS <= examples.keys.lengths[held].sum() < words / 2)


class _Trainer:
    """Each model comes twice: without the held-out text, and, when asked for, with all of it."""

    def __init__(self, examples: Examples, held: Flags, seed: int) -> None:
        self.all, self.seed = examples, seed
        self.seen = examples.select(~held) if held.any() else examples
        self.held = examples.select(held) if held.any() else None

    def both(self, train: Callable[[Examples], Any]) -> tuple[Any, Callable[[], Any]]:
        trial = train(self.seen)
        return trial, lambda: trial if self.held is None else train(self.all)

    def translation(self, **kinds: bool) -> tuple[Any, Callable[[], Any]]:
        trial, whole = self.both(lambda examples: TranslationModel.train(examples, **kinds))
        tuned = trial if self.held is None else trial.tuned(self.held, self.seed)
        return tuned, lambda: whole().with_weights(tuned.decoder.weight_vector)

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
        def made(voter: str | Restorer) -> tuple[Any, Callable[[], Any]]:
            if voter == "translation":
                return self.translation()
            if voter in ("lm", "classes"):
                return self.both(
                    lambda examples: HiddenEventModel.train(examples, _CLASSES * (voter == "classes"))
                )
            if voter == "classifier":
                return self.both(lambda examples: GapClassifier.train(examples, self.seed))
            ready = self.tagger(encoder, epochs) if isinstance(voter, str) else OutsideVoter(voter)
            return ready, lambda: ready

        trials, wholes = zip(*map(made, voters), strict=True)
        known = np.bincount(self.all.marks, minlength=len(MARKS)) > 0
        known[NONE] = True
        vote = WeightedVote.tune(trials, self.held, known)
        return replace(vote, voters=[whole() for whole in wholes])

    def tagger(self, encoder: FilePath | None, epochs: int) -> Punctuator:
        from matrex.restoration.tagger import Tagger

        return Tagger.train(self.seen, str(encoder) if encoder else None, epochs, self.seed)


@dataclass(frozen=True, eq=False)
class OutsideVoter(Punctuator):
    """Any restorer, heard through the text that it gives."""

    restorer: Restorer

    def log_probs(self, keys: Side, marks: Array) -> Floats:
        restored = Transcript.of(as_side(self.restorer.restore(keys.lines()), language=keys.language))
        if not np.array_equal(restored.keys.offsets, keys.offsets):
            raise InputError(f"{type(self.restorer).__name__}.restore added or dropped words")
        return certain(restored.marks)

    def to_bundle(self) -> Bundle:
        return Bundle("outside-voter", parts={"restorer": bundle_of(self.restorer)})

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        return cls(from_bundle(bundle.parts["restorer"]))
