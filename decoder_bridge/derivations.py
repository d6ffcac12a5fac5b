"""Search a run of lines, and read off each one's best derivations with their feature values."""

from typing import NamedTuple

import numpy as np
from numba import int64

from decoder_bridge.decoder_input import SENTENCE_END
from decoder_bridge.features import FIRST_PHRASE_FEATURE, Context, begin, conclude, extend, transition
from decoder_bridge.k_best import (
    EXHAUSTED,
    OUT_OF_ROOM,
    Forest,
    new_forest,
    next_derivation,
    plant,
    plant_best,
)
from decoder_bridge.search import HYPOTHESIS, Workspace, new_workspace, search_line
from matrex_core.arrays import Array, Doubles, Floats, Ids, Offsets
from matrex_core.damage import finite
from matrex_core.jit import inline, kernel


class Job(NamedTuple):
    offsets: Offsets  # Of the lines to translate.
    bounds: Ids
    phrase_values: Floats
    n: int
    pop_limit: int
    distortion_limit: int


class Derivations(NamedTuple):
    counts: Offsets  # For each line.
    scores: Doubles  # For each derivation.
    features: Floats
    step_counts: Offsets
    steps: Ids  # For each phrase, in target order: its option, and the start and end of its source span.


def best_derivations(context: Context, job: Job, shard: range) -> Derivations:
    job = job._replace(offsets=job.offsets[shard.start : shard.stop + 1])
    lines, longest = len(job.offsets) - 1, int(np.diff(job.offsets).max(initial=0))
    space = new_workspace(longest, context.matches.shape[1], job.pop_limit, job.distortion_limit)
    room = 2 * (job.n - 1) * (longest + 1)
    while True:
        out = Derivations(
            np.zeros(lines, np.int64),
            np.empty(lines * job.n),
            np.zeros((lines * job.n, len(context.weights)), np.float32),
            np.empty(lines * job.n, np.int64),
            np.empty(((job.offsets[-1] - job.offsets[0]) * job.n, 3), np.int32),
        )
        forest = new_forest(len(space.arena), longest, room)
        if _translate_lines(context, job, space, forest, np.empty(1, HYPOTHESIS), out):
            found = out.counts.sum()
            step_counts = out.step_counts[:found]
            return Derivations(
                out.counts,
                out.scores[:found],
                finite(out.features[:found], "scores"),
                step_counts,
                out.steps[: step_counts.sum()],
            )
        room *= 4


@inline
def _trace(arena: Array, forest: Forest, derivation: int, steps: Ids) -> int:
    count, at = 0, derivation
    while at:
        count, at = count + 1, int64(forest.derivations[at].previous)
    for step in range(count - 1, -1, -1):
        arc = arena[forest.derivations[derivation].arc]
        steps[step, 0], steps[step, 1], steps[step, 2] = arc.option, arc.start, arc.end
        derivation = int64(forest.derivations[derivation].previous)
    return count


@inline
def _replay(context: Context, job: Job, bounds: Ids, steps: Ids, scratch: Array, tally: Floats) -> None:
    """Search keeps only totals. Scoring a derivation once more, with a tally, tells its features apart."""
    state, covered = scratch[0], int64(0)
    begin(context, state, covered)
    for step in range(len(steps)):
        option, start, end = int64(steps[step, 0]), int64(steps[step, 1]), int64(steps[step, 2])
        for feature in range(job.phrase_values.shape[1]):
            tally[FIRST_PHRASE_FEATURE + feature] += job.phrase_values[option, feature]
        transition(context, state, option, start, end, tally)
        extend(context, state, state, option, start, end, tally)
        covered += end - start
        if covered == bounds[start, SENTENCE_END]:
            conclude(context, state, tally)
            begin(context, state, covered)


@kernel
def _translate_lines(
    context: Context, job: Job, space: Workspace, forest: Forest, scratch: Array, out: Derivations
) -> bool:
    """False if the forest is too small."""
    row = step = 0
    for line in range(len(out.counts)):
        first, end = job.offsets[line], job.offsets[line + 1]
        bounds = job.bounds[first:end]
        hypotheses, goal = search_line(
            context, context.matches[first:end], bounds, job.distortion_limit, space
        )
        if job.n == 1:
            plant_best(space.arena, goal, forest)
        else:
            plant(context, space.arena, hypotheses, forest)
        derivation = goal
        while derivation != EXHAUSTED:
            out.scores[row] = forest.derivations[derivation].score
            out.step_counts[row] = count = _trace(space.arena, forest, derivation, out.steps[step:])
            _replay(context, job, bounds, out.steps[step : step + count], scratch, out.features[row])
            row, step = row + 1, step + count
            out.counts[line] += 1
            if out.counts[line] == job.n:
                break
            derivation = next_derivation(context, space.arena, forest, goal)
            if derivation == OUT_OF_ROOM:
                return False
    return True
