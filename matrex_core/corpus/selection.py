"""Data combination: choose the out-of-domain pairs that are worth adding to a corpus."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from matrex_core.arrays import Doubles, Flags, row_sums
from matrex_core.corpus.parallel import ParallelCorpus, require_corpus
from matrex_core.corpus.side import Side
from matrex_core.errors import require_choice, require_range
from matrex_core.lm.kneser_ney import train_lm
from matrex_core.text.letter_case import fold

_SIDES = {"source": ["source"], "target": ["target"], "both": ["source", "target"]}
_ORDER = 2
_UNKNOWN = " "  # No token is spelt so.


class Selector(Protocol):
    def select(self, in_domain: ParallelCorpus, candidates: ParallelCorpus) -> Flags:
        """Which candidates to keep. Both corpora are tokens."""
        ...


@dataclass(frozen=True)
class VocabularySelector:
    """Pairs whose words all occur in the domain (Ma et al. 2008), whatever their case."""

    side: str = "both"

    def __post_init__(self) -> None:
        require_choice("side", self.side, _SIDES)

    def select(self, in_domain: ParallelCorpus, candidates: ParallelCorpus) -> Flags:
        kept = _whole(in_domain, candidates)
        for ours, theirs in _folded_sides(self.side, in_domain, candidates):
            unknown = ours.vocabulary.ids(theirs.vocabulary.words) < 0
            kept &= row_sums(unknown[theirs.tokens].astype(np.int64), theirs.offsets) == 0
        return kept


@dataclass(frozen=True)
class CrossEntropySelector:
    """The `share` of pairs that are likeliest under a language model of the domain, against one of the
    candidates at large (Moore and Lewis 2010; for both sides, Axelrod et al. 2011)."""

    side: str = "both"
    share: float = 0.2

    def __post_init__(self) -> None:
        require_choice("side", self.side, _SIDES)
        require_range("the share to keep", self.share, 0, 1)

    def select(self, in_domain: ParallelCorpus, candidates: ParallelCorpus) -> Flags:
        rows, kept = np.flatnonzero(_whole(in_domain, candidates)), np.zeros(len(candidates), bool)
        if len(rows) > 1:
            rows = rows[np.argsort(self.differences(in_domain, candidates.select(rows)), kind="stable")]
        kept[rows[: round(self.share * len(rows))]] = True
        return kept

    def differences(self, in_domain: ParallelCorpus, candidates: ParallelCorpus) -> Doubles:
        """In nats for each word; lower is closer. Each half of the candidates is judged by a sample of the
        other."""
        total = np.zeros(len(candidates))
        halves = np.array_split(np.random.default_rng(0).permutation(len(candidates)), 2)
        for ours, theirs in _folded_sides(self.side, in_domain, candidates):
            ours, theirs = _in_words_of(ours, ours), _in_words_of(ours, theirs)
            difference = -train_lm(ours, _ORDER).log_probs(theirs)
            for judged, other in (halves, halves[::-1]):
                sample = other[: 1 + np.searchsorted(theirs.lengths[other].cumsum(), len(ours.tokens))]
                difference[judged] += train_lm(theirs.select(sample), _ORDER).log_probs(theirs.select(judged))
            total += difference / (theirs.lengths + 1)
        return total


def _in_words_of(domain: Side, side: Side) -> Side:
    """All words that the domain has less than twice become one, so that both models share a vocabulary."""
    known = {domain.vocabulary.words[word] for word in np.flatnonzero(domain.word_counts() > 1).tolist()}
    return side.map_words(lambda word: word if word in known else _UNKNOWN)


def _whole(in_domain: ParallelCorpus, candidates: ParallelCorpus) -> Flags:
    require_corpus(in_domain, "in_domain")
    require_corpus(candidates, "candidates")
    return (candidates.source.lengths > 0) & (candidates.target.lengths > 0)


def _folded_sides(choice: str, *corpora: ParallelCorpus) -> list[list[Side]]:
    return [[getattr(corpus, name).map_words(fold) for corpus in corpora] for name in _SIDES[choice]]
