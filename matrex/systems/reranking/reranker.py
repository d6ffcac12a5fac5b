"""Rescorers, and the weights that combine their features with those of a list."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from decoder_bridge.nbest import NBestList, by_feature
from decoder_bridge.tuning.mira import Mira
from matrex.systems.reranking.rescorer import Rescorer, rescore
from matrex.systems.tuning import Tuning, dev_rows_with_text
from matrex_core.arrays import Doubles, gather_rows
from matrex_core.corpus.files import FilePath
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.side import Sentences, Side
from matrex_core.errors import InputError
from matrex_core.kinds import bundle_of, from_bundle
from matrex_core.progress import log
from matrex_core.storage import Bundle, save_bundle

RERANKING = Tuning(rounds=1)
_FIRST_WEIGHT = 0.5
_MIRA = Mira(epochs=80, largest_step=0.005)  # It has one round, where the decoder's has several.


@dataclass(frozen=True, eq=False)
class Reranker:
    rescorers: Sequence[Rescorer]
    weights: Mapping[str, Sequence[float]]  # By feature.
    # Of the score that a hypothesis came with, which may hold more than its features show.
    score_weight: float = 0.0

    @classmethod
    def tune(
        cls,
        nbest: NBestList,
        rescorers: Sequence[Rescorer],
        dev: ParallelCorpus,
        tuning: Tuning = RERANKING,
        *,
        seed: int = 1,
    ) -> Self:
        """Tune on the lists of `dev`'s source, starting from their present order."""
        usable = dev_rows_with_text(dev)
        nbest = rescore(dev.source, nbest, rescorers)
        nbest, dev = nbest.take(*gather_rows(nbest.offsets, usable)), dev.select(usable)
        # Only differences within a list matter. At one scale, they suit an optimiser's steps alike.
        columns = np.column_stack([nbest.scores, nbest.features])
        columns -= columns[nbest.offsets[:-1]][nbest.sentence_of_each]
        spread = np.where(columns.any(axis=0), np.sqrt(np.square(columns).mean(axis=0)), 1)
        texts = NBestList(
            nbest.offsets, Side.from_lines(nbest.texts()), nbest.scores, (columns / spread).astype("f4"), {}
        )
        objective = tuning.text_objective(dev, tokenized=nbest.finished is None)
        tuning = replace(tuning, optimizer=_MIRA) if tuning.optimizer == "mira" else tuning
        start = np.eye(len(spread))[0] * _FIRST_WEIGHT
        tuned = tuning.run(lambda weights: texts.ranked_by(texts.features @ weights), start, objective, seed)
        log.info(f"Reranking: {tuning.describe(tuned, objective)}.")
        weights = tuned.weights / spread
        return cls(tuple(rescorers), by_feature(weights[1:], nbest.layout), float(weights[0]))

    def rerank(self, sentences: Sentences, nbest: NBestList) -> NBestList:
        """The same hypotheses with the rescorers' features and new scores, the best first."""
        nbest = rescore(sentences, nbest, self.rescorers)
        return nbest.ranked_by(self.score_weight * nbest.scores + nbest.features @ self._vector(nbest))

    def _vector(self, nbest: NBestList) -> Doubles:
        """Sparse features come and go, so one that was never tuned counts for nothing."""
        weights = {name: self.weights.get(name, [0.0] * size) for name, size in nbest.layout.items()}
        missing = [name for name in self.weights if name not in weights and "_" not in name]
        resized = [name for name, size in nbest.layout.items() if len(weights[name]) != size]
        if (missing or resized) and len(nbest.tokens.tokens):
            raise InputError(
                f"the lists differ from those that the reranker was tuned on, in {(missing + resized)[0]}"
            )
        return np.array([value for values in weights.values() for value in values], float)

    def save(self, path: FilePath) -> None:
        save_bundle(self.to_bundle(), path)

    def to_bundle(self) -> Bundle:
        settings = {"weights": dict(self.weights), "score_weight": self.score_weight}
        parts = {f"rescorer{at}": bundle_of(rescorer) for at, rescorer in enumerate(self.rescorers)}
        return Bundle("reranker", settings, parts=parts)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        return cls(tuple(map(from_bundle, bundle.parts.values())), **bundle.settings)
