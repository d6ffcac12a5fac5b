"""A trained native aligner."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Self, TypeVar

import numpy as np

from alignment.aligner import TrainedAligner
from alignment.native.constants import Constants
from alignment.native.expectation import NO_LINKS, WEIGHTED, Parameters, Text, cell_shards
from alignment.native.lexicon import Lexicon
from alignment.native.linking import Linker
from alignment.native.pair_counts import empty_slots
from alignment.native.words import KINDS, SHAPES, Words
from matrex_core.arrays import Array
from matrex_core.corpus.links import LinkColumns, Links
from matrex_core.corpus.parallel import ParallelCorpus, require_corpus
from matrex_core.corpus.weighted_links import WeightedLinks
from matrex_core.damage import require_sound, within
from matrex_core.lanes import LANES
from matrex_core.parallel import shard_map
from matrex_core.progress import progress
from matrex_core.storage import Bundle

Result = TypeVar("Result")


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
        return Links.concatenate(self._by_shard(corpus, partial(Linker.links, heuristic=self.heuristic)))

    def link_probabilities(self, corpus: ParallelCorpus) -> WeightedLinks:
        """Every link whose probability is over 0.05."""
        return WeightedLinks.concatenate(self._by_shard(corpus, Linker.weighted))

    def guided(self, corpus: ParallelCorpus, factors: WeightedLinks, null_weight: float) -> WeightedLinks:
        """`link_probabilities`, with some links made likelier by `factors`, and another null weight."""
        hints = np.empty(len(factors.weights), WEIGHTED)
        (hints["source"], hints["target"]), hints["weight"] = factors.links.tokens(corpus), factors.weights
        constants = self.parameters.constants._replace(null_weight=null_weight)
        model = replace(self, parameters=self.parameters._replace(constants=constants))
        return WeightedLinks.concatenate(model._by_shard(corpus, Linker.weighted, hints))

    def align_both_ways(self, corpus: ParallelCorpus) -> tuple[Links, Links]:
        """Forward links, at most one for each target word, and reverse links. Both are source first."""
        forward, reverse = LinkColumns(), LinkColumns()
        for ways in self._by_shard(corpus, Linker.both_ways):
            forward.append(ways[0])
            reverse.append(ways[1])
        return forward.finish(), reverse.finish()

    def _by_shard(
        self, corpus: ParallelCorpus, link: Callable[[Linker, slice], Result], hints: Array = NO_LINKS
    ) -> Iterator[Result]:
        require_corpus(corpus, "corpus")
        texts = [
            Text(words.describe(side.vocabulary.words), side.tokens, side.offsets)
            for words, side in ((self.source, corpus.source), (self.target, corpus.target))
        ]
        work = partial(link, Linker(self.parameters, texts, hints))
        parts = [slice(part.start, part.stop) for part in cell_shards(*texts)]
        if len(parts) == 1:  # A progress bar would take longer than one pair does.
            yield work(parts[0])
            return
        with progress("Linking words", len(parts)) as advance:
            for result in shard_map(work, parts):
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
        stems, words = (
            bundle.array(name, empty_slots().dtype, None) for name in ("stem_pairs", "word_pairs")
        )
        require_sound(len(stems) and len(words), "tables in its aligner")
        kinds, shapes, jumps = (
            within(bundle.array(name, np.float32, *shape), 0, np.inf, name)
            for name, shape in (
                ("kind_ratios", [KINDS**2]),
                ("shape_ratios", [SHAPES**2]),
                ("jumps", [2, (KINDS + 1) * LANES]),
            )
        )
        lexicon = Lexicon(stems, words, kinds, shapes, **bundle.settings["tokens"])
        parameters = Parameters(Constants(**bundle.settings["constants"]), lexicon, jumps)
        source, target = (Words.from_bundle(bundle.parts[name]) for name in ("source", "target"))
        return cls(source, target, parameters, bundle.settings["heuristic"])
