"""The links of one run of lines under a trained model."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from alignment.native.expectation import LONGEST_PIECE, Notes, Parameters, Pass, Text, cell_shards, expect
from alignment.native.leaning import weigh_links
from alignment.pieces import cut_long_pairs
from alignment.symmetrize import symmetrize
from matrex_core.arrays import Array, Offsets
from matrex_core.corpus.links import Links
from matrex_core.corpus.pieces import part_of
from matrex_core.corpus.weighted_links import LEAST_LISTED, WeightedLinks

_ALIGNING = Pass(rounds=3, least=0.02, learning=False)
_MAJORITY = 0.501  # No word has two such links in one direction, whatever the rounding.


@dataclass(frozen=True, eq=False)
class Linker:
    """Each run counts its tokens from 0, so a corpus may have more than an int32 holds."""

    parameters: Parameters
    texts: list[Text]
    hints: Array

    def links(self, lines: slice, heuristic: str | None) -> Links:
        if heuristic:
            return symmetrize(*self.both_ways(lines), heuristic)
        return self.weighted(lines, self.parameters.constants.threshold).links

    def weighted(self, lines: slice, least: float = LEAST_LISTED) -> WeightedLinks:
        found, offsets = self._found(lines, partial(weigh_links, least=least))
        return WeightedLinks(
            Links.in_lines(found["source"], found["target"], *offsets), found["weight"].copy()
        )

    def both_ways(self, lines: slice) -> tuple[Links, Links]:
        found, offsets = self._found(lines, lambda links, *_: links)
        ways = (found[found[way] > _MAJORITY] for way in ("forward", "reverse"))
        forward, reverse = (Links.in_lines(own["source"], own["target"], *offsets) for own in ways)
        return forward, reverse

    def _found(
        self, lines: slice, use: Callable[[Array, Text, Text, Offsets], Array]
    ) -> tuple[Array, list[Offsets]]:
        """What `use` makes of the likely links, and each side's offsets."""
        texts = [Text(text.words, *part_of(text.tokens, text.offsets, lines)) for text in self.texts]
        source, target = texts
        notes, runs = Notes(hints=self._hints(lines)), [range(lines.stop - lines.start)]
        if max(np.diff(text.offsets).max() for text in texts) > LONGEST_PIECE:
            pieces = cut_long_pairs(source.offsets, target.offsets, LONGEST_PIECE)
            source, target = source._replace(offsets=pieces[0]), target._replace(offsets=pieces[1])
            runs = cell_shards(source, target)
        found = [
            use(expect(self.parameters, source, target, rows, _ALIGNING, notes).links, source, target, rows)
            for rows in (np.arange(run.start, run.stop) for run in runs)
        ]
        return found[0] if len(found) == 1 else np.concatenate(found), [text.offsets for text in texts]

    def _hints(self, lines: slice) -> Array:
        if not len(self.hints):
            return self.hints
        bounds = self.texts[1].offsets[[lines.start, lines.stop]]
        hints = self.hints[slice(*(bisect_left(self.hints["target"], bound) for bound in bounds))].copy()
        for name, text in zip(("source", "target"), self.texts, strict=True):
            hints[name] -= text.offsets[lines.start]
        return hints
