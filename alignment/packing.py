"""Word packing (Ma, Stroppa and Way 2007): join words that translate one word, and align again."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from alignment.aligner import (
    Aligner,
    TrainedAligner,
    checked_links,
    directions,
    fitted,
    link_probabilities,
    require_aligner,
)
from alignment.native.aligner import NativeAligner
from alignment.packs import Packs, Thresholds
from matrex_core.arrays import Ids, Offsets, all_pairs, row_of_each
from matrex_core.corpus.files import FilePath, write_lines
from matrex_core.corpus.gold_links import GoldLinks, as_gold
from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus, require_corpus
from matrex_core.corpus.weighted_links import WeightedLinks
from matrex_core.errors import require_range
from matrex_core.kinds import bundle_of, from_bundle
from matrex_core.metrics.alignment_error import score_links
from matrex_core.progress import log
from matrex_core.storage import Bundle

_TRIED = [Thresholds(count, confidence) for count in (10, 20, 50) for confidence in (0.5, 0.7)]


class PackEntry(NamedTuple):
    round: int
    packed_side: str  # source or target
    source: str
    target: str
    cooccurrences: int
    confidence: float


class _Round(NamedTuple):
    source: Packs
    target: Packs


class _Packing(NamedTuple):
    """A packed corpus, with each side's `Packed.firsts` into the tokens of the original."""

    corpus: ParallelCorpus
    firsts: tuple[Offsets, Offsets]

    @classmethod
    def none(cls, corpus: ParallelCorpus) -> "_Packing":
        require_corpus(corpus, "corpus")
        return cls(
            corpus, (np.arange(len(corpus.source.tokens) + 1), np.arange(len(corpus.target.tokens) + 1))
        )

    def then(self, packs: _Round) -> "_Packing":
        source = packs.source.pack(self.corpus.target, self.corpus.source)
        target = packs.target.pack(self.corpus.source, self.corpus.target)
        firsts = self.firsts[0][source.firsts], self.firsts[1][target.firsts]
        return _Packing(ParallelCorpus(source.side, target.side), firsts)

    def unpack(self, links: Links, original: ParallelCorpus) -> tuple[Links, Ids]:
        """Links between all members of linked packs, and the packed link from which each comes."""
        sources, targets = (
            (firsts[tokens], np.diff(firsts)[tokens])
            for firsts, tokens in zip(self.firsts, links.tokens(self.corpus), strict=True)
        )
        source, target, offsets = all_pairs(sources, targets)
        order = np.argsort(target << 32 | source, kind="stable")
        return Links.between_tokens(source[order], target[order], original), row_of_each(offsets)[order]


@dataclass(frozen=True)
class WordPacking:
    """A run of up to `longest` words is packed if it meets its word in `cooccurrences` sentence pairs, and is
    linked to it in a share `confidence` of them. Each further round asks for half as many pairs."""

    aligner: Aligner = NativeAligner()
    cooccurrences: int = 20
    confidence: float = 0.5
    rounds: int = 2
    longest: int = 3

    def __post_init__(self) -> None:
        require_aligner(self.aligner)
        require_range("cooccurrences", self.cooccurrences, 1)
        require_range("confidence", self.confidence, 0, 1)
        require_range("the number of packing rounds", self.rounds, 0, 10)
        require_range("the longest pack", self.longest, 2, 10)

    def align(self, corpus: ParallelCorpus) -> Links:
        return self.fit(corpus).align(corpus)

    def fit(self, corpus: ParallelCorpus) -> "PackingModel":
        *_, model = self._models(corpus, fitted(self.aligner, corpus))
        return model

    def tuned(self, corpus: ParallelCorpus, bleu: Callable[[Links], float]) -> Self:
        """With the thresholds and rounds whose links of `corpus` score highest: no rounds, if packing does
        not help."""
        return self._best(corpus, lambda model: bleu(model.align(corpus)), "BLEU", 1)

    def tuned_on_gold(self, corpus: ParallelCorpus, pairs: ParallelCorpus, gold: GoldLinks | Links) -> Self:
        """Likewise, for the lowest alignment error on some further pairs."""
        as_gold(gold, len(pairs)).possible.check(pairs)
        if (
            corpus.source.layers
        ):  # Trees do not follow into a joined corpus, and an aligner that needs them keeps a model.
            return self._best(corpus, lambda model: score_links(model.align(pairs), gold).aer, "AER", -1)
        both, rows = corpus.followed_by(pairs), len(corpus) + np.arange(len(pairs))
        return self._best(
            both, lambda model: score_links(model.align(both).select(rows), gold).aer, "AER", -1
        )

    def _best(
        self, corpus: ParallelCorpus, measure: Callable[["PackingModel"], float], name: str, sign: int
    ) -> Self:
        def judged(settings: Self, model: PackingModel) -> tuple[float, Self]:
            value = measure(model)
            log.info(f"{name} {value:.2f} with {settings._in_words()}")
            return sign * value, settings

        first = fitted(self.aligner, corpus)
        trials = [judged(replace(self, rounds=0), PackingModel((), first))]
        for thresholds in _TRIED:
            trial = replace(self, **thresholds._asdict())
            models = (model for model in trial._models(corpus, first) if model.rounds)
            trials += (judged(replace(trial, rounds=len(model.rounds)), model) for model in models)
        best = max(trials, key=lambda trial: trial[0])[1]
        log.info(f"Chose {best._in_words()}.")
        return best

    def _in_words(self) -> str:
        if not self.rounds:
            return "no packing"
        return f"packing at {self.cooccurrences} pairs and confidence {self.confidence}, round {self.rounds}"

    def _models(self, corpus: ParallelCorpus, aligner: Aligner) -> Iterator["PackingModel"]:
        """The model before any round, and after each that finds something to pack."""
        packing, rounds = _Packing.none(corpus), list[_Round]()
        yield PackingModel((), aligner)
        for number in range(self.rounds):
            text, least = packing.corpus, Thresholds(max(self.cooccurrences >> number, 1), self.confidence)
            forward, reverse = directions(aligner, text)
            packs = _Round(
                Packs.find(text.target, text.source, reverse.tokens(text)[::-1], self.longest, least),
                Packs.find(text.source, text.target, forward.tokens(text), self.longest, least),
            )
            if not len(packs.source) + len(packs.target):
                return
            rounds.append(packs)
            packing = packing.then(packs)
            aligner = fitted(self.aligner, packing.corpus)
            yield PackingModel(tuple(rounds), aligner)


@dataclass(frozen=True, eq=False, repr=False)
class PackingModel(TrainedAligner):
    rounds: Sequence[_Round]
    aligner: Aligner  # Of packed text.

    def align(self, corpus: ParallelCorpus) -> Links:
        packing = self._pack(corpus)
        return packing.unpack(checked_links(self.aligner, packing.corpus), corpus)[0]

    def link_probabilities(self, corpus: ParallelCorpus) -> WeightedLinks:
        packing = self._pack(corpus)
        packed = link_probabilities(self.aligner, packing.corpus)
        links, origin = packing.unpack(packed.links, corpus)
        return WeightedLinks(links, packed.weights[origin])

    def dictionary(self) -> list[PackEntry]:
        return [
            PackEntry(number, side, *((run, word) if side == "source" else (word, run)), count, confidence)
            for number, packs in enumerate(self.rounds, 1)
            for side, own in packs._asdict().items()
            for word, run, count, confidence in own
        ]

    def write_dictionary(self, path: FilePath) -> None:
        write_lines(map("%d\t%s\t%s\t%s\t%d\t%.3f".__mod__, self.dictionary()), path)

    def _pack(self, corpus: ParallelCorpus) -> _Packing:
        packing = _Packing.none(corpus)
        for packs in self.rounds:
            packing = packing.then(packs)
        return packing

    def to_bundle(self) -> Bundle:
        parts = {
            f"{side}{number}": own.to_bundle()
            for number, packs in enumerate(self.rounds)
            for side, own in packs._asdict().items()
        }
        return Bundle(
            "packing-aligner",
            {"rounds": len(self.rounds)},
            parts={**parts, "aligner": bundle_of(self.aligner)},
        )

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        rounds = [
            _Round(*(Packs.from_bundle(bundle.parts[f"{side}{number}"]) for side in _Round._fields))
            for number in range(bundle.settings["rounds"])
        ]
        return cls(rounds, from_bundle(bundle.parts["aligner"]))
