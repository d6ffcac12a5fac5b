"""The trees of a corpus side, for the modules that need them."""

from dataclasses import dataclass, replace

import numpy as np

from matrex_core.arrays import Array, Flags, offsets_of
from matrex_core.corpus.side import TREES, Side
from matrex_core.errors import InputError, MissingExtraError
from matrex_core.syntax.parser import StanzaParser
from matrex_core.syntax.trees import ROOT, Constituents, Dependencies, Trees


def trees_of(side: Side, name: str) -> Constituents | Dependencies:
    """Over the side's present tokens. A side without trees is parsed with Stanza."""
    if TREES in side.layers:
        return side.layers[TREES].on(side)
    try:
        return StanzaParser().on(side)
    except MissingExtraError as error:
        raise InputError(
            f"the {name} has no trees: give a file of them, or let Stanza parse it ({error})"
        ) from error


def dependencies_of(side: Side, name: str) -> Dependencies:
    trees = trees_of(side, name)
    if not isinstance(trees, Dependencies):
        raise InputError(f"the {name} has constituency trees, but dependency trees are needed")
    return trees


def constituents_of(side: Side, name: str) -> Constituents:
    trees = trees_of(side, name)
    return trees.subtrees() if isinstance(trees, Dependencies) else trees


def with_first_trees(side: Side, first: Side) -> Side:
    """`side` starts with the lines of `first`, and gets their trees. A parser goes on to the later lines."""
    if (trees := first.layers.get(TREES)) is None:
        return side
    if isinstance(trees, Trees) and len(side) > len(first):
        trees = _SomeTrees(trees, np.arange(len(side)) < len(first))
    return replace(side, layers={TREES: trees})


@dataclass(frozen=True, eq=False)
class _SomeTrees:
    """The other lines have no nodes and no arcs."""

    trees: Trees
    present: Flags

    def select(self, rows: Array) -> "_SomeTrees":
        own = (self.present.cumsum() - 1)[rows][self.present[rows]]
        return _SomeTrees(self.trees.select(own), self.present[rows])

    def on(self, side: Side) -> Trees:
        words = replace(side, layers={})
        trees = self.trees.on(words.select(self.present))
        if isinstance(trees, Constituents):
            offsets = trees.labels.offsets[offsets_of(self.present)]
            return Constituents(words, replace(trees.labels, offsets=offsets), trees.starts, trees.ends)
        assert isinstance(trees, Dependencies)
        parsed = np.repeat(self.present, side.lengths)
        at = np.where(parsed, parsed.cumsum() - 1, -1)
        tags, relations = (
            Side.from_ids(
                [*own.vocabulary.words, "_"], np.append(own.tokens, len(own.vocabulary))[at], side.offsets
            )
            for own in (trees.tags, trees.relations)
        )
        return Dependencies(words, tags, relations, np.append(trees.heads, np.int32(ROOT))[at])
