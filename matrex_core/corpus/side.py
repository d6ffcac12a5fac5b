"""One side of a corpus: a vocabulary, a flat token array and sentence offsets."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, islice, pairwise
from typing import Any, Self

import numpy as np

from matrex_core.arrays import Array, Flags, Ids, Offsets, gather_ranges, offsets_of, row_sums
from matrex_core.corpus.pieces import (
    Part,
    in_use,
    joined_parts,
    line_runs,
    looked_up,
    occurrences,
    part_of,
    replaced_tokens,
)
from matrex_core.corpus.vocabulary import Vocabulary
from matrex_core.errors import InputError
from matrex_core.photos.layer import GivenPhotos, Photos

_LINES_AT_ONCE = 2_000
_NOTHING, _LINE_END = -1, -2
TREES, PHOTOS = "trees", "photos"


@dataclass(frozen=True, eq=False, repr=False)
class Side:
    """Sentences as token ids. Raw text is a Side too: its tokens are whatever stands between spaces."""

    vocabulary: Vocabulary
    tokens: Ids
    offsets: Offsets  # Sentence i is tokens[offsets[i]:offsets[i + 1]].
    language: str | None = None
    # What else is known of each line, however it is cut into tokens. A layer has `select(rows)`.
    layers: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def from_lines(cls, lines: Iterable[str], language: str | None = None) -> Self:
        """Split each line at ASCII spaces and tabs."""
        ids: defaultdict[str, int] = defaultdict(count().__next__, {"": _NOTHING, "\n": _LINE_END})
        tokens, offsets = joined_parts(_numbered(iter(lines), ids))
        words = list(islice(ids, 2, None))
        ids.clear()
        vocabulary, renumbered = Vocabulary.with_ids(words)
        return cls(vocabulary, looked_up(renumbered, tokens), offsets, language)

    @classmethod
    def from_words(cls, words: Sequence[str], offsets: Sequence[int] | Array) -> Self:
        """Build from all lines' tokens, one after another. They may hold spaces."""
        ids: defaultdict[str, int] = defaultdict(count().__next__)
        tokens = np.fromiter(map(ids.__getitem__, words), np.int32, len(words))
        return cls.from_ids(list(ids), tokens, np.asarray(offsets))

    @classmethod
    def from_ids(cls, words: Sequence[str], ids: Array, offsets: Array, language: str | None = None) -> Self:
        """Build from indices into `words`, which may be unsorted and hold repeated or unused words."""
        used = in_use(ids, len(words)).nonzero()[0]
        renumbered = np.zeros(len(words), np.int32)
        vocabulary, renumbered[used] = Vocabulary.with_ids([words[at] for at in used.tolist()])
        return cls(vocabulary, looked_up(renumbered, ids), np.array(offsets, np.int64), language)

    @classmethod
    def concatenate(cls, sides: Sequence["Side"]) -> Self:
        if len(sides) == 1:
            joined = cls(sides[0].vocabulary, sides[0].tokens, sides[0].offsets, sides[0].language)
        else:
            firsts = offsets_of([len(side.vocabulary) for side in sides]).tolist()
            parts = (
                (tokens + first, offsets)
                for side, first in zip(sides, firsts, strict=False)
                for tokens, offsets in side.parts()
            )
            words = [word for side in sides for word in side.vocabulary.words]
            joined = cls.from_ids(words, *joined_parts(parts), sides[0].language)
        if not any(PHOTOS in side.layers for side in sides):
            return joined
        return joined.with_photos(Photos.concatenate([side.photos for side in sides]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, line: int) -> list[str]:
        line = range(len(self))[line]
        words = self.vocabulary.words
        return [words[token] for token in self.tokens[self.offsets[line] : self.offsets[line + 1]].tolist()]

    def __iter__(self) -> Iterator[list[str]]:
        words = np.array(self.vocabulary.words, object)
        for tokens, offsets in self.parts():
            flat = words[tokens].tolist()
            yield from (flat[start:end] for start, end in pairwise(offsets.tolist()))

    def __repr__(self) -> str:
        return f"<Side of {len(self):,} lines, {len(self.tokens):,} tokens, language {self.language}>"

    @property
    def lengths(self) -> Offsets:
        return np.diff(self.offsets)

    def parts(self) -> Iterator[Part]:
        """The tokens and offsets of one run of lines after another."""
        return (part_of(self.tokens, self.offsets, lines) for lines in line_runs(self.offsets))

    def has_text(self) -> Flags:
        """Which lines hold more than white space of any kind."""
        visible = np.array([not word.isspace() for word in self.vocabulary.words], np.int64)
        return np.concatenate([row_sums(visible[tokens], offsets) > 0 for tokens, offsets in self.parts()])

    def lines(self) -> list[str]:
        return [" ".join(sentence) for sentence in self]

    def word_counts(self) -> Offsets:
        return occurrences(self.tokens, len(self.vocabulary))

    def select(self, rows: Array) -> "Side":
        """The sentences at `rows` (line numbers or a mask), with the vocabulary of those alone."""
        starts = self.offsets[:-1][rows]
        lengths = self.offsets[1:][rows] - starts
        offsets = offsets_of(lengths)
        layers = {name: layer.select(rows) for name, layer in self.layers.items()}
        if len(starts) == len(self) and (offsets == self.offsets).all() and (starts == offsets[:-1]).all():
            return Side(self.vocabulary, self.tokens, self.offsets, self.language, layers)
        ranges = (gather_ranges(starts[lines], lengths[lines]) for lines in line_runs(offsets))
        tokens, _ = joined_parts((self.tokens[indices], own) for indices, own in ranges)
        used = in_use(tokens, len(self.vocabulary)).nonzero()[0]
        renumbered = np.zeros(len(self.vocabulary), np.int32)
        renumbered[used] = np.arange(len(used))
        vocabulary = Vocabulary(list(map(self.vocabulary.words.__getitem__, used.tolist())))
        return Side(vocabulary, looked_up(renumbered, tokens), offsets, self.language, layers)

    def with_trees(self, trees: Any) -> "Side":
        """With a layer of trees, from `read_trees`, or with a parser that makes them when they are needed."""
        if not hasattr(trees, "for_lines"):
            raise InputError(f"expected trees or a parser, not a {type(trees).__name__}; use read_trees")
        return replace(self, layers={**self.layers, TREES: trees.for_lines(self)})

    def with_photos(self, photos: GivenPhotos) -> Self:
        """With what `read_photos` gives, or each line's photo as a path, as bytes or as None."""
        if photos is None:
            return self
        layer = photos if isinstance(photos, Photos) else Photos.of(photos)
        return replace(self, layers={**self.layers, PHOTOS: layer.for_lines(len(self))})

    @property
    def photos(self) -> Photos:
        return self.layers[PHOTOS] if PHOTOS in self.layers else Photos.none(len(self))

    def map_words(self, function: Callable[[str], str]) -> "Side":
        """Respell every token, calling `function` once for each distinct word."""
        words = [function(word) for word in self.vocabulary.words]
        return Side.from_ids(words, self.tokens, self.offsets, self.language)

    def split_words(self, function: Callable[[str], Sequence[str]]) -> "Side":
        """Replace every token by any number of tokens, calling `function` once for each distinct word."""
        words, ends = list[str](), [0]
        for word in self.vocabulary.words:
            words += function(word)
            ends.append(len(words))
        starts = np.array(ends)
        parts = (replaced_tokens(part, starts) for part in self.parts())
        return Side.from_ids(words, *joined_parts(parts), self.language)


def _numbered(lines: Iterator[str], ids: Mapping[str, int]) -> Iterator[Part]:
    while batch := [line.replace("\n", " ") for line in islice(lines, _LINES_AT_ONCE)]:
        words = " \n ".join(["", *batch, ""]).replace("\t", " ").split(" ")
        stream = np.fromiter(map(ids.__getitem__, words), np.int32, len(words))
        stream = stream[stream != _NOTHING]
        yield stream[stream >= 0], (stream < 0).nonzero()[0] - np.arange(len(batch) + 1)


Sentences = Side | Iterable[str]


def as_lines(sentences: Sentences, name: str = "sentences") -> list[str]:
    """Check what a caller passed as a list of sentences. A string is one line, whatever it holds."""
    if isinstance(sentences, Side):
        return sentences.lines()
    if isinstance(sentences, str | bytes | os.PathLike | Mapping | set) or not isinstance(
        sentences, Iterable
    ):
        raise InputError(f"{name} must be a list of strings, one for each line, not {_kind(sentences)}")
    lines = list(sentences)
    for number, line in enumerate(lines):
        if not isinstance(line, str):
            raise InputError(f"{name} must be a list of strings, but item {number} is {_kind(line)}")
    # The ends that `readlines` leaves, and the BOM that `open` does.
    return [line.removeprefix("\ufeff").rstrip("\r\n").replace("\n", " ") for line in lines]


def as_side(sentences: Sentences, name: str = "sentences", language: str | None = None) -> Side:
    if isinstance(sentences, Side):
        return replace(sentences, language=language) if language else sentences
    return Side.from_lines(as_lines(sentences, name), language)


def _kind(value: object) -> str:
    return "a single string" if isinstance(value, str) else f"of type {type(value).__name__}"
