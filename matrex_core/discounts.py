"""Modified Kneser-Ney discounts (Chen and Goodman 1998, equation 26), for n-grams and phrase pairs alike."""

import numpy as np

from matrex_core.arrays import Array, Doubles


def count_of_counts(counts: Array, highest: int) -> Array:
    """How many items were seen 0, 1, ... `highest` times."""
    return np.bincount(np.minimum(counts, highest + 1), minlength=highest + 2)[: highest + 1]


def kneser_ney_discounts(seen: Array) -> Doubles:
    """Discounts for counts 1, 2 and 3 or more, from `count_of_counts`. Not finite where data is too thin."""
    k = np.arange(1, 4)
    with np.errstate(divide="ignore", invalid="ignore"):
        return k - (k + 1) * seen[1] / (seen[1] + 2 * seen[2]) * seen[2:5] / seen[1:4]
