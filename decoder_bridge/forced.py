"""Translations that the input prescribes for some of its spans."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from decoder_bridge import features
from decoder_bridge.candidates import Candidates
from decoder_bridge.decoder_input import ForcedSpan
from decoder_bridge.features import FORCED, Phrases
from decoder_bridge.options import NO_ENTRY, Lookup
from matrex_core.arrays import gather_rows, offsets_of


def force(lookup: Lookup, spans: Sequence[ForcedSpan]) -> Lookup:
    """Each place that a span touches gets an entry of its own, of old rows and the span's new ones."""
    longest = max(span.end - span.start for span in spans)
    matches = np.pad(
        lookup.matches, ((0, 0), (0, max(longest - lookup.matches.shape[1], 0))), constant_values=NO_ENTRY
    )
    old, ids = lookup.candidates, {word: at for at, word in enumerate(lookup.words)}
    targets = [
        [ids.setdefault(word, len(ids)) for word in words] for span in spans for words, _ in span.choices
    ]
    old_rows = len(old.phrases.pairs)
    all_targets = np.append(lookup.targets, [word for words in targets for word in words]).astype(np.int32)
    offsets = np.append(lookup.target_offsets, len(lookup.targets) + offsets_of(list(map(len, targets)))[1:])
    entries: dict[tuple[int, int], list[int]] = {}

    def rows_at(token: int, length: int) -> list[int]:
        entry = matches[token, length - 1]
        listed = [] if entry == NO_ENTRY else list(range(*old.entry_offsets[entry : entry + 2]))
        return entries.setdefault((token, length), listed)

    def holds(row: int, wanted: list[int]) -> bool:
        words = all_targets[offsets[row] : offsets[row + 1]].tolist()
        return any(words[at : at + len(wanted)] == wanted for at in range(len(words)))

    first_row = old_rows
    for span in spans:
        own = range(first_row, first_row := first_row + len(span.choices))
        line_start = int(lookup.source.offsets[span.line])
        start, end, width = line_start + span.start, line_start + span.end, matches.shape[1]
        for token, length in product(range(max(start - width + 1, 0), end), range(1, width + 1)):
            if span.mode != "inclusive" and token + length > start and matches[token, length - 1] != NO_ENTRY:
                may_stay = span.mode == "constraint" and token <= start and end <= token + length
                rows = rows_at(token, length)
                rows[:] = [
                    row
                    for row in rows
                    if may_stay and any(holds(row, targets[new - old_rows]) for new in own)
                ]
        rows_at(start, end - start).extend(own)

    entries_before = len(old.entry_offsets) - 1
    for number, ((token, length), rows) in enumerate(entries.items()):
        matches[token, length - 1] = entries_before + number if rows else NO_ENTRY
    rows_in_order = np.concatenate([np.arange(old_rows), *entries.values()]).astype(np.int64)
    entry_offsets = np.append(old.entry_offsets, old_rows + offsets_of(list(map(len, entries.values())))[1:])
    indices, offsets = gather_rows(offsets, rows_in_order)
    pairs = np.append(old.phrases.pairs, [FORCED] * len(targets))[rows_in_order]
    lm_ids, words = np.stack([lm.word_ids(ids) for lm in lookup.lms]), all_targets[indices]
    phrases = Phrases(old.phrases.table, pairs, np.diff(offsets))
    candidates = Candidates.score(entry_offsets, phrases, lookup.lms, lm_ids.take(words, axis=1))
    # As in Moses, a choice's log probability is divided equally among the table's scores.
    log_probabilities = np.log([probability for span in spans for _, probability in span.choices])
    scores = features.table_columns(candidates.values, phrases.table)
    scores[pairs == FORCED] = (
        log_probabilities[rows_in_order[pairs == FORCED] - old_rows, None] / scores.shape[1]
    )
    return replace(
        lookup,
        matches=matches,
        candidates=candidates,
        words=list(ids),
        lm_ids=lm_ids,
        targets=words,
        target_offsets=offsets,
    )
