"""Link posteriors of one sentence pair in one direction: diagonal Model 1 and the HMM.

Each of `steps` generated words chooses one of `width` positions in the other sentence, or none.
Matrices are flat, with rows `stride_of(width)` apart. Word j's link to position i is at row j + 1 and column
i + 1. The border stands for the sentences' starts and ends: its emissions are 0, but 1 where the ends meet.
So one direction's matrix is the transpose of the other's.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import float32

from alignment.native.constants import Constants
from alignment.native.words import KINDS
from matrex_core.arrays import Array, Floats
from matrex_core.jit import inline
from matrex_core.lanes import LANES, aligned_zeros, lesser, load, padded, spread, store, total, transpose

BAND = 7  # Jumps up to this far have a probability each. Longer ones share one, in the last of LANES places.
FAR = 2 * BAND + 1
START = KINDS  # The row of jumps from the start of the sentence.
_JUMP_PSEUDO_COUNTS = 10 * np.append(0.5 ** np.abs(np.arange(FAR) - BAND - 1), 0.5)
_TINY = 1e-15  # Keeps products clear of zero, and of slow denormal numbers.


class Direction(NamedTuple):
    """One direction's jumps, and scratch space."""

    jumps: Floats  # For each kind of word jumped from: P(jump = d - BAND) at d.
    jump_counts: Floats
    emissions: Floats
    weighted: Floats  # The emissions that the next pass will use.
    posteriors: Floats
    opposite: Floats  # Something of the other direction, in this one's layout.
    forward: Floats  # These two have a margin of LANES at each end, as jumps reach past their rows.
    backward: Floats
    leaving: Floats  # For each jump, its probability from each column.
    arriving: Floats  # The same, by the column where it lands.
    rows: Floats
    scales: Floats


def jump_probabilities(counts: Array, constants: Constants) -> Floats:
    """Jumps depend on the kind of word that they start from (He 2007)."""
    overall = counts.sum(axis=0) + _JUMP_PSEUDO_COUNTS
    jumps = counts + constants.jump_prior * overall / overall.sum()
    jumps *= (1 - constants.far_share) / jumps.sum(axis=1, keepdims=True)
    jumps[:, FAR] += constants.far_share
    return jumps.astype(np.float32).ravel()


def scratch_sizes(cells: int, stride: int) -> list[int]:
    """Of a Direction's arrays after the jumps."""
    band = LANES * (stride + 2)
    return [(KINDS + 1) * LANES, *[cells] * 4, *[cells + 2 * LANES] * 2, band, band, band, stride]


def cut_scratch(sizes: list[int]) -> list[Floats]:
    space, ends = aligned_zeros(sum(sizes)), np.cumsum(sizes).tolist()
    return [space[end - size : end] for size, end in zip(sizes, ends, strict=True)]


@inline
def stride_of(width: int) -> int:
    return padded(width + 2)


@inline
def model1_posteriors(
    way: Direction, emissions: Floats, steps: int, width: int, constants: Constants
) -> None:
    """Model 1 with a prior that decays away from the diagonal (Dyer et al. 2013)."""
    stride, rising, falling = stride_of(width), way.rows, way.leaving
    for column in range(stride):
        rising[column] = math.exp(constants.tension * (column - 0.5) / width) if 0 < column <= width else 0
        falling[column] = 1 / rising[column] if rising[column] else 0
    for column in range(0, stride, LANES):
        store(way.posteriors, column, 0)
        store(way.posteriors, (steps + 1) * stride + column, 0)
    for step in range(1, steps + 1):
        here, mass = math.exp(constants.tension * (step - 0.5) / steps), spread(0)
        for column in range(0, stride, LANES):
            prior = lesser(load(rising, column) * (1 / here), load(falling, column) * here)
            joint = prior * load(emissions, step * stride + column)
            store(way.posteriors, step * stride + column, joint)
            mass += joint + constants.first_null_weight * prior
        scale = 1 / total(mass)
        for at in range(step * stride, (step + 1) * stride, LANES):
            store(way.posteriors, at, load(way.posteriors, at) * scale)


@inline
def prepare_jumps(way: Direction, given: Array) -> None:
    """Fit the jumps from each word of the sentence `given` to its length. Far ones land anywhere evenly."""
    width, stride = len(given), stride_of(len(given))
    inside = way.rows
    for column in range(stride):
        kind = given[column - 1].kind if 0 < column <= width else START
        store(way.arriving, column * LANES, load(way.jumps, kind * LANES) * (column <= width))
    transpose(way.arriving, stride, LANES, way.leaving)
    for column in range(stride + 2 * BAND):
        inside[column] = BAND < column <= BAND + width + 1
    for column in range(0, stride, LANES):
        far = load(way.leaving, FAR * stride + column)
        sums = far + _TINY
        for jump in range(FAR):
            sums += load(way.leaving, jump * stride + column) * load(inside, column + jump)
        scale = 1 / sums
        store(way.leaving, FAR * stride + column, far * scale * (1 / (width + 1)))
        for jump in range(FAR):
            at = jump * stride + column
            store(way.leaving, at, load(way.leaving, at) * load(inside, column + jump) * scale)
    for jump in range(FAR):
        # What slides in from the row above or below is 0: those jumps would leave the sentence.
        for column in range(0, stride, LANES):
            at = jump * stride + column
            store(way.arriving, at, load(way.leaving, at + BAND - jump) * load(inside, column + BAND))


@inline
def _band_sum(weights: Floats, stride: int, values: Floats, at: int, sign: int) -> Any:
    """The sum over jumps of each one's weight, times the values that far from `at`."""
    first = second = third = spread(0)
    for jump in range(0, FAR, 3):  # Three sums, so that none waits for another.
        first += load(weights, jump * stride) * load(values, at + sign * (jump - BAND))
        second += load(weights, (jump + 1) * stride) * load(values, at + sign * (jump + 1 - BAND))
        third += load(weights, (jump + 2) * stride) * load(values, at + sign * (jump + 2 - BAND))
    return first + second + third


@inline
def hmm_posteriors(way: Direction, emissions: Floats, steps: int, width: int, constants: Constants) -> None:
    """Forward-backward in the HMM of Vogel et al. 1996, whose null states keep the last position (Och and
    Ney 2003). The end of the sentence is one more step, which must jump to the last column."""
    stride, posteriors = stride_of(width), way.posteriors
    forward, backward, far = way.forward[LANES:], way.backward[LANES:], way.leaving[FAR * stride_of(width) :]
    for column in range(0, stride, LANES):
        store(forward, column, 0)
        store(posteriors, column, 0)
        store(way.rows, column, 1)
    forward[0], far_mass = 1, far[0]
    for step in range(1, steps + 2):
        row, null = step * stride, float32(constants.null_weight * (step <= steps))
        mass = far_next = spread(0)
        for column in range(0, stride, LANES):
            into = _band_sum(way.arriving[column:], stride, forward, row - stride + column, -1) + far_mass
            linked = into * load(emissions, row + column)
            here = linked + null * load(forward, row - stride + column)
            store(posteriors, row + column, linked)
            store(forward, row + column, here)
            mass += linked
            far_next += here * load(far, column)
        scale = way.scales[step] = float32(1) / (total(mass) + null)
        far_mass = total(far_next) * scale
        for at in range(row, row + stride, LANES):
            store(forward, at, load(forward, at) * scale + _TINY)

    for step in range(steps + 1, 0, -1):
        row, scale, mass = step * stride, way.scales[step], spread(0)
        for column in range(0, stride, LANES):
            later = load(way.rows, column) * scale
            store(posteriors, row + column, load(posteriors, row + column) * later + _TINY)
            store(backward, row + column, load(emissions, row + column) * later)
            mass += load(backward, row + column)
        far_mass, stay = total(mass), float32(constants.null_weight * (step <= steps)) * scale
        backward[row] = far_mass  # No jump lands on the start, so its place is free to remember this.
        for column in range(0, stride, LANES):
            near = _band_sum(way.leaving[column:], stride, backward, row + column, 1)
            store(way.rows, column, near + far_mass * load(far, column) + stay * load(way.rows, column))
    posteriors[(steps + 1) * stride + width + 1] = 0


@inline
def count_jumps(way: Direction, steps: int, given: Array) -> None:
    """After `hmm_posteriors`, add the expected jumps to the counts. This spoils the prepared jumps."""
    stride, forward, backward = stride_of(len(given)), way.forward[LANES:], way.backward[LANES:]
    for column in range(0, stride, LANES):
        for jump in range(0, LANES, 2):
            first = second = spread(0)
            for at in range(column, (steps + 1) * stride, stride):
                first += load(forward, at) * load(backward, at + stride + jump - BAND)
                if jump + 1 == FAR:
                    second += load(forward, at) * backward[at - column + stride]
                else:
                    second += load(forward, at) * load(backward, at + stride + jump + 1 - BAND)
            at = jump * stride + column
            store(way.leaving, at, load(way.leaving, at) * first)
            store(way.leaving, at + stride, load(way.leaving, at + stride) * second)
    transpose(way.leaving, LANES, stride, way.arriving)
    for column in range(len(given) + 1):
        at = (given[column - 1].kind if column else START) * LANES
        store(way.jump_counts, at, load(way.jump_counts, at) + load(way.arriving, column * LANES))
