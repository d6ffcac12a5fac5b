"""A translator and a reranker as one translator."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from decoder_bridge.nbest import NBestList
from matrex.systems.reranking.reranker import RERANKING, Reranker
from matrex.systems.reranking.rescorer import Rescorer, require_rescorers
from matrex.systems.translator import Translator, require_translator, with_search
from matrex.systems.tuning import Tuning, usable_dev_pairs
from matrex.systems.wrapping import Wrapper
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.side import Side
from matrex_core.errors import InputError
from matrex_core.kinds import from_bundle
from matrex_core.parallel import use_threads
from matrex_core.storage import Bundle
from matrex_core.text.forced import without_terms
from matrex_core.text.languages import require_same_languages
from matrex_core.text.model import TextModel


@dataclass(frozen=True, eq=False)
class RerankedTranslator(Wrapper):
    base: Translator
    reranker: Reranker
    size: int = 100  # Of the lists that are reranked. Asking for more hypotheses never lengthens them.

    @property
    def text(self) -> TextModel | None:
        return getattr(self.base, "text", None)

    @property
    def translators(self) -> tuple[Translator, ...]:
        return (self.base,)

    def hypotheses(self, source: Side, n: int) -> NBestList:
        parts, done = [], 0
        for batch in self.base.nbest_batches(source, self.size):
            # Rescorers judge the real words of a term, on both sides.
            lines = without_terms(source).select(np.arange(done, done + len(batch)))
            parts.append(self.reranker.rerank(lines, batch.revealed()).top(n))
            done += len(batch)
        return NBestList.concatenate(parts)

    def with_search(self, **changes: int) -> Self:
        return replace(self, base=with_search(self.base, **changes))

    def to_bundle(self) -> Bundle:
        parts = {"base": self.base.to_bundle(), "reranker": self.reranker.to_bundle()}
        return Bundle("reranked", {"size": self.size}, parts=parts)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        base, reranker = (from_bundle(bundle.parts[name]) for name in ("base", "reranker"))
        return cls(base, reranker, bundle.settings["size"])


def train_reranker(
    base: Translator,
    rescorers: Sequence[Rescorer],
    dev: ParallelCorpus,
    tuning: Tuning = RERANKING,
    *,
    seed: int = 1,
    threads: int | None = None,
) -> RerankedTranslator:
    """Tune the rescorers' weights and those of `base`'s features on its `tuning.nbest` best translations."""
    require_translator(base)
    require_rescorers(rescorers)
    for rescorer in rescorers:
        _require_same_text(getattr(base, "text", None), getattr(rescorer, "text", None))
    dev = usable_dev_pairs(dev)
    with use_threads(threads):
        reranker = Reranker.tune(base.nbest(dev.source, tuning.nbest), rescorers, dev, tuning, seed=seed)
    return RerankedTranslator(base, reranker, tuning.nbest)


def _require_same_text(ours: object, theirs: object) -> None:
    if not (isinstance(ours, TextModel) and isinstance(theirs, TextModel)):
        return
    if theirs.tokenized and not ours.tokenized:
        raise InputError("a rescorer was trained with --tokenized, but the translator works on raw text")
    require_same_languages(
        [ours.source_language, ours.target_language],
        [theirs.source_language, theirs.target_language],
        "the translator goes from {} to {}, but a rescorer from {} to {}",
    )
