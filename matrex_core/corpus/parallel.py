"""Two sides of a corpus, line by line."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from matrex_core.arrays import Array, Flags
from matrex_core.corpus.side import PHOTOS, Sentences, Side, as_side
from matrex_core.errors import InputError
from matrex_core.photos.layer import GivenPhotos
from matrex_core.progress import notice

MAX_TRAINING_TOKENS = 400


@dataclass(frozen=True, eq=False, init=False)
class ParallelCorpus:
    """Sentence pairs, from sides or lists of strings. Each of `more_references` is a whole further target."""

    source: Side
    target: Side
    more_references: tuple[Side, ...]

    def __init__(
        self,
        source: Sentences,
        target: Sentences,
        more_references: Iterable[Sentences] = (),
        *,
        source_lang: str | None = None,
        target_lang: str | None = None,
    ) -> None:
        object.__setattr__(self, "source", as_side(source, "source", source_lang))
        object.__setattr__(self, "target", as_side(target, "target", target_lang))
        references = (
            as_side(side, "each of more_references", self.target.language) for side in more_references
        )
        object.__setattr__(self, "more_references", tuple(references))
        if len(self.target) != len(self):
            raise InputError(f"the source has {len(self):,} lines but the target has {len(self.target):,}")
        for side in self.more_references:
            if len(side) != len(self):
                raise InputError(
                    f"the source has {len(self):,} lines but one of more_references has {len(side):,}; "
                    "pass one list for each reference set, not one for each sentence"
                )

    def __len__(self) -> int:
        return len(self.source)

    @property
    def references(self) -> tuple[Side, ...]:
        return (self.target, *self.more_references)

    def select(self, rows: Array) -> "ParallelCorpus":
        """The pairs at `rows`: line numbers or a mask."""
        source, target, *more = (side.select(rows) for side in (self.source, *self.references))
        return ParallelCorpus(source, target, more)

    def with_trees(self, source: object, target: object) -> "ParallelCorpus":
        """Each is what `read_trees` gives, or a parser."""
        return ParallelCorpus(
            self.source.with_trees(source), self.target.with_trees(target), self.more_references
        )

    def with_photos(self, photos: GivenPhotos) -> "ParallelCorpus":
        """They go with the source: see `Side.with_photos`."""
        return ParallelCorpus(self.source.with_photos(photos), self.target, self.more_references)

    def followed_by(self, other: "ParallelCorpus") -> "ParallelCorpus":
        """Both corpora's pairs, for training: further references are dropped."""
        return ParallelCorpus(
            Side.concatenate([self.source, other.source]), Side.concatenate([self.target, other.target])
        )

    def reversed(self) -> "ParallelCorpus":
        return ParallelCorpus(self.target.with_photos(self.source.layers.get(PHOTOS)), self.source)


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """Which pairs of a tokenised corpus are fit to train on."""

    usable: Flags
    empty: int
    too_long: int

    @classmethod
    def of(cls, corpus: ParallelCorpus) -> "TrainingRows":
        source, target = corpus.source.lengths, corpus.target.lengths
        empty = (source == 0) | (target == 0)
        too_long = ~empty & ((source > MAX_TRAINING_TOKENS) | (target > MAX_TRAINING_TOKENS))
        rows = cls(~empty & ~too_long, int(empty.sum()), int(too_long.sum()))
        if not rows.usable.any():
            raise InputError(f"no usable sentence pairs: {rows.skipped or 'the corpus has no lines'}")
        return rows

    @property
    def skipped(self) -> str:
        """Why pairs are left out; empty when none is."""
        causes = {"with an empty side": self.empty, f"over {MAX_TRAINING_TOKENS} tokens": self.too_long}
        return ", ".join(f"{count:,} {cause}" for cause, count in causes.items() if count)

    def announce(self) -> None:
        if self.skipped:
            notice(f"Pairs left out of training: {self.skipped}.")


def with_synthetic(corpus: ParallelCorpus, synthetic: ParallelCorpus | None) -> tuple[ParallelCorpus, Flags]:
    """All the training pairs, and which of them are real."""
    if synthetic is None:
        return corpus, np.ones(len(corpus), bool)
    require_same_direction(corpus, synthetic, "synthetic")
    both = corpus.followed_by(synthetic)
    return both, np.arange(len(both)) < len(corpus)


def require_same_direction(corpus: ParallelCorpus, other: ParallelCorpus, name: str) -> None:
    require_corpus(other, name)
    languages = [side.language for pairs in (corpus, other) for side in (pairs.source, pairs.target)]
    if languages[0] != languages[1] and languages[:2] == languages[:1:-1]:
        raise InputError(f"the {name} pairs go from {languages[1]} to {languages[0]}; give the source first")


def require_corpus(value: object, name: str) -> None:
    if not isinstance(value, ParallelCorpus):
        raise InputError(
            f"{name} must be a ParallelCorpus, not a {type(value).__name__}; "
            "make one with read_parallel(source_file, target_file) or ParallelCorpus(sources, targets)"
        )
