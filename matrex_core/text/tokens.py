"""Text on its way between raw lines and a Side: bare tokens that remember where the spaces were."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from matrex_core.arrays import Array, Flags, Ids, Offsets, offsets_of, row_of_each
from matrex_core.corpus.pieces import (
    Part,
    in_use,
    is_short,
    joined_columns,
    line_runs,
    occurrences,
    part_of,
    replaced_tokens,
)
from matrex_core.corpus.side import Side
from matrex_core.parallel import parallel_map
from matrex_core.text import inline
from matrex_core.text.normalization import ZERO_WIDTH_SPACE, clean_chunks
from matrex_core.text.spellings import WORD_WORK, Spellings, with_room
from matrex_core.text.traits import APOSTROPHES

_SPACE = " "
Split = Callable[[str], Sequence[str]]


@dataclass(frozen=True, eq=False, repr=False)
class Tokens:
    """All stages of a text share their spellings, so the ids of an earlier one keep their meaning."""

    spellings: Spellings
    ids: Ids
    offsets: Offsets
    joined: Flags  # For each token: whether it touches the one before it. Never true at the start of a line.
    shared_answers: dict[object, Ids] | None = None  # Only a shard has them: see `answers`.

    @classmethod
    def of(cls, words: Sequence[str], ids: Array, offsets: Offsets, joined: Flags) -> Self:
        """Build from indices into `words`, which may repeat."""
        spellings = Spellings()
        return cls(spellings, spellings.add(words)[ids], offsets, joined)

    @classmethod
    def split(cls, raw: Side, split: Split, *, inline_whole: bool = False) -> Self:
        """Normalise each distinct word of raw text and cut it with `split`, if asked only around markup."""
        raw, pieces_of = (inline.with_inline_whole(raw), _around_inline) if inline_whole else (raw, _pieces)
        pieces, ends = list[str](), [0]
        for word in raw.vocabulary.words:
            pieces += pieces_of(word, split)
            ends.append(len(pieces))
        flat, starts, spellings = np.array(pieces, object), np.array(ends), Spellings()
        del pieces, ends
        real = flat != _SPACE
        joined = np.append(False, real)
        joined[starts] = False
        ids, joined, starts = spellings.add(flat[real].tolist()), joined[:-1][real], offsets_of(real)[starts]

        def cut(part: Part) -> tuple[Ids, Offsets, Flags]:
            at, offsets = replaced_tokens(part, starts)
            return ids[at], np.diff(offsets), joined[at]

        if is_short(raw.tokens):
            return cls._from_columns(spellings, *cut((raw.tokens, raw.offsets)))
        return cls._from_columns(spellings, *joined_columns(parallel_map(cut, raw.parts())))

    def in_shards(self, function: Callable[..., tuple[Array, ...]], *of_lines: Array) -> tuple[Array, ...]:
        """`function(self, *of_lines)`, worked out for one run of lines at a time.

        It gives arrays with a value for each token or for each line, and may look one token beyond a line.
        """
        if self._is_one_piece:
            return function(self, *of_lines)
        answers: dict[object, Ids] = {}

        def work(lines: slice) -> list[Array]:
            shard, before, after = self._shard(lines, answers)
            results = function(shard, *(np.pad(values[lines], (before, after)) for values in of_lines))
            return [values[before : len(values) - after] for values in results]

        return joined_columns(parallel_map(work, line_runs(self.offsets)))

    def changed(self, change: Callable[[Self], Self]) -> Self:
        """`change(self)`, likewise."""
        if self._is_one_piece:
            return change(self)
        return self._from_columns(self.spellings, *self.in_shards(lambda shard: change(shard)._columns()))

    @property
    def _is_one_piece(self) -> bool:
        return is_short(self.ids) or self.shared_answers is not None

    def _shard(self, lines: slice, answers: dict[object, Ids]) -> tuple[Self, int, int]:
        """Some lines, with each neighbouring token as a further line, and the count of those at each end."""
        start, end = self.offsets[lines.start], self.offsets[lines.stop]
        before, after = self.ids[:start][-1:], self.ids[end:][:1]
        if not start:  # The last token stays at position -1.
            after = np.append(after, self.ids[end:][-1:])
        own, offsets = part_of(self.ids, self.offsets, lines)
        margins = len(before), len(after)
        offsets = offsets_of(np.pad(np.diff(offsets), margins, constant_values=1))
        ids, joined = np.concatenate([before, own, after]), np.pad(self.joined[start:end], margins)
        return type(self)(self.spellings, ids, offsets, joined, answers), *margins

    def _columns(self) -> tuple[Ids, Offsets, Flags]:
        return self.ids, np.diff(self.offsets), self.joined

    @classmethod
    def _from_columns(cls, spellings: Spellings, *columns: Array) -> Self:
        ids, lengths, joined = columns
        return cls(spellings, ids, offsets_of(lengths), joined)

    @property
    def words(self) -> list[str]:
        """Not all are in use."""
        return self.spellings.words

    @property
    def word_traits(self) -> Array:
        return self.spellings.traits

    def word_counts(self, where: Flags | None = None) -> Offsets:
        return occurrences(self.ids, len(self.words), where)

    @cached_property
    def traits(self) -> Array:
        return self.word_traits.take(self.ids)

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

    def answers(self, where: Array, question: Callable[[str], int]) -> Ids:
        """A number from 0 up for each token at `where` (positions or a mask). Each word is asked once.

        That holds through all the shards of a pass, which know a question by its code.
        """
        return self._asked(where, question, lambda words: list(map(question, words)))

    def testing(self, where: Flags, test: Callable[[str], bool]) -> Flags:
        """Which tokens at `where` pass `test`."""
        passed = np.zeros(len(self.ids), bool)
        passed[where] = self.answers(where, test)
        return passed

    def respell(self, where: Array, function: Callable[[str], str]) -> Self:
        """Change the tokens at `where` (positions or a mask), calling `function` once for each word."""
        new = self._asked(where, function, lambda words: self.spellings.add(list(map(function, words))))
        return self._with(where, new)

    def put(self, where: Array, words: Sequence[str], which: Array) -> Self:
        """Set the tokens at `where` to `words[which]`."""
        return self._with(where, self.spellings.add(words)[which]) if len(which) else self

    def _asked(self, where: Array, question: object, ask: Callable[[list[str]], Sequence[int] | Ids]) -> Ids:
        if not len(ids := self.ids[where]):
            return ids
        tables = {} if self.shared_answers is None else self.shared_answers
        key, words = getattr(question, "__code__", question), self.words
        with WORD_WORK:
            # A table holds each answer plus 1, so that 0 means not yet asked.
            table = tables[key] = with_room(tables.get(key, ids[:0]), len(words))
            if len(new := ids[table.take(ids) == 0]):
                table[new] = turns = np.arange(len(new))
                new = new[table[new] == turns]  # One of each, with no sorting and no pass over all words.
                table[new] = np.add(ask([words[word] for word in new.tolist()]), 1)
        return table.take(ids) - 1

    def _with(self, where: Array, new: Ids) -> Self:
        if not len(new):
            return self
        ids = self.ids.copy()
        ids[where] = new
        return self.with_ids(ids)

    def with_ids(self, ids: Ids) -> Self:
        if ids is self.ids:
            return self
        return type(self)(self.spellings, ids, self.offsets, self.joined, self.shared_answers)

    def per_line(self, flags: Flags) -> Array:
        before = flags.nonzero()[0].searchsorted(self.offsets)
        return before[1:] - before[:-1]

    def distinct(self, where: Array) -> list[int]:
        """The ids in use at `where`: positions or a mask."""
        return np.flatnonzero(in_use(self.ids[where], len(self.words))).tolist()

    def without(self, positions: Array) -> Self:
        if not len(positions):
            return self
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
    moved = np.empty_like(values)
    moved[:1], moved[1:] = first, values[:-1]
    return moved


def following(values: Array, last: int = 0) -> Array:
    moved = np.empty_like(values)
    moved[:-1], moved[-1:] = values[1:], last
    return moved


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
