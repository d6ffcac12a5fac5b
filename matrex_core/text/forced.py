"""Forced translations, as a layer of the source.

A translator sees each term as one token, a stand-in that holds its translation, and has only to copy that.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from matrex_core.arrays import Array
from matrex_core.corpus.side import Side
from matrex_core.text.inline import FENCE, stand_in
from matrex_core.text.languages import UNSPACED

FORCED = "forced"
_LETTER = re.compile(rf"[^\W{UNSPACED}]")


class Term(NamedTuple):
    start: int  # It is line[start:end], of the line as `Side.lines` spells it.
    end: int
    target: str


@dataclass(frozen=True, eq=False)
class ForcedTerms:
    lines: Sequence[Sequence[Term]]  # For each line, in order and apart.

    def select(self, rows: Array) -> Self:
        return replace(self, lines=[self.lines[row] for row in np.arange(len(self.lines))[rows].tolist()])

    def on(self, side: Side) -> Side:
        return replace(side, layers={**side.layers, FORCED: self})

    def found_in(self, translations: Iterable[str]) -> Self:
        """Where each line's translation has the terms, as terms that must stay as they are."""
        return replace(self, lines=list(map(_found_in, translations, self.lines)))


def terms_of(source: Side) -> ForcedTerms | None:
    return source.layers.get(FORCED)


def without_terms(source: Side) -> Side:
    return replace(source, layers={name: layer for name, layer in source.layers.items() if name != FORCED})


def with_stand_ins(source: Side, padding: str = "") -> Side:
    """The text of `source`, with a stand-in in the place of each forced term."""
    if (terms := terms_of(source)) is None:
        return source
    lines = []
    for line, own in zip(source.lines(), terms.lines, strict=True):
        line = line.replace(FENCE, "\ufffd")
        for start, end, target in reversed(own):
            line = f"{line[:start]}{padding}{stand_in(target)}{padding}{line[end:]}"
        lines.append(line)
    return Side.from_lines(lines, source.language)


def _found_in(text: str, terms: Sequence[Term]) -> list[Term]:
    found: list[Term] = []
    for target in sorted((term.target for term in terms), key=len, reverse=True):
        places = (Term(*match.span(), target) for match in re.finditer(re.escape(target), text))
        free = [new for new in places if all(new.end <= old.start or old.end <= new.start for old in found)]
        # A whole word is likelier to be the term than the same letters inside another.
        free.sort(key=lambda new: len(_LETTER.findall(text[new.start - 1 : new.start] + text[new.end :][:1])))
        found += free[:1]
    return sorted(found)
