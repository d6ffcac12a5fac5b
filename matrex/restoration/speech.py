"""Any translator, made to take a speech recogniser's output."""

import heapq
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np

from decoder_bridge.nbest import NBestList
from matrex.restoration.restorer import Restorer
from matrex.restoration.training import is_punctuated, train_restorer
from matrex.systems.translator import Translator, require_translator, with_search
from matrex_core.arrays import Offsets, offsets_of
from matrex_core.corpus.side import Sentences, Side, as_side
from matrex_core.errors import InputError
from matrex_core.kinds import bundle_of, from_bundle
from matrex_core.progress import notice
from matrex_core.storage import Bundle
from matrex_core.text.languages import base_language
from matrex_core.text.model import TextModel
from matrex_core.text.traits import WIDE, traits_of
from matrex_core.text.transcript import Transcript


@dataclass(frozen=True, eq=False)
class SpeechTranslator(Translator):
    """It restores the source, translates each of its sentences, and restores the translation.

    A translator of raw text gives case by itself, and needs no `target_restorer`.
    """

    translator: Translator
    source_restorer: Restorer | None = None
    target_restorer: Restorer | None = None

    def __post_init__(self) -> None:
        require_translator(self.translator)
        for side in ("source", "target"):
            if (restorer := getattr(self, f"{side}_restorer")) is None:
                continue
            if not hasattr(restorer, "restore"):
                raise InputError(
                    f"a {type(restorer).__name__} cannot restore; open a restorer with load_restorer"
                )
            languages = [
                base_language(code)
                for code in (
                    getattr(restorer, "language", None),
                    getattr(self.text, f"{side}_language", None),
                )
            ]
            if None not in languages and languages[0] != languages[1]:
                raise InputError(f"the {side} restorer is for {languages[0]}, not {languages[1]}")

    @property
    def text(self) -> TextModel | None:
        return getattr(self.translator, "text", None)

    def hypotheses(self, source: Side, n: int) -> NBestList:
        """They have no word links, which would count tokens that the caller never sees."""
        if self.source_restorer is None:
            nbest = self.translator.nbest(source, n)
        else:
            language = getattr(self.source_restorer, "language", None)
            sentences, offsets = Transcript.of(
                Side.from_lines(self.source_restorer.restore(source), language)
            ).sentences()
            nbest = _joined(self.translator.nbest(sentences, n), offsets, n)
        if self.target_restorer is not None:
            nbest = replace(nbest, finished=self.target_restorer.restore(nbest.texts()))
        return replace(nbest, links=None).distinct()

    def with_search(self, **changes: int) -> Self:
        return replace(self, translator=with_search(self.translator, **changes))

    def to_bundle(self) -> Bundle:
        return Bundle(
            "speech", parts={name: bundle_of(part) for name, part in vars(self).items() if part is not None}
        )

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        return cls(**{name: from_bundle(part) for name, part in bundle.parts.items()})


def for_speech(translator: Translator, source: Sentences, *, seed: int = 1) -> Translator:
    """The translator, with a restorer that learns from its training `source`, unless that is a transcript
    itself."""
    side = as_side(source, "source")
    if is_punctuated(Transcript.of(side)):
        return SpeechTranslator(translator, train_restorer(side, seed=seed))
    notice("The source has next to no punctuation, so the translator takes transcripts as they are.")
    return translator


def _joined(parts: NBestList, sentences: Offsets, n: int) -> NBestList:
    """The `n` best ways to take one hypothesis for each sentence of a line."""
    scores, bounds, chosen, counts = parts.scores.tolist(), parts.offsets.tolist(), list[list[int]](), []
    for first, end in pairwise(sentences.tolist()):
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
    rows = np.array([row for own in chosen for row in reversed(own)], np.int64)
    offsets, texts = offsets_of(np.array(list(map(len, chosen)), np.int64)), parts.texts()
    tokens = parts.tokens.select(rows)
    return NBestList(
        offsets_of(np.array(counts, np.int64)),
        replace(tokens, offsets=tokens.offsets[offsets]),
        np.add.reduceat(parts.scores[rows], offsets[:-1]),
        np.add.reduceat(parts.features[rows], offsets[:-1]),
        parts.layout,
        finished=[_run_on([texts[row] for row in reversed(own)]) for own in chosen]
        if parts.finished is not None
        else None,
    )


def _run_on(sentences: list[str]) -> str:
    spaced = (sentence + " " * (not traits_of(sentence[-1]) & WIDE) for sentence in sentences if sentence)
    return "".join(spaced).removesuffix(" ")
