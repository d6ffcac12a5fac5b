"""How well punctuation and case were restored."""

from typing import NamedTuple

import numpy as np

from matrex_core.arrays import Array, union
from matrex_core.corpus.files import require_equal_lengths
from matrex_core.corpus.side import Sentences, as_side
from matrex_core.errors import InputError
from matrex_core.text.transcript import Transcript, last_words
from matrex_core.text.units import MARKS, NONE


class MarkScore(NamedTuple):
    precision: float
    recall: float
    f1: float
    wanted: int  # How many the reference has.


class RestorationScore(NamedTuple):
    """In percent."""

    marks: dict[str, MarkScore]  # For each mark that occurs, and for `all` together.
    final_mark: float  # Lines that end in the right one.
    case: float  # Words with the right capitals, of those whose script has any.

    def lines(self) -> list[str]:
        rows = (
            f"{name:<12}{own.precision:>10.1f}{own.recall:>8.1f}{own.f1:>8.1f}{own.wanted:>10,}"
            for name, own in self.marks.items()
        )
        header = f"{'mark':<12}{'precision':>10}{'recall':>8}{'F1':>8}{'count':>10}"
        return [header, *rows, f"final mark accuracy {self.final_mark:.1f}", f"case accuracy {self.case:.1f}"]


def score_marks(found: Array, wanted: Array, mark: int | None = None) -> MarkScore:
    """Of one mark, or micro-averaged over all."""
    ours, theirs = (marks != NONE if mark is None else marks == mark for marks in (found, wanted))
    right, count = 100 * int((theirs & (found == wanted)).sum()), int(theirs.sum())
    return MarkScore(
        right / max(int(ours.sum()), 1),
        right / max(count, 1),
        2 * right / max(int(ours.sum()) + count, 1),
        count,
    )


def score_restoration(
    hypotheses: Sentences, references: Sentences, language: str | None = None
) -> RestorationScore:
    """Both must have the same words. Colons, semicolons and dashes count as commas."""
    reference = as_side(references, "references", language)
    found, wanted = (
        Transcript.of(as_side(hypotheses, "hypotheses", reference.language)),
        Transcript.of(reference),
    )
    require_equal_lengths([("the restored text", len(found.keys)), ("the reference", len(wanted.keys))])
    for number, (ours, theirs) in enumerate(zip(found.keys, wanted.keys, strict=True), 1):
        if ours != theirs:
            raise InputError(f"line {number} of the restored text has other words than the reference")
    if not len(wanted.marks):
        raise InputError("there are no words to score")
    present = [mark for mark in union(found.marks, wanted.marks).tolist() if mark != NONE]
    marks = {MARKS[mark]: score_marks(found.marks, wanted.marks, mark) for mark in present}
    last = last_words(wanted.keys)
    cased = np.array([word != word.upper() for word in wanted.keys.vocabulary.words])[wanted.keys.tokens]
    same = (
        wanted.forms.vocabulary.ids(found.forms.vocabulary.words)[found.forms.tokens] == wanted.forms.tokens
    )
    return RestorationScore(
        {**marks, "all": score_marks(found.marks, wanted.marks)},
        100 * float(np.mean(found.marks[last] == wanted.marks[last])),
        100 * float(same[cased].mean()) if cased.any() else 100.0,
    )
