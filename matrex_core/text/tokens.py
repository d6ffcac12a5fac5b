"""Text on its way between raw lines and a Side: bare tokens that remember where the spaces were."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count, islice, pairwise
from typing import Self

import numpy as np

from matrex_core.arrays import Array, Flags, Ids, Offsets, gather_rows, offsets_of, row_of_each
from matrex_core.corpus.side import Side
from matrex_core.text import inline
from matrex_core.text.normalization import ZERO_WIDTH_SPACE, clean_chunks
from matrex_core.text.traits import APOSTROPHES, traits_of

_SPACE = " "
Split = Callable[[str], Sequence[str]]


@dataclass(frozen=True, eq=False, repr=False)
class Tokens:
    """Respelling only adds to `words`, so the ids of an earlier stage keep their meaning."""

    words: list[str]  # Distinct, in no order, and not all in use.
    word_traits: Array
    ids: Ids
    offsets: Offsets
    joined: Flags  # For each token: whether it touches the one before it. Never true at the start of a line.

    @classmethod
    def of(cls, spellings: Sequence[str], ids: Array, offsets: Offsets, joined: Flags) -> Self:
        """Build from indices into `spellings`, which may repeat."""
        index: defaultdict[str, int] = defaultdict(count().__next__)
        distinct = np.fromiter(map(index.__getitem__, spellings), np.int32, len(spellings))
        return cls(list(index), _traits(list(index)), distinct[ids], offsets, joined)

    @classmethod
    def split(cls, raw: Side, split: Split, *, inline_whole: bool = False) -> Self:
        """Normalise each distinct word of raw text and cut it with `split`, if asked only around markup."""
        raw, pieces_of = (inline.with_inline_whole(raw), _around_inline) if inline_whole else (raw, _pieces)
        pieces = [pieces_of(word, split) for word in raw.vocabulary.words]
        starts = offsets_of([len(part) for part in pieces])
        flat = np.array(list(chain.from_iterable(pieces)), object)
        real = flat != _SPACE
        joined = np.append(False, real)
        joined[starts] = False
        at, token_starts = gather_rows(offsets_of(real)[starts], raw.tokens)
        return cls.of(flat[real].tolist(), at, token_starts[raw.offsets], joined[:-1][real][at])

    @cached_property
    def traits(self) -> Array:
        return self.word_traits[self.ids]

    @cached_property
    def line_of_each(self) -> Ids:
        return row_of_each(self.offsets)

    @cached_property
    def opens_line(self) -> Flags:
        flags = np.zeros(len(self.ids) + 1, bool)
        flags[self.offsets] = True
        return flags[:-1]

    @cached_property
    def ends_line(self) -> Flags:
        return following(self.opens_line, True)

    def having(self, traits: int) -> Flags:
        """Which tokens have any of these traits."""
        return self.traits & traits != 0

    def testing(self, where: Flags, test: Callable[[str], bool]) -> Flags:
        """Which tokens at `where` pass `test`, which is called once for each word."""
        passed = np.zeros(len(self.words), bool)
        candidates = self.distinct(where)
        passed[candidates] = [test(self.words[word]) for word in candidates]
        return where & passed[self.ids]

    def per_line(self, flags: Flags) -> Array:
        return np.diff(np.searchsorted(np.flatnonzero(flags), self.offsets))

    def distinct(self, where: Array) -> list[int]:
        """The ids in use at `where`: positions or a mask."""
        used = np.zeros(len(self.words), bool)
        used[self.ids[where]] = True
        return np.flatnonzero(used).tolist()

    def respell(self, where: Array, function: Callable[[str], str]) -> Self:
        """Change the tokens at `where` (positions or a mask), calling `function` once for each word."""
        old = self.distinct(where)
        rank = np.zeros(len(self.words), np.int32)
        rank[old] = np.arange(len(old))
        return self.put(where, [function(self.words[word]) for word in old], rank[self.ids[where]])

    def put(self, where: Array, spellings: Sequence[str], which: Array) -> Self:
        """Set the tokens at `where` to `spellings[which]`."""
        if not len(which):
            return self
        index = dict(zip(self.words, count()))
        new = np.array([index.setdefault(word, len(index)) for word in spellings], np.int32)
        added = list(islice(index, len(self.words), None))
        ids = self.ids.copy()
        ids[where] = new[which]
        return replace(
            self, words=self.words + added, word_traits=np.append(self.word_traits, _traits(added)), ids=ids
        )

    def without(self, positions: Array) -> Self:
        return replace(
            self,
            ids=np.delete(self.ids, positions),
            joined=np.delete(self.joined, positions),
            offsets=self.offsets - np.searchsorted(positions, self.offsets),
        )

    def lines(self) -> list[str]:
        words = [word.replace(inline.SPACE, _SPACE) for word in self.words]
        spelled = np.array([*words, *(_SPACE + word for word in words)], object)
        flat = spelled[self.ids + len(self.words) * ~(self.joined | self.opens_line)].tolist()
        return ["".join(flat[start:end]) for start, end in pairwise(self.offsets.tolist())]


def preceding(values: Array, first: int = 0) -> Array:
    """For each token, the value of the one before it."""
    return np.concatenate([np.full(1, first, values.dtype), values])[:-1]


def following(values: Array, last: int = 0) -> Array:
    return np.concatenate([values, np.full(1, last, values.dtype)])[1:]


def _pieces(word: str, split: Split) -> Sequence[str]:
    chunks = clean_chunks(word)
    if word.isprintable():
        return split(chunks[0])
    pieces: list[str] = []
    for chunk in chunks:
        for part in filter(None, chunk.split(ZERO_WIDTH_SPACE)):
            pieces += split(part)
        pieces.append(_SPACE)
    return pieces[:-1]


def _around_inline(word: str, split: Split) -> Sequence[str]:
    if word.isalpha() or len(parts := inline.cut_at_inline(word)) == 1:
        return _pieces(word, split)
    pieces: list[str] = []
    for at, part in enumerate(parts):
        if at % 2:
            pieces.append(part if inline.is_stand_in(part) else _cleaned(part))
        elif part:
            pieces += _beside_words(part, split, "x" * (at > 0), "x" * (at < len(parts) - 1))
    return pieces


def _cleaned(token: str) -> str:
    return inline.SPACE.join(chunk for part in token.split(inline.SPACE) for chunk in clean_chunks(part))


def _beside_words(part: str, split: Split, before: str, after: str) -> Sequence[str]:
    """A tokeniser knows the clitics in `{name}'s` and `l'{name}` only with a word to lean on."""
    if part[0] in APOSTROPHES or part[-1] in APOSTROPHES:
        pieces = _pieces(before + part + after, split)
        if "".join(inner := pieces[len(before) : len(pieces) - len(after)]) == part:
            return inner
    return _pieces(part, split)


def _traits(words: Sequence[str]) -> Array:
    return np.fromiter(map(traits_of, words), np.uint16, len(words))
