"""Bare text to cased, punctuated text."""

import re
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from matrex.restoration.examples import Windows
from matrex.restoration.roles import Caser, Punctuator
from matrex.restoration.style import Style
from matrex_core.arrays import Array, Flags, row_sums, union
from matrex_core.corpus.files import FilePath
from matrex_core.corpus.side import Sentences, Side, as_side
from matrex_core.kinds import bundle_of, from_bundle, load_model_with
from matrex_core.parallel import shards, use_threads
from matrex_core.progress import progress
from matrex_core.storage import Bundle, save_bundle
from matrex_core.text.letter_case import LetterCase
from matrex_core.text.transcript import Transcript, last_words, sentence_starts
from matrex_core.text.units import NONE, PERIOD

_WINDOW, _MARGIN, _BATCH_WORDS = 20_000, 100, 100_000
_ADDRESS = re.compile(r"[@/]|\w\.\w\w")


class Restorer(Protocol):
    def restore(self, sentences: Sentences) -> list[str]:
        """One line for each line given, with the same words."""
        ...


@dataclass(frozen=True, eq=False, repr=False)
class TrainedRestorer:
    """Marks and capitals that the text has already stay. A line in all capitals is taken as having none."""

    language: str | None
    style: Style
    punctuator: Punctuator | None
    caser: Caser | None

    def restore(
        self, sentences: Sentences, *, continuous: bool = False, threads: int | None = None
    ) -> list[str]:
        """With `continuous`, the lines are one text, and a sentence may run on from one to the next."""
        text = Transcript.of(replace(as_side(sentences), language=self.language))
        if not len(text.marks):
            return text.written(text.forms, *np.empty((2, 0), object))
        if continuous:
            text = replace(text, keys=replace(text.keys, offsets=text.keys.offsets[[0, -1]]))
        windows = Windows.of(text.keys.offsets, _WINDOW, _MARGIN)
        with use_threads(threads), progress("Restoring", len(windows.words)) as advance:
            parts = []
            for batch in shards(windows.offsets, _BATCH_WORDS):
                bounds = windows.offsets[batch.start : batch.stop + 1]
                words = windows.words[bounds[0] : bounds[-1]]
                keys = Side.from_ids(
                    text.keys.vocabulary.words, text.keys.tokens[words], bounds - bounds[0], self.language
                )
                parts.append(self._decide(keys, text.marks[words]))
                advance(len(words))
        marks = _fitted_to(text, np.concatenate([marks for marks, _ in parts])[windows.kept])
        forms = text.forms
        if self.caser is not None:
            forms = Side.concatenate([forms for _, forms in parts])
            starts = (
                sentence_starts(
                    marks * ~(text.of_tails("may_go_on") & (text.marks != NONE)), text.keys.offsets
                )
                & self.style.capitalizes
            )
            forms = _recased(
                text.forms,
                replace(forms, tokens=forms.tokens[windows.kept]),
                starts,
                LetterCase.of(self.language),
            )
        after = np.array(self.style.spellings, object)[marks * (text.marks == NONE)]
        before = (
            np.full(len(marks), "", object) if self.punctuator is None else self.style.openers(text, marks)
        )
        return text.written(forms, before, after)

    def _decide(self, keys: Side, marks: Array) -> tuple[Array, Side]:
        if self.punctuator is not None:
            marks = np.where(marks == NONE, self.punctuator.punctuate(keys, marks), marks)
        return marks, keys if self.caser is None else self.caser.forms(keys, marks)

    def save(self, path: FilePath) -> None:
        """Write a model folder, which `matrex.load_restorer` opens."""
        save_bundle(self.to_bundle(), path)

    def to_bundle(self) -> Bundle:
        shared = self.caser is self.punctuator
        own = {"style": self.style, "punctuator": self.punctuator, "caser": None if shared else self.caser}
        parts = {name: bundle_of(part) for name, part in own.items() if part is not None}
        return Bundle("restorer", {"language": self.language, "shared": shared}, parts=parts)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        punctuator, caser = (
            from_bundle(bundle.parts[name]) if name in bundle.parts else None
            for name in ("punctuator", "caser")
        )
        style = Style(**bundle.parts["style"].settings)
        return cls(
            bundle.settings["language"], style, punctuator, punctuator if bundle.settings["shared"] else caser
        )


def load_restorer(path: FilePath) -> TrainedRestorer:
    return load_model_with("restore", path, "not a restorer; make one with: matrex restore train")


def _fitted_to(text: Transcript, marks: Array) -> Array:
    """No mark divides `z. B.`, and a sentence that has a ¿ or ¡ already ends accordingly."""
    abbreviated = text.of_tails("abbreviated")
    divides = abbreviated & np.append(abbreviated[1:], False)
    divides[last_words(text.keys)] = False
    marks, openers = np.where(divides, text.marks, marks), text.openers()
    ends = union(np.flatnonzero(marks >= PERIOD), last_words(text.keys))
    opened = np.flatnonzero(openers)
    closing = ends[np.searchsorted(ends, opened)]
    marks[closing] = np.where(text.marks[closing] == NONE, openers[opened], marks[closing])
    return marks


def _recased(written: Side, chosen: Side, starts: Flags, case: LetterCase) -> Side:
    words = written.vocabulary.words
    small, large = (
        row_sums(np.array(list(map(test, words)), np.int64)[written.tokens], written.offsets)
        for test in (_has_small, str.isupper)
    )
    shouting = np.repeat((small == 0) & (large > 1), written.lengths)
    variants = ((written.tokens.astype(np.int64) << 32 | chosen.tokens) << 1 | starts) << 1 | shouting
    distinct, which = np.unique(variants, return_inverse=True)
    spelt = [
        _in_case(
            words[variant >> 34],
            chosen.vocabulary.words[variant >> 2 & 0xFFFFFFFF],
            variant & 2,
            variant & 1,
            case,
        )
        for variant in distinct.tolist()
    ]
    return Side.from_ids(spelt, which, written.offsets)


def _has_small(word: str) -> bool:
    """Or letters without case, among which words in capitals are names."""
    return any(letter.isalpha() and not letter.isupper() for letter in word)


def _in_case(word: str, form: str, opens_sentence: int, shouting: int, case: LetterCase) -> str:
    small = case.lower(word)
    if word != small and not shouting:
        return word
    if (
        case.lower(form) != small
    ):  # The word is spelt otherwise, if only in an apostrophe or an accent's code.
        form = (
            case.upper(small)
            if form.isupper() and len(form) > 1
            else case.capitalized(small)
            if form[0].isupper()
            else small
        )
    if opens_sentence and form == small and form[0].isalpha() and not _ADDRESS.search(form):
        form = case.capitalized(form)
    return form if case.lower(form) == small else word
