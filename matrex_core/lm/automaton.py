"""A back-off language model as an automaton. Log probabilities are natural.

A state is an n-gram below the top order, numbered as in `matrex_core.ngrams`: the longest known end of
the text so far. The last three word ids are the sentence start, the sentence end and the unknown word.
A shorter state has a lower number, so backing off ends.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from matrex_core.arrays import Array, Floats, Ids, Offsets
from matrex_core.damage import DAMAGED
from matrex_core.errors import ModelError
from matrex_core.hashing import FREE, LOOKAHEAD, find_slot, new_table, pair_key, prefetch_slot
from matrex_core.jit import inline, kernel, prefetch
from matrex_core.ngrams import ROOT

MARKERS = ("<s>", "</s>", "<unk>")
START, END, UNKNOWN_WORD = range(-len(MARKERS), 0)  # Counted from the end of the unigrams.
_STATE = np.dtype([("backoff", np.float32), ("shorter", np.int32)], align=True)


class Automaton(NamedTuple):
    unigrams: Floats
    states: Array  # Each one's back-off weight, and the state without its first word.
    arcs: Array  # A hash table from (state, word) to log probability and next state, for n > 1.


class Ngrams(NamedTuple):
    """N-grams of one order."""

    contexts: Ids  # The state of all words but the last.
    words: Ids
    suffixes: Ids  # The state of all words but the first.
    log_probs: Floats
    backoffs: Floats


def new_automaton(counts: Sequence[int]) -> Automaton:
    """An empty automaton for `counts` n-grams of each order."""
    arcs = new_table(sum(counts[1:]), ("log_prob", np.float32), ("state", np.int32), load=0.55)
    return Automaton(np.zeros(counts[0], np.float32), np.zeros(1 + sum(counts[:-1]), _STATE), arcs)


@kernel
def add_ngrams(lm: Automaton, ngrams: Ngrams, first_node: int) -> int:
    """Add n-grams, numbered from `first_node`. Return the index of one that was there already, or -1."""
    for at in range(len(ngrams.words)):
        node, word = first_node + at, ngrams.words[at]
        if node < len(lm.states):
            lm.states[node].backoff = ngrams.backoffs[at]
            lm.states[node].shorter = ngrams.suffixes[at]
        if ngrams.contexts[at] == ROOT:
            lm.unigrams[word] = ngrams.log_probs[at]
            continue
        if at + LOOKAHEAD < len(ngrams.words):
            prefetch_slot(lm.arcs, pair_key(ngrams.contexts[at + LOOKAHEAD], ngrams.words[at + LOOKAHEAD]))
        key = pair_key(ngrams.contexts[at], word)
        arc = lm.arcs[find_slot(lm.arcs, key)]
        if arc.key != FREE:
            return at
        arc.key = key
        arc.log_prob = ngrams.log_probs[at]
        arc.state = node if node < len(lm.states) else ngrams.suffixes[at]
    return -1


@inline
def word_state(lm: Automaton, word: int) -> int:
    return 1 + word if len(lm.states) > 1 else int64(ROOT)


@inline
def start_state(lm: Automaton) -> int:
    return word_state(lm, len(lm.unigrams) + START)


@inline
def _state_below(end: int, stored: int) -> int:
    if uint64(int64(stored)) >= uint64(end):
        raise ModelError(DAMAGED)
    return int64(stored)


@inline
def advance(lm: Automaton, state: int, word: int) -> tuple[float, int]:
    """The log probability of `word` in `state`, and the next state."""
    backoff = 0.0
    while state != ROOT:
        arc = lm.arcs[uint64(find_slot(lm.arcs, pair_key(state, word)))]
        if arc.key != FREE:
            return backoff + arc.log_prob, _state_below(len(lm.states), arc.state)
        backoff += lm.states[uint64(state)].backoff
        state = _state_below(state, lm.states[uint64(state)].shorter)
    return backoff + lm.unigrams[uint64(word)], word_state(lm, word)


@inline
def prefetch_step(lm: Automaton, state: int, word: int) -> None:
    prefetch_slot(lm.arcs, pair_key(state, word))
    prefetch(lm.states, state)


@inline
def end_log_prob(lm: Automaton, state: int) -> float:
    return advance(lm, state, len(lm.unigrams) + END)[0]


@kernel
def walk(
    lm: Automaton, first_state: int, words: Ids, offsets: Offsets, log_probs: Floats, states: Ids
) -> None:
    """Read each row from `first_state`, noting each word's log probability and the state after it."""
    for row in range(len(offsets) - 1):
        state = first_state
        for at in range(offsets[row], offsets[row + 1]):
            log_probs[at], state = advance(lm, state, int64(words[at]))
            states[at] = state
