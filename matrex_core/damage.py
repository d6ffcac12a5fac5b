"""Checks on numbers that come from a model's files.

Loading checks types and shapes, and the values of arrays no larger than a vocabulary. Larger arrays are only
mapped, so whoever takes an index from one checks it: kernels raise `ModelError(DAMAGED)`.
"""

import numpy as np

from matrex_core.arrays import Array
from matrex_core.errors import ModelError

_MESSAGE = "the model is damaged: impossible {}; 'matrex verify' checks its files"
DAMAGED = _MESSAGE.format("offsets or ids")


def require_sound(condition: object, what: str) -> None:
    if not condition:
        raise ModelError(_MESSAGE.format(what))


def within(values: Array, low: float, end: float, what: str) -> Array:
    """The values, if all lie in low:end. NaN does not."""
    require_sound(not values.size or (low <= values.min() and values.max() < end), what)
    return values


def finite(values: Array, what: str) -> Array:
    require_sound(np.isfinite(values).all(), what)
    return values


def ascending(offsets: Array, last: int, what: str, *, strictly: bool = False) -> Array:
    """The offsets, if they rise to `last` from no less than zero."""
    rising = (np.greater if strictly else np.greater_equal)(offsets[1:], offsets[:-1]).all()
    require_sound(rising and len(offsets) and offsets[0] >= 0 and offsets[-1] == last, what)
    return offsets
