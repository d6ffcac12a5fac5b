"""Link posteriors of one sentence pair in one direction: diagonal Model 1 and the HMM.

Each of `steps` generated words chooses one of `width` positions in the other sentence, or none.
Matrices are flat, a row for each step. Rows are `stride_of(width)` apart and have zeros on both sides,
so jumps need no bounds checks. Position i is column BAND + 1 + i; the columns next to the first and last
stand for the sentence's start and end.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import float32, uint64

from matrex_core.arrays import Doubles, Floats
from matrex_core.jit import inline, vectorised

BAND = 7  # Jumps up to this far have a probability each. Longer ones share one.
JUMPS = 2 * BAND + 1
FIRST_COLUMN = BAND + 1
_TENSION = 4.0
_NULL_WEIGHT = np.float32(0.15)  # Of choosing no position, against a word that tells nothing.
_EVEN_SHARE = 0.2  # Left alone, EM grows so sure of short jumps that it misses real reordering.
_JUMP_PSEUDO_COUNTS = 10 * np.append(0.5 ** np.abs(np.arange(JUMPS) - BAND - 1), 0.5)
_TINY = np.float32(1e-20)  # Keeps products clear of zero, and of slow denormal numbers.


class Direction(NamedTuple):
    """One direction's parameters and scratch space."""

    jumps: Floats  # P(jump = d - BAND) at d, then the mass that is spread evenly over the whole sentence.
    mirrored_jumps: Floats
    jump_counts: Doubles
    links: Floats  # Emission ratios on the way in, posteriors on the way out.
    leaving: Floats  # Forward mass about to jump from each position.
    arriving: Floats  # Forward mass that has jumped to each position; later, backward mass.
    rows: Floats  # Three rows of scratch.
    scales: Floats


def new_direction(jump_counts: Doubles, longest: int) -> Direction:
    """Jump probabilities from earlier counts, and room for sentences of up to `longest` words."""
    counts = jump_counts + _JUMP_PSEUDO_COUNTS
    jumps = ((1 - _EVEN_SHARE) * counts / counts.sum()).astype(np.float32)
    jumps[JUMPS] += _EVEN_SHARE
    stride = longest + 2 * FIRST_COLUMN
    scratch = (
        np.zeros(size, np.float32) for size in (*[(longest + 1) * stride] * 3, 3 * stride, longest + 1)
    )
    return Direction(jumps, jumps[JUMPS - 1 :: -1].copy(), np.zeros(JUMPS + 1), *scratch)


@inline
def stride_of(width: int) -> int:
    return width + 2 * FIRST_COLUMN


@vectorised
def model1_posteriors(direction: Direction, steps: int, width: int) -> None:
    """Model 1 with a prior that decays away from the diagonal (Dyer et al. 2013)."""
    rising, falling = direction.rows[:width], direction.rows[width : 2 * width]
    for i in range(width):
        rising[i] = math.exp(_TENSION * (i + 0.5) / width)
        falling[i] = 1 / rising[i]
    for step in range(steps):
        row = direction.links[step * stride_of(width) + FIRST_COLUMN :]
        here = float32(math.exp(_TENSION * (step + 0.5) / steps))
        prior_total = total = float32(0)
        for i in range(width):
            prior = min(rising[i] / here, falling[i] * here)
            row[i] *= prior
            prior_total += prior
            total += row[i]
        scale = float32(1) / (total + _NULL_WEIGHT * prior_total)
        for i in range(width):
            row[i] *= scale


@vectorised
def _dot(left: Floats, right: Floats, size: int) -> float:
    total = float32(0)
    for i in range(size):
        total += left[i] * right[i]
    return total


@vectorised
def _spread(source: Floats, weights: Floats, uniform: float, out: Floats, size: int) -> None:
    """out[i] = uniform + the sum over d of weights[d] * source[i + d]."""
    for i in range(size):
        total = uniform
        for d in range(JUMPS):
            total += weights[d] * source[uint64(i + d)]
        out[i] = total


@vectorised
def hmm_posteriors(direction: Direction, steps: int, width: int) -> None:
    """Forward-backward in the HMM of Vogel et al. 1996, whose null states keep the last position (Och and
    Ney 2003). The end of the sentence is one more step, which must jump to the last column."""
    stride, size = stride_of(width), width + 2
    jumps, links, leaving, arriving = direction.jumps, direction.links, direction.leaving, direction.arriving
    far = jumps[JUMPS] / float32(size)
    normaliser, mass, spread = direction.rows[:stride], direction.rows[stride:], direction.rows[2 * stride :]
    for at in range((steps + 1) * stride):
        leaving[at] = arriving[at] = 0
    for column in range(stride):
        mass[column] = FIRST_COLUMN <= column <= FIRST_COLUMN + width
        links[steps * stride + column] = column == FIRST_COLUMN + width
    _spread(mass, jumps, far * float32(width + 1), normaliser, size)
    for i in range(size):
        normaliser[i] = float32(1) / normaliser[i]
        mass[i] = i == 0

    for step in range(steps + 1):
        at, null = step * stride + BAND, _NULL_WEIGHT * float32(step < steps)
        emission, out, into = links[at:], leaving[at:], arriving[at:]
        if step < steps:
            emission[0] = emission[size - 1] = 0
        total = float32(0)
        for i in range(size):
            out[i] = mass[i] * normaliser[i]
            total += out[i]
        _spread(leaving[at - BAND :], direction.mirrored_jumps, far * total, into, size)
        scale = float32(1) / (_dot(into, emission, size) + null)
        direction.scales[step] = scale
        for i in range(size):
            mass[i] = (into[i] * emission[i] + null * mass[i]) * scale + _TINY

    for i in range(size):
        mass[i] = 1
    far_count = 0.0
    for step in range(steps, -1, -1):
        at, scale = step * stride + BAND, direction.scales[step]
        emission, out, into = links[at:], leaving[at:], arriving[at:]
        total = left = float32(0)
        for i in range(size):
            backward = emission[i] * mass[i] * scale
            emission[i], into[i] = into[i] * backward, backward
            total += backward
            left += out[i]
        far_count += far * total * left
        _spread(arriving[at - BAND :], jumps, far * total, spread, size)
        stay = _NULL_WEIGHT * float32(step < steps) * scale
        for i in range(size):
            mass[i] = spread[i] * normaliser[i] + stay * mass[i]

    direction.jump_counts[JUMPS] += far_count
    for d in range(JUMPS):
        direction.jump_counts[d] += jumps[d] * _dot(
            leaving[BAND:], arriving[d:], (steps + 1) * stride - 2 * BAND
        )
