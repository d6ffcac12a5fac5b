"""Restoration as monotone phrase-based translation, from stripped text to the original."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from decoder_bridge.decoder import Decoder, SearchSettings
from decoder_bridge.tuning.loop import OPTIMIZERS, tune_weights
from matrex.restoration.examples import MARK_TOKENS, RARE, Examples, Windows, with_marks, without_rare
from matrex.restoration.roles import Punctuator, certain
from matrex_core.arrays import Array, Floats
from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.side import Side
from matrex_core.lm.kneser_ney import train_lm
from matrex_core.metrics.objectives import OBJECTIVES
from matrex_core.storage import Bundle
from phrase_tables.extraction import LinkPhrases
from phrase_tables.scoring import build_phrase_table

_SEARCH = SearchSettings(pop_limit=8, distortion_limit=0, table_limit=4)
_ROUNDS, _NBEST = 3, 20
_LINE_WORDS, _LONGEST_LINE = 25, 190  # With their marks, the longest are still short enough to train on.
_WINDOW, _MARGIN = 200, 8
_LONGEST_PHRASE, _ORDER = 5, 4
_MOST_TUNING_LINES = 600
_END = " end"


@dataclass(frozen=True, eq=False)
class TranslationModel(Punctuator):
    """Each word is linked to itself and its mark, so every phrase pair keeps its words."""

    decoder: Decoder
    punctuation: bool
    case: bool

    @classmethod
    def train(cls, examples: Examples, *, punctuation: bool = True, case: bool = False) -> Self:
        lines = _in_lines(examples)
        corpus, marks = _pairs(lines, without_rare(lines.keys), punctuation, case)
        words = np.repeat(np.arange(len(marks)), 1 + (marks > 0))
        # A line's last mark comes from its end, so that any last word can have one.
        words[1:] += (np.diff(words) == 0) & np.isin(words[1:], corpus.source.offsets[1:] - 2)
        links = Links.between_tokens(words, np.arange(len(words)), corpus)
        table = build_phrase_table(corpus, links, [LinkPhrases(_LONGEST_PHRASE)])
        return cls(Decoder(table, train_lm(corpus.target, _ORDER), search=_SEARCH), punctuation, case)

    def tuned(self, examples: Examples, seed: int) -> Self:
        lines = _in_lines(examples)
        corpus = _pairs(lines, self._source(lines.keys), self.punctuation, self.case)[0]
        corpus = corpus.select(np.arange(min(len(corpus), _MOST_TUNING_LINES)))
        decode, objective = (
            self.decoder.for_tuning(corpus.source, _NBEST),
            OBJECTIVES["bleu"]([corpus.target], None),
        )
        return self.with_weights(
            tune_weights(
                decode, self.decoder.weight_vector, objective, OPTIMIZERS["mira"], _ROUNDS, seed
            ).weights
        )

    def with_weights(self, weights: Array) -> Self:
        return replace(self, decoder=self.decoder.with_weights(weights))

    def log_probs(self, keys: Side, marks: Array) -> Floats:
        return certain(self._translate(keys)[0])

    def forms(self, keys: Side, marks: Array) -> Side:
        forms = self._translate(keys)[1]
        words = [*forms.vocabulary.words, *keys.vocabulary.words]
        is_rare = forms.tokens == forms.vocabulary.id(RARE)
        return Side.from_ids(
            words, np.where(is_rare, len(forms.vocabulary) + keys.tokens, forms.tokens), keys.offsets
        )

    def _source(self, keys: Side) -> Side:
        known = self.decoder.table.source_vocabulary
        return keys.map_words(lambda word: word if word in known else RARE)

    def _translate(self, keys: Side) -> tuple[Array, Side]:
        source, windows = self._source(keys), Windows.of(keys.offsets, _WINDOW, _MARGIN)
        output = self.decoder.decode(
            _with_ends(replace(source, tokens=source.tokens[windows.words], offsets=windows.offsets))
        ).tokens
        kinds = np.zeros(len(output.vocabulary) + 1, np.int8)
        kinds[output.vocabulary.ids(MARK_TOKENS)] = np.arange(len(MARK_TOKENS))
        kinds = np.append(kinds[output.tokens], 0)
        words = np.flatnonzero((kinds[:-1] == 0) & (output.tokens != output.vocabulary.id(_END)))[
            windows.kept
        ]
        return kinds[words + 1], replace(output, tokens=output.tokens[words], offsets=keys.offsets)

    def to_bundle(self) -> Bundle:
        settings = {"punctuation": self.punctuation, "case": self.case}
        return Bundle("restoring-translation", settings, parts={"decoder": self.decoder.to_bundle()})

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        return cls(Decoder.from_bundle(bundle.parts["decoder"]), **bundle.settings)


def _in_lines(examples: Examples) -> Examples:
    """A few utterances to a line, so that it learns of the marks between them and of those at the end."""
    offsets = examples.joined(_LINE_WORDS).keys.offsets
    return examples.cut(Windows.of(offsets, _LONGEST_LINE, 0).offsets)


def _pairs(examples: Examples, source: Side, punctuation: bool, case: bool) -> tuple[ParallelCorpus, Array]:
    target, marks = source, examples.marks * punctuation
    if case:
        forms, is_rare = examples.in_true_case(), source.tokens == source.vocabulary.id(RARE)
        target = Side.from_ids(
            [*forms.vocabulary.words, RARE],
            np.where(is_rare, len(forms.vocabulary), forms.tokens),
            source.offsets,
        )
    marks = np.insert(marks, source.offsets[1:], 0)
    return ParallelCorpus(_with_ends(source), with_marks(_with_ends(target), marks)), marks


def _with_ends(side: Side) -> Side:
    words = side.vocabulary.words
    tokens = np.insert(side.tokens, side.offsets[1:], len(words))
    return Side.from_ids([*words, _END], tokens, side.offsets + np.arange(len(side) + 1))
