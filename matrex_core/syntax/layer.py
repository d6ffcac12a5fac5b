"""The trees of a corpus side, for the modules that need them."""

from matrex_core.corpus.side import TREES, Side
from matrex_core.errors import InputError, MissingExtraError
from matrex_core.syntax.parser import StanzaParser
from matrex_core.syntax.trees import Constituents, Dependencies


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
