"""Trees as flat arrays. They keep their own words, and are fitted to a side's tokens when they are used."""

import html
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from matrex_core.arrays import Array, Flags, Ids, Offsets, gather_rows, offsets_of, row_of_each
from matrex_core.corpus.side import Side
from matrex_core.errors import InputError
from matrex_core.text.letters import Spelling

ROOT = -1
MAX_DEPTH = 1_000
BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_ESCAPE = re.compile(rf"(?i:{'|'.join(BRACKETS)})|&(?:amp|lt|gt|quot|apos|#\d+);|\\(?=[/*])")


@dataclass(frozen=True, eq=False, repr=False)
class Trees:
    """A tree for each line. An empty line has an empty one."""

    words: Side
    surface: Side | None = field(default=None, kw_only=True)  # Words as written, where some are fused: `del`.
    origin: str = field(default="the trees", kw_only=True)  # For error messages, with...
    first_lines: Offsets | None = field(default=None, kw_only=True)  # ...where each tree starts there.
    kind: ClassVar[str]

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self):,} trees>"

    def select(self, rows: Array) -> Self:
        return replace(
            self,
            words=self.words.select(rows),
            surface=None if self.surface is None else self.surface.select(rows),
            first_lines=None if self.first_lines is None else self.first_lines[rows],
            **self._select(rows),
        )

    def for_lines(self, side: Side) -> Self:
        """These trees, checked against the lines of `side`. Files need not have trees for empty lines."""
        has_text, trees = side.has_text(), self
        if len(self) == has_text.sum() < len(side):
            trees = self._with_gaps(np.flatnonzero(has_text), len(side))
        shared = np.arange(min(len(trees), len(side)))
        if len(trees) == len(side):
            trees._locate(side, Spelling.same_lines)
            return trees
        # The first misfit says more than the two counts.
        trees.select(shared)._locate(side.select(shared), Spelling.same_lines)
        raise InputError(f"{self.origin} has {len(self):,} trees, but the text has {len(side):,} lines")

    def on(self, side: Side) -> Self:
        """Where the side's tokens cut the text differently, the trees are cut likewise."""
        if np.array_equal(side.offsets, self.words.offsets) and side.vocabulary == self.words.vocabulary:
            if np.array_equal(side.tokens, self.words.tokens):
                return self
        return self._recut(side, *self._locate(side, Spelling.same_lengths))

    def _locate(self, side: Side, agree: Callable[[Spelling, Spelling], Flags]) -> tuple[Offsets, Offsets]:
        """The bounds, in letters, of the trees' words and of the side's tokens."""
        tokens, words = Spelling(side.map_words(_unescape)), Spelling(self.words.map_words(_unescape))
        fits, sizes = agree(tokens, words), np.diff(words.bounds)
        if self.surface is not None and not fits.all():
            surface = Spelling(self.surface.map_words(_unescape))
            sizes = np.where(np.repeat(fits, self.words.lengths), sizes, np.diff(surface.bounds))
            fits |= agree(tokens, surface)
        if not fits.all():
            line = int(fits.argmin())
            place = f"tree {line + 1}" if self.first_lines is None else f"line {self.first_lines[line]}"
            raise InputError(
                f"{self.origin}, {place}: the tree does not match line {line + 1} of the text: "
                + _difference(self.words[line], side[line])
            )
        return offsets_of(sizes), tokens.bounds

    def _with_gaps(self, lines: Offsets, count: int) -> Self:
        def spaced(value: Any) -> Any:
            if not isinstance(value, Side):
                return value
            return replace(value, offsets=value.offsets[np.searchsorted(lines, np.arange(count + 1))])

        spread = replace(self, **{name: spaced(value) for name, value in vars(self).items()})
        if self.first_lines is None:
            return spread
        return replace(
            spread, first_lines=np.append(self.first_lines, 0)[np.searchsorted(lines, np.arange(count))]
        )

    def _select(self, rows: Array) -> dict[str, Any]:
        raise NotImplementedError

    def _recut(self, side: Side, words: Offsets, tokens: Offsets) -> Self:
        raise NotImplementedError


@dataclass(frozen=True, eq=False, repr=False)
class Constituents(Trees):
    """Each line's nodes, parents before their children and from left to right. Preterminals are nodes."""

    labels: Side  # A token for each node.
    starts: Ids  # A node covers the words starts:ends of its line.
    ends: Ids
    kind = "constituents"

    def __getitem__(self, line: int) -> list[tuple[str, int, int]]:
        first, labels = self.labels.offsets[range(len(self))[line]], self.labels[line]
        return list(
            zip(
                labels,
                self.starts[first:][: len(labels)].tolist(),
                self.ends[first:][: len(labels)].tolist(),
                strict=True,
            )
        )

    def _select(self, rows: Array) -> dict[str, Any]:
        nodes = gather_rows(self.labels.offsets, rows)[0]
        return {"labels": self.labels.select(rows), "starts": self.starts[nodes], "ends": self.ends[nodes]}

    def _recut(self, side: Side, words: Offsets, tokens: Offsets) -> Self:
        """A token belongs to the nodes that hold its first letter."""
        line = row_of_each(self.labels.offsets)
        starts, ends = (
            np.searchsorted(tokens, words[self.words.offsets[line] + bounds]).clip(
                side.offsets[line], side.offsets[line + 1]
            )
            - side.offsets[line]
            for bounds in (self.starts, self.ends)
        )
        kept = starts < ends
        labels = replace(
            self.labels, tokens=self.labels.tokens[kept], offsets=offsets_of(kept)[self.labels.offsets]
        )
        return type(self)(
            replace(side, layers={}), labels, starts[kept].astype(np.int32), ends[kept].astype(np.int32)
        )


@dataclass(frozen=True, eq=False, repr=False)
class Dependencies(Trees):
    tags: Side  # Parts of speech, a token for each word.
    relations: Side
    heads: Ids  # Counted from 0 within the line, or ROOT.
    kind = "dependencies"

    def __getitem__(self, line: int) -> list[tuple[str, str, int, str]]:
        """Each word with its tag, head and relation."""
        first, words = self.words.offsets[range(len(self))[line]], self.words[line]
        heads = self.heads[first : first + len(words)].tolist()
        return list(zip(words, self.tags[line], heads, self.relations[line], strict=True))

    def parents(self) -> Offsets:
        """Each word's head as an index into all words. A root is its own."""
        first = np.repeat(self.words.offsets[:-1], self.words.lengths)
        return np.where(self.heads == ROOT, np.arange(len(first)), first + self.heads)

    def depths(self) -> Offsets:
        """Over MAX_DEPTH for words that hang from a cycle."""
        depths, above = (self.heads != ROOT).astype(np.int64), self.parents()
        for _ in range(MAX_DEPTH.bit_length()):
            if not (more := depths[above]).any():
                break
            depths, above = depths + more, above[above]
        return depths

    def subtrees(self) -> Constituents:
        """A node for each word, and one for each subtree that has no gap."""
        parents, depths = self.parents(), self.depths()
        own = np.arange(len(parents))
        low, high, size = own.copy(), own.copy(), np.ones_like(own)
        order = np.argsort(-depths, kind="stable")
        for level in np.split(order, np.flatnonzero(np.diff(depths[order])) + 1)[:-1]:
            np.minimum.at(low, parents[level], low[level])
            np.maximum.at(high, parents[level], high[level])
            np.add.at(size, parents[level], size[level])
        phrases = np.flatnonzero((size > 1) & (high - low + 1 == size))
        starts, ends = np.append(low[phrases], own), np.append(high[phrases], own) + 1
        order = np.lexsort((-ends, starts))
        names = [*self.relations.vocabulary.words, *self.tags.vocabulary.words]
        ids = np.append(self.relations.tokens[phrases], self.tags.tokens + len(self.relations.vocabulary))
        offsets = np.searchsorted(starts[order], self.words.offsets)
        first = np.repeat(self.words.offsets[:-1], np.diff(offsets))
        spans = ((bounds[order] - first).astype(np.int32) for bounds in (starts, ends))
        return Constituents(self.words, Side.from_ids(names, ids[order], offsets), *spans)

    def _select(self, rows: Array) -> dict[str, Any]:
        heads = self.heads[gather_rows(self.words.offsets, rows)[0]]
        return {"tags": self.tags.select(rows), "relations": self.relations.select(rows), "heads": heads}

    def _recut(self, side: Side, words: Offsets, tokens: Offsets) -> Self:
        """A token stands for the highest word that starts in it. Further pieces of a word hang from its
        first."""
        fused = np.diff(words) == 0  # The later words of a multiword token have no letters of their own.
        owner = _holders(words[:-1] - fused, self.words.offsets, tokens, side.offsets)
        word = _holders(tokens[:-1], side.offsets, words, self.words.offsets)
        by_depth = np.lexsort((self.depths(), owner))
        highest = by_depth[np.diff(owner[by_depth], prepend=-1) > 0]
        word[owner[highest]] = highest
        is_piece = owner[word] != np.arange(len(word))
        heads = np.where(is_piece, owner[word], owner[self.parents()[word]]) - np.repeat(
            side.offsets[:-1], side.lengths
        )
        heads[~is_piece & (self.heads[word] == ROOT)] = ROOT
        names = [*self.relations.vocabulary.words, "goeswith"]
        return type(self)(
            replace(side, layers={}),
            Side.from_ids(self.tags.vocabulary.words, self.tags.tokens[word], side.offsets),
            Side.from_ids(
                names, np.where(is_piece, len(names) - 1, self.relations.tokens[word]), side.offsets
            ),
            heads.astype(np.int32),
        )


def _holders(letters: Offsets, own_offsets: Offsets, bounds: Offsets, offsets: Offsets) -> Offsets:
    """For each of some letters, which of the other tokenisation's tokens in its line holds it."""
    line = row_of_each(own_offsets)
    return (np.searchsorted(bounds, letters, "right") - 1).clip(offsets[line], offsets[line + 1] - 1)


def _unescape(word: str) -> str:
    return _ESCAPE.sub(
        lambda found: BRACKETS.get(found[0].upper()) or html.unescape(found[0]).strip("\\"), word
    )


def _difference(words: Sequence[str], tokens: Sequence[str]) -> str:
    same = next(
        (at for at, (a, b) in enumerate(zip(words, tokens, strict=False)) if a.lower() != b.lower()),
        min(len(words), len(tokens)),
    )
    tree, text = (
        repr(" ".join(part[same : same + 5])) if part[same:] else "nothing more" for part in (words, tokens)
    )
    return f"it has {tree} where the text has {text}"
