"""Runs of words that translate one word: finding them in links, and joining them into single tokens."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from matrex_core.arrays import Array, Doubles, Flags, Ids, Offsets, gather_ranges, offsets_of, row_of_each
from matrex_core.corpus.side import Side
from matrex_core.jit import kernel
from matrex_core.storage import Bundle
from matrex_core.text.letter_case import fold

_MULTIPLIER = np.int64(0x2545F4914F6CDD1D)


class Thresholds(NamedTuple):
    cooccurrences: int
    confidence: float


class Packed(NamedTuple):
    side: Side  # A pack is one token, with spaces inside.
    firsts: Offsets  # Token i holds the former tokens firsts[i]:firsts[i + 1].


@dataclass(frozen=True, eq=False)
class Packs:
    """One direction's dictionary. A line of `runs` is packed where the other side has that line of
    `words`."""

    words: Side
    runs: Side
    cooccurrences: Offsets  # In how many sentence pairs both occur.
    confidences: Doubles  # In what share of those they are linked.

    @classmethod
    def find(
        cls, given: Side, side: Side, links: tuple[Offsets, Offsets], longest: int, least: Thresholds
    ) -> Self:
        """`links` are indices into the tokens of `given` and of `side`."""
        given, side = given.map_words(fold), side.map_words(fold)
        keys = np.sort(links[0] << 32 | links[1])
        word, first, length = np.unique(keys >> 32, return_index=True, return_counts=True)
        start, last = keys[first] & 0xFFFFFFFF, keys[first + length - 1] & 0xFFFFFFFF
        is_run = (length > 1) & (length <= longest) & (last - start + 1 == length)
        word, start, length = word[is_run], start[is_run], length[is_run]
        names = _run_names(side.tokens, start, length) * _MULTIPLIER + given.tokens[word]
        _, example, candidate = np.unique(names, return_index=True, return_inverse=True)
        linked = _lines_of_each(candidate, row_of_each(given.offsets)[word], len(example))
        hopeful = linked >= least.cooccurrences * least.confidence
        example, linked = example[hopeful], linked[hopeful]
        tokens, offsets = gather_ranges(start[example], length[example])
        packs = cls(
            Side.from_ids(given.vocabulary.words, given.tokens[word[example]], np.arange(len(example) + 1)),
            Side.from_ids(side.vocabulary.words, side.tokens[tokens], offsets),
            linked,
            np.ones(len(linked)),
        )
        entry, position = packs._occurrences(given, side)
        met = _lines_of_each(entry, row_of_each(side.offsets)[position], len(linked))
        kept = np.flatnonzero((met >= least.cooccurrences) & (linked >= least.confidence * met))
        kept = kept[np.lexsort((-met[kept], -linked[kept] / met[kept]))]
        return cls(packs.words.select(kept), packs.runs.select(kept), met[kept], linked[kept] / met[kept])

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[tuple[str, str, int, float]]:
        return zip(
            self.words.lines(),
            self.runs.lines(),
            self.cooccurrences.tolist(),
            self.confidences.tolist(),
            strict=True,
        )

    def pack(self, given: Side, side: Side) -> Packed:
        """Where runs overlap, the more confident wins."""
        entry, position = self._occurrences(given.map_words(fold), side.map_words(fold))
        order = np.lexsort((position, entry))
        taken, continues = np.zeros((2, len(side.tokens) + 1), bool)
        _claim(position[order], self.runs.lengths[entry[order]], taken, continues)
        firsts = np.flatnonzero(~continues)
        lengths, ids, words = np.diff(firsts), side.tokens[firsts[:-1]], list(side.vocabulary.words)
        at = np.flatnonzero(lengths > 1)
        _, example, which = np.unique(
            _run_names(side.tokens, firsts[at], lengths[at]), return_index=True, return_inverse=True
        )
        ids[at] = len(words) + which
        words += [
            " ".join(words[token] for token in side.tokens[firsts[run] : firsts[run + 1]])
            for run in at[example]
        ]
        packed = Side.from_ids(words, ids, np.searchsorted(firsts, side.offsets), side.language)
        return Packed(replace(packed, layers=side.layers), firsts)

    def _occurrences(self, given: Side, side: Side) -> tuple[Offsets, Offsets]:
        """The entry and first token of each run whose word is on the other side of its line."""
        words = given.vocabulary.ids(self.words.vocabulary.words)[self.words.tokens]
        runs = side.vocabulary.ids(self.runs.vocabulary.words)[self.runs.tokens]
        names = _run_names(runs, self.runs.offsets[:-1], self.runs.lengths)
        order, line = np.argsort(names), row_of_each(side.offsets)
        present = np.sort(row_of_each(given.offsets).astype(np.int64) << 32 | given.tokens)
        opens = np.isin(side.tokens, runs[self.runs.offsets[:-1]], kind="table")
        found = [np.zeros((2, 0), np.int64)]
        for length in np.unique(self.runs.lengths).tolist():
            starts = np.flatnonzero(opens)
            starts = starts[starts + length <= side.offsets[line[starts] + 1]]
            here = _run_names(side.tokens, starts, np.full(len(starts), length))
            low, high = (np.searchsorted(names[order], here, end) for end in ("left", "right"))
            entry, position = order[gather_ranges(low, high - low)[0]], np.repeat(starts, high - low)
            wanted = line[position].astype(np.int64) << 32 | words[entry]
            met = (
                present.take(np.searchsorted(present, wanted), mode="clip") == wanted
                if len(present)
                else wanted != wanted
            )
            found.append(np.stack([entry[met], position[met]]))
        entry, position = np.hstack(found)
        return entry, position

    def to_bundle(self) -> Bundle:
        arrays = {"cooccurrences": self.cooccurrences, "confidences": self.confidences}
        return Bundle("packs", {"words": list(self.words), "runs": list(self.runs)}, arrays)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        words, runs = (
            Side.from_words(
                [word for line in lines for word in line],
                offsets_of(list(map(len, lines))),
            )
            for lines in (bundle.settings["words"], bundle.settings["runs"])
        )
        cooccurrences = bundle.array("cooccurrences", np.int64, len(words))
        return cls(words, runs, cooccurrences, bundle.array("confidences", np.float64, len(runs)))


def _run_names(tokens: Ids, starts: Array, lengths: Array) -> Offsets:
    """A 64-bit hash of each run of tokens."""
    names = lengths.astype(np.int64)
    for step in range(lengths.max(initial=0)):
        mixed = (names ^ names >> 29) * _MULTIPLIER + tokens.take(starts + step, mode="clip")
        names = np.where(step < lengths, mixed, names)
    return names


def _lines_of_each(items: Array, lines: Array, count: int) -> Offsets:
    return np.bincount(np.unique(items.astype(np.int64) << 32 | lines) >> 32, minlength=count)


@kernel
def _claim(starts: Offsets, lengths: Offsets, taken: Flags, continues: Flags) -> None:
    for run in range(len(starts)):
        free = True
        for at in range(starts[run], starts[run] + lengths[run]):
            free &= not taken[at]
        for at in range(starts[run], starts[run] + lengths[run] * free):
            taken[at], continues[at] = True, at > starts[run]
