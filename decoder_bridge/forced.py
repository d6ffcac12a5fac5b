"""Translations that the input prescribes for some of its spans."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from decoder_bridge import features
from decoder_bridge.candidates import Candidates
from decoder_bridge.decoder_input import ForcedSpan
from decoder_bridge.features import ALIASED, FORCED, Phrases
from decoder_bridge.options import NO_ENTRY, Lookup
from matrex_core.arrays import Ids, Offsets, gather_ranges, gather_rows, join_offsets, offsets_of


def force(lookup: Lookup, spans: Sequence[ForcedSpan]) -> Lookup:
    """Each place that a span changes gets an entry of its own, of old rows and the span's new ones."""
    old, longest = lookup.candidates, max(span.end - span.start for span in spans)
    lookup = _with_choices(lookup, spans)
    width = max(longest, lookup.matches.shape[1])
    matches = np.full((len(lookup.matches), width), NO_ENTRY, np.int32)
    matches[:, : lookup.matches.shape[1]] = lookup.matches
    lines, starts, ends = np.array([span[:3] for span in spans], np.int64).T
    starts, ends = (lookup.source.offsets[lines] + column for column in (starts, ends))
    exclusive = np.array([span.mode == "exclusive" for span in spans])
    _drop_overlapping(matches, starts[exclusive], ends[exclusive])
    entries: dict[tuple[int, int], list[int]] = {}

    def rows_at(token: int, length: int) -> list[int]:
        entry = matches[token, length - 1]
        listed = [] if entry == NO_ENTRY else list(range(*old.entry_offsets[entry : entry + 2]))
        return entries.setdefault((token, length), listed)

    def holds(row: int, choice: int) -> bool:
        words, wanted = (
            lookup.targets[slice(*lookup.target_offsets[at : at + 2])].tolist() for at in (row, choice)
        )
        return any(words[at : at + len(wanted)] == wanted for at in range(len(words)))

    old_rows = first_row = len(old.phrases.pairs)
    for span, start, end in zip(spans, starts.tolist(), ends.tolist(), strict=True):
        own = range(first_row, first_row := first_row + len(span.choices))
        if span.mode == "constraint":
            first = max(start - width + 1, 0)
            for token, length in (
                np.argwhere(matches[first:end] != NO_ENTRY) + np.array([first, 1])
            ).tolist():
                if token + length > start:
                    may_stay, rows = token <= start and end <= token + length, rows_at(token, length)
                    rows[:] = [row for row in rows if may_stay and any(holds(row, new) for new in own)]
        rows_at(start, end - start).extend(own)

    for number, ((token, length), rows) in enumerate(entries.items(), len(old.entry_offsets) - 1):
        matches[token, length - 1] = number if rows else NO_ENTRY
    entry_offsets = join_offsets([old.entry_offsets, offsets_of(list(map(len, entries.values())))])
    order = np.append(np.arange(old_rows), [row for rows in entries.values() for row in rows])
    indices, offsets = gather_rows(lookup.target_offsets, order)
    both = lookup.candidates
    phrases = Phrases(old.phrases.table, both.phrases.pairs[order], np.diff(offsets))
    candidates = Candidates(
        entry_offsets, phrases, both.values.take(order, axis=0), both.lm_estimates.take(order, axis=1)
    )
    return replace(
        lookup,
        matches=matches,
        candidates=candidates,
        targets=lookup.targets[indices],
        target_offsets=offsets,
    )


def _drop_overlapping(matches: Ids, starts: Offsets, ends: Offsets) -> None:
    covered = gather_ranges(starts, ends - starts)[0]
    for distance in range(matches.shape[1]):
        matches[covered[covered >= distance] - distance, distance:] = NO_ENTRY


def _with_choices(lookup: Lookup, spans: Sequence[ForcedSpan]) -> Lookup:
    """With a further row for each choice, which no entry holds yet."""
    choices = [(span.alias, *choice) for span in spans for choice in span.choices]
    # An alias is a word of its own, which the language models take for the first of those that it replaces.
    ids: dict[str | tuple[str, str], int] = {word: at for at, word in enumerate(lookup.words)}
    targets = [
        ids.setdefault((alias, word) if alias and not at else word, len(ids))
        for alias, words, _ in choices
        for at, word in enumerate(words)
    ]
    added = [(key, key) if isinstance(key, str) else key for key in islice(ids, len(lookup.words), None)]
    lm_ids = np.hstack([lookup.lm_ids, [lm.word_ids([seen for _, seen in added]) for lm in lookup.lms]])
    old, lengths = lookup.candidates, np.array([len(words) for _, words, _ in choices])
    pairs = np.array([ALIASED if alias else FORCED for alias, _, _ in choices])
    table = old.phrases.table
    new = Candidates.score(
        old.entry_offsets, Phrases(table, pairs, lengths), lookup.lms, lm_ids.take(targets, axis=1)
    )
    # As in Moses, a choice's log probability is divided equally among the table's scores.
    scores = features.table_columns(new.values, table)
    scores[:] = np.log([[probability] for _, _, probability in choices]) / scores.shape[1]
    offsets = join_offsets([lookup.target_offsets, offsets_of(lengths)])
    candidates = Candidates(
        old.entry_offsets,
        Phrases(table, np.append(old.phrases.pairs, pairs), np.diff(offsets)),
        np.vstack([old.values, new.values]),
        np.hstack([old.lm_estimates, new.lm_estimates]),
    )
    return replace(
        lookup,
        candidates=candidates,
        words=lookup.words + [written for written, _ in added],
        lm_ids=np.ascontiguousarray(lm_ids),
        targets=np.append(lookup.targets, np.array(targets, np.int32)),
        target_offsets=offsets,
    )
