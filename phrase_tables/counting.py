"""From the occurrences of some target phrases to their distinct pairs, with all that the target decides."""

from typing import NamedTuple

import numpy as np

from matrex_core.arrays import Array, Floats, Ids, Offsets
from matrex_core.buckets import Dealt, deal, in_order
from matrex_core.discounts import count_of_counts
from matrex_core.jit import kernel
from phrase_tables import reordering
from phrase_tables.detached import WeighedSide
from phrase_tables.lexical import Occurrences, weigh_pairs
from phrase_tables.smoothing import HIGHEST_COUNT

PAIR = np.dtype(
    [
        *((name, np.int32) for name in ("source_node", "source_start", "target_start", "reordering_row")),
        *((name, np.int32) for name in ("joint", "target_count", "target_partners")),
        *((name, np.float32) for name in ("source_weight", "target_weight")),
        ("target_length", np.uint8),
        ("origins", np.uint8),  # A bit for each phrase source that found it.
    ],
    align=True,
)


class Counted(NamedTuple):
    by_source: Dealt  # Of PAIR.
    reordering: (
        Floats  # Rows for the pairs that were seen more than once, numbered as if they were the first.
    )
    seen: Array  # The count of counts.


def count_pairs(sides: list[WeighedSide], source_bounds: Offsets, spans: Array) -> Counted:
    keys = spans["target_node"].astype(np.int64) << 32 | spans["source_node"]
    order = np.argsort(keys)
    spans = in_order(spans, order)
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1, append=-1)).astype(np.int32)
    seen, pairs = count_of_counts(np.diff(starts), HIGHEST_COUNT), np.zeros(len(starts) - 1, PAIR)
    _, source_weights = _lexical_weights(spans, starts, sides[0], "source", "target")
    chosen, target_weights = _lexical_weights(spans, starts, sides[1], "target", "source")
    rows = np.empty(len(pairs), np.int32)
    orientations = np.zeros((len(pairs) - seen[1], 2 * reordering.ORIENTATIONS), np.float32)
    reordering.count_orientations(spans["orientations"].copy(), starts, rows, orientations)
    _summarise(spans, starts, (chosen, rows), (source_weights, target_weights), pairs)
    return Counted(deal(pairs, pairs["source_node"], source_bounds), reordering.log_probs(orientations), seen)


def _lexical_weights(
    spans: Array, starts: Ids, side: WeighedSide, own: str, other: str
) -> tuple[Ids, Floats]:
    columns = (spans[field].astype(np.int32) for field in (f"{own}_start", f"{own}_length", f"{other}_start"))
    chosen, weights = np.empty(len(starts) - 1, np.int32), np.empty(len(starts) - 1, np.float32)
    tally = np.empty((np.diff(starts).max(), 2), np.int32)
    weigh_pairs(Occurrences(starts, *columns), side.links, side.factors, tally, chosen, weights)
    return chosen, weights


@kernel
def _summarise(
    spans: Array, starts: Ids, found: tuple[Ids, Ids], weights: tuple[Floats, Floats], out: Array
) -> None:
    first = 0  # Of the pairs with this target.
    for at in range(len(out)):
        pair, span, end = out[at], spans[found[0][at]], starts[at + 1]
        pair.source_node, pair.source_start = span.source_node, span.source_start
        pair.target_start, pair.target_length = span.target_start, span.target_length
        pair.joint, pair.reordering_row = end - starts[at], found[1][at]
        pair.source_weight, pair.target_weight = weights[0][at], weights[1][at]
        for occurrence in range(starts[at], end):
            pair.origins |= 1 << spans[occurrence].origin
        if end == len(spans) or spans[end].target_node != span.target_node:
            for sibling in range(first, at + 1):
                out[sibling].target_count, out[sibling].target_partners = end - starts[first], at + 1 - first
            first = at + 1
