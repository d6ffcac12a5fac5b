"""Choose among alternatives at each word under a language model: the best path, or sums over all paths."""

import math
from typing import NamedTuple

import numpy as np
from numba import int64

from matrex.restoration.examples import Windows
from matrex_core.arrays import Array, Floats, Ids, Offsets
from matrex_core.damage import finite
from matrex_core.jit import inline, kernel
from matrex_core.lm.automaton import Automaton, advance
from matrex_core.parallel import parallel_each, shards

NO_TOKEN = -1
IMPOSSIBLE = -1e4
_MOST_STATES = 64
# In nats. Sums hardly notice unlikely paths, but the second-best choice may lie on one.
_BEAM_OF_SUMS, _BEAM_OF_BEST = 7.0, 25.0
_WINDOW, _MARGIN, _SHARD_WORDS = 1_000, 30, 2_500
_NODE = np.dtype([("forward", np.float64), ("backward", np.float64), ("state", np.int64)])
_ARC = np.dtype([("score", np.float64), *((name, np.int32) for name in ("start", "end", "word", "choice"))])


class Lattice(NamedTuple):
    """[word, choice]: the one or two tokens that a choice adds to the text, and a score of its own."""

    first: Ids
    second: Ids
    scores: Floats


def marginals(lm: Automaton, start: int, lattice: Lattice, offsets: Offsets, *, summed: bool) -> Floats:
    """[word, choice]: its log posterior or, if not `summed`, how far its best path is behind the best of
    all."""
    windows = Windows.of(offsets, _WINDOW, _MARGIN)
    out = np.full((len(windows.words), lattice.scores.shape[1]), IMPOSSIBLE, np.float32)

    def search(shard: range) -> None:
        bounds = windows.offsets[shard.start : shard.stop + 1]
        room = (np.diff(bounds).max() + 1) * _MOST_STATES
        _search(
            lm,
            start,
            lattice,
            (windows.words, bounds),
            (summed, _BEAM_OF_SUMS if summed else _BEAM_OF_BEST),
            (np.empty(room, _NODE), np.empty(room * out.shape[1], _ARC)),
            out,
        )

    parallel_each(search, shards(windows.offsets, _SHARD_WORDS))
    return finite(out[windows.kept], "probabilities in its language model")


@inline
def _add(first: float, second: float, summed: bool) -> float:
    high, low = max(first, second), min(first, second)
    return high + math.log1p(math.exp(low - high)) if summed and low > high - 15 else high


@kernel
def _search(
    lm: Automaton,
    start: int,
    lattice: Lattice,
    windows: tuple[Offsets, Offsets],
    manner: tuple[bool, float],
    scratch: tuple[Array, Array],
    out: Floats,
) -> None:
    (words, offsets), (nodes, arcs), (summed, beam) = windows, scratch, manner
    for window in range(len(offsets) - 1):
        nodes[0].forward, nodes[0].state, first, end, used, best = 0, start, 0, 1, 0, 0.0
        for place in range(offsets[window], offsets[window + 1]):
            word, last, floor, best = words[place], end, best - beam, -math.inf
            for node in range(first, last):
                nodes[node].backward, token, before, after = -math.inf, NO_TOKEN, 0.0, 0
                for choice in range(out.shape[1] if nodes[node].forward >= floor else 0):
                    if lattice.scores[word, choice] <= IMPOSSIBLE:
                        continue
                    if lattice.first[word, choice] != token:
                        token = int64(lattice.first[word, choice])
                        before, after = advance(lm, nodes[node].state, token)
                    score, state = before + lattice.scores[word, choice], after
                    if lattice.second[word, choice] != NO_TOKEN:
                        more, state = advance(lm, after, int64(lattice.second[word, choice]))
                        score += more
                    if nodes[node].forward + score < best - beam and place + 1 < offsets[window + 1]:
                        continue  # At a line's end, even unlikely choices are ranked.
                    to = last
                    while to < end and nodes[to].state != state:
                        to += 1
                    if to - last == _MOST_STATES:
                        continue
                    if to == end:
                        nodes[to].forward, nodes[to].backward, nodes[to].state, end = (
                            -math.inf,
                            0,
                            state,
                            end + 1,
                        )
                    nodes[to].forward = _add(nodes[to].forward, nodes[node].forward + score, summed)
                    arc, used, best = arcs[used], used + 1, max(best, nodes[to].forward)
                    arc.score, arc.start, arc.end, arc.word, arc.choice = score, node, to, place, choice
            first = last
        total = -math.inf
        for node in range(first, end):
            total = _add(total, nodes[node].forward, summed)
        for at in range(used - 1, -1, -1):
            arc = arcs[at]
            onward = arc.score + nodes[arc.end].backward
            nodes[arc.start].backward = _add(nodes[arc.start].backward, onward, summed)
            out[arc.word, arc.choice] = _add(
                out[arc.word, arc.choice], nodes[arc.start].forward + onward - total, summed
            )
