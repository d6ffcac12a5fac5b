"""What a decoder translates: tokens, and what constrains their translation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from matrex_core.arrays import Flags, Ids, row_of_each, union
from matrex_core.corpus.side import Side
from matrex_core.errors import InputError, require_choice

FORCING_MODES = "exclusive", "inclusive", "constraint"
LONGEST_FORCED_SPAN = 60  # The search's coverage mask has 64 bits.
SENTENCE_END, WALL = range(2)

# For a token that must come through unharmed, a key that its translation must share; else None.
VerbatimKey = Callable[[str], str | None]


class ForcedSpan(NamedTuple):
    line: int
    start: int
    end: int
    choices: Sequence[tuple[Sequence[str], float]]  # Target tokens, and their probability.
    # The table's phrases that overlap it are dropped, compete, or stay if they hold the span and a choice.
    mode: str = "exclusive"
    alias: str | None = None  # One token to write for a choice, whose words only the language models see.

    def check(self, line_length: int) -> None:
        require_choice("mode of forcing", self.mode, FORCING_MODES)
        if not 0 <= self.start < self.end <= min(line_length, self.start + LONGEST_FORCED_SPAN):
            raise InputError(
                f"a forced translation must cover from 1 to {LONGEST_FORCED_SPAN} words of its line"
            )
        if not self.choices or not all(words and 0 < p < np.inf for words, p in self.choices):
            raise InputError("a forced translation needs words, and a probability above zero")


@dataclass(frozen=True)
class DecoderInput:
    tokens: Side
    # For each token, whether it opens a further sentence of its line. No phrase or jump crosses into one.
    sentence_starts: Flags | None = None
    verbatim_key: VerbatimKey | None = None
    walls: Flags | None = None  # For each token, whether a wall before it stops jumps. Phrases may cross it.
    forced: Sequence[ForcedSpan] = ()

    def __post_init__(self) -> None:
        lengths = self.tokens.lengths
        for span in self.forced:
            span.check(lengths[span.line] if 0 <= span.line < len(lengths) else 0)
        require_apart(self.forced)

    def part(self, lines: range) -> "DecoderInput":
        own = slice(*self.tokens.offsets[[lines.start, lines.stop]])
        return DecoderInput(
            self.tokens.select(np.array(lines, np.int64)),
            None if self.sentence_starts is None else self.sentence_starts[own],
            self.verbatim_key,
            None if self.walls is None else self.walls[own],
            [span._replace(line=span.line - lines.start) for span in self.forced if span.line in lines],
        )

    def bounds(self) -> Ids:
        """For each token, its SENTENCE_END and its next WALL, counted within its line."""
        offsets, columns = self.tokens.offsets, []
        cuts = offsets
        for starts in (self.sentence_starts, self.walls):
            cuts = cuts if starts is None else union(cuts, np.flatnonzero(starts))
            columns.append(np.repeat(cuts[1:], np.diff(cuts)))
        return (np.column_stack(columns) - offsets[row_of_each(offsets), None]).astype(np.int32)


def require_apart(spans: Sequence[ForcedSpan]) -> None:
    for before, after in pairwise(sorted(span[:3] for span in spans)):
        if before[0] == after[0] and after[1] < before[2]:
            raise InputError("forced translations must not overlap")
