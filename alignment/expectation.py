"""The E-step: both directions' posteriors, and the links on which they agree (Liang et al. 2006)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numba import float32, int64, uint64

from alignment.hmm import FIRST_COLUMN, Direction, hmm_posteriors, model1_posteriors, new_direction, stride_of
from alignment.lexicon import Lexicon, fill_emissions
from matrex_core.arrays import Doubles, Floats, Ids, Offsets, offsets_of
from matrex_core.jit import inline, kernel
from matrex_core.parallel import parallel_map, shards

NO_LINK = -1
# With no lexicon yet, posteriors are so flat that their product would vanish: BLIND takes its root.
BLIND, MODEL_1, HMM = range(3)
_SHARD_CELLS = 250_000
_LEAST_COUNT = 0.002
_LEAST_POSTERIOR = 0.3


class Pairs(NamedTuple):
    source: Ids
    target: Ids
    source_offsets: Offsets
    target_offsets: Offsets


class Model(NamedTuple):
    stage: int
    lexicon: Lexicon
    jump_counts: Doubles  # A row for each direction.


class Evidence(NamedTuple):
    """One shard's expected counts: of each likely link, by its two words, and of each jump."""

    sources: Ids
    targets: Ids
    counts: Floats
    jump_counts: Doubles


class BestLinks(NamedTuple):
    """For each token of the corpus, the token on the other side that it links to, or NO_LINK."""

    of_target: Ids
    of_source: Ids

    @classmethod
    def empty(cls, sources: int = 0, targets: int = 0) -> "BestLinks":
        return cls(np.full(targets, NO_LINK, np.int32), np.full(sources, NO_LINK, np.int32))


def expect(model: Model, pairs: Pairs, rows: Offsets, best: BestLinks) -> Iterator[Evidence]:
    """The evidence of `rows`, shard by shard. If `best` is not empty, it is filled instead."""
    sources, targets = np.diff(pairs.source_offsets)[rows], np.diff(pairs.target_offsets)[rows]
    cells = offsets_of(sources * targets)

    def expect_shard(shard: range) -> Evidence:
        span, size = slice(shard.start, shard.stop), cells[shard.stop] - cells[shard.start]
        longest = max(sources[span].max(), targets[span].max())
        forward, reverse = (new_direction(counts, longest) for counts in model.jump_counts)
        out = Evidence(
            np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.float32), model.jump_counts
        )
        found = _expect_rows(model, pairs, rows[span], (forward, reverse), best, out)
        jump_counts = np.stack([forward.jump_counts, reverse.jump_counts])
        return Evidence(out.sources[:found], out.targets[:found], out.counts[:found], jump_counts)

    return parallel_map(expect_shard, shards(cells, _SHARD_CELLS))


@inline
def _posterior(links: Floats, width: int, step: int, position: int) -> float:
    return links[uint64(step * stride_of(width) + FIRST_COLUMN + position)]


@inline
def _choose_links(own: Floats, other: Floats, steps: int, width: int, first: int, best: Ids) -> None:
    """Link each generated word to the position with the highest mean posterior, if that is high enough."""
    for step in range(steps):
        highest = float32(2 * _LEAST_POSTERIOR)
        for i in range(width):
            both = _posterior(own, width, step, i) + _posterior(other, steps, i, step)
            if both > highest:
                highest, best[step] = both, first + i


@kernel
def _expect_rows(
    model: Model,
    pairs: Pairs,
    rows: Offsets,
    directions: tuple[Direction, Direction],
    best: BestLinks,
    out: Evidence,
) -> int:
    links, found = (directions[0].links, directions[1].links), int64(0)
    for row in rows:
        firsts = pairs.source_offsets[row], pairs.target_offsets[row]
        source = pairs.source[firsts[0] : pairs.source_offsets[row + 1]]
        target = pairs.target[firsts[1] : pairs.target_offsets[row + 1]]
        lengths = len(source), len(target)
        if not len(source) or not len(target):
            continue
        fill_emissions(model.lexicon, source, target, links[0], links[1])
        for way in range(2):
            if model.stage == HMM:
                hmm_posteriors(directions[way], lengths[1 - way], lengths[way])
            else:
                model1_posteriors(directions[way], lengths[1 - way], lengths[way])
        if len(best.of_target):
            for way in range(2):
                chosen = (best.of_target, best.of_source)[way][firsts[1 - way] :]
                _choose_links(links[way], links[1 - way], lengths[1 - way], lengths[way], firsts[way], chosen)
            continue
        for j in range(len(target)):
            for i in range(len(source)):
                agreed = _posterior(links[0], len(source), j, i) * _posterior(links[1], len(target), i, j)
                agreed = np.sqrt(agreed) if model.stage == BLIND else agreed
                at = uint64(found)
                out.sources[at], out.targets[at], out.counts[at] = source[i], target[j], agreed
                found += agreed > _LEAST_COUNT
    return found
