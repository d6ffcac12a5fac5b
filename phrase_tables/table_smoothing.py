"""Table smoothing (Ma et al. 2008): one-word entries from elsewhere, or a dictionary's, for a table that
lacks them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from alignment.aligner import Aligner, checked_links
from alignment.native.aligner import NativeAligner
from matrex_core.arrays import Flags, all_pairs
from matrex_core.corpus.links import Links
from matrex_core.corpus.parallel import ParallelCorpus, require_corpus
from matrex_core.corpus.side import Side
from matrex_core.corpus.vocabulary import UNKNOWN
from matrex_core.errors import InputError, require_choice
from phrase_tables.extraction import LinkPhrases
from phrase_tables.merging import merged
from phrase_tables.scoring import build_phrase_table
from phrase_tables.spans import MAX_PHRASE_LENGTH
from phrase_tables.table import SCORES, PhraseTable

MODES = "oov", "all"
_NAMES = _CORPUS, _DICTIONARY = "out-of-domain", "dictionary"


@dataclass(frozen=True, eq=False)
class TableSmoothing:
    """`oov` adds entries for words that have none, and `all` new translations of known words too.
    The table's own pairs keep their scores. A further score marks those that are added."""

    entries: PhraseTable
    mode: str = "oov"
    name: str = _CORPUS

    def __post_init__(self) -> None:
        require_choice("mode of table smoothing", self.mode, MODES)

    @classmethod
    def from_corpus(
        cls, tokens: ParallelCorpus, mode: str = "oov", aligner: Aligner = NativeAligner()
    ) -> Self:
        require_corpus(tokens, "the out-of-domain corpus")
        return cls(build_phrase_table(tokens, checked_links(aligner, tokens), [LinkPhrases(1)]), mode)

    @classmethod
    def from_dictionary(cls, tokens: ParallelCorpus, mode: str = "all") -> Self:
        """Each pair is a word or a term, and one of its translations."""
        require_corpus(tokens, "the dictionary")
        lengths = np.stack([tokens.source.lengths, tokens.target.lengths])
        if (
            wrong := lengths.any(axis=0) & ((lengths == 0) | (lengths > MAX_PHRASE_LENGTH)).any(axis=0)
        ).any():
            raise InputError(
                f"the dictionary, line {wrong.argmax() + 1}: a side needs 1 to {MAX_PHRASE_LENGTH} tokens"
            )
        if not lengths.any():
            raise InputError("the dictionary has no entries")
        links = Links.from_unsorted(*all_pairs((0 * lengths[0], lengths[0]), (0 * lengths[1], lengths[1])))
        return cls(
            build_phrase_table(tokens, links, [LinkPhrases(MAX_PHRASE_LENGTH)], "none"), mode, _DICTIONARY
        )

    def transform(self, table: PhraseTable) -> PhraseTable:
        if table.score_count != SCORES + len(table.origins):
            raise InputError(
                f"table smoothing needs a table that we built, or one with Moses' {SCORES} scores"
            )
        return merged(table, self.entries, self.name, new_sources_only=self.mode == "oov")


def added_pairs(table: PhraseTable, rows: slice) -> Flags:
    """Which of some pairs smoothing added."""
    return table.pairs.scores[rows, SCORES + np.flatnonzero(np.isin(table.origins, _NAMES))].sum(axis=1) > 0


def unknown_rate(table: PhraseTable, tokens: Side) -> float:
    """The percentage of tokens without an entry of their own."""
    ids = table.source_vocabulary.ids(tokens.vocabulary.words)
    unknown = (ids == UNKNOWN) | (table.first_pair[ids + 2] == table.first_pair[ids + 1])
    return 100 * float(unknown[tokens.tokens].sum()) / max(len(tokens.tokens), 1)


def unknown_rates(table: PhraseTable, tokens: Side) -> str:
    """In words, and for a smoothed table without and with what was added."""
    rate, added = f"{unknown_rate(table, tokens):.2f}%", np.isin(table.origins, _NAMES)
    if not added.any():
        return rate
    own = table.subset(np.flatnonzero(~added_pairs(table, slice(None))))
    return f"{unknown_rate(own, tokens):.2f}% before smoothing and {rate} after"
