"""Known words to stand in for an unknown one: another form of its stem, or the parts of a compound."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from decoder_bridge.decoder_input import DecoderInput
from matrex_core.arrays import Ids, Offsets, row_of_each
from matrex_core.corpus.links import Links
from matrex_core.text.languages import base_language
from matrex_core.text.rules import is_unspaced
from phrase_tables.table import PhraseTable

_ENDING = 2  # How many letters an ending may have.
_SHORTEST_STEM = _SHORTEST_PART = 4
_LONGEST_WORD = 40
_CAPITALISE_NOUNS = "de", "lb"


@dataclass(frozen=True, eq=False)
class Rewritten:
    given: DecoderInput
    places: Offsets | None = None  # For each new token, the place in its line of the one that it stands for.

    def original_links(self, links: Links | None, lines: Ids) -> Links | None:
        """Row i of `links` belongs to line `lines[i]`."""
        if links is None or self.places is None:
            return links
        firsts = self.given.tokens.offsets[lines[row_of_each(links.offsets)]]
        return Links.from_unsorted(self.places[firsts + links.source], links.target, links.offsets)

    def original_span(self, line: int, span: range) -> range:
        if self.places is None:
            return span
        places = self.places[self.given.tokens.offsets[line] :]
        return range(places[span[0]], places[span[-1]] + 1)


@dataclass(frozen=True, eq=False)
class UnknownWords:
    """It leaves alone what looks like a name, and any token that is not all letters."""

    table: PhraseTable
    language: str | None

    def rewrite(self, given: DecoderInput) -> Rewritten:
        side = given.tokens
        unknown = (word for word in side.vocabulary.words if word not in self.table.source_vocabulary)
        found = {word: stand_ins for word in unknown if (stand_ins := self.stand_ins(word))}
        if not found:
            return Rewritten(given)
        counts = np.array([len(found.get(word, "1")) for word in side.vocabulary.words])[side.tokens]
        origin, starts = np.repeat(np.arange(len(counts)), counts), given.sentence_starts
        if starts is not None:
            starts = starts[origin] & (np.diff(origin, prepend=-1) > 0)
        tokens = side.split_words(lambda word: found.get(word, [word]))
        return Rewritten(
            replace(given, tokens=tokens, sentence_starts=starts),
            origin - np.repeat(side.offsets[:-1], tokens.lengths),
        )

    def stand_ins(self, word: str) -> list[str]:
        nouns_too = base_language(self.language) in _CAPITALISE_NOUNS and word.istitle()
        if not word.isalpha() or len(word) > _LONGEST_WORD or not (nouns_too or word == word.lower()):
            return []
        return (not is_unspaced(word) and self._relative(word)) or self._parts(word)

    def _relative(self, word: str) -> list[str]:
        """The commonest of the words that share the longest stem with it."""
        words = self.table.source_vocabulary.words
        for length in range(len(word), max(len(word) - _ENDING, _SHORTEST_STEM) - 1, -1):
            first, end = (bisect_left(words, word[:length] + last) for last in ("", "\U0010ffff"))
            forms = [form for form in words[first:end] if len(form) <= length + _ENDING and form.isalpha()]
            if forms and self._count(best := max(forms, key=self._count)):
                return [best]
        return []

    def _parts(self, word: str) -> list[str]:
        """The fewest and commonest known parts (Koehn and Knight 2003). One letter may join two."""
        shortest, joints = (1, [0]) if is_unspaced(word) else (_SHORTEST_PART, [0, 1])

        @cache
        def split(start: int) -> tuple[float, float, list[str]]:
            best: tuple[float, float, list[str]] = (math.inf, 0, [])
            for end in range(start + shortest, len(word) + 1):
                part = max((word[start:end].lower(), word[start:end].title()), key=self._count)
                if count := self._count(part):
                    rests = [(0.0, 0.0, [])] if end == len(word) else [split(end + joint) for joint in joints]
                    parts, cost, rest = min(rests)
                    best = min(best, (parts + 1, cost - math.log(count), [part, *rest]))
            return best

        parts, _, found = split(0)
        return found if parts < math.inf else []

    def _count(self, word: str) -> float:
        """How often it was translated alone; zero for a name, which mostly stays as it is."""
        table, node = self.table, 1 + self.table.source_vocabulary.id(word)
        counts = table.pairs.joint_count[table.first_pair[node] : table.first_pair[node + 1]]
        if not node or not len(counts):
            return 0
        likeliest = table.first_pair[node] + counts.argmax()
        copied = table.first_target_word(likeliest).lower() == word.lower()
        return 0 if copied else max(float(counts.sum()), 0)
