"""Moses' heuristics for merging two directions of links (Koehn et al. 2005), in the order of its symal."""

from typing import NamedTuple

import numpy as np
from numba import int64

from matrex_core.arrays import Bytes, Flags, Ids, Offsets, offsets_of
from matrex_core.corpus.links import Links, require_links
from matrex_core.errors import InputError, require_choice
from matrex_core.jit import inline, kernel

_FORWARD, _REVERSE, _BOTH, _ACCEPTED, _GROWN = 1, 2, 3, 4, 8
_NEIGHBOURS = np.array(
    [(-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)]
)  # (target, source)


class _Rule(NamedTuple):
    seed: int  # Links that these directions all have are accepted at once.
    neighbours: int = 0
    final_unaligned: int = 3  # How many of a left-over link's two words must be unaligned for it to be added.


HEURISTICS = {
    "grow-diag-final-and": _Rule(_BOTH, 8, 2),
    "grow-diag-final": _Rule(_BOTH, 8, 1),
    "grow-diag": _Rule(_BOTH, 8),
    "grow-final-and": _Rule(_BOTH, 4, 2),
    "grow-final": _Rule(_BOTH, 4, 1),
    "grow": _Rule(_BOTH, 4),
    "intersect": _Rule(_BOTH),
    "union": _Rule(0),
    "forward": _Rule(_FORWARD),
    "reverse": _Rule(_REVERSE),
}
DEFAULT_HEURISTIC = "grow-diag-final-and"


class _Union(NamedTuple):
    keys: Offsets  # target << 32 | source, ascending within each sentence.
    marks: Bytes
    offsets: Offsets


def require_heuristic(name: str) -> None:
    require_choice("heuristic", name, HEURISTICS)


def symmetrize(forward: Links, reverse: Links, heuristic: str = DEFAULT_HEURISTIC) -> Links:
    """`forward` gives each target word one link at most, `reverse` each source word. Source comes first."""
    require_heuristic(heuristic)
    require_links(forward)
    require_links(reverse)
    if len(forward) != len(reverse):
        raise InputError(
            f"the forward links have {len(forward):,} lines but the reverse have {len(reverse):,}"
        )
    size = len(forward.source) + len(reverse.source)
    union = _Union(np.zeros(size, np.int64), np.zeros(size, np.uint8), np.zeros_like(forward.offsets))
    _merge(_keys(forward), forward.offsets, _keys(reverse), reverse.offsets, union)
    source, target = (union.keys & 0xFFFFFFFF).astype(np.int32), (union.keys >> 32).astype(np.int32)
    aligned = np.zeros((2, max(source.max(initial=0), target.max(initial=0)) + 1), bool)
    _select(union, source, target, HEURISTICS[heuristic], aligned)
    accepted = union.marks >= _ACCEPTED
    return Links(source[accepted], target[accepted], offsets_of(accepted)[union.offsets])


def _keys(links: Links) -> Offsets:
    return links.target.astype(np.int64) << 32 | links.source


@kernel
def _merge(
    forward: Offsets, forward_rows: Offsets, reverse: Offsets, reverse_rows: Offsets, union: _Union
) -> None:
    f = r = at = 0
    for row in range(1, len(union.offsets)):
        while f < forward_rows[row] or r < reverse_rows[row]:
            ahead = forward[f] if f < forward_rows[row] else 1 << 62
            behind = reverse[r] if r < reverse_rows[row] else 1 << 62
            union.keys[at] = min(ahead, behind)
            union.marks[at] = _FORWARD * (ahead <= behind) + _REVERSE * (behind <= ahead)
            f, r, at = f + (ahead <= behind), r + (behind <= ahead), at + 1
        union.offsets[row] = at


@inline
def _accept_if_unaligned(
    marks: Bytes, at: int, source: int, target: int, aligned: Flags, needed: int
) -> bool:
    if marks[at] >= _ACCEPTED or 2 - aligned[0, source] - aligned[1, target] < needed:
        return False
    marks[at] |= _ACCEPTED
    aligned[0, source] = aligned[1, target] = True
    return True


@kernel
def _select(union: _Union, source: Ids, target: Ids, rule: _Rule, aligned: Flags) -> None:
    keys, marks = union.keys, union.marks
    for row in range(len(union.offsets) - 1):
        first, end = union.offsets[row], union.offsets[row + 1]
        for at in range(first, end):
            if marks[at] & rule.seed == rule.seed:
                _accept_if_unaligned(marks, at, source[at], target[at], aligned, int64(0))
        growing = True
        while growing:
            growing = False
            for at in range(first, end):
                # Words only ever become aligned, so a link that has grown once cannot grow again.
                if marks[at] & (_ACCEPTED | _GROWN) != _ACCEPTED:
                    continue
                marks[at] |= _GROWN
                for step in range(rule.neighbours):
                    wanted, near = keys[at] + (_NEIGHBOURS[step, 0] << 32) + _NEIGHBOURS[step, 1], at
                    while near > first and keys[near] > wanted:
                        near -= 1
                    while near + 1 < end and keys[near] < wanted:
                        near += 1
                    if keys[near] == wanted:
                        growing |= _accept_if_unaligned(
                            marks, near, source[near], target[near], aligned, int64(1)
                        )
        for direction in range(_FORWARD, _REVERSE + 1):
            for at in range(first, end):
                if marks[at] == direction:
                    _accept_if_unaligned(marks, at, source[at], target[at], aligned, rule.final_unaligned)
        for at in range(first, end):
            aligned[0, source[at]] = aligned[1, target[at]] = False
