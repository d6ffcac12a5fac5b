"""The role that every word aligner fills, and what aligners that wrap others may ask of them."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from matrex_core.corpus.files import FilePath
from matrex_core.corpus.links import Links, require_links
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.weighted_links import WeightedLinks
from matrex_core.errors import InputError
from matrex_core.storage import Bundle, save_bundle


class Aligner(Protocol):
    """It may also have `fit`, `align_both_ways` and `link_probabilities`, as the native aligner does."""

    def align(self, corpus: ParallelCorpus) -> Links:
        """Links for every line of a tokenised corpus, empty and long lines included."""
        ...


class TrainedAligner(Aligner, Protocol):
    """What `fit` returns. It has learnt all that it will, and so can be saved and given new text."""

    def to_bundle(self) -> Bundle: ...

    def align_pair(self, source: str | Sequence[str], target: str | Sequence[str]) -> list[tuple[int, int]]:
        """The links of two sentences, each a line or a list of tokens."""
        lines = (
            [sentence if isinstance(sentence, str) else " ".join(sentence)] for sentence in (source, target)
        )
        return self.align(ParallelCorpus(*lines))[0]

    def save(self, path: FilePath) -> None:
        """Write a model folder, which `matrex.load_aligner` opens."""
        save_bundle(self.to_bundle(), path)


def require_aligner(value: object) -> None:
    if isinstance(value, type) or not hasattr(value, "align"):
        raise InputError(
            f"an aligner is an object with an align method, such as NativeAligner(), not {value!r}"
        )


def fitted(aligner: Aligner, corpus: ParallelCorpus) -> Aligner:
    """One without `fit`, such as GIZA++, learns anew from each corpus that it aligns."""
    return aligner.fit(corpus) if hasattr(aligner, "fit") else aligner


def checked_links(aligner: Aligner, corpus: ParallelCorpus) -> Links:
    links = aligner.align(corpus)
    require_links(links)
    links.check(corpus)
    return links


def directions(aligner: Aligner, corpus: ParallelCorpus) -> tuple[Links, Links]:
    """Forward and reverse links. For an aligner without directions, its links stand for both."""
    if hasattr(aligner, "align_both_ways"):
        return aligner.align_both_ways(corpus)
    links = checked_links(aligner, corpus)
    return links, links


def link_probabilities(aligner: Aligner, corpus: ParallelCorpus) -> WeightedLinks:
    """An aligner that has none is sure of its links, and half sure of those in one direction only."""
    if hasattr(aligner, "link_probabilities"):
        return aligner.link_probabilities(corpus)
    halves = [
        (*links.tokens(corpus), np.full(len(links.source), 0.5)) for links in directions(aligner, corpus)
    ]
    return WeightedLinks.between_tokens(halves, corpus)
