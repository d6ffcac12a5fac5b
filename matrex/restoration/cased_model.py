"""Case by a language model of cased text, which chooses among each word's known forms."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from matrex.restoration.examples import RARE, Examples, with_marks
from matrex.restoration.hidden_event import after_period, mark_ids
from matrex.restoration.lattice import IMPOSSIBLE, Lattice, marginals
from matrex_core.arrays import Array, Ids
from matrex_core.corpus.side import Side
from matrex_core.corpus.vocabulary import UNKNOWN, Vocabulary
from matrex_core.damage import require_sound
from matrex_core.lm.kneser_ney import train_lm
from matrex_core.lm.model import LanguageModel
from matrex_core.storage import Bundle

_ORDER, _MOST_FORMS, _RUNNING_WORDS = 3, 3, 10_000
_RARE_FORMS = [RARE, RARE.title()]


@dataclass(frozen=True, eq=False)
class CasedModel:
    """Words that were seen once teach it where an unseen word has a capital."""

    lm: LanguageModel
    keys: Vocabulary
    known_forms: Vocabulary
    forms_of: Ids  # [key, choice], or UNKNOWN.

    @classmethod
    def train(cls, examples: Examples) -> Self:
        keys, forms = examples.keys, examples.in_true_case()
        pairs, counts = np.unique(keys.tokens.astype(np.int64) << 32 | forms.tokens, return_counts=True)
        pairs = pairs[np.lexsort((-counts, pairs >> 32))]
        rank = np.arange(len(pairs)) - np.searchsorted(pairs >> 32, pairs >> 32)
        forms_of = np.full((len(keys.vocabulary), _MOST_FORMS), UNKNOWN, np.int32)
        forms_of[pairs[rank < _MOST_FORMS] >> 32, rank[rank < _MOST_FORMS]] = (
            pairs[rank < _MOST_FORMS] & 0xFFFFFFFF
        )
        words = forms.vocabulary.words
        rare = len(words) + np.array([word != word.lower() for word in words])
        ids = np.where((keys.word_counts() == 1)[keys.tokens], rare[forms.tokens], forms.tokens)
        text = Side.from_ids([*words, *_RARE_FORMS], ids, examples.joined(_RUNNING_WORDS).keys.offsets)
        return cls(
            train_lm(with_marks(text, examples.marks), _ORDER), keys.vocabulary, forms.vocabulary, forms_of
        )

    def forms(self, keys: Side, marks: Array) -> Side:
        words, known = keys.vocabulary.words, self.keys.ids(keys.vocabulary.words)
        choices = [
            [self.known_forms.words[form] for form in own if form != UNKNOWN]
            if key != UNKNOWN
            else [word, word.capitalize()][: 1 + word.isalpha()]
            for word, key, own in zip(words, known.tolist(), self.forms_of[known].tolist(), strict=True)
        ]
        flat = [own[min(at, len(own) - 1)] for own in choices for at in range(_MOST_FORMS)]
        rare = self.lm.word_ids(_RARE_FORMS)[np.array([form != form.lower() for form in flat], np.int64)]
        ids = np.where(self.lm.knows(flat), self.lm.word_ids(flat), rare).reshape(-1, _MOST_FORMS)
        missing = np.arange(_MOST_FORMS) >= np.array(list(map(len, choices)), np.int64)[:, None]
        following = np.repeat(mark_ids(self.lm)[marks, None], _MOST_FORMS, axis=1)
        lattice = Lattice(ids[keys.tokens], following, (missing * np.float32(IMPOSSIBLE))[keys.tokens])
        best = marginals(
            self.lm.automaton, after_period(self.lm), lattice, keys.offsets, summed=False
        ).argmax(axis=1)
        return Side.from_ids(flat, keys.tokens * _MOST_FORMS + best, keys.offsets)

    def to_bundle(self) -> Bundle:
        arrays: dict[str, Array] = {
            "keys": self.keys.to_array(),
            "known_forms": self.known_forms.to_array(),
            "forms_of": self.forms_of,
        }
        return Bundle("cased-model", arrays=arrays, parts={"lm": self.lm.to_bundle()})

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        keys, forms = (Vocabulary.from_array(bundle.arrays[name]) for name in ("keys", "known_forms"))
        forms_of = bundle.array("forms_of", np.int32, len(keys), _MOST_FORMS, ids=range(UNKNOWN, len(forms)))
        sound = len(keys) and all(forms.words) and (forms_of[:, 0] != UNKNOWN).all()
        require_sound(sound, "forms in its cased model")
        return cls(LanguageModel.from_bundle(bundle.parts["lm"]), keys, forms, forms_of)
