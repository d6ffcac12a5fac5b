"""Smoothed phrase probabilities (Foster et al. 2006), with Moses' formulas."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from matrex_core.arrays import Array, Floats
from matrex_core.discounts import kneser_ney_discounts
from matrex_core.errors import require_choice

HIGHEST_COUNT = 9  # The count of counts must reach this far.
DEFAULT_SMOOTHING = "kneser-ney"


class PairCounts(NamedTuple):
    joint: Array
    source_partners: Array  # How many distinct targets each pair's source has.
    target_partners: Array


# From the count of counts, the number of distinct pairs, and some pairs' counts, to their smoothed counts.
Smoother = Callable[[Array, int, PairCounts], Floats]


def _unsmoothed(_seen: Array, _distinct: int, pairs: PairCounts) -> Floats:
    return pairs.joint.astype(np.float32)


def _good_turing(seen: Array, _distinct: int, pairs: PairCounts) -> Floats:
    k = np.arange(1, HIGHEST_COUNT)
    ratios = np.minimum((k + 1) / k * (seen[2:] + 0.1) / (seen[1:-1] + 0.1), 1)
    factors = np.maximum.accumulate([0.01, *ratios, 1], dtype=np.float32)
    return pairs.joint.astype(np.float32) * factors[np.minimum(pairs.joint, HIGHEST_COUNT)]


def _kneser_ney(seen: Array, distinct: int, pairs: PairCounts) -> Floats:
    # Moses has no lower bound, and no answer when a tiny corpus lacks some count.
    discounts = np.clip(np.nan_to_num(kneser_ney_discounts(seen), nan=0.5), 0, (0.9, 1.9, 2.9))
    discount = discounts.astype(np.float32)[np.minimum(pairs.joint, 3) - 1]
    spread = pairs.source_partners.astype(np.float32) * pairs.target_partners.astype(np.float32) / distinct
    return pairs.joint.astype(np.float32) - discount * (1 - spread)


_SMOOTHERS = {"kneser-ney": _kneser_ney, "good-turing": _good_turing, "none": _unsmoothed}


def smoother(name: str) -> Smoother:
    require_choice("smoothing", name, _SMOOTHERS)
    return _SMOOTHERS[name]
