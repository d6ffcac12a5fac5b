"""Interpolated modified Kneser-Ney estimation, with the conventions of lmplz (Heafield et al. 2013)."""

from typing import NamedTuple

import numpy as np

from matrex_core.arrays import Array, Doubles, Ids, Offsets
from matrex_core.corpus.side import Sentences, Side, as_side
from matrex_core.discounts import count_of_counts, kneser_ney_discounts
from matrex_core.errors import InputError, require_range
from matrex_core.jit import kernel
from matrex_core.lm.automaton import END, MARKERS, START, Ngrams, add_ngrams, new_automaton
from matrex_core.lm.model import LanguageModel
from matrex_core.ngrams import NO_NODE, ROOT, Level, ngram_levels
from matrex_core.parallel import parallel_map
from matrex_core.progress import progress

MAX_ORDER = 10
_FALLBACK_DISCOUNTS = np.array([0.5, 1.0, 1.5])


class _Counted(NamedTuple):
    """For each n-gram of one order."""

    raw: Ids
    suffixes: Ids  # The node without its first word.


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
        counted = list(parallel_map(lambda at: _count(levels, at), range(len(levels))))
        last_sorted = _last_sorted_ngrams(tokens, levels)
        counts = tuple(len(level.words) for level in levels)
        automaton = new_automaton(counts)
        probs, shorter_first = np.array([1 / (size - 1)]), ROOT
        adjustments = parallel_map(
            lambda at: _adjust(levels, counted, at, last_sorted[at]), range(len(levels))
        )
        for at, (level, (adjusted, seen)) in enumerate(zip(levels, adjustments, strict=True)):
            lower, probs, gammas = probs, np.empty(counts[at]), np.ones(len(probs))
            suffixes = counted[at].suffixes
            _interpolate(
                level.siblings, adjusted, _discounts(seen), lower[suffixes - shorter_first], probs, gammas
            )
            # A context's back-off weight is known only now, one order later.
            automaton.states["backoff"][shorter_first : level.first_node] = np.log(gammas)
            contexts = np.repeat(np.arange(shorter_first, level.first_node, dtype=np.int32), level.siblings)
            log_probs = np.log(probs).astype(np.float32)
            ngrams = Ngrams(contexts, level.words, suffixes, log_probs, np.zeros_like(log_probs))
            add_ngrams(automaton, ngrams, level.first_node)
            shorter_first = level.first_node
            advance(1)
    automaton.unigrams[START] = 0
    return LanguageModel(side.vocabulary, counts, automaton)


def _with_markers(side: Side, size: int) -> tuple[Ids, Offsets]:
    bounds = np.unique(side.offsets)
    markers = np.tile([size + END, size + START], len(bounds))[1:-1]
    return np.insert(side.tokens, np.repeat(bounds, 2)[1:-1], markers), bounds + 2 * np.arange(len(bounds))


def _count(levels: list[Level], at: int) -> _Counted:
    level = levels[at]
    counted = _Counted(np.zeros(len(level.words), np.int32), np.zeros(len(level.words), np.int32))
    _tally(level, levels[at - 1].node_at[1:] if at else np.zeros_like(level.node_at), counted)
    return counted


def _adjust(levels: list[Level], counted: list[_Counted], at: int, last_sorted: int) -> tuple[Ids, Array]:
    """Adjusted counts, and the count of counts from which lmplz takes its discounts."""
    raw = counted[at].raw
    if at + 1 == len(levels):
        adjusted = raw.copy()
    else:
        extensions = np.bincount(counted[at + 1].suffixes - levels[at].first_node, minlength=len(raw))
        # Only n-grams that open a sentence have no word to their left. They keep their raw count.
        adjusted = np.where(extensions > 0, extensions, raw).astype(np.int32)
    if at == 0:
        adjusted[START] = 0
    tallied = adjusted.copy()
    if last_sorted != NO_NODE:
        tallied[last_sorted] = raw[last_sorted]
    return adjusted, count_of_counts(tallied, 4)


def _last_sorted_ngrams(tokens: Ids, levels: list[Level]) -> list[int]:
    """For each order, the n-gram that lmplz tallies by its raw count. It matters on tiny corpora.

    That is the last one when n-grams are compared from the right, by their words' first appearance.
    """
    appearance = np.zeros(len(levels[0].words), np.int64)
    np.maximum.at(appearance, tokens, np.arange(len(tokens), 0, -1))
    appearance = len(tokens) - appearance
    appearance[END] = 0
    starts, found = np.arange(len(tokens)), []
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
def _tally(level: Level, suffix_at: Ids, counted: _Counted) -> None:
    for start in range(len(level.node_at)):
        if level.node_at[start] != NO_NODE:
            index = level.node_at[start] - level.first_node
            counted.raw[index] += 1
            counted.suffixes[index] = suffix_at[start]


@kernel
def _interpolate(
    siblings: Ids, counts: Ids, discounts: Doubles, lower: Doubles, probs: Doubles, gammas: Doubles
) -> None:
    """p(w|h) = (count - discount) / total + gamma(h) * p(w|shorter h), for the n-grams of each context h."""
    end = 0
    for context in range(len(siblings)):
        start, end = end, end + siblings[context]
        total = discounted = 0.0
        for at in range(start, end):
            total += counts[at]
            discounted += discounts[min(counts[at], 3)]
        for at in range(start, end):
            probs[at] = (counts[at] - discounts[min(counts[at], 3)] + discounted * lower[at]) / total
        if total:
            gammas[context] = discounted / total
