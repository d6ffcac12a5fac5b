"""The best derivations with distinct text, drawn lazily from the search graph (Huang and Chiang 2005).

A node is a winning hypothesis, and its arcs are that hypothesis and its rivals. Every node lists its
derivations best first and drops those whose text it has listed already, so the many ways to segment one
text never multiply. Derivation h, for h within the arena, is arc h after the best of what it extends.
"""

from typing import NamedTuple

import numpy as np
from numba import int64

from decoder_bridge.features import Context
from decoder_bridge.search import NONE
from matrex_core.arrays import Array, Ids
from matrex_core.hashing import FREE, find_slot, mix, new_table
from matrex_core.jit import inline

UNASKED, EXHAUSTED = -2, -3
OUT_OF_ROOM = -4
_DERIVATION = np.dtype(
    [("score", np.float64), ("text", np.int64), *((name, np.int32) for name in ("arc", "previous", "next"))],
    align=True,
)
# For an arc, the derivation on `offer`. For a node, the `last` one listed and the arc `taken` last.
_PROGRESS = np.dtype([(name, np.int32) for name in ("offer", "last", "taken")])


class Forest(NamedTuple):
    derivations: Array
    progress: Array  # For each hypothesis.
    listed: Array  # A hash table of (node, text).
    filled: Ids  # Its slots in use, so that clearing it costs no more than filling it did.
    waiting: Ids  # The nodes whose next derivation is being sought, in place of recursion.
    sizes: Array  # Of `derivations` and of `filled`.


def new_forest(hypotheses: int, longest_line: int, room: int) -> Forest:
    return Forest(
        np.empty(hypotheses + room, _DERIVATION),
        np.empty(hypotheses, _PROGRESS),
        new_table(2 * room),
        np.empty(2 * room, np.int32),
        np.empty(longest_line + 2, np.int32),
        np.zeros(2, np.int64),
    )


@inline
def _derive(context: Context, arena: Array, forest: Forest, at: int, arc: int, previous: int) -> None:
    hypothesis, before, new = arena[arc], forest.derivations[previous], forest.derivations[at]
    option, text = context.options[hypothesis.option], before.text
    for word in range(option.first_word, option.end_word):
        text = mix(text, context.spellings[word])
    new.score = hypothesis.score + (before.score - arena[hypothesis.back].score)
    new.text, new.arc, new.previous, new.next = text, arc, previous, UNASKED
    forest.progress[arc].offer = at


@inline
def plant(context: Context, arena: Array, hypotheses: int, forest: Forest) -> None:
    for at in range(forest.sizes[1]):
        forest.listed[forest.filled[at]].key = FREE
    forest.sizes[0], forest.sizes[1] = hypotheses, 0
    root = forest.derivations[0]
    root.score, root.text, root.next = 0.0, 0, EXHAUSTED
    for arc in range(1, hypotheses):
        _derive(context, arena, forest, arc, arc, int64(arena[arc].back))
        forest.progress[arc].last = forest.progress[arc].taken = arc


@inline
def plant_best(arena: Array, goal: int, forest: Forest) -> None:
    """Only the best derivation, where no other will be asked for."""
    forest.derivations[goal].score, arc = arena[goal].score, goal
    while arc:
        forest.derivations[arc].arc, forest.derivations[arc].previous = arc, arena[arc].back
        arc = int64(arena[arc].back)


@inline
def _is_new(forest: Forest, node: int, text: int) -> bool:
    key = mix(text, node)
    slot = find_slot(forest.listed, key)
    if text == forest.derivations[node].text or forest.listed[slot].key != FREE:
        return False
    forest.listed[slot].key, forest.filled[forest.sizes[1]] = key, slot
    forest.sizes[1] += 1
    return True


@inline
def next_derivation(context: Context, arena: Array, forest: Forest, goal: int) -> int:
    """The goal's next best derivation, EXHAUSTED or OUT_OF_ROOM."""
    derivations, progress = forest.derivations, forest.progress
    if goal == 0:
        return EXHAUSTED
    asked, depth, forest.waiting[0] = progress[goal].last, 1, goal
    while depth:
        node = int64(forest.waiting[depth - 1])
        arc = int64(progress[node].taken)
        following = int64(derivations[derivations[progress[arc].offer].previous].next)
        if following == UNASKED:
            forest.waiting[depth], depth = arena[arc].back, depth + 1
            continue
        if forest.sizes[0] == len(derivations) or forest.sizes[1] == len(forest.filled):
            return OUT_OF_ROOM
        progress[arc].offer = NONE
        if following != EXHAUSTED:
            _derive(context, arena, forest, forest.sizes[0], arc, following)
            forest.sizes[0] += 1
        best, best_score, arc = int64(EXHAUSTED), -np.inf, node
        while arc != NONE:
            offer = progress[arc].offer
            if offer != NONE and derivations[offer].score > best_score:
                best, best_score, progress[node].taken = int64(offer), derivations[offer].score, arc
            arc = int64(arena[arc].rival)
        if best == EXHAUSTED or _is_new(forest, node, derivations[best].text):
            derivations[progress[node].last].next = best
            progress[node].last = best
            depth -= 1
    return derivations[asked].next
