"""The best score with which untranslated source words can still be covered, context aside."""

import numpy as np
from numba import uint64

from decoder_bridge.features import Context
from decoder_bridge.options import NO_ENTRY
from matrex_core.arrays import Doubles, Ids
from matrex_core.jit import inline

# The table is [start, width] for holes inside the distortion window, and [start, -1] for all from start on.
# No other span is ever left open, so its size is linear in the line's length.


def new_future_table(longest_line: int, distortion_limit: int) -> Doubles:
    return np.empty((longest_line + 1, distortion_limit + 2))


@inline
def fill_future_table(context: Context, matches: Ids, table: Doubles) -> None:
    length, widest = len(matches), table.shape[1] - 2
    for start in range(length, -1, -1):
        for width in range(widest + 2):
            table[start, width] = 0.0 if width == 0 or start == length else -np.inf
        for first in range(1, min(matches.shape[1], length - start) + 1):
            if matches[start, first - 1] != NO_ENTRY:
                best = context.options[context.first_option[matches[start, first - 1]]].estimate
                for width in range(first, min(widest, length - start) + 1):
                    table[start, width] = max(table[start, width], best + table[start + first, width - first])
                table[start, -1] = max(table[start, -1], best + table[start + first, -1])


@inline
def hole_cost(table: Doubles, length: int, start: int, end: int) -> float:
    return table[uint64(start), uint64(table.shape[1] - 1 if end == length else end - start)]
