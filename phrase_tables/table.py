"""The phrase table: every pair, with its counts and unweighted features, in flat arrays."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, Self

import numpy as np

from matrex_core.arrays import Array, Bytes, Flags, Floats, Ids, Offsets, gather_ranges, row_of_each
from matrex_core.corpus.links import Links
from matrex_core.corpus.vocabulary import Vocabulary
from matrex_core.ngrams import Trie
from matrex_core.storage import Bundle
from phrase_tables.token_links import TokenLinks

SCORES = 4
IN_DOMAIN = "in-domain"


class Pairs(NamedTuple):
    """A row for each pair. For its target words and links, it points at one of its occurrences."""

    source_start: Ids
    target_start: Ids
    target_length: Bytes
    reordering_row: Ids
    scores: Floats  # Natural logs of p(f|e), lex(f|e), p(e|f), lex(e|f); f is the source.
    joint_count: Floats
    target_count: Floats


class Translation(NamedTuple):
    target: list[str]
    scores: list[float]  # Plain probabilities, in the order of `Pairs.scores`.
    reordering: list[float]
    links: list[tuple[int, int]]
    joint_count: float


@dataclass(frozen=True, eq=False, repr=False)
class PhraseTable:
    source_vocabulary: Vocabulary
    target_vocabulary: Vocabulary
    sources: Trie
    first_pair: Ids  # The pairs of a node of `sources` are first_pair[node]:first_pair[node + 1].
    pairs: Pairs
    reordering: Floats
    target_tokens: Ids
    target_links: TokenLinks
    longest_source: int
    # Of the pairs, if there are several. Each has a further score, which is 1 for its pairs and else 0.
    origins: tuple[str, ...] = ()
    first_origin: str = "links"  # Its name where it has no score, or one that is only called IN_DOMAIN.

    def __len__(self) -> int:
        return len(self.pairs.scores)

    def __repr__(self) -> str:
        return f"<PhraseTable of {len(self):,} pairs>"

    @property
    def score_count(self) -> int:
        """SCORES and one for each origin, unless the table was imported."""
        return self.pairs.scores.shape[1]

    def subset(self, rows: Array) -> "PhraseTable":
        """The pairs at `rows`, which must ascend."""
        first_pair = np.searchsorted(rows, self.first_pair).astype(np.int32)
        return replace(self, first_pair=first_pair, pairs=Pairs._make(column[rows] for column in self.pairs))

    def targets(self, pairs: Array) -> tuple[Ids, Offsets]:
        """The target word ids of some pairs, and the offsets that divide them."""
        lengths = self.pairs.target_length[pairs].astype(np.int64)
        indices, offsets = gather_ranges(self.pairs.target_start[pairs], lengths)
        return self.target_tokens[indices], offsets

    def links(self, pairs: Array) -> Links:
        """The links inside some pairs, counted from each phrase's first word."""
        first = self.pairs.target_start[pairs]
        tokens, token_offsets = gather_ranges(first, self.pairs.target_length[pairs].astype(np.int64))
        starts = self.target_links.starts[tokens]
        indices, link_offsets = gather_ranges(starts, self.target_links.starts[tokens + 1] - starts)
        offsets = link_offsets[token_offsets]
        pair = row_of_each(offsets)
        source = self.target_links.partners[indices] - self.pairs.source_start[pairs][pair]
        return Links(source, (tokens[row_of_each(link_offsets)] - first[pair]).astype(np.int32), offsets)

    def origin_marks(self, pairs: Array) -> tuple[Flags, list[str]]:
        """Which origins some pairs have, and the name of each column."""
        if not self.origins:
            return np.ones((len(pairs), 1), bool), [self.first_origin]
        names = [self.first_origin if name == IN_DOMAIN else name for name in self.origins]
        return self.pairs.scores[pairs, SCORES:] > 0, names

    def lookup(self, phrase: str) -> list[Translation]:
        """The translations of a phrase of space-separated tokens, the most probable first."""
        node = 0
        for word in self.source_vocabulary.ids(phrase.split(" ")):
            first, end = self.sources.first_child[node : node + 2]
            found = np.flatnonzero(self.sources.words[first:end] == word)
            if not len(found):
                return []
            node = first + found[0]
        pairs = np.arange(self.first_pair[node], self.first_pair[node + 1])
        pairs = pairs[np.argsort(-self.pairs.scores[pairs, min(2, self.score_count - 1)], kind="stable")]
        tokens, offsets = self.targets(pairs)
        return [
            Translation(
                [self.target_vocabulary.words[token] for token in tokens[offsets[at] : offsets[at + 1]]],
                np.exp(self.pairs.scores[pair]).tolist(),
                np.exp(self.reordering[self.pairs.reordering_row[pair]]).tolist(),
                links,
                float(self.pairs.joint_count[pair]),
            )
            for at, (pair, links) in enumerate(zip(pairs, self.links(pairs), strict=True))
        ]

    def to_bundle(self) -> Bundle:
        arrays = {
            "source_vocabulary": self.source_vocabulary.to_array(),
            "target_vocabulary": self.target_vocabulary.to_array(),
            "first_pair": self.first_pair,
            "reordering": self.reordering,
            "target_tokens": self.target_tokens,
            **self.sources._asdict(),
            **self.pairs._asdict(),
            **self.target_links._asdict(),
        }
        settings = {"pairs": len(self), "longest_source": self.longest_source, "origins": self.origins}
        return Bundle("phrase-table", {**settings, "first_origin": self.first_origin}, arrays)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        arrays = bundle.arrays
        return cls(
            Vocabulary.from_array(arrays["source_vocabulary"]),
            Vocabulary.from_array(arrays["target_vocabulary"]),
            Trie(*(arrays[name] for name in Trie._fields)),
            arrays["first_pair"],
            Pairs(*(arrays[name] for name in Pairs._fields)),
            arrays["reordering"],
            arrays["target_tokens"],
            TokenLinks(*(arrays[name] for name in TokenLinks._fields)),
            bundle.settings["longest_source"],
            tuple(bundle.settings.get("origins", ())),
            bundle.settings.get("first_origin", cls.first_origin),
        )


class TableTransform(Protocol):
    def transform(self, table: PhraseTable) -> PhraseTable: ...
