"""A corpus' links, indexed by token for the kernels that extract and score phrases."""

from typing import NamedTuple

import numpy as np

from matrex_core.arrays import Ids, offsets_of, row_of_each
from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.jit import inline


class TokenLinks(NamedTuple):
    """Token t of one side links to the other side's tokens partners[starts[t]:starts[t + 1]], ascending."""

    starts: Ids
    partners: Ids


def index_links(corpus: ParallelCorpus, links: Links) -> tuple[TokenLinks, TokenLinks]:
    """The links of each source token, and those of each target token."""
    line = row_of_each(links.offsets)
    source, target = corpus.source.offsets[line] + links.source, corpus.target.offsets[line] + links.target
    by_source = np.sort(source << 32 | target) & 0xFFFFFFFF
    of_source, of_target = (
        TokenLinks(
            offsets_of(np.bincount(own, minlength=len(side.tokens))).astype(np.int32), other.astype(np.int32)
        )
        for own, other, side in ((source, by_source, corpus.source), (target, source, corpus.target))
    )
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
