"""Interpolated modified Kneser-Ney estimation, with the conventions of lmplz (Heafield et al. 2013)."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from matrex_core.arrays import Array, Doubles, Ids, Offsets, offsets_of, union
from matrex_core.buckets import Dealt, shard_size
from matrex_core.corpus.side import Sentences, Side, as_side
from matrex_core.discounts import kneser_ney_discounts
from matrex_core.errors import InputError, require_range
from matrex_core.jit import kernel
from matrex_core.lm.arcs import ARC, STATE, Arcs, by_window
from matrex_core.lm.automaton import END, MARKERS, START, Automaton
from matrex_core.lm.model import LanguageModel
from matrex_core.ngram_counting import ngram_levels
from matrex_core.ngrams import NO_NODE, ROOT, Level
from matrex_core.pages import resident
from matrex_core.parallel import parallel_map
from matrex_core.progress import progress
from matrex_core.spill import Column, spilled

MAX_ORDER = 10
_MANY = 5  # Discounts depend on how many n-grams have each count below this.
_FALLBACK_DISCOUNTS = np.array([0.5, 1.0, 1.5])


class _Counted(NamedTuple):
    """For each n-gram of one order."""

    raw: Ids
    suffixes: Ids  # The node without its first word.


class _Lower(NamedTuple):
    """The order below."""

    probs: Doubles
    suffixes: Ids  # For each n-gram of this order, its node there.
    first_node: int


def train_lm(sentences: Sentences, order: int = 5) -> LanguageModel:
    """Estimate a model from tokenised lines. Blank lines are skipped."""
    require_range("the language model's order", order, 1, MAX_ORDER)
    side = as_side(sentences)
    if not len(side.tokens):
        raise InputError("there is no text to train a language model on")
    with progress("Estimating the language model", 2 * order) as advance:
        size = len(side.vocabulary) + len(MARKERS)
        tokens, offsets = _with_markers(side, size)
        levels = []
        for level in ngram_levels(tokens, offsets, size, min(order, int(np.diff(offsets).max()))):
            levels.append(level)
            advance(1)
        last_sorted = _last_sorted_ngrams(tokens, levels)
        del tokens
        automaton = _estimate(levels, last_sorted, advance)
    return LanguageModel(side.vocabulary, tuple(len(level.words) for level in levels), automaton)


def _estimate(levels: list[Level], last_sorted: list[int], advance: Callable[[float], None]) -> Automaton:
    """An order at a time, with all the others on disk if they are large."""
    states, arcs = Column(STATE), Arcs(sum(len(level.words) for level in levels[1:]))
    probs, shorter = np.array([1 / (len(levels[0].words) - 1)]), np.zeros(1, np.int32)
    counted: _Counted | None = _count(levels, 0)
    for at, level in enumerate(levels):
        assert counted
        (raw, suffixes), counted = counted, _count(levels, at + 1) if at + 1 < len(levels) else None
        adjusted, seen = _adjust(level, raw, counted, last_sorted[at])
        shorter_first = level.first_node - len(probs)
        contexts: Array = np.zeros(len(probs), STATE)
        lower, probs = probs, np.empty(len(raw))
        with resident(lower):
            _interpolate(
                level.siblings,
                adjusted,
                _discounts(seen),
                _Lower(lower, suffixes, shorter_first),
                probs,
                contexts,
            )
        contexts["shorter"] = shorter  # A context's back-off weight is known only now, one order later.
        states.append(contexts)
        probs, shorter = spilled(probs), suffixes
        del lower, contexts, adjusted, raw
        if at:
            arcs.add(_arcs(level, suffixes if counted is None else None, probs, arcs.bounds))
        else:
            unigrams = np.log(probs).astype(np.float32)
            unigrams[START] = 0
        advance(1)
    return Automaton(unigrams, states.finish(hot=True), arcs.table())


def _arcs(level: Level, suffixes: Ids | None, probs: Doubles, bounds: Offsets) -> Iterator[Dealt]:
    """N-grams of the top order are no states, and lead to their `suffixes`."""
    size, parents = shard_size(len(probs)), len(level.siblings)
    cuts = [slice(start, min(start + size, parents)) for start in range(0, parents, size)]
    firsts = offsets_of([level.siblings[cut].sum() for cut in cuts])

    def arcs_of(at: int) -> Dealt:
        own, contexts = slice(*firsts[at : at + 2]), np.arange(cuts[at].start, cuts[at].stop)
        arcs = np.empty(own.stop - own.start, ARC)
        arcs["key"] = (
            np.repeat(contexts + level.first_node - parents + 1, level.siblings[cuts[at]]) << 32
            | level.words[own]
        )
        arcs["log_prob"] = np.log(probs[own])
        arcs["state"] = (
            level.first_node + np.arange(own.start, own.stop) if suffixes is None else suffixes[own]
        )
        return by_window(arcs, bounds)

    return parallel_map(arcs_of, range(len(cuts)))


def _with_markers(side: Side, size: int) -> tuple[Ids, Offsets]:
    bounds = union(side.offsets)
    markers = np.tile([size + END, size + START], len(bounds))[1:-1]
    return spilled(np.insert(side.tokens, np.repeat(bounds, 2)[1:-1], markers)), bounds + 2 * np.arange(
        len(bounds)
    )


def _count(levels: list[Level], at: int) -> _Counted:
    level = levels[at]
    counted = np.zeros((len(level.words), 2), np.int32)  # Side by side, for one miss of the cache.
    _tally(level, levels[at - 1].node_at[1:] if at else level.node_at, counted)
    return _Counted(spilled(counted[:, 0].copy()), spilled(counted[:, 1] * np.int32(at > 0)))


def _adjust(level: Level, raw: Ids, longer: _Counted | None, last_sorted: int) -> tuple[Ids, Array]:
    """Adjusted counts, and the count of counts from which lmplz takes its discounts."""
    adjusted, seen = np.zeros(len(raw), np.int32), np.zeros(_MANY + 1, np.int64)
    _count_extensions(longer.suffixes if longer else raw[:0], level.first_node, raw, adjusted, seen)
    if level.first_node == ROOT + 1:
        seen[min(adjusted[START], _MANY)] -= 1
        adjusted[START] = 0
    if last_sorted != NO_NODE:
        seen[min(adjusted[last_sorted], _MANY)] -= 1
        seen[min(raw[last_sorted], _MANY)] += 1
    return spilled(adjusted), seen[:_MANY]


def _last_sorted_ngrams(tokens: Ids, levels: list[Level]) -> list[int]:
    """For each order, the n-gram that lmplz tallies by its raw count. It matters on tiny corpora.

    That is the last one when n-grams are compared from the right, by their words' first appearance.
    """
    appearance = np.full(len(levels[0].words), -1, np.int64)
    _first_places(tokens, appearance)
    appearance[END] = 0
    starts, found = np.flatnonzero(tokens == appearance.argmax()), []
    for level in levels:
        ranks = appearance[tokens[starts]]
        starts = starts[ranks == ranks.max(initial=0)]
        found.append(int(level.node_at[starts[0]]) - level.first_node if len(starts) else NO_NODE)
        starts = starts[tokens[starts] != len(appearance) + START] - 1
    return found


def _discounts(seen: Array) -> Doubles:
    discounts = kneser_ney_discounts(seen)
    sound = seen[1:4].all() and ((discounts > 0) & (discounts <= (1, 2, 3))).all()
    return np.concatenate([[0.0], discounts if sound else _FALLBACK_DISCOUNTS])


@kernel
def _first_places(tokens: Ids, places: Offsets) -> None:
    for at in range(len(tokens) - 1, -1, -1):
        places[tokens[at]] = at


@kernel
def _tally(level: Level, suffix_at: Ids, counted: Ids) -> None:
    for start in range(len(level.node_at)):
        if level.node_at[start] != NO_NODE:
            index = level.node_at[start] - level.first_node
            counted[index, 0] += 1
            counted[index, 1] = suffix_at[start]


@kernel
def _count_extensions(suffixes: Ids, first_node: int, raw: Ids, adjusted: Ids, seen: Offsets) -> None:
    for suffix in suffixes:
        adjusted[suffix - first_node] += 1
    for at in range(len(raw)):
        # Only n-grams of the top order, or that open a sentence, have no word to their left.
        adjusted[at] = adjusted[at] or raw[at]
        seen[min(adjusted[at], _MANY)] += 1


@kernel
def _interpolate(
    siblings: Ids, counts: Ids, discounts: Doubles, lower: _Lower, probs: Doubles, contexts: Array
) -> None:
    """p(w|h) = (count - discount) / total + gamma(h) * p(w|shorter h), for the n-grams of each context h."""
    for at in range(len(probs)):
        probs[at] = lower.probs[lower.suffixes[at] - lower.first_node]
    end = 0
    for context in range(len(siblings)):
        start, end = end, end + siblings[context]
        total = discounted = 0.0
        for at in range(start, end):
            total += counts[at]
            discounted += discounts[min(counts[at], 3)]
        for at in range(start, end):
            probs[at] = (counts[at] - discounts[min(counts[at], 3)] + discounted * probs[at]) / total
        if total:
            contexts[context].backoff = np.log(discounted / total)
