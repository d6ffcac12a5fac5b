"""Translation through a middle language."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from decoder_bridge.explanation import Explanation
from decoder_bridge.nbest import MAX_NBEST, NBestList
from matrex.systems.reranking.reranker import RERANKING, Reranker
from matrex.systems.translator import Translator, require_translator, with_search
from matrex.systems.tuning import Tuning, usable_dev_pairs
from matrex.systems.wrapping import Wrapper, text_at, with_layers_of
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.side import Side
from matrex_core.errors import InputError, require_range
from matrex_core.kinds import from_bundle
from matrex_core.storage import Bundle
from matrex_core.text.forced import terms_of, without_terms
from matrex_core.text.languages import require_same_languages

_TUNED_ALTERNATIVES = 10  # Of each text that is handed over.


@dataclass(frozen=True, eq=False)
class Pivot(Wrapper):
    """The `first` translator hands its `handover` best texts to the `second`. Their scores add up, until
    `tune` has weighed all their features."""

    first: Translator
    second: Translator
    handover: int = 1
    reranker: Reranker | None = None

    def __post_init__(self) -> None:
        require_translator(self.first)
        require_translator(self.second)
        require_range("the number of texts to hand over", self.handover, 1, MAX_NBEST)
        before, after = text_at(self.first, -1), text_at(self.second, 0)
        if before and after:
            complaint = "the first translator goes into {}, but the second from {}"
            require_same_languages([before.target_language], [after.source_language], complaint)
            if after.tokenized and not before.tokenized:
                raise InputError(
                    "the second translator was trained with --tokenized, but the first gives raw text"
                )

    @property
    def translators(self) -> tuple[Translator, ...]:
        return self.first, self.second

    def hypotheses(self, source: Side, n: int) -> NBestList:
        if self.reranker is None:
            return self._candidates(source, n).distinct().top(n)
        candidates = self._candidates(source, max(n, _TUNED_ALTERNATIVES))
        return self.reranker.rerank(without_terms(source), candidates).distinct().top(n)

    def tune(self, dev: ParallelCorpus, tuning: Tuning = RERANKING, *, seed: int = 1) -> Self:
        """`dev` goes from the first language to the last."""
        dev = usable_dev_pairs(dev)
        return replace(
            self,
            reranker=Reranker.tune(
                self._candidates(dev.source, _TUNED_ALTERNATIVES), [], dev, tuning, seed=seed
            ),
        )

    def with_search(self, **changes: int) -> Self:
        """For whichever of the two has such settings."""
        changed, errors = {}, []
        for name in ("first", "second"):
            try:
                changed[name] = with_search(getattr(self, name), **changes)
            except InputError as error:
                errors.append(error)
        if not changed:
            raise errors[0]
        return replace(self, **changed)  # type: ignore[arg-type]

    def _candidates(self, source: Side, n: int) -> NBestList:
        """Their word links would count the middle text's tokens, so they have none."""
        middle = self.first.nbest(source, self.handover).revealed()
        handed = with_layers_of(source, middle.sentence_of_each, middle.texts())
        # The first step has written each term in the last language, so the second must leave it alone.
        if terms := terms_of(handed):
            handed = terms.found_in(handed.lines()).on(handed)
        last = self.second.nbest(handed, n).revealed()
        origin = last.sentence_of_each
        layout = {
            f"{step}{name}": size
            for step, own in (("First", middle), ("Second", last))
            for name, size in own.layout.items()
        }
        features = np.hstack([middle.features[origin], last.features])
        merged = replace(
            last,
            offsets=last.offsets[middle.offsets],
            features=features,
            layout=layout,
            links=None,
            explainers=[partial(_explained, middle, at, last, row) for row, at in enumerate(origin.tolist())],
        )
        return merged.ranked_by(middle.scores[origin] + last.scores)

    def to_bundle(self) -> Bundle:
        parts = {
            name: part.to_bundle()
            for name in ("first", "second", "reranker")
            if (part := getattr(self, name))
        }
        return Bundle("pivot", {"handover": self.handover}, parts=parts)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        return cls(**{name: from_bundle(part) for name, part in bundle.parts.items()}, **bundle.settings)


def _explained(middle: NBestList, middle_row: int, last: NBestList, row: int) -> Explanation:
    first, second = middle.hypothesis(middle_row).explain(), last.hypothesis(row).explain()
    links = tuple(
        (source, target)
        for source, ours in first.links
        for theirs, target in second.links
        if ours[0] < theirs[1] and theirs[0] < ours[1]
    )
    return replace(second, links=links, previous=_preceded(second.previous, first))


def _preceded(steps: Explanation | None, first: Explanation) -> Explanation:
    return first if steps is None else replace(steps, previous=_preceded(steps.previous, first))
