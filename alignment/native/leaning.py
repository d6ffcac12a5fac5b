"""Words without a partner lean on a neighbour and share its links, as `the` does where articles are
lacking."""

from dataclasses import replace

import numpy as np

from alignment.native.constants import Constants
from alignment.native.expectation import WEIGHTED, Text
from alignment.native.words import MARK, Words
from matrex_core.arrays import Array, Doubles, Flags, Floats, Offsets
from matrex_core.corpus.side import Side
from matrex_core.jit import inline, kernel

_LINK_PRIOR = 8  # In occurrences: how long a word is taken to be as often linked as any other.
_EDGE_PRIOR = 2
_NEGLIGIBLE = 0.02


def with_leanings(words: Words, side: Side, links: Doubles, constants: Constants) -> Words:
    """Common words lean if they often lack a partner. One that seldom ends a clause belongs with what follows
    it, like a preposition; one that seldom starts a clause, with what precedes it, like a postposition."""
    records = words.records.copy()
    counts, is_mark = np.append(side.word_counts(), 0), records["shape"] == MARK
    is_mark[-1] = False
    linked = (np.minimum(links, counts) + _LINK_PRIOR * links.sum() / counts.sum()) / (counts + _LINK_PRIOR)
    frequency = counts / counts.sum()
    function = frequency / (frequency + constants.function_frequency)
    lean = (constants.content_lean + (1 - constants.content_lean) * function) * ~is_mark
    lean *= (1 - linked).clip(0.01) ** constants.unlinked_power
    lean /= 1 + (counts.sum() / constants.lean_tokens) ** 2
    for name, strength, hits in zip(
        ("lean_left", "lean_right"),
        (constants.lean_left, constants.lean_right),
        _at_clause_edges(side, is_mark),
        strict=True,
    ):
        usual = max(hits[~is_mark].sum(), 1) / max(counts[~is_mark].sum(), 1)
        records[name] = (
            strength
            * lean
            / (1 + constants.edge_weight * (hits / usual + _EDGE_PRIOR) / (counts + _EDGE_PRIOR))
        )
    return replace(words, records=records)


def _at_clause_edges(side: Side, is_mark: Flags) -> Offsets:
    """How often each word starts a clause, and how often it ends one."""
    hits = np.zeros((2, len(is_mark)), np.int64)
    for tokens, offsets in side.parts():
        marks = is_mark[tokens]
        edges = np.append(True, marks) | np.append(marks, True)  # For each gap between tokens.
        edges[offsets] = True
        np.add.at(hits[0], tokens[edges[:-1]], 1)
        np.add.at(hits[1], tokens[edges[1:]], 1)
    return hits


def weigh_links(links: Array, source: Text, target: Text, rows: Offsets, least: float) -> Array:
    """One weight for each link: the mean of its two posteriors, and what it has from a neighbour."""
    sources, targets = (side.offsets[rows + 1] - side.offsets[rows] for side in (source, target))
    weighted = np.empty(sources @ targets, WEIGHTED)
    matrix, free = (
        np.zeros((sources * targets).max(), np.float32),
        np.empty((2, max(sources.max(), targets.max())), np.float32),
    )
    return weighted[: _weigh(links, (source, target), rows, least, (matrix, free), weighted)].copy()


@inline
def _pass_on(
    weight: float, text: Text, first: int, free: Floats, position: int, line: Floats, step: int
) -> None:
    """Hand a link on to the free words before and after one of its two words."""
    for way in (-1, 1):
        share, at = weight, position + way
        while 0 <= at < len(free) and share > _NEGLIGIBLE:
            word = text.words[text.tokens[first + at]]
            share *= (
                free[at]
                * np.sqrt(free[at])
                * (word.lean_right if way < 0 else word.lean_left)
                * (word.shape != MARK)
            )
            share = min(share, weight * free[at])
            line[at * step] += share
            at += way


@kernel
def _weigh(
    links: Array,
    texts: tuple[Text, Text],
    rows: Offsets,
    least: float,
    scratch: tuple[Floats, Floats],
    out: Array,
) -> int:
    (source, target), matrix = texts, scratch[0]
    found = end = 0
    for row in rows:
        firsts = source.offsets[row], target.offsets[row]
        width, height = source.offsets[row + 1] - firsts[0], target.offsets[row + 1] - firsts[1]
        free_source, free_target, start = scratch[1][0, :width], scratch[1][1, :height], end
        for free in (free_source, free_target):
            for at in range(len(free)):
                free[at] = 1
        while end < len(links) and links[end].target < firsts[1] + height:
            link, end = links[end], end + 1
            i, j, rest = (
                link.source - firsts[0],
                link.target - firsts[1],
                max(1 - (link.forward + link.reverse) / 2, 0),
            )
            free_source[i], free_target[j] = min(free_source[i], rest), min(free_target[j], rest)
        for link in links[start:end]:
            i, j, weight = link.source - firsts[0], link.target - firsts[1], (link.forward + link.reverse) / 2
            matrix[j * width + i] += weight
            _pass_on(weight, source, firsts[0], free_source, i, matrix[j * width :], 1)
            _pass_on(weight, target, firsts[1], free_target, j, matrix[i:], width)
        for j in range(height):
            cells = matrix[j * width :]
            for i in range(width):
                if cells[i] > least:
                    kept, found = out[found], found + 1
                    kept.source, kept.target, kept.weight = firsts[0] + i, firsts[1] + j, min(cells[i], 1)
                cells[i] = 0
    return found
