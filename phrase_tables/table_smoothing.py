"""Table smoothing (Ma et al. 2008): one-word entries from elsewhere, for a table that lacks them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from alignment.aligner import Aligner, checked_links
from alignment.native.aligner import NativeAligner
from matrex_core.arrays import Array, Flags, Ids, offsets_of, row_of_each
from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus, require_corpus
from matrex_core.corpus.side import Side
from matrex_core.corpus.vocabulary import UNKNOWN, Vocabulary
from matrex_core.errors import InputError, require_choice
from matrex_core.ngrams import Trie
from matrex_core.progress import notice
from phrase_tables.extraction import LinkPhrases
from phrase_tables.scoring import build_phrase_table
from phrase_tables.spans import MAX_PHRASE_LENGTH
from phrase_tables.table import SCORES, Pairs, PhraseTable
from phrase_tables.token_links import TokenLinks

MODES = "oov", "all"
_NAMES = _CORPUS, _DICTIONARY = "out-of-domain", "dictionary"


@dataclass(frozen=True, eq=False)
class TableSmoothing:
    """`oov` adds entries for words that have none, and `all` new translations of known words too.
    The table's own pairs keep their scores. A further score marks those that are added."""

    entries: PhraseTable  # Of one source word each.
    mode: str = "oov"
    name: str = _CORPUS

    def __post_init__(self) -> None:
        require_choice("mode of table smoothing", self.mode, MODES)
        if self.entries.longest_source > 1:
            raise InputError("table smoothing takes entries of one source word")

    @classmethod
    def from_corpus(
        cls, tokens: ParallelCorpus, mode: str = "oov", aligner: Aligner = NativeAligner()
    ) -> Self:
        require_corpus(tokens, "the out-of-domain corpus")
        return cls(build_phrase_table(tokens, checked_links(aligner, tokens), [LinkPhrases(1)]), mode)

    @classmethod
    def from_dictionary(cls, tokens: ParallelCorpus, mode: str = "oov") -> Self:
        """Each pair is a word and one of its translations, which may have several words."""
        require_corpus(tokens, "the dictionary")
        sources, targets = tokens.source.lengths, tokens.target.lengths
        usable = (sources == 1) & (targets > 0) & (targets <= MAX_PHRASE_LENGTH)
        if not usable.any():
            raise InputError("the dictionary has no entry with one source word and a translation")
        if (left := ~usable & (sources + targets > 0)).any():
            notice(
                f"{left.sum():,} dictionary entries are left out, the first on line {left.argmax() + 1}: "
                "each needs one source token and a translation."
            )
        tokens = tokens.select(usable)
        positions = np.arange(len(tokens.target.tokens)) - np.repeat(
            tokens.target.offsets[:-1], targets[usable]
        )
        links = Links(np.zeros(len(positions), np.int32), positions.astype(np.int32), tokens.target.offsets)
        return cls(
            build_phrase_table(tokens, links, [LinkPhrases(MAX_PHRASE_LENGTH)], "none"), mode, _DICTIONARY
        )

    def transform(self, table: PhraseTable) -> PhraseTable:
        if table.score_count != SCORES + len(table.origins):
            raise InputError(f"table smoothing needs a table with Moses' {SCORES} scores")
        extra, rows = self.entries, np.flatnonzero(self._wanted(table))
        words = extra.sources.words[row_of_each(extra.first_pair)[rows]]
        new_words = [extra.source_vocabulary.words[word] for word in words.tolist()]
        sources = Vocabulary.of([*table.source_vocabulary.words, *new_words])
        trie, node_of = _with_words(table.sources, sources.ids(table.source_vocabulary.words), len(sources))
        tokens, offsets = extra.targets(rows)
        added = Side.from_ids(extra.target_vocabulary.words, tokens, offsets)
        targets = Vocabulary.of([*table.target_vocabulary.words, *added.vocabulary.words])

        marks = np.ones((len(table), 1)) if not table.origins else table.pairs.scores[:, SCORES:]
        scores = np.zeros((len(table) + len(rows), SCORES + marks.shape[1] + 1), np.float32)
        scores[: len(table), :SCORES], scores[: len(table), SCORES:-1] = table.pairs.scores[:, :SCORES], marks
        scores[len(table) :, :SCORES], scores[len(table) :, -1] = extra.pairs.scores[rows], 1
        new = Pairs._make(column[rows] for column in extra.pairs)._replace(
            source_start=np.zeros(len(rows), np.int32),
            target_start=(len(table.target_tokens) + offsets[:-1]).astype(np.int32),
            reordering_row=np.int32(len(table.reordering)) + extra.pairs.reordering_row[rows],
        )
        nodes = np.append(node_of[row_of_each(table.first_pair)], 1 + sources.ids(new_words))
        order = np.argsort(nodes, kind="stable")
        pairs = Pairs._make(
            (scores if name == "scores" else np.append(getattr(table.pairs, name), getattr(new, name)))[order]
            for name in Pairs._fields
        )
        starts, partners = table.target_links
        return PhraseTable(
            sources,
            targets,
            trie,
            offsets_of(np.bincount(nodes, minlength=len(trie.words))).astype(np.int32),
            pairs,
            np.concatenate([table.reordering, extra.reordering]),
            np.append(
                targets.ids(table.target_vocabulary.words)[table.target_tokens],
                targets.ids(added.vocabulary.words)[added.tokens],
            ),
            TokenLinks(
                np.append(starts, starts[-1] + 1 + np.arange(len(tokens))).astype(np.int32),
                np.append(partners, np.zeros(len(tokens), np.int32)),
            ),
            table.longest_source,
            (*(table.origins or ["in-domain"]), self.name),
        )

    def _wanted(self, table: PhraseTable) -> Flags:
        extra = self.entries
        words = extra.sources.words[row_of_each(extra.first_pair)]
        known = translatable(table, extra.source_vocabulary.words)[words]
        if self.mode == "oov":
            return ~known
        ours = set(_word_entries(table, np.arange(table.first_pair[1 + len(table.source_vocabulary)])))
        return np.array([entry not in ours for entry in _word_entries(extra, np.arange(len(extra)))], bool)


def translatable(table: PhraseTable, words: list[str]) -> Flags:
    """Which words have an entry of their own."""
    ids = table.source_vocabulary.ids(words)
    return (ids != UNKNOWN) & (table.first_pair[ids + 2] > table.first_pair[ids + 1])


def unknown_rate(table: PhraseTable, tokens: Side) -> float:
    """The percentage of tokens without an entry of their own."""
    return (
        100
        * float((~translatable(table, tokens.vocabulary.words))[tokens.tokens].sum())
        / max(len(tokens.tokens), 1)
    )


def unknown_rates(table: PhraseTable, tokens: Side) -> str:
    """In words, and for a smoothed table without and with what was added."""
    rate, added = f"{unknown_rate(table, tokens):.2f}%", np.isin(table.origins, _NAMES)
    if not added.any():
        return rate
    own = table.subset(np.flatnonzero(~table.pairs.scores[:, SCORES:][:, added].any(axis=1)))
    return f"{unknown_rate(own, tokens):.2f}% before smoothing and {rate} after"


def _word_entries(table: PhraseTable, rows: Array) -> list[tuple[str, str]]:
    words = np.searchsorted(table.first_pair, rows, "right") - 2
    targets = Side(table.target_vocabulary, *table.targets(rows)).lines()
    return list(zip(map(table.source_vocabulary.words.__getitem__, words.tolist()), targets, strict=True))


def _with_words(trie: Trie, new_ids: Ids, size: int) -> tuple[Trie, Array]:
    """The trie over a larger vocabulary, and each old node's new number."""
    children, old = np.diff(trie.first_child), len(new_ids)
    first_level = np.zeros(size, np.int32)
    first_level[new_ids] = children[1 : 1 + old]
    first_child = np.concatenate([[1, size], first_level, children[1 + old :]]).cumsum(dtype=np.int32)
    words = np.concatenate([[0], np.arange(size), new_ids[trie.words[1 + old :]]]).astype(np.int32)
    return Trie(first_child, words), np.concatenate([[0], 1 + new_ids, np.arange(1 + size, len(words))])
