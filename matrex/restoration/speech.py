"""Any translator, made to take a speech recogniser's output."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Self

from decoder_bridge.explanation import Explainer, Explanation
from decoder_bridge.nbest import NBestList
from matrex.restoration.kept_terms import with_targets_kept, with_terms_kept
from matrex.restoration.restorer import Restorer
from matrex.restoration.training import is_punctuated, train_restorer
from matrex.systems.joining import joined
from matrex.systems.translator import Translator
from matrex.systems.wrapping import Around, with_layers_of
from matrex_core.arrays import Offsets, offsets_of, row_of_each
from matrex_core.corpus.side import Sentences, Side, as_side
from matrex_core.errors import InputError
from matrex_core.kinds import bundle_of, from_bundle
from matrex_core.progress import notice
from matrex_core.storage import Bundle
from matrex_core.text.forced import ForcedTerms, terms_of
from matrex_core.text.languages import require_same_languages
from matrex_core.text.traits import WIDE, traits_of
from matrex_core.text.transcript import Transcript


@dataclass(frozen=True, eq=False)
class SpeechTranslator(Around):
    """It restores the source, translates each of its sentences, and restores the translation.

    A translator of raw text gives case by itself, and needs no `target_restorer`.
    """

    source_restorer: Restorer | None = None
    target_restorer: Restorer | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for side in ("source", "target"):
            if (restorer := getattr(self, f"{side}_restorer")) is None:
                continue
            if not hasattr(restorer, "restore"):
                raise InputError(
                    f"a {type(restorer).__name__} cannot restore; open a restorer with load_restorer"
                )
            require_same_languages(
                [getattr(restorer, "language", None)],
                [getattr(self.text, f"{side}_language", None)],
                f"the {side} restorer is for {{}}, not {{}}",
            )

    @property
    def takes_bare_text(self) -> bool:
        return True

    def hypotheses(self, source: Side, n: int) -> NBestList:
        """They have no word links, which would count tokens that the caller never sees."""
        if self.source_restorer is None:
            nbest = self.translator.nbest(source, n).revealed()
        else:
            sentences, offsets = _restored_sentences(source, self.source_restorer)
            parts = self.translator.nbest(sentences, n).revealed()
            nbest = joined(parts, offsets, n, lambda _, texts: _run_on(texts))
            if parts.finished is None:
                nbest = replace(nbest, finished=None)
        if self.target_restorer is not None:
            restored = self.target_restorer.restore(nbest.texts())
            if terms := terms_of(source):
                restored = with_targets_kept(nbest.texts(), terms.select(nbest.sentence_of_each), restored)
            nbest = replace(
                nbest,
                finished=restored,
                explainers=nbest.explainers and [partial(_unlinked, own) for own in nbest.explainers],
            )
        return replace(nbest, links=None).distinct()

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
    transcript = Transcript.of(as_side(source, "source"))
    if is_punctuated(transcript):
        return SpeechTranslator(translator, train_restorer(transcript, seed=seed))
    notice("The source has next to no punctuation, so the translator takes transcripts as they are.")
    return translator


def _restored_sentences(source: Side, restorer: Restorer) -> tuple[Side, Offsets]:
    """Each with the layers of its line, and which are those of each line."""
    restored = Side.from_lines(restorer.restore(source), getattr(restorer, "language", None))
    sentences, offsets = Transcript.of(restored).sentences()
    if (terms := terms_of(source)) is None:
        return with_layers_of(source, row_of_each(offsets), sentences), offsets
    divided = (sentences[first:end] for first, end in pairwise(offsets.tolist()))
    kept = list(map(with_terms_kept, source.lines(), terms.lines, divided))
    offsets = offsets_of([len(own) for own, _ in kept])
    side = with_layers_of(source, row_of_each(offsets), [sentence for own, _ in kept for sentence in own])
    return ForcedTerms([moved for _, own in kept for moved in own]).on(side), offsets


def _unlinked(explainer: Explainer) -> Explanation:
    """Restoring has moved the characters that its links count."""
    return replace(explainer(), links=())


def _run_on(sentences: list[str]) -> str:
    spaced = (sentence + " " * (not traits_of(sentence[-1]) & WIDE) for sentence in sentences if sentence)
    return "".join(spaced).removesuffix(" ")
