"""Cut sentence pairs that are too long for an aligner along their diagonal."""

import numpy as np

from matrex_core.arrays import Ids, Offsets, gather_ranges, row_of_each


def cut_long_pairs(source: Offsets, target: Offsets, longest: int) -> tuple[Offsets, Offsets, Ids]:
    """Finer offsets into each side's tokens, and the line of each piece."""
    pieces = np.maximum(-(-np.maximum(np.diff(source), np.diff(target)) // longest), 1)
    rank, bounds = gather_ranges(np.zeros_like(pieces), pieces)
    line = row_of_each(bounds)
    source, target = (
        np.append(offsets[line] + np.diff(offsets)[line] * rank // pieces[line], offsets[-1])
        for offsets in (source, target)
    )
    return source, target, line
