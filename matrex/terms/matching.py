"""Finding many terms in many lines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from matrex.terms.units import key, spelling, unit_spans
from matrex_core.arrays import offsets_of
from matrex_core.corpus.side import Side
from matrex_core.text import arabic
from matrex_core.text.forced import ForcedTerms, Term
from matrex_core.text.inline import with_inline_whole


class Entry(NamedTuple):
    spelt: str  # The spellings of its units, run together.
    target: str
    line: int


class _Reading(NamedTuple):
    """A unit of a word, or that unit without some clitics."""

    start: int
    end: int
    spelt: str
    key: str
    continues: bool = True  # No clitic parts it from the unit before...
    goes_on: bool = True  # ...or from the next.


@dataclass(slots=True)
class TermTrie:
    """A level for each unit of a term, without regard to case."""

    children: dict[str, "TermTrie"] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)  # Those with the most capitals first.

    def add(self, source: str, target: str, line: int) -> Entry | None:
        """Return the entry that has this source from now on: an earlier one, if any. None if it is blank."""
        node, spelt = self, ""
        for start, end in unit_spans(source):
            if unit := spelling(source[start:end]):
                node, spelt = node.children.setdefault(key(unit), TermTrie()), spelt + unit
        if not spelt:
            return None
        if earlier := next((entry for entry in node.entries if entry.spelt == spelt), None):
            return earlier
        node.entries.append(new := Entry(spelt, target, line))
        node.entries.sort(key=lambda entry: -sum(map(str.isupper, entry.spelt)))
        return new

    def find(self, source: Side, taken: ForcedTerms | None, *, any_case: bool) -> ForcedTerms | None:
        """The terms of each line, beside those that are `taken` already. None if there are no more."""
        side = with_inline_whole(source)
        units = list(map(_units, side.vocabulary.words))
        opening = [[at for at, unit in enumerate(own) if self._opens(unit)] for own in units]
        candidates = np.flatnonzero(np.array(list(map(bool, opening)), bool)[side.tokens])
        if not len(candidates):
            return None
        lines = np.searchsorted(side.offsets, candidates, "right") - 1
        sizes = np.array([len(word) + 1 for word in side.vocabulary.words])
        batch = _Batch(units, side.tokens.tolist(), offsets_of(sizes[side.tokens]).tolist(), any_case)
        offsets, found = side.offsets.tolist(), dict[int, list[tuple[int, int, Term]]]()
        for token, line in zip(candidates.tolist(), lines.tolist(), strict=True):
            first = batch.starts[offsets[line]]
            for unit in opening[batch.tokens[token]]:
                for start, end, entry in batch.matches(self, token, unit, offsets[line + 1]):
                    term = Term(start - first, end - first, entry.target)
                    found.setdefault(line, []).append((start - end, -len(entry.spelt), term))
        terms = list[Sequence[Term]](taken.lines if taken else [()] * len(side))
        for line, own in found.items():
            terms[line] = _longest_first([term for _, _, term in sorted(own)], terms[line])
        return ForcedTerms(terms) if found else None

    def _opens(self, unit: list[_Reading]) -> bool:
        return any(reading.key in self.children for reading in unit)


class _Batch(NamedTuple):
    units: list[list[list[_Reading]]]  # [word][unit][reading]
    tokens: list[int]
    starts: list[int]  # Of each token, in the characters of all lines.
    any_case: bool

    def matches(self, root: TermTrie, token: int, unit: int, stop: int) -> Iterator[tuple[int, int, Entry]]:
        """Every term that begins at this unit of this token, and ends before the token `stop`."""
        paths = [(root, -1, "")]
        while paths and token < stop:
            if unit == len(units := self.units[self.tokens[token]]):
                token, unit = token + 1, 0
                continue
            place, earlier, paths = self.starts[token], paths, []
            for node, first, before in earlier:
                for start, end, spelt, own_key, continues, goes_on in units[unit]:
                    if (child := node.children.get(own_key)) and (continues or node is root):
                        start = place + start if node is root else first
                        if child.entries and (entry := self._fitting(child.entries, before + spelt)):
                            yield start, place + end, entry
                        if goes_on and child.children:
                            paths.append((child, start, before + spelt))
            unit += 1

    def _fitting(self, entries: list[Entry], text: str) -> Entry | None:
        """A small letter in an entry stands for either case, and a capital only for itself."""
        for entry in entries:
            pairs = zip(entry.spelt, text, strict=False)
            if entry.spelt == text or not any(ours.isupper() and theirs.islower() for ours, theirs in pairs):
                return entry
        return entries[-1] if self.any_case else None


def _units(word: str) -> list[list[_Reading]]:
    units = []
    for start, end in unit_spans(word):
        if spelt := spelling(unit := word[start:end]):
            units.append([_Reading(start, end, spelt, key(spelt))])
            if not unit.isascii():
                units[-1] += (
                    _Reading(start + first, start + last, stem, stem, first == 0, start + last == end)
                    for first, last, stem in arabic.stems_in(unit)
                )
    return units


def _longest_first(candidates: list[Term], taken: Sequence[Term]) -> list[Term]:
    if len(candidates) == 1 and not taken:
        return candidates
    chosen, covered = list(taken), {at for term in taken for at in range(term.start, term.end)}
    for term in candidates:
        if covered.isdisjoint(own := range(term.start, term.end)):
            chosen.append(term)
            covered.update(own)
    return sorted(chosen)
