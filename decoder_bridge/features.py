"""Every feature function of the decoder. Adding one touches this file alone.

A feature that looks at a phrase pair by itself is one more entry in PHRASE_FEATURES. One that looks at what
came before needs an entry in CONTEXT_FEATURES, a `_charge` in `transition` or `extend`, and whatever it
must remember in STATE_FIELDS, `begin` and `state_key`. Names and values are those of Moses.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import int64, uint64

from decoder_bridge.nbest import FeatureLayout
from matrex_core.arrays import Array, Doubles, Floats, Ids, Offsets
from matrex_core.damage import finite, within
from matrex_core.errors import InputError
from matrex_core.hashing import mix
from matrex_core.jit import inline
from matrex_core.lm.automaton import Automaton, advance, end_log_prob, prefetch_step, start_state
from phrase_tables.reordering import DISCONTINUOUS, MONOTONE, ORIENTATIONS, SWAP
from phrase_tables.table import SCORES, PhraseTable

COPY = -1  # In place of a pair: the source word is copied.
FORCED = -2  # In place of a pair: the input gives the translation.
ALIASED = -3  # The same, but the output has one other token for all its words.
COPY_PENALTY = -100.0  # Moses' unknown word penalty, which is in the total but neither listed nor tuned.
TABLE_NAME, REORDERING_NAME, UNKNOWN_NAME = "TranslationModel0", "LexicalReordering0", "UnknownWordPenalty0"


class Phrases(NamedTuple):
    """What phrase features are computed from: a row for each candidate."""

    table: PhraseTable
    pairs: Offsets  # Rows of the table, COPY, FORCED or ALIASED.
    target_lengths: Offsets

    def column(self, values: Array, rows: Array | None = None) -> Array:
        """Each candidate's row of a table column, through `rows` if given. Others have zeros."""
        if not len(self.table):
            return np.zeros((len(self.pairs), *values.shape[1:]), values.dtype)
        at = (
            self.pairs if rows is None else within(rows.take(self.pairs, mode="clip"), 0, len(values), "rows")
        )
        found = values.take(at, 0, mode="clip")
        found[np.flatnonzero(self.pairs < 0)] = 0
        return found


class PhraseFeature(NamedTuple):
    name: str
    default_weights: tuple[float, ...]
    values: Callable[[Phrases], Array]  # A row for each candidate, a column for each weight.


PHRASE_FEATURES = (
    PhraseFeature(TABLE_NAME, (0.2,) * SCORES, lambda phrases: phrases.column(phrases.table.pairs.scores)),
    PhraseFeature("WordPenalty0", (-1.0,), lambda phrases: -phrases.target_lengths),
    PhraseFeature("PhrasePenalty0", (0.2,), lambda phrases: np.ones(len(phrases.pairs))),
)
CONTEXT_FEATURES = {REORDERING_NAME: (0.3,) * 6, "Distortion0": (0.3,)}
REORDERING, DISTORTION, FIRST_PHRASE_FEATURE = np.cumsum([0, *map(len, CONTEXT_FEATURES.values())]).tolist()
# A decoder's language models are one feature each, after all the others.
MOST_LMS = 4
MAIN_LM = "LM0"

# What options and hypotheses hold for the context features.
OPTION_FIELDS = [("reordering", np.float32, (2 * ORIENTATIONS,))]
STATE_FIELDS = [
    ("lm", np.int32, (MOST_LMS,)),
    ("last_option", np.int32),
    ("last_start", np.int32),
    ("last_end", np.int32),
]
NO_OPTION = 0  # A blank first row of the options.
# A word of an option: its id in a language model, then, for the phrase on its own, the state after
# the word and the log probability of the words still to come.
WORD = np.dtype([("id", np.int32), ("free_state", np.int32), ("rest", np.float32)])


def default_weights(lms: Collection[str] = (MAIN_LM,), scores: int = SCORES) -> dict[str, Sequence[float]]:
    return {
        **CONTEXT_FEATURES,
        **{feature.name: feature.default_weights for feature in PHRASE_FEATURES},
        TABLE_NAME: PHRASE_FEATURES[0].default_weights[:1] * scores,
        **{name: (0.2 if name != MAIN_LM else 0.5 if len(lms) < 3 else 0.3,) for name in lms},
    }


def layout(lms: Collection[str] = (MAIN_LM,), scores: int = SCORES) -> FeatureLayout:
    return {name: len(weights) for name, weights in default_weights(lms, scores).items()}


def weight_vector(weights: Mapping[str, Sequence[float]], sizes: FeatureLayout) -> Doubles:
    """Weights by name as one vector. A feature that is not named is switched off."""
    for name, values in weights.items():
        size = sizes.get(name, 1)
        if name not in sizes and name != UNKNOWN_NAME:
            raise InputError(f"there is no feature {name!r}; the features are {', '.join(sizes)}")
        if np.shape(values) != (size,) or not np.isfinite(values).all():
            raise InputError(f"{name} takes a list of {size} finite weights, not {values!r}")
    return np.array([value for name, size in sizes.items() for value in weights.get(name, [0] * size)], float)


def phrase_values(phrases: Phrases) -> Floats:
    return np.column_stack([feature.values(phrases).astype(np.float32) for feature in PHRASE_FEATURES])


def table_columns(values: Floats, table: PhraseTable) -> Floats:
    """A view of the table's own scores among `phrase_values`."""
    return values[:, : table.score_count]


def describe_options(options: Array, phrases: Phrases) -> None:
    """Fill OPTION_FIELDS."""
    rows = phrases.table.pairs.reordering_row
    options["reordering"] = finite(phrases.column(phrases.table.reordering, rows), "reordering")


class Context(NamedTuple):
    """What the context features read during search."""

    weights: Doubles
    lms: tuple[Automaton, ...]
    options: Array
    spellings: Ids  # The options' words, as ids in the batch.
    words: Array  # [word, language model]
    matches: Ids  # [source token, length - 1]: the entry for that source phrase.
    first_option: Offsets  # For each entry; its options follow, the best first.


@inline
def _charge(context: Context, tally: Floats | None, feature: int, value: float) -> float:
    """A feature value's share of the score. Search passes no tally; n-best lists replay with one."""
    if tally is not None:
        tally[feature] += value
    return context.weights[uint64(feature)] * value


@inline
def _lm_feature(context: Context, lm: int) -> int:
    return len(context.weights) - len(context.lms) + lm


@inline
def begin(context: Context, state: Any, position: int) -> None:
    """Set the state in which a sentence starts at source `position`."""
    for lm in range(len(context.lms)):
        state.lm[lm] = start_state(context.lms[lm])
    state.last_option, state.last_start, state.last_end = NO_OPTION, -1, position


@inline
def transition(
    context: Context, before: Any, option: int, start: int, end: int, tally: Floats | None
) -> float:
    """The features cheap enough to score for every candidate: those of placing `option` at start:end."""
    way = MONOTONE if start == before.last_end else SWAP if end == before.last_start else DISCONTINUOUS
    this, last = context.options[uint64(option)], context.options[uint64(before.last_option)]
    return (
        _charge(context, tally, REORDERING + way, float(this.reordering[way]))
        + _charge(context, tally, REORDERING + ORIENTATIONS + way, float(last.reordering[ORIENTATIONS + way]))
        + _charge(context, tally, int64(DISTORTION), -float(abs(start - before.last_end)))
    )


@inline
def extend(
    context: Context, before: Any, after: Any, option: int, start: int, end: int, tally: Floats | None
) -> float:
    """The features scored only once a candidate is chosen. Sets the state `after` it."""
    phrase, score = context.options[uint64(option)], 0.0
    for lm in range(len(context.lms)):
        state, log_prob = int64(before.lm[lm]), 0.0
        for at in range(phrase.first_word, phrase.end_word):
            word = context.words[uint64(at), lm]
            step, state = advance(context.lms[lm], state, int64(word.id))
            log_prob += step
            if state == word.free_state:  # Earlier words no longer matter, so the rest is known.
                log_prob += word.rest
                state = int64(context.words[uint64(phrase.end_word - 1), lm].free_state)
                break
        after.lm[lm] = state
        score += _charge(context, tally, _lm_feature(context, lm), log_prob)
    after.last_option, after.last_start, after.last_end = option, start, end
    return score


@inline
def conclude(context: Context, state: Any, tally: Floats | None) -> float:
    """The features of ending a sentence."""
    score = 0.0
    for lm in range(len(context.lms)):
        log_prob = end_log_prob(context.lms[lm], int64(state.lm[lm]))
        score += _charge(context, tally, _lm_feature(context, lm), log_prob)
    return score


@inline
def state_key(context: Context, state: Any, gap: int) -> int:
    """Hypotheses with equal coverage, last position and key score alike from here on, so they recombine."""
    swappable = state.last_start if gap < state.last_start else -1
    onward = context.options[uint64(state.last_option)].reordering
    key = int64(swappable)
    for way in range(ORIENTATIONS, 2 * ORIENTATIONS):
        key = key * 1_000_003 + np.float32(onward[way]).view(np.int32)
    for lm in range(len(context.lms)):
        key = mix(key, state.lm[lm])
    return key


@inline
def remaining(context: Context, gap: int, end: int, ahead: int) -> float:
    """Jumps still to come: to the first gap (Moore and Quirk 2007), and over the words covered `ahead`."""
    return -context.weights[DISTORTION] * (abs(end - gap) + ahead)


@inline
def foresee(context: Context, before: Any, option: int) -> None:
    """Start fetching from memory what `extend` would read first."""
    first_word = context.options[uint64(option)].first_word
    for lm in range(len(context.lms)):
        prefetch_step(context.lms[lm], int64(before.lm[lm]), int64(context.words[uint64(first_word), lm].id))
