"""Beam search with cube pruning (Huang and Chiang 2007) over one line.

Stack k holds hypotheses that cover k words, in groups with equal coverage and last position. A cube is a
group times the options of one span. Its cells enter the stack's heap on an estimate, and the language
model is asked only about those that are popped. Coverage is the first gap and a bit mask from there on.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import int64, uint64

from decoder_bridge.decoder_input import SENTENCE_END, WALL
from decoder_bridge.features import (
    STATE_FIELDS,
    Context,
    begin,
    conclude,
    extend,
    foresee,
    remaining,
    state_key,
    transition,
)
from decoder_bridge.future_cost import fill_future_table, hole_cost, new_future_table
from decoder_bridge.options import NO_ENTRY
from matrex_core.arrays import Array, Doubles, Ids, Offsets
from matrex_core.hashing import FREE, find_slot, mix, new_table, pair_key
from matrex_core.heap import ENTRY, drop_top, heapify, push, put, sink
from matrex_core.jit import inline

MAX_DISTORTION_LIMIT = 60  # The mask has 64 bits.
NONE = -1


def _record(*fields: Any, ints: str) -> np.dtype[Any]:
    return np.dtype([*fields, *((name, np.int32) for name in ints.split())], align=True)


# `back` is the hypothesis extended; `rival` chains those that lost to this one in recombination.
HYPOTHESIS = _record(("score", np.float64), *STATE_FIELDS, ints="back rival option start end")
_GROUP = _record(("mask", np.int64), ("future", np.float64), ints="gap end first_member end_member")
_CELL = _record(("future", np.float64), ints="group member option first_option end_option start end")
_WINNER = _record(ints="hypothesis group")


class Workspace(NamedTuple):
    """Reused for each line. Only the last few stacks are alive, so all but `arena` and `future` are rings."""

    arena: Array  # Every hypothesis of the line.
    future: Doubles
    groups: Array
    members: Ids  # Each group's hypotheses, the best first.
    cells: Array  # [stack, cell]
    heaps: Array  # [stack, entry]
    cell_counts: Offsets
    winners: Array  # The current stack's hypotheses after recombination.
    seen: Array  # A hash table of the current stack's groups and winners.


def new_workspace(longest_line: int, longest_phrase: int, pop_limit: int, distortion_limit: int) -> Workspace:
    stacks = longest_phrase + 1
    # Each group of each earlier stack opens a cube at each start, and each pop adds at most one cell.
    cells = pop_limit * (longest_phrase * min(distortion_limit + 1, longest_line) + 1)
    return Workspace(
        np.empty(longest_line * pop_limit + 1, HYPOTHESIS),
        new_future_table(longest_line, distortion_limit),
        np.empty(stacks * pop_limit, _GROUP),
        np.empty(stacks * pop_limit, np.int32),
        np.empty((stacks, cells), _CELL),
        np.empty((stacks, cells), ENTRY),
        np.zeros(stacks, np.int64),
        np.empty(pop_limit, _WINNER),
        new_table(2 * pop_limit, ("index", np.int64)),
    )


@inline
def _add_cell(space: Workspace, ring: int, group: int, member: int, option: int, span: Any) -> int:
    """`span` is (first option, end option, start, end, future cost)."""
    at = space.cell_counts[uint64(ring)]
    space.cell_counts[uint64(ring)] = at + 1
    cell = space.cells[uint64(ring), uint64(at)]
    cell.group, cell.member, cell.option = group, member, option
    cell.first_option, cell.end_option, cell.start, cell.end, cell.future = span
    return at


@inline
def _priority(context: Context, space: Workspace, member: int, option: int, span: Any) -> float:
    before = space.arena[uint64(space.members[uint64(member)])]
    moved = transition(context, before, option, span[2], span[3], None)
    return before.score + moved + context.options[uint64(option)].estimate + span[4]


@inline
def _foresee(context: Context, space: Workspace, ring: int, at: int) -> None:
    cell = space.cells[uint64(ring), uint64(at)]
    foresee(context, space.arena[uint64(space.members[uint64(cell.member)])], int64(cell.option))


@inline
def _open_cubes(
    context: Context, matches: Ids, bounds: Ids, limit: int, space: Workspace, stack: int, index: int
) -> None:
    """Put the corner of every cube that grows from a group on the stack to which it leads."""
    group, length, rings = space.groups[index], len(matches), len(space.cell_counts)
    gap, member, ring = int64(group.gap), int64(group.first_member), stack % rings
    sentence_end = int64(bounds[gap, SENTENCE_END])
    window_end = min(gap + max(limit, 1), int64(bounds[gap, WALL]))
    hole = gap
    while hole < window_end:
        hole_end, covered = hole + 1, group.mask >> (hole + 1 - gap)
        while covered and not covered & 1:
            hole_end, covered = hole_end + 1, covered >> 1
        hole_end = hole_end if covered else length
        next_hole = hole_end
        while covered & 1:
            next_hole, covered = next_hole + 1, covered >> 1
        elsewhere = group.future - hole_cost(space.future, length, hole, hole_end)
        for start in range(max(hole, group.end - limit), min(hole_end, window_end, group.end + limit + 1)):
            before = elsewhere + hole_cost(space.future, length, hole, start)
            # A phrase that skips the gap must leave it within reach.
            for end in range(
                start + 1,
                min(start + matches.shape[1], hole_end, sentence_end if start == gap else window_end) + 1,
            ):
                entry = matches[uint64(start), uint64(end - start - 1)]
                if entry != NO_ENTRY:
                    future = before + hole_cost(space.future, length, end, hole_end)
                    if start > gap:
                        future += remaining(context, gap, end, stack - gap + end - start)
                    else:
                        next_gap = end if end < hole_end else next_hole
                        future += remaining(context, next_gap, end, stack + end - start - next_gap)
                    option = context.first_option[uint64(entry)]
                    span = option, context.first_option[uint64(entry + 1)], start, end, future
                    to = ring + end - start - (rings if ring + end - start >= rings else 0)
                    cell = _add_cell(space, to, index, member, option, span)
                    put(space.heaps[uint64(to)], cell, _priority(context, space, member, option, span), cell)
        hole = next_hole


@inline
def _cover(gap: int, mask: int, start: int, end: int) -> tuple[int, int]:
    mask |= (1 << (end - gap)) - (1 << (start - gap))
    while mask & 1:
        gap, mask = gap + 1, mask >> 1
    return gap, mask


@inline
def _recombine(space: Workspace, winners: int, new: int, group: int, key: int) -> int:
    """File a hypothesis under its state. Return the number of winners."""
    slot = space.seen[find_slot(space.seen, key)]
    if slot.key == FREE:
        slot.key, slot.index = key, winners
        space.winners[winners].hypothesis, space.winners[winners].group = new, group
        space.groups[group].end_member += 1
        return winners + 1
    winner, hypothesis = space.winners[slot.index], space.arena[new]
    holder = space.arena[winner.hypothesis]
    if hypothesis.score > holder.score:
        hypothesis.rival, winner.hypothesis = winner.hypothesis, new
    else:
        hypothesis.rival, holder.rival = holder.rival, new
    return winners


@inline
def _sort_members(space: Workspace, winners: int, first_group: int, end_group: int) -> None:
    """Until now `end_member` has counted a group's winners. They were popped nearly in order."""
    first = first_group
    for index in range(first_group, end_group):
        group = space.groups[index]
        size = group.end_member
        group.first_member = group.end_member = first
        first += size
    for index in range(winners):
        new, group = space.winners[index].hypothesis, space.groups[space.winners[index].group]
        at = group.end_member
        while at > group.first_member and space.arena[space.members[at - 1]].score < space.arena[new].score:
            space.members[at] = space.members[at - 1]
            at -= 1
        space.members[at] = new
        group.end_member += 1


@inline
def _fill_stack(context: Context, bounds: Ids, space: Workspace, stack: int, used: int) -> tuple[int, int]:
    """Pop the best cells into the arena from `used` on. Return its new size and the end of the groups."""
    ring = stack % len(space.cell_counts)
    heap, size, pop_limit = space.heaps[ring], space.cell_counts[ring], len(space.winners)
    heapify(heap, size)
    for at in range(min(size, pop_limit // 2)):
        _foresee(context, space, ring, heap[at].item)
    for at in range(len(space.seen)):
        space.seen[at].key = FREE
    winners, end_group, full = int64(0), ring * pop_limit, used + pop_limit
    while size and used < full:
        cell = space.cells[ring, heap[0].item]
        parent, member, option = space.groups[cell.group], int64(cell.member), int64(cell.option)
        start, end = int64(cell.start), int64(cell.end)

        before, new = space.arena[space.members[member]], space.arena[used]
        new.back, new.rival, new.option, new.start, new.end = space.members[member], NONE, option, start, end
        new.score = (
            before.score
            + context.options[option].score
            + transition(context, before, option, start, end, None)
        )
        new.score += extend(context, before, new, option, start, end, None)
        gap, mask = _cover(int64(parent.gap), parent.mask, start, end)
        last_end = end
        if gap == bounds[parent.gap, SENTENCE_END]:
            new.score += conclude(context, new, None)
            begin(context, new, gap)
            last_end = gap

        group_key = mix(pair_key(gap, last_end), mask)
        slot = space.seen[find_slot(space.seen, group_key)]
        if slot.key == FREE:
            slot.key, slot.index, group = group_key, end_group, space.groups[end_group]
            group.gap, group.mask, group.end, group.end_member = gap, mask, last_end, 0
            group.future = cell.future - remaining(context, gap, end, stack - gap)
            end_group += 1
        winners = _recombine(space, winners, used, slot.index, mix(group_key, state_key(context, new, gap)))
        used += 1

        # Each cell is reached once: along its row, or down the first column.
        span = int64(cell.first_option), int64(cell.end_option), start, end, cell.future
        if option + 1 < cell.end_option:
            cell.option = option + 1
            _foresee(context, space, ring, heap[0].item)
            sink(heap, size, int64(0), _priority(context, space, member, option + 1, span), heap[0].item)
        else:
            size = drop_top(heap, size)
        if option == cell.first_option and member + 1 < parent.end_member:
            below = _add_cell(space, ring, int64(cell.group), member + 1, option, span)
            _foresee(context, space, ring, below)
            size = push(heap, size, _priority(context, space, member + 1, option, span), below)
    space.cell_counts[ring] = 0
    _sort_members(space, winners, ring * pop_limit, end_group)
    return used, end_group


@inline
def search_line(context: Context, matches: Ids, bounds: Ids, limit: int, space: Workspace) -> tuple[int, int]:
    """Fill the arena. Return its size and the best complete hypothesis, whose rivals are all the others."""
    fill_future_table(context, matches, space.future)
    root, group = space.arena[0], space.groups[0]
    root.score, root.back, root.rival = 0.0, NONE, NONE
    begin(context, root, int64(0))
    group.gap = group.mask = group.end = group.first_member = space.members[0] = 0
    group.future, group.end_member = space.future[0, -1], 1
    used, first_group, end_group = int64(1), int64(0), int64(1)
    for stack in range(len(matches)):
        for index in range(first_group, end_group):
            _open_cubes(context, matches, bounds, limit, space, stack, index)
        ring = (stack + 1) % len(space.cell_counts)
        first_group = ring * len(space.winners)
        used, end_group = _fill_stack(context, bounds, space, stack + 1, used)
    return used, int64(space.members[first_group])
