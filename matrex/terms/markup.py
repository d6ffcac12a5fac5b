"""Any translator, made to take HTML."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from decoder_bridge.explanation import Explainer, Explanation, Phrase
from decoder_bridge.nbest import NBestList
from matrex.systems.joining import joined
from matrex.systems.wrapping import Around, text_at, with_layers_of
from matrex.terms.passages import Passage, page_of
from matrex.terms.placing import with_kept, with_markup
from matrex_core.arrays import Array, offsets_of, row_of_each
from matrex_core.corpus.side import Sentences, Side, as_side

_EXACT = "exact text"


@dataclass(frozen=True, eq=False)
class _ExactText:
    """A Side forgets line breaks and runs of spaces, which matter in a script or an attribute."""

    lines: list[str]

    def select(self, rows: Array) -> Self:
        return replace(self, lines=[self.lines[row] for row in np.arange(len(self.lines))[rows].tolist()])


def html_side(documents: Sentences, language: str | None = None) -> Side:
    """A Side from which a MarkupTranslator can read each string exactly."""
    if isinstance(documents, Side):
        return documents
    given = list(documents) if isinstance(documents, Iterator) else documents
    side = as_side(given, language=language)
    return replace(side, layers={_EXACT: _ExactText(list(given))})


@dataclass(frozen=True, eq=False)
class MarkupTranslator(Around):
    """Each line is HTML, and may be a whole document. Hypotheses have no word links."""

    @property
    def obeys_terms(self) -> bool:
        """Places in HTML are not places in its text: `Glossary.enforced_on` goes inside."""
        return False

    def translate(self, sentences: Sentences, **options: Any) -> list[str]:
        return super().translate(html_side(sentences), **options)

    def nbest(self, sentences: Sentences, n: int, **options: Any) -> NBestList:
        return super().nbest(html_side(sentences), n, **options)

    def nbest_batches(self, sentences: Sentences, n: int) -> Iterator[NBestList]:
        return super().nbest_batches(html_side(sentences), n)

    def hypotheses(self, source: Side, n: int) -> NBestList:
        layers = dict(source.layers)
        documents = layers.pop(_EXACT).lines if _EXACT in layers else source.lines()
        pages = [page_of(document, text_at(self, 0)) for document in documents]
        passages = [passage for page in pages for passage in page.passages]
        offsets, texts = offsets_of([len(page.passages) for page in pages]), [own.text for own in passages]
        plain = with_layers_of(replace(source, layers=layers), row_of_each(offsets), texts, source.language)
        parts = self.translator.nbest(plain, n)
        each = [passages[at] for at in parts.sentence_of_each.tolist()]
        finished = [
            with_markup(
                passage, text, parts.hypothesis(row).linked_spans(passage.text) if passage.elements else ()
            )
            for row, (passage, text) in enumerate(zip(each, parts.texts(), strict=True))
        ]
        explainers = [partial(_explained, *own) for own in zip(each, parts.explainers or (), strict=False)]
        parts = replace(parts, finished=finished, explainers=[*explainers] or None)
        return joined(parts, offsets, n, lambda line, own: pages[line].written(own)).distinct()


def _explained(passage: Passage, explainer: Explainer) -> Explanation:
    def shown(step: Explanation) -> Explanation:
        phrases = tuple(
            Phrase(with_kept(passage, source), with_kept(passage, target), origins)
            for source, target, origins in step.phrases
        )
        return Explanation(with_kept(passage, step.text), phrases, (), step.previous and shown(step.previous))

    return shown(explainer())
