"""Links made by people, each sure (`0-1`) or possible (`0?1` or `0p1`)."""

import re
from dataclasses import dataclass, replace

import numpy as np

from matrex_core.arrays import Array
from matrex_core.corpus.files import FilePath, display_name, line_error, read_lines
from matrex_core.corpus.links import Links, parse_links
from matrex_core.errors import InputError

_POSSIBLE = re.compile(r"(?<![^ \t])([0-9]+)[?pP]([0-9]+)(?![^ \t])")
_LINES_TO_TELL = 20  # So many lines of zero-based links never all miss the first word.


@dataclass(frozen=True, eq=False)
class GoldLinks:
    sure: Links
    possible: Links  # The sure ones too.

    def __len__(self) -> int:
        return len(self.sure)

    def select(self, rows: Array) -> "GoldLinks":
        return GoldLinks(self.sure.select(rows), self.possible.select(rows))

    def reversed(self) -> "GoldLinks":
        """For the same pairs with source and target swapped."""
        return GoldLinks(
            *(Links.from_unsorted(own.target, own.source, own.offsets) for own in (self.sure, self.possible))
        )


def as_gold(links: GoldLinks | Links, lines: int) -> GoldLinks:
    """For so many lines: blank ones after those are dropped, as editors leave them."""
    if not isinstance(links, GoldLinks | Links):
        raise InputError(f"gold links cannot be a {type(links).__name__}; use read_gold_links")
    gold = links if isinstance(links, GoldLinks) else GoldLinks(links, links)
    if len(gold) <= lines or gold.possible.offsets[lines] < gold.possible.offsets[-1]:
        return gold
    return GoldLinks(*(replace(own, offsets=own.offsets[: lines + 1]) for own in (gold.sure, gold.possible)))


def read_gold_links(path: FilePath, *, one_based: bool = False, encoding: str = "utf-8") -> GoldLinks:
    lines = read_lines(path, encoding)
    possible, sure = (
        parse_links(enumerate((_POSSIBLE.sub(spelling, line) for line in lines), 1), path)
        for spelling in (r"\1-\2", "")
    )
    has_zero = (possible.source == 0) | (possible.target == 0)
    if not one_based:
        if not has_zero.any() and np.count_nonzero(np.diff(possible.offsets)) >= _LINES_TO_TELL:
            raise InputError(
                f"{display_name(path)} never links a word 0, so it seems to count from 1; add --one-based"
            )
        return GoldLinks(sure, possible)
    if has_zero.any():
        line = int(np.searchsorted(possible.offsets, has_zero.argmax(), "right"))
        raise line_error(path, line, "a link has a word 0, so these do not count from 1; drop --one-based")
    return GoldLinks(
        *(replace(links, source=links.source - 1, target=links.target - 1) for links in (sure, possible))
    )
