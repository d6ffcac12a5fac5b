"""The phrase table: every pair, with its counts and unweighted features, in flat arrays."""

from dataclasses import dataclass, replace
from functools import cached_property
from operator import index
from typing import NamedTuple, Protocol, Self

import numpy as np

from matrex_core.arrays import Array, Bytes, Flags, Floats, Ids, Offsets, gather_ranges, row_of_each
from matrex_core.corpus.links import Links
from matrex_core.corpus.vocabulary import Vocabulary
from matrex_core.damage import ascending, require_sound, within
from matrex_core.ngrams import ROOT, Trie
from matrex_core.storage import Bundle, verify_arrays
from phrase_tables.reordering import ORIENTATIONS
from phrase_tables.spans import MAX_PHRASE_LENGTH
from phrase_tables.token_links import TokenLinks

SCORES = 4
IN_DOMAIN = "in-domain"
_LARGEST, _LARGEST_LOG = 1e38, 700  # Floats hold the one, and doubles the power of the other.
_PAIRS_AT_ONCE = 1 << 20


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
    unchecked: bool = False  # It comes from disk, and nothing has read all of it yet.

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
        indices, offsets = gather_ranges(*self._target_spans(pairs))
        return within(self.target_tokens[indices], 0, len(self.target_vocabulary), "target words"), offsets

    def first_target_word(self, pair: int) -> str:
        at = self.pairs.target_start[pair] if 0 <= pair < len(self) else -1
        word = self.target_tokens[at] if 0 <= at < len(self.target_tokens) else -1
        require_sound(0 <= word < len(self.target_vocabulary), "target words")
        return self.target_vocabulary.words[word]

    def links(self, pairs: Array) -> Links:
        """The links inside some pairs, counted from each phrase's first word."""
        first, lengths = self._target_spans(pairs)
        tokens, token_offsets = gather_ranges(first, lengths)
        starts, ends = (
            within(self.target_links.starts[at], 0, len(self.target_links.partners) + 1, "links")
            for at in (tokens, tokens + 1)
        )
        indices, link_offsets = gather_ranges(starts, within(ends - starts, 0, np.inf, "links"))
        offsets = link_offsets[token_offsets]
        pair = row_of_each(offsets)
        source = self.target_links.partners[indices] - self.pairs.source_start[pairs][pair]
        require_sound(((source >= 0) & (source < self.source_lengths(pairs)[pair])).all(), "links")
        return Links(source, (tokens[row_of_each(link_offsets)] - first[pair]).astype(np.int32), offsets)

    def source_lengths(self, pairs: Array) -> Offsets:
        return np.searchsorted(self._pairs_by_length, pairs, "right")

    def require_lengths(self, pairs: Array, offsets: Offsets, lengths: Array) -> None:
        """Damage may lead to pairs of another phrase, whose links would leave the sentence."""
        for extreme in (np.minimum, np.maximum):
            found = self.source_lengths(extreme.reduceat(pairs, offsets[:-1]))
            require_sound(np.array_equal(found, lengths), "source phrases")

    def check(self) -> None:
        """Look-up checks what it takes from a stored table. What reads all of it calls this first."""
        if not self.unchecked:
            return
        pairs, (starts, partners), tokens = self.pairs, self.target_links, self.target_tokens
        verify_arrays([*self.sources, self.first_pair, *pairs, self.reordering, tokens, starts, partners])
        ascending(self.sources.first_child, len(self.sources.words), "source phrases")
        ascending(self.first_pair, len(self), "source phrases")
        ascending(starts, len(partners), "links")
        within(self.sources.words, 0, max(len(self.source_vocabulary), 1), "source words")
        within(tokens, 0, len(self.target_vocabulary), "target words")
        within(pairs.reordering_row, 0, len(self.reordering), "reordering")
        for first in range(0, len(self), _PAIRS_AT_ONCE):
            self._target_spans(slice(first, first + _PAIRS_AT_ONCE))
        for logs in (pairs.scores, self.reordering):
            within(logs, -_LARGEST, _LARGEST_LOG, "scores")
        for counts in (pairs.joint_count, pairs.target_count):
            within(counts, 0, _LARGEST, "counts")
        object.__setattr__(self, "unchecked", False)

    def _target_spans(self, pairs: Array | slice) -> tuple[Ids, Offsets]:
        starts, lengths = self.pairs.target_start[pairs], self.pairs.target_length[pairs].astype(np.int64)
        inside = (starts >= 0) & (lengths > 0) & (starts + lengths <= len(self.target_tokens))
        require_sound(inside.all(), "target phrases")
        return starts, lengths

    @cached_property
    def _pairs_by_length(self) -> Ids:
        """The first pair whose source has one word, two words and so on, and then the end."""
        levels, end = [ROOT], len(self.sources.words)
        for _ in range(1 + MAX_PHRASE_LENGTH):
            levels.append(int(self.sources.first_child[levels[-1]]))
            require_sound(levels[-2] <= levels[-1] <= end, "source phrases")
        firsts = self.first_pair[levels[1:]]
        require_sound(levels[-1] == end and firsts[0] == 0, "source phrases")
        return ascending(firsts, len(self), "source phrases")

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
            first, end = within(self.sources.first_child[node : node + 2], 0, np.inf, "source phrases")
            found = np.flatnonzero(self.sources.words[first:end] == word)
            if not len(found):
                return []
            node = first + found[0]
        pairs = np.arange(*within(self.first_pair[node : node + 2], 0, len(self) + 1, "source phrases"))
        within(self.pairs.reordering_row[pairs], 0, len(self.reordering), "reordering")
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
        settings, array = bundle.settings, bundle.array
        source, target = (
            Vocabulary.from_array(array(f"{side}_vocabulary", np.uint8, None))
            for side in ("source", "target")
        )
        words, tokens = array("words", np.int32, None), array("target_tokens", np.int32, None)
        trie = Trie(array("first_child", np.int32, len(words) + 1), words)
        rows, origins = settings["pairs"], tuple(settings.get("origins", ()))
        table = cls(
            source,
            target,
            trie,
            array("first_pair", np.int32, len(words) + 1),
            Pairs(
                array("source_start", np.int32, rows),
                array("target_start", np.int32, rows),
                array("target_length", np.uint8, rows),
                array("reordering_row", np.int32, rows),
                array("scores", np.float32, rows, SCORES + len(origins) if origins else None),
                array("joint_count", np.float32, rows),
                array("target_count", np.float32, rows),
            ),
            array("reordering", np.float32, None, 2 * ORIENTATIONS),
            tokens,
            TokenLinks(array("starts", np.int32, len(tokens) + 1), array("partners", np.int32, None)),
            index(settings["longest_source"]),
            origins,
            settings.get("first_origin", cls.first_origin),
            unchecked=True,
        )
        require_sound(table.score_count and 1 <= table.longest_source <= MAX_PHRASE_LENGTH, "phrase table")
        require_sound(trie.first_child[:2].tolist() == [1, 1 + len(source)], "source vocabulary")
        require_sound((trie.first_child[-1], table._pairs_by_length[-1]) == (len(words), rows), "phrases")
        return table


class TableTransform(Protocol):
    def transform(self, table: PhraseTable) -> PhraseTable: ...
