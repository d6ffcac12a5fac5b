"""How often each two words are linked: a bilingual lexicon, from the links of any aligner."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numba import uint64

from matrex_core.arrays import Array, Doubles, Ids
from matrex_core.corpus.files import FilePath, write_lines
from matrex_core.corpus.links import Links, require_links
from matrex_core.corpus.parallel import ParallelCorpus, require_corpus
from matrex_core.corpus.vocabulary import UNKNOWN, Vocabulary
from matrex_core.corpus.weighted_links import WeightedLinks
from matrex_core.damage import within
from matrex_core.hashing import find_slot, new_table, pair_key
from matrex_core.jit import inline, kernel
from matrex_core.storage import Bundle
from matrex_core.text.letter_case import fold

NO_ENTRY = -1


class Entry(NamedTuple):
    source: str
    target: str
    links: float
    forward: float  # P(target | source)
    reverse: float  # P(source | target)


class Index(NamedTuple):
    """A lexicon as kernels read it. Each array has one more item at its end, for what the lexicon lacks."""

    slots: Array
    forward: Doubles
    reverse: Doubles


@dataclass(frozen=True, eq=False, repr=False)
class BilingualLexicon:
    """Words are in lower case. An unlinked word counts against nothing, so probabilities sum to 1 at most."""

    source_words: Vocabulary
    target_words: Vocabulary
    sources: Ids  # Of each entry, ascending.
    targets: Ids
    counts: Doubles
    source_totals: Doubles  # For each word: its links, and its occurrences without one.
    target_totals: Doubles

    @classmethod
    def of(cls, corpus: ParallelCorpus, links: Links | WeightedLinks) -> Self:
        require_corpus(corpus, "corpus")
        links, weights = (links.links, links.weights) if isinstance(links, WeightedLinks) else (links, None)
        require_links(links)
        links.check(corpus)
        sides, tokens = (corpus.source.map_words(fold), corpus.target.map_words(fold)), links.tokens(corpus)
        keys, entry = np.unique(
            sides[0].tokens[tokens[0]].astype(np.int64) << 32 | sides[1].tokens[tokens[1]],
            return_inverse=True,
        )
        source_totals, target_totals = (
            np.bincount(side.tokens, np.maximum(np.bincount(own, weights, len(side.tokens)), 1)).astype(
                np.float64
            )
            for side, own in zip(sides, tokens, strict=True)
        )
        return cls(
            sides[0].vocabulary,
            sides[1].vocabulary,
            (keys >> 32).astype(np.int32),
            (keys & 0xFFFFFFFF).astype(np.int32),
            np.bincount(entry, weights).astype(np.float64),
            source_totals,
            target_totals,
        )

    def __len__(self) -> int:
        return len(self.counts)

    def __repr__(self) -> str:
        return f"<BilingualLexicon of {len(self):,} entries>"

    def __iter__(self) -> Iterator[Entry]:
        """By source word, the likeliest translation first."""
        return self._entries(np.arange(len(self)))

    def lookup(self, word: str) -> list[Entry]:
        word_id = self.source_words.id(fold(word))
        return (
            []
            if word_id == UNKNOWN
            else list(self._entries(np.arange(*np.searchsorted(self.sources, [word_id, word_id + 1]))))
        )

    def write(self, path: FilePath) -> None:
        """An Entry on each line, with tabs between its fields."""
        write_lines(map("%s\t%s\t%g\t%.4g\t%.4g".__mod__, self), path)

    def ids(self, corpus: ParallelCorpus) -> tuple[Ids, Ids]:
        """The lexicon's id of each source token and each target token, or UNKNOWN."""
        source, target = (
            words.ids(map(fold, side.vocabulary.words))[side.tokens]
            for words, side in ((self.source_words, corpus.source), (self.target_words, corpus.target))
        )
        return source, target

    def unlinked(self) -> list[tuple[Doubles, Doubles]]:
        """For each side's words, P(word | NULL) and P(NULL | word). Each ends with an unknown word's."""
        sides = []
        for words, totals in ((self.sources, self.source_totals), (self.targets, self.target_totals)):
            counts = np.append((totals - np.bincount(words, self.counts, len(totals))).round(6).clip(0), 1)
            sides.append((counts / counts.sum(), counts / np.append(totals, 1)))
        return sides

    def index(self) -> Index:
        slots = new_table(len(self), ("entry", np.int64), load=0.3)
        slots["entry"] = NO_ENTRY
        _fill(slots, self.sources, self.targets)
        forward, reverse = (
            self.counts / self.source_totals[self.sources],
            self.counts / self.target_totals[self.targets],
        )
        return Index(slots, np.append(forward, 0), np.append(reverse, 0))

    def _entries(self, rows: Array) -> Iterator[Entry]:
        rows = rows[np.lexsort((-self.counts[rows], self.sources[rows]))]
        sources, targets, counts = self.sources[rows], self.targets[rows], self.counts[rows]
        return map(
            Entry,
            map(self.source_words.words.__getitem__, sources.tolist()),
            map(self.target_words.words.__getitem__, targets.tolist()),
            counts.tolist(),
            (counts / self.source_totals[sources]).tolist(),
            (counts / self.target_totals[targets]).tolist(),
        )

    def to_bundle(self) -> Bundle:
        arrays = {
            name: value.to_array() if isinstance(value, Vocabulary) else value
            for name, value in vars(self).items()
        }
        return Bundle("bilingual-lexicon", arrays=arrays)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        source, target = (
            Vocabulary.from_array(bundle.arrays[name]) for name in ("source_words", "target_words")
        )
        counts = bundle.array("counts", np.float64, None)
        return cls(
            source,
            target,
            bundle.array("sources", np.int32, len(counts), ids=range(len(source))),
            bundle.array("targets", np.int32, len(counts), ids=range(len(target))),
            within(counts, 0, np.inf, "counts"),
            within(bundle.array("source_totals", np.float64, len(source)), 1, np.inf, "counts"),
            within(bundle.array("target_totals", np.float64, len(target)), 1, np.inf, "counts"),
        )


@inline
def find_entry(index: Index, source: int, target: int) -> int:
    return index.slots[uint64(find_slot(index.slots, pair_key(source, target)))].entry


@kernel
def _fill(slots: Array, sources: Ids, targets: Ids) -> None:
    for entry in range(len(sources)):
        slot = slots[find_slot(slots, pair_key(sources[entry], targets[entry]))]
        slot.key, slot.entry = pair_key(sources[entry], targets[entry]), entry
