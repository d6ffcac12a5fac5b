"""A language model of word classes. It generalises where a small corpus has too few n-grams of words."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from matrex_core.arrays import Ids
from matrex_core.lm.automaton import MARKERS
from matrex_core.lm.model import LanguageModel, stored_parts
from matrex_core.storage import Bundle


@dataclass(frozen=True, eq=False, repr=False)
class ClassLanguageModel(LanguageModel):
    """Its probabilities are those of the words' classes, not of the words within them."""

    classes: Ids  # The automaton's id for each word and, last, for any unknown word.

    @property
    def class_count(self) -> int:
        return self.counts[0] - len(MARKERS)

    def word_ids(self, words: Iterable[str]) -> Ids:
        return self.classes[self.vocabulary.ids(words)]

    def to_bundle(self) -> Bundle:
        bundle = super().to_bundle()
        return Bundle("class-language-model", bundle.settings, {**bundle.arrays, "classes": self.classes})

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        vocabulary, counts, automaton = stored_parts(bundle)
        classes = bundle.array("classes", np.int32, len(vocabulary) + 1, ids=range(counts[0]))
        return cls(vocabulary, counts, automaton, classes)


def lm_from_bundle(bundle: Bundle) -> LanguageModel:
    return (ClassLanguageModel if "classes" in bundle.arrays else LanguageModel).from_bundle(bundle)
