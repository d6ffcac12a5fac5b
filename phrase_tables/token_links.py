"""A corpus' links, indexed by token for the kernels that extract and score phrases."""

from typing import NamedTuple

import numpy as np

from matrex_core.arrays import Array, Ids
from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.jit import inline
from matrex_core.parallel import parallel_map, shards
from matrex_core.spill import Column

_SHARD_TOKENS = 200_000


class TokenLinks(NamedTuple):
    """Token t of one side links to the other side's tokens partners[starts[t]:starts[t + 1]], ascending."""

    starts: Ids
    partners: Ids


def index_links(corpus: ParallelCorpus, links: Links) -> tuple[TokenLinks, TokenLinks]:
    """The links of each source token, and those of each target token."""
    sides, columns = (corpus.source, corpus.target), [(Column(np.int32), Column(np.int32)) for _ in range(2)]

    def index(lines: range) -> list[tuple[Array, Array]]:
        rows = slice(lines.start, lines.stop + 1)
        own, counts = slice(*links.offsets[rows][[0, -1]]), np.diff(links.offsets[rows])
        source, target = (
            np.repeat(side.offsets[rows][:-1], counts) + places[own]
            for side, places in zip(sides, (links.source, links.target), strict=True)
        )
        by_source = np.sort(source << 32 | target) & 0xFFFFFFFF
        return [
            (own.start + np.bincount(tokens - first, minlength=end - first).cumsum(), partners)
            for tokens, partners, side in ((source, by_source, sides[0]), (target, source, sides[1]))
            for first, end in [side.offsets[rows][[0, -1]]]
        ]

    for starts, _ in columns:
        starts.append(np.zeros(1))
    for found in parallel_map(index, shards(corpus.target.offsets, _SHARD_TOKENS)):
        for (starts, partners), (ends, others) in zip(columns, found, strict=True):
            starts.append(ends)
            partners.append(others)
    of_source, of_target = (TokenLinks(starts.finish(), partners.finish()) for starts, partners in columns)
    return of_source, of_target


@inline
def is_linked(links: TokenLinks, token: int) -> bool:
    return links.starts[token] < links.starts[token + 1]


@inline
def has_link(links: TokenLinks, token: int, partner: int) -> bool:
    for at in range(links.starts[token], links.starts[token + 1]):
        if links.partners[at] == partner:
            return True
    return False
