"""Train a restorer on any cased, punctuated text."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from matrex.restoration.cased_model import CasedModel
from matrex.restoration.examples import Examples
from matrex.restoration.restorer import Restorer, TrainedRestorer
from matrex.restoration.style import Style
from matrex.restoration.trainer import Trainer
from matrex.restoration.votes import MajorityVote
from matrex_core.corpus.files import FilePath
from matrex_core.corpus.side import Sentences, as_side
from matrex_core.errors import InputError, require_choice, require_extra, require_range
from matrex_core.parallel import use_threads
from matrex_core.progress import notice, progress
from matrex_core.text.transcript import Transcript

METHODS = "vote", "majority", "lm", "translation"
VOTERS = "lm", "classes", "translation", "classifier"
_FEWEST_MARKS = 0.005  # For each word. Text with fewer has only the stray marks of a transcript.


def train_restorer(
    text: Sentences | Transcript,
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
    transcript = text if isinstance(text, Transcript) else Transcript.of(as_side(text, "text", language))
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
        trainer = Trainer(examples, seed)
        caser: Any = CasedModel.train(examples) if case and method != "translation" else None
        if method == "translation":
            punctuator: Any = trainer.translation(punctuation=punctuation, case=case).final()
            caser = punctuator if case else None
        elif not punctuation:
            punctuator = None
        elif method == "vote":
            punctuator = trainer.vote(voters, encoder, epochs)
        else:
            punctuator = trainer.biased_lm()
            punctuator = (
                punctuator if method == "lm" else MajorityVote(punctuator, trainer.translation().final())
            )
    return TrainedRestorer(
        transcript.keys.language, Style.of(transcript), punctuator if punctuation else None, caser
    )


def is_punctuated(text: Transcript) -> bool:
    return bool(np.count_nonzero(text.marks) > _FEWEST_MARKS * len(text.marks))
