"""Words compete for partners: a mean-field stand-in for fertility, which an HMM lacks."""

from typing import Any

from alignment.native.constants import Constants
from alignment.native.hmm import Direction, stride_of
from matrex_core.jit import inline
from matrex_core.lanes import LANES, greater, lesser, load, root, spread, store, total, transpose


@inline
def _room(rivals: Any, neighbours: Any, constants: Constants) -> Any:
    return 1 - constants.rivalry * greater(lesser(rivals - constants.neighbourliness * neighbours, 1), 0)


@inline
def weigh_rivals(ways: tuple[Direction, Direction], sources: int, targets: int, constants: Constants) -> None:
    """Lower the emissions of words that both directions have linked elsewhere.

    The forward direction's `opposite` holds the reverse posteriors on the way in.
    """
    stride, height = stride_of(sources), stride_of(targets)
    forward, reverse = ways
    agreed, taken = forward.forward[LANES:], forward.rows
    for column in range(0, stride, LANES):
        sums = spread(0)
        for at in range(column, (targets + 2) * stride, stride):
            store(agreed, at, root(load(forward.posteriors, at) * load(forward.opposite, at)))
            sums += load(agreed, at)
        store(taken, column, sums)
        for at in (column, (targets + 1) * stride + column):
            store(forward.weighted, at, load(forward.emissions, at))
            store(forward.opposite, at, 1)
    for row in range(stride, (targets + 1) * stride, stride):
        sums = spread(0)
        for at in range(row, row + stride, LANES):
            sums += load(agreed, at)
        partners = total(sums)
        for at in range(row, row + stride, LANES):
            own = load(agreed, at)
            room = _room(
                load(taken, at - row) - own, load(agreed, at - stride) + load(agreed, at + stride), constants
            )
            store(forward.weighted, at, load(forward.emissions, at) * room)
            store(
                forward.opposite,
                at,
                _room(partners - own, load(agreed, at - 1) + load(agreed, at + 1), constants),
            )
    transpose(forward.opposite, height, stride, reverse.weighted)
    for at in range(0, (sources + 2) * height, LANES):
        store(reverse.weighted, at, load(reverse.weighted, at) * load(reverse.emissions, at))
