"""Look a batch of sentences up in the table, and lay out the options that search reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numba import int64

from decoder_bridge import features
from decoder_bridge.candidates import Candidates, Shortlist, pairs_of
from decoder_bridge.decoder_input import SENTENCE_END, DecoderInput, VerbatimKey
from decoder_bridge.features import COPY, OPTION_FIELDS, WORD, Context, Phrases
from matrex_core.arrays import (
    Array,
    Doubles,
    Flags,
    Floats,
    Ids,
    Offsets,
    gather_rows,
    offsets_of,
    row_of_each,
    row_sums,
)
from matrex_core.corpus.links import Links
from matrex_core.corpus.side import Side
from matrex_core.corpus.vocabulary import UNKNOWN
from matrex_core.damage import DAMAGED, finite
from matrex_core.errors import ModelError
from matrex_core.jit import inline, kernel
from matrex_core.lm.automaton import Automaton, advance
from matrex_core.lm.model import LanguageModel
from matrex_core.ngrams import NO_NODE, ROOT, Trie, find_child
from matrex_core.parallel import parallel_each, shards
from phrase_tables.table import PhraseTable

NO_ENTRY = -1
_SHARD_TOKENS, _SHARD_WORDS = 4_000, 20_000
OPTION = np.dtype(
    [
        ("score", np.float64),
        ("estimate", np.float64),
        ("first_word", np.int32),
        ("end_word", np.int32),
        *OPTION_FIELDS,
    ],
    align=True,
)


class Options(NamedTuple):
    """The candidates that some weights rank best. Option 0 is blank."""

    context: Context
    values: Floats  # Of the phrase features.
    pairs: Offsets


@dataclass(frozen=True)
class Lookup:
    """All that does not depend on the weights, so tuning computes it once."""

    source: Side
    bounds: Ids
    matches: Ids
    candidates: Candidates
    lms: Sequence[LanguageModel]
    words: list[str]  # The distinct target words of this batch, copied ones included.
    lm_ids: Ids  # [language model, word]
    targets: Ids  # The words of the candidates.
    target_offsets: Offsets

    @classmethod
    def of(
        cls,
        given: DecoderInput,
        table: PhraseTable,
        lms: Sequence[LanguageModel],
        shortlist: Shortlist | None,
    ) -> Self:
        source, bounds = given.tokens, given.bounds()
        matches = _match(source, bounds[:, SENTENCE_END], table)
        found = np.flatnonzero(matches != NO_NODE)
        nodes, examples, entries = np.unique(matches.flat[found], return_index=True, return_inverse=True)
        matches.flat[found] = entries
        pairs, offsets = pairs_of(nodes, table, shortlist)
        spans = np.divmod(found[examples], matches.shape[1])
        table.require_lengths(pairs, offsets, spans[1] + 1)
        if given.verbatim_key:
            faithful = _keep_verbatim(source, spans, table, pairs, offsets, given.verbatim_key)
            pairs, offsets = pairs[faithful], offsets_of(faithful)[offsets]
            matches.flat[found[np.diff(offsets)[entries] == 0]] = NO_ENTRY

        # As in Moses, a word with no option of its own may be copied, even if longer phrases cover it.
        lacking = matches[:, 0] == NO_ENTRY
        copied, copy_entries = np.unique(source.tokens[lacking], return_inverse=True)
        matches[lacking, 0] = len(nodes) + copy_entries
        targets, target_offsets = table.targets(pairs)
        words, known, targets = _batch_words(
            table, targets, [source.vocabulary.words[word] for word in copied.tolist()]
        )
        one_each = np.arange(1, len(copied) + 1)
        offsets, target_offsets = (np.append(rows, rows[-1] + one_each) for rows in (offsets, target_offsets))
        phrases = Phrases(table, np.append(pairs, np.full(len(copied), COPY)), np.diff(target_offsets))
        lm_ids = shortlist.lm_ids[:, known] if shortlist else np.zeros((len(lms), 0), np.int32)
        lm_ids = np.ascontiguousarray(
            np.hstack([lm_ids, [lm.word_ids(words[lm_ids.shape[1] :]) for lm in lms]])
        )
        candidates = Candidates.score(offsets, phrases, lms, lm_ids.take(targets, axis=1))
        finite(candidates.values, "scores")
        return cls(source, bounds, matches, candidates, lms, words, lm_ids, targets, target_offsets)

    def options(self, weights: Doubles, limit: int, unknown_weight: float) -> Options:
        ranking, phrases = self.candidates.rank(weights, limit, unknown_weight), self.candidates.phrases
        indices, offsets = gather_rows(self.target_offsets, ranking.rows)
        spellings, words = self.targets[indices], np.empty((len(indices), len(self.lms)), WORD)
        automata = tuple(lm.automaton for lm in self.lms)
        parallel_each(
            lambda rows: _describe_words(
                automata, self.lm_ids, spellings, offsets[rows.start : rows.stop + 1], words
            ),
            shards(offsets, _SHARD_WORDS),
        )

        options, pairs = np.zeros(1 + len(ranking.rows), OPTION), phrases.pairs[ranking.rows]
        options["score"][1:], options["estimate"][1:] = ranking.scores, ranking.estimates
        options["first_word"][1:], options["end_word"][1:] = offsets[:-1], offsets[1:]
        features.describe_options(options[1:], Phrases(phrases.table, pairs, np.diff(offsets)))
        context = Context(weights, automata, options, spellings, words, self.matches, 1 + ranking.offsets)
        values = np.insert(self.candidates.values.take(ranking.rows, axis=0), 0, 0, axis=0)
        return Options(context, values, np.append(COPY, pairs))

    def links(self, pairs: Offsets) -> Links:
        """The links inside each pair; a copy or a forced translation links its first words."""
        from_table = pairs >= 0
        known = Links.concatenate(
            [self.candidates.phrases.table.links(pairs[from_table]), Links.from_pairs([[(0, 0)]])]
        )
        return known.select(np.where(from_table, from_table.cumsum() - 1, len(known) - 1))


def _match(source: Side, sentence_ends: Ids, table: PhraseTable) -> Ids:
    """[token, length - 1]: the table's node for that source phrase, if it has translations."""
    matches = np.full((len(source.tokens), table.longest_source), NO_NODE, np.int32)
    tokens = table.source_vocabulary.ids(source.vocabulary.words)[source.tokens]
    ends = sentence_ends + source.offsets[row_of_each(source.offsets)]
    parallel_each(
        lambda first: _walk_trie(table.sources, table.first_pair, tokens, ends, first, matches),
        range(0, len(tokens), _SHARD_TOKENS),
    )
    return matches


def _batch_words(table: PhraseTable, targets: Ids, copies: list[str]) -> tuple[list[str], Offsets, Ids]:
    """Renumber the table's target words and append the copied ones, so that equal text has equal ids.

    Return the words, the table's ids of the first of them, and the renumbered targets.
    """
    vocabulary = table.target_vocabulary
    copy_ids = vocabulary.ids(copies)
    new_words = [word for word, known in zip(copies, copy_ids.tolist(), strict=True) if known == UNKNOWN]
    copy_ids[copy_ids == UNKNOWN] = len(vocabulary) + np.arange(len(new_words))
    targets = np.append(targets, copy_ids)
    used = np.zeros(len(vocabulary) + len(new_words), bool)
    used[targets] = True
    known = np.flatnonzero(used[: len(vocabulary)])
    words = [vocabulary.words[word] for word in known.tolist()]
    return words + new_words, known, (used.cumsum(dtype=np.int32) - 1)[targets]


def _keep_verbatim(
    source: Side,
    spans: tuple[Array, Array],
    table: PhraseTable,
    pairs: Offsets,
    offsets: Offsets,
    key_of: VerbatimKey,
) -> Flags:
    """Which pairs keep just the protected tokens of their source. Sums of hashes compare them."""

    def signatures(words: list[str], tokens: Ids) -> Offsets:
        distinct, which = np.unique(tokens, return_inverse=True)
        keys = (key_of(words[word]) for word in distinct.tolist())
        return np.array([0 if key is None else hash(key) | 1 for key in keys], np.int64)[which]

    so_far = offsets_of(signatures(source.vocabulary.words, source.tokens))
    wanted = np.repeat(so_far[spans[0] + spans[1] + 1] - so_far[spans[0]], np.diff(offsets))
    faithful = wanted == 0
    targets, target_offsets = table.targets(pairs[~faithful])
    faithful[~faithful] = (
        row_sums(signatures(table.target_vocabulary.words, targets), target_offsets) == wanted[~faithful]
    )
    return faithful


@inline
def _check_row(offsets: Ids, row: int) -> None:
    """Its neighbours too: one wrong offset could otherwise give a phrase most of the table."""
    before, after = offsets[max(row - 1, 0)], offsets[min(row + 2, len(offsets) - 1)]
    if not 0 <= before <= offsets[row] <= offsets[row + 1] <= after <= offsets[-1]:
        raise ModelError(DAMAGED)


@kernel
def _walk_trie(trie: Trie, first_pair: Ids, tokens: Ids, ends: Offsets, first: int, matches: Ids) -> None:
    for start in range(first, min(first + _SHARD_TOKENS, len(tokens))):
        node = int64(ROOT)
        for at in range(start, min(start + matches.shape[1], ends[start])):
            _check_row(trie.first_child, node)
            node = find_child(trie, node, tokens[at])
            if node == NO_NODE:
                break
            _check_row(first_pair, node)
            if first_pair[node] < first_pair[node + 1]:
                matches[start, at - start] = node


@kernel
def _describe_words(
    lms: tuple[Automaton, ...], lm_ids: Ids, spellings: Ids, offsets: Offsets, words: Array
) -> None:
    for lm in range(len(lms)):
        for row in range(len(offsets) - 1):
            state, later = int64(ROOT), 0.0
            for at in range(offsets[row], offsets[row + 1]):
                word = words[at, lm]
                word.id = lm_ids[lm, spellings[at]]
                word.rest, state = advance(lms[lm], state, int64(word.id))
                word.free_state = state
            for at in range(offsets[row + 1] - 1, offsets[row] - 1, -1):
                words[at, lm].rest, later = later, later + words[at, lm].rest
