"""Anchors from any aligner, then an SVM that has learnt from gold links what the two trees say of the
rest."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from alignment.aligner import Aligner, TrainedAligner, fitted, link_probabilities, require_aligner
from alignment.native.aligner import NativeAligner
from alignment.syntax.classifier import Classifier
from alignment.syntax.features import COLUMNS, Featurizer
from alignment.syntax.statistics import Statistics
from matrex_core.arrays import Array, row_of_each
from matrex_core.corpus.gold_links import GoldLinks, as_gold
from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus, require_corpus
from matrex_core.corpus.side import Side
from matrex_core.corpus.weighted_links import LEAST_LISTED, WeightedLinks
from matrex_core.damage import finite
from matrex_core.errors import InputError
from matrex_core.kinds import bundle_of, from_bundle
from matrex_core.parallel import parallel_map
from matrex_core.storage import Bundle
from matrex_core.syntax.layer import dependencies_of
from matrex_core.syntax.trees import Dependencies

_FEWEST_GOLD_PAIRS = 10


@dataclass(frozen=True, eq=False)
class SyntaxAligner:
    """`gold_pairs` are tokens, with `gold_links`. They and every corpus to align need dependency trees."""

    gold_pairs: ParallelCorpus
    gold_links: GoldLinks | Links
    aligner: Aligner = NativeAligner()

    def __post_init__(self) -> None:
        require_corpus(self.gold_pairs, "gold_pairs")
        require_aligner(self.aligner)
        gold = as_gold(self.gold_links, len(self.gold_pairs))
        gold.possible.check(self.gold_pairs)
        if np.count_nonzero(np.diff(gold.sure.offsets)) < _FEWEST_GOLD_PAIRS:
            raise InputError(
                f"the syntax aligner needs sure gold links for at least {_FEWEST_GOLD_PAIRS} sentence pairs"
            )

    def align(self, corpus: ParallelCorpus) -> Links:
        model, trees, anchors = self._learn(corpus)
        return model.judge(corpus, trees, anchors).above(model.classifier.threshold)

    def fit(self, corpus: ParallelCorpus) -> "SyntaxModel":
        return self._learn(corpus)[0]

    def _learn(
        self, corpus: ParallelCorpus
    ) -> tuple["SyntaxModel", tuple[Dependencies, Dependencies], WeightedLinks]:
        """The model, and the trees and anchors of `corpus`. The gold pairs join it, without their links."""
        trees, gold_trees = _trees(corpus, ""), _trees(self.gold_pairs, "gold ")
        everything = corpus.followed_by(self.gold_pairs)
        aligner = fitted(self.aligner, everything)
        links = link_probabilities(aligner, everything)
        tags = (Side.concatenate([own.tags, gold.tags]) for own, gold in zip(trees, gold_trees, strict=True))
        statistics = Statistics.of(everything, ParallelCorpus(next(tags), next(tags)), links)
        is_gold = np.arange(len(everything)) >= len(corpus)
        featurizer = Featurizer(self.gold_pairs, gold_trees, links.select(is_gold), statistics)
        classifier = learn_from(featurizer, self.gold_pairs, as_gold(self.gold_links, len(self.gold_pairs)))
        return SyntaxModel(aligner, statistics, classifier), trees, links.select(~is_gold)


@dataclass(frozen=True, eq=False, repr=False)
class SyntaxModel(TrainedAligner):
    aligner: Aligner
    statistics: Statistics
    classifier: Classifier

    def align(self, corpus: ParallelCorpus) -> Links:
        return self.link_probabilities(corpus).above(self.classifier.threshold)

    def link_probabilities(self, corpus: ParallelCorpus) -> WeightedLinks:
        return self.judge(corpus, _trees(corpus, ""), link_probabilities(self.aligner, corpus))

    def judge(
        self, corpus: ParallelCorpus, trees: tuple[Dependencies, Dependencies], anchors: WeightedLinks
    ) -> WeightedLinks:
        """Pairs that are too long to train on keep the links of the first aligner."""
        featurizer = Featurizer(corpus, trees, anchors, self.statistics)

        def likely(shard: range) -> tuple[Array, ...]:
            candidates = featurizer.candidates(shard)
            weights = self.classifier.probabilities(candidates)
            return tuple(
                column[weights > LEAST_LISTED] for column in (candidates.source, candidates.target, weights)
            )

        unjudged = featurizer.too_long[row_of_each(anchors.links.offsets)]
        parts = [(*anchors.links.where(unjudged).tokens(corpus), anchors.weights[unjudged])]
        return WeightedLinks.between_tokens([*parts, *parallel_map(likely, featurizer.shards())], corpus)

    def to_bundle(self) -> Bundle:
        settings = {"offset": self.classifier.offset, "threshold": self.classifier.threshold}
        parts = {"aligner": bundle_of(self.aligner), "statistics": self.statistics.to_bundle()}
        return Bundle("syntax-aligner", settings, {"weights": self.classifier.weights}, parts=parts)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        classifier = Classifier(
            finite(bundle.array("weights", np.float32, COLUMNS), "weights"), **bundle.settings
        )
        return cls(
            from_bundle(bundle.parts["aligner"]),
            Statistics.from_bundle(bundle.parts["statistics"]),
            classifier,
        )


def learn_from(featurizer: Featurizer, pairs: ParallelCorpus, gold: GoldLinks) -> Classifier:
    parts = list(parallel_map(featurizer.candidates, featurizer.shards()))
    source, target = (np.concatenate([part[side] for part in parts]) for side in (0, 1))
    candidates = Links.between_tokens(source, target, pairs)
    sure, possible = candidates.among(gold.sure), candidates.among(gold.possible)
    lines = row_of_each(candidates.offsets)
    if (
        len(np.unique(lines[sure])) < _FEWEST_GOLD_PAIRS
        or len(np.unique(lines[~possible])) < _FEWEST_GOLD_PAIRS
    ):
        raise InputError("the gold links give too few examples of right and wrong links to learn from")
    return Classifier.train(
        parts, sure, possible, np.unique(lines, return_inverse=True)[1], len(gold.sure.source)
    )


def _trees(corpus: ParallelCorpus, prefix: str) -> tuple[Dependencies, Dependencies]:
    require_corpus(corpus, "corpus")
    return dependencies_of(corpus.source, f"{prefix}source"), dependencies_of(
        corpus.target, f"{prefix}target"
    )
