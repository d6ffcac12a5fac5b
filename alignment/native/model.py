"""A trained native aligner."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np

from alignment.aligner import TrainedAligner
from alignment.native.constants import Constants
from alignment.native.expectation import (
    LINK,
    LONGEST_PIECE,
    NO_LINKS,
    SHARD_CELLS,
    WEIGHTED,
    Expectation,
    Notes,
    Parameters,
    Pass,
    Text,
    expect,
)
from alignment.native.leaning import weigh_links
from alignment.native.lexicon import Lexicon
from alignment.native.words import Words
from alignment.pieces import cut_long_pairs
from alignment.symmetrize import symmetrize
from matrex_core.arrays import Array, Offsets, offsets_of
from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus, require_corpus
from matrex_core.corpus.weighted_links import LEAST_LISTED, WeightedLinks
from matrex_core.parallel import parallel_map, shards
from matrex_core.progress import progress
from matrex_core.storage import Bundle

Result = TypeVar("Result")

_ALIGNING = Pass(rounds=3, least=0.02, learning=False)
_MAJORITY = 0.501  # No word has two such links in one direction, whatever the rounding.


@dataclass(frozen=True, eq=False, repr=False)
class NativeModel(TrainedAligner):
    """A pair's links depend on the model and that pair alone."""

    source: Words
    target: Words
    parameters: Parameters
    heuristic: str | None = None

    def __repr__(self) -> str:
        return f"<NativeModel of {len(self.source.vocabulary):,} and {len(self.target.vocabulary):,} words>"

    def align(self, corpus: ParallelCorpus) -> Links:
        if self.heuristic:
            return symmetrize(*self.align_both_ways(corpus), self.heuristic)
        return _in_lines(self._weighted(corpus, self.parameters.constants.threshold), corpus)

    def link_probabilities(self, corpus: ParallelCorpus) -> WeightedLinks:
        """Every link whose probability is over 0.05."""
        weighted = self._weighted(corpus, LEAST_LISTED)
        return WeightedLinks(_in_lines(weighted, corpus), weighted["weight"].copy())

    def guided(self, corpus: ParallelCorpus, factors: WeightedLinks, null_weight: float) -> WeightedLinks:
        """`link_probabilities`, with some links made likelier by `factors`, and another null weight."""
        hints = np.empty(len(factors.weights), WEIGHTED)
        (hints["source"], hints["target"]), hints["weight"] = factors.links.tokens(corpus), factors.weights
        constants = self.parameters.constants._replace(null_weight=null_weight)
        weighted = replace(self, parameters=self.parameters._replace(constants=constants))._weighted(
            corpus, LEAST_LISTED, hints
        )
        return WeightedLinks(_in_lines(weighted, corpus), weighted["weight"].copy())

    def align_both_ways(self, corpus: ParallelCorpus) -> tuple[Links, Links]:
        """Forward links, at most one for each target word, and reverse links. Both are source first."""

        def likely(found: Expectation, *_: object) -> Array:
            return found.links[np.maximum(found.links["forward"], found.links["reverse"]) > _MAJORITY]

        links = np.concatenate([np.zeros(0, LINK), *self._expectations(corpus, likely)])
        forward, reverse = (
            _in_lines(links[links[way] > _MAJORITY], corpus) for way in ("forward", "reverse")
        )
        return forward, reverse

    def _weighted(self, corpus: ParallelCorpus, least: float, hints: Array = NO_LINKS) -> Array:
        def weigh(found: Expectation, source: Text, target: Text, rows: Offsets) -> Array:
            return weigh_links(found.links, source, target, rows, least)

        return np.concatenate([np.zeros(0, WEIGHTED), *self._expectations(corpus, weigh, hints)])

    def _expectations(
        self,
        corpus: ParallelCorpus,
        use: Callable[[Expectation, Text, Text, Offsets], Result],
        hints: Array = NO_LINKS,
    ) -> Iterator[Result]:
        require_corpus(corpus, "corpus")
        *offsets, _ = cut_long_pairs(corpus.source.offsets, corpus.target.offsets, LONGEST_PIECE)
        source, target = (
            Text(words.describe(side.vocabulary.words), side.tokens, own)
            for words, side, own in zip(
                (self.source, self.target), (corpus.source, corpus.target), offsets, strict=True
            )
        )

        def work(shard: range) -> Result:
            rows = np.arange(shard.start, shard.stop)
            found = expect(self.parameters, source, target, rows, _ALIGNING, Notes(hints=hints))
            return use(found, source, target, rows)

        parts = shards(offsets_of(np.diff(offsets[0]) * np.diff(offsets[1])), SHARD_CELLS)
        if len(parts) == 1:  # A progress bar would take longer than one pair does.
            yield work(parts[0])
            return
        with progress("Linking words", len(parts)) as advance:
            for result in parallel_map(work, parts):
                yield result
                advance(1)

    def to_bundle(self) -> Bundle:
        constants, lexicon, jumps = self.parameters
        arrays = {name: value for name, value in lexicon._asdict().items() if isinstance(value, np.ndarray)}
        settings = {
            "heuristic": self.heuristic,
            "constants": constants._asdict(),
            "tokens": {name: value for name, value in lexicon._asdict().items() if name not in arrays},
        }
        parts = {"source": self.source.to_bundle(), "target": self.target.to_bundle()}
        return Bundle("native-aligner", settings, {**arrays, "jumps": jumps}, parts=parts)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        arrays = dict(bundle.arrays)
        jumps = arrays.pop("jumps")
        lexicon = Lexicon(**arrays | bundle.settings["tokens"])
        parameters = Parameters(Constants(**bundle.settings["constants"]), lexicon, jumps)
        source, target = (Words.from_bundle(bundle.parts[name]) for name in ("source", "target"))
        return cls(source, target, parameters, bundle.settings["heuristic"])


def _in_lines(links: Array, corpus: ParallelCorpus) -> Links:
    return Links.between_tokens(links["source"], links["target"], corpus)
