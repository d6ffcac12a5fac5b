"""The E-step: both directions' posteriors for the likely links of a run of sentence pairs."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from numba import uint64

from alignment.native.constants import Constants
from alignment.native.fertility import weigh_rivals
from alignment.native.hmm import (
    Direction,
    count_jumps,
    cut_scratch,
    hmm_posteriors,
    model1_posteriors,
    prepare_jumps,
    scratch_sizes,
    stride_of,
)
from alignment.native.lexicon import SOURCE_ROWS, Cells, Lexicon, fill_emissions, look_up
from alignment.native.words import WORD
from matrex_core.arrays import Array, Floats, Ids, Offsets, offsets_of
from matrex_core.jit import inline, kernel
from matrex_core.lanes import LANES, exceeding, load, lowest_lane, transpose
from matrex_core.parallel import shards

MODEL_1 = 0  # In place of a number of rounds of the HMM.
LONGEST_PIECE = 1_024  # Longer pairs are cut along the diagonal, so their cost grows linearly.
SHARD_CELLS = 500_000
_USUAL_LENGTH = 25

# Tokens go by their index in the corpus, and a list of links is sorted by target and then source.
LINK = np.dtype(
    [("source", np.int32), ("target", np.int32), ("forward", np.float32), ("reverse", np.float32)]
)
WEIGHTED = np.dtype([("source", np.int32), ("target", np.int32), ("weight", np.float32)])
NO_LINKS = np.zeros(0, WEIGHTED)


class Notes(NamedTuple):
    """Lists of WEIGHTED links."""

    own: Array = NO_LINKS  # What these very pairs added to the lexicon's counts, to be left out.
    hints: Array = NO_LINKS  # Factors from outside, by which links are likelier than the lexicon has it.


class Text(NamedTuple):
    words: Array  # Of WORD.
    tokens: Ids
    offsets: Offsets


class Parameters(NamedTuple):
    constants: Constants
    lexicon: Lexicon
    jumps: Floats  # A row for each direction.


class Pass(NamedTuple):
    rounds: int
    least: float  # Links whose mean posterior is lower are not listed.
    learning: bool


class Expectation(NamedTuple):
    links: Array
    jump_counts: Floats


class _Scratch(NamedTuple):
    ways: tuple[Direction, Direction]
    cells: Cells
    source: Array
    target: Array


def cell_shards(source: Text, target: Text) -> list[range]:
    cells = np.minimum(np.diff(source.offsets), LONGEST_PIECE)
    cells *= np.diff(target.offsets)
    return shards(offsets_of(cells), SHARD_CELLS)


def expect(
    parameters: Parameters, source: Text, target: Text, rows: Offsets, how: Pass, notes: Notes
) -> Expectation:
    sources, targets = (side.offsets[rows + 1] - side.offsets[rows] for side in (source, target))
    strides = (np.stack([sources, targets]) + LANES + 1) & -LANES
    cells, longest = int((strides[0] * strides[1]).max()), int(strides.max())
    sizes = scratch_sizes(cells, longest)
    space = cut_scratch([*sizes, *sizes, *[cells] * 4, SOURCE_ROWS * longest])
    forward, reverse = (
        Direction(parameters.jumps[way], *space[way * len(sizes) :][: len(sizes)]) for way in (0, 1)
    )
    found = Cells._make([*space[2 * len(sizes) :], np.empty(cells, np.int32)])
    scratch = _Scratch((forward, reverse), found, np.empty(longest, WORD), np.empty(longest, WORD))
    first = target.offsets[rows[0]]
    notes = Notes._make(links[bisect_left(links["target"], first) :] for links in notes)
    links = np.empty(sources @ targets, LINK)
    count = _expect_rows(parameters, (source, target), rows, how, notes, scratch, links)
    return Expectation(links[:count].copy(), np.stack([forward.jump_counts, reverse.jump_counts]))


@inline
def _copy_sentence(text: Text, row: int, room: Array) -> int:
    first, length = text.offsets[row], text.offsets[row + 1] - text.offsets[row]
    for at in range(length):
        room[at] = text.words[text.tokens[first + at]]
    return length


@inline
def _find_posteriors(
    ways: tuple[Direction, Direction], words: tuple[Array, Array], how: Pass, constants: Constants
) -> None:
    """Leaves the reverse posteriors in the forward direction's `opposite`."""
    lengths = len(words[0]), len(words[1])
    for turn in range(max(how.rounds, 1)):
        if turn:
            weigh_rivals(ways, lengths[0], lengths[1], constants)
        for side in range(2):
            way, steps, width = ways[side], lengths[1 - side], lengths[side]
            if how.rounds == MODEL_1:
                model1_posteriors(way, way.emissions, steps, width, constants)
                continue
            if not turn:
                prepare_jumps(way, words[side])
            hmm_posteriors(way, way.weighted if turn else way.emissions, steps, width, constants)
            if how.learning and turn == how.rounds - 1:
                count_jumps(way, steps, words[side])
        transpose(ways[1].posteriors, stride_of(lengths[0]), stride_of(lengths[1]), ways[0].opposite)


@kernel
def _expect_rows(
    parameters: Parameters,
    texts: tuple[Text, Text],
    rows: Offsets,
    how: Pass,
    notes: Notes,
    scratch: _Scratch,
    links: Array,
) -> int:
    cells, forward, reverse = scratch.cells, scratch.ways[0].posteriors, scratch.ways[0].opposite
    (own, hints), found, next_own, next_hint = notes, 0, 0, 0
    for row in rows:
        source = scratch.source[: _copy_sentence(texts[0], row, scratch.source)]
        target = scratch.target[: _copy_sentence(texts[1], row, scratch.target)]
        if not len(source) or not len(target):
            continue
        stride, first_source, first_target = (
            stride_of(len(source)),
            texts[0].offsets[row],
            texts[1].offsets[row],
        )
        look_up(parameters.lexicon, source, target, cells)
        while next_own < len(own) and own[next_own].target < first_target + len(target):
            link, next_own = own[next_own], next_own + 1
            at = uint64((link.target - first_target + 1) * stride + link.source - first_source + 1)
            cells.stems[at] -= link.weight
            cells.words[at] -= link.weight
        fill_emissions(parameters.lexicon, parameters.constants, source, target, cells, scratch.ways)
        while next_hint < len(hints) and hints[next_hint].target < first_target + len(target):
            link, next_hint = hints[next_hint], next_hint + 1
            column, line = link.source - first_source + 1, link.target - first_target + 1
            if (
                0 < column <= len(source)
            ):  # A long pair's pieces lose the hints that lead from one to another.
                scratch.ways[0].emissions[line * stride + column] *= link.weight
                scratch.ways[1].emissions[column * stride_of(len(target)) + line] *= link.weight
        _find_posteriors(scratch.ways, (source, target), how, parameters.constants)
        # Model 1 spreads each word over all positions.
        least = how.least * (min(_USUAL_LENGTH / len(source), 1) if how.rounds == MODEL_1 else 1)
        for j in range(len(target)):
            for column in range(0, stride, LANES):
                at = (j + 1) * stride + column
                likely = exceeding(load(forward, at) + load(reverse, at), 2 * least)
                while likely:
                    lane, likely = lowest_lane(likely), likely & (likely - 1)
                    if 0 < column + lane <= len(source):
                        out, found = links[uint64(found)], found + 1
                        out.source, out.target = first_source + column + lane - 1, first_target + j
                        out.forward, out.reverse = forward[uint64(at + lane)], reverse[uint64(at + lane)]
    return found
