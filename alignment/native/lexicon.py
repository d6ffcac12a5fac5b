"""Translation probabilities that back off from words to stems, and from stems to spelling, kind and shape.

One table of joint counts serves both directions. Probabilities are divided by the generated word's
frequency, which leaves posteriors unchanged and makes each level of back-off one line:

    ratio = (count(pair) / p(generated) + prior * ratio of the level below) / (count(given) + prior)

In training, a link's own count is left out, so that a rare word cannot vouch for itself.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import float32, uint64

from alignment.native.constants import Constants
from alignment.native.hmm import Direction, stride_of
from alignment.native.spelling import shared_bits
from alignment.native.words import KINDS, SHAPES
from matrex_core.arrays import Array, Floats
from matrex_core.hashing import find_slot, pair_key, prefetch_slot
from matrex_core.jit import inline
from matrex_core.lanes import LANES, greater, load, store, transpose

SOURCE_ROWS = 5


class Lexicon(NamedTuple):
    stem_pairs: Array
    word_pairs: Array
    kind_ratios: Floats  # Flat, a row for each kind of target word.
    shape_ratios: Floats
    source_tokens: float
    target_tokens: float


class Cells(NamedTuple):
    """Scratch matrices, laid out like the forward direction's."""

    stems: Floats
    words: Floats
    priors: Floats
    shared_sounds: Floats
    source: Floats  # SOURCE_ROWS rows of what is known about each source position.
    found: Array


@inline
def _count(slots: Array, source: int, target: int) -> float:
    return float32(slots[uint64(find_slot(slots, pair_key(source, target)))].count)


@inline
def look_up(lexicon: Lexicon, source: Array, target: Array, cells: Cells) -> None:
    """`source` and `target` are the records of two sentences' words."""
    stride, found = stride_of(len(source)), 0
    for j in range(len(target)):
        e, next_stem, row = target[j], target[min(j + 1, len(target) - 1)].stem, (j + 1) * stride
        for at in range(row, row + stride, LANES):
            for matrix in (cells.stems, cells.words, cells.priors, cells.shared_sounds):
                store(matrix, at, 0)
        kinds, shapes = lexicon.kind_ratios[e.kind * KINDS :], lexicon.shape_ratios[e.shape * SHAPES :]
        for i in range(len(source)):
            f, at = source[i], uint64(row + 1 + i)
            prefetch_slot(lexicon.stem_pairs, pair_key(f.stem, next_stem))
            cells.priors[at] = kinds[uint64(f.kind)] * shapes[uint64(f.shape)]
            cells.shared_sounds[at] = shared_bits(f.signature, e.signature)
        for i in range(len(source)):
            count = _count(lexicon.stem_pairs, source[i].stem, e.stem)
            cells.stems[uint64(row + 1 + i)] = count
            cells.found[uint64(found)] = j << 16 | i
            found += count > 0
    for cell in cells.found[:found]:
        prefetch_slot(
            lexicon.word_pairs, pair_key(source[uint64(cell & 0xFFFF)].id, target[uint64(cell >> 16)].id)
        )
    for cell in cells.found[:found]:
        i, j = cell & 0xFFFF, cell >> 16
        count = _count(lexicon.word_pairs, source[uint64(i)].id, target[uint64(j)].id)
        cells.words[uint64((j + 1) * stride + i + 1)] = count


@inline
def _factors(word: Any, tokens: float, constants: Constants) -> tuple[float, float, float, float, float]:
    """1 / p and 1 / (count + prior) of a word's stem and of the word, and its share of a spelling match."""
    return (
        float32(tokens / max(word.stem_count, 1)),
        float32(1 / (max(word.stem_count - 1, 0) + constants.stem_prior)),
        float32(tokens / max(word.count, 1)),
        float32(1 / (max(word.count - 1, 0) + constants.word_prior)),
        float32((word.signature_size + constants.spelling_slack) / 2),
    )


@inline
def _damped(count: Any, constants: Constants) -> Any:
    count = greater(count, 0)
    return count * count / (count + constants.damping)


@inline
def fill_emissions(
    lexicon: Lexicon,
    constants: Constants,
    source: Array,
    target: Array,
    cells: Cells,
    ways: tuple[Direction, Direction],
) -> None:
    stride, height = stride_of(len(source)), stride_of(len(target))
    for at in range(0, SOURCE_ROWS * stride, LANES):
        store(cells.source, at, 0)
    for i in range(len(source)):
        for row, factor in enumerate(_factors(source[i], lexicon.source_tokens, constants)):
            cells.source[row * stride + i + 1] = factor
    forward, reverse = ways[0].emissions, ways[0].opposite
    for column in range(0, stride, LANES):
        for matrix in (forward, reverse):
            store(matrix, column, 0)
            store(matrix, (len(target) + 1) * stride + column, 0)
    for j in range(len(target)):
        stem_rarity, stem_share, rarity, share, size = _factors(target[j], lexicon.target_tokens, constants)
        for column in range(0, stride, LANES):
            at = (j + 1) * stride + column
            likeness = load(cells.shared_sounds, at) / (load(cells.source, 4 * stride + column) + size)
            likeness = greater(likeness - constants.spelling_floor, 0)
            spelling = 1 + constants.spelling_weight * likeness * likeness * likeness
            prior = constants.stem_prior * load(cells.priors, at) * spelling
            stems, words = (
                _damped(load(cells.stems, at), constants),
                _damped(load(cells.words, at), constants),
            )
            ratio = constants.word_prior * (stems * stem_rarity + prior) * load(cells.source, stride + column)
            store(forward, at, (words * rarity + ratio) * load(cells.source, 3 * stride + column))
            ratio = constants.word_prior * (stems * load(cells.source, column) + prior) * stem_share
            store(reverse, at, (words * load(cells.source, 2 * stride + column) + ratio) * share)
    forward[(len(target) + 1) * stride + len(source) + 1] = 1
    reverse[(len(target) + 1) * stride + len(source) + 1] = 1
    transpose(reverse, height, stride, ways[1].emissions)


def lift(joint: Array, frequencies: list[Array], prior: float, power: float = 1) -> Floats:
    """How much more often each two classes are linked than by chance, shrunk towards 1."""
    sources, targets = frequencies
    expected = np.outer(targets, sources * (joint.sum() / max(sources.sum() * targets.sum(), 1)))
    return (((joint + prior) / (expected + prior)).astype(np.float32) ** np.float32(power)).ravel()
