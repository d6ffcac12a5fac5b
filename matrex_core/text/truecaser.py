"""Truecasing: each word in the case that it has when neither position nor style forces a capital on it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np

from matrex_core.arrays import Array, Flags, Floats, Ids
from matrex_core.corpus.vocabulary import UNKNOWN, Vocabulary
from matrex_core.storage import Bundle
from matrex_core.text.letter_case import LetterCase
from matrex_core.text.sentences import first_words, sentence_initial
from matrex_core.text.styles import Style, apparent_styles, confirm_styles, listed_minor_words, word_heads
from matrex_core.text.tokens import Tokens, preceding
from matrex_core.text.traits import ALL_CAPS, CAPITAL, CASED, LOWER, PAUSE, QUOTE, SHORT, WORD
from matrex_core.text.word_list import WordList

_UNUSUAL = 4  # A spelling is unusual if another is this many times as common.
_MINOR_SHARE = 0.003  # In a language without a list, short words this common stay small in titles.


@dataclass(frozen=True, eq=False, repr=False)
class Truecaser:
    language: str | None
    forms: WordList  # Every token of the training text.
    counts: Floats  # How often each form was freely chosen. Forced uses add less than 1 in all.
    keys: WordList  # The cased words, folded.
    best: Ids  # For each key, its commonest form.
    total: float
    capitalizes: bool  # Whether sentences begin with a capital.
    usual_style: int  # In a corpus of titles, a title is ordinary text.

    @classmethod
    def learn(cls, tokens: Tokens, language: str | None, more: Tokens | None = None) -> Self:
        firsts, styles, cased = tokens.in_shards(_line_facts)
        worded = np.flatnonzero(firsts)
        firsts = np.repeat(firsts[worded], np.diff(worded, prepend=-1))  # The others go by the next of these.
        capitalizes = bool(2 * np.count_nonzero(firsts & CAPITAL) > np.count_nonzero(firsts & WORD))
        usual_style = _usual_style(styles, cased)
        weights = _evidence(tokens, styles, usual_style, capitalizes)
        if more is not None:
            (styles,) = more.in_shards(lambda shard: (apparent_styles(shard),))
            for word, weight in _evidence(more, styles, usual_style, capitalizes).items():
                known = weights.get(word, 0.0)
                weights[word] = known + weight if max(known, weight) >= 1 else max(known, weight)
        return cls._of(weights, language, capitalizes, usual_style)

    def knowing(self, words: Iterable[str]) -> Self:
        """With these spellings as attested ones, so that a source keeps them."""
        weights = {self.forms[at]: count for at, count in enumerate(self.counts.tolist())}
        weights |= {word: max(weights.get(word, 0), 1.0) for word in words}
        return self._of(weights, self.language, self.capitalizes, self.usual_style)

    @classmethod
    def _of(
        cls, weights: dict[str, float], language: str | None, capitalizes: bool, usual_style: int
    ) -> Self:
        case, forms = LetterCase.of(language), Vocabulary.of(weights)
        counts = np.array([weights[word] for word in forms.words], np.float32)
        # Later entries win: the commonest form, and of equals the one with fewer capitals.
        best = {case.key(forms.words[at]): at for at in np.argsort(counts, kind="stable").tolist()}
        keys = Vocabulary.of(best)
        best_ids = np.array([best[key] for key in keys.words], np.int32)
        total = float(counts.sum(dtype=np.float64))
        return cls(
            language, WordList.of(forms), counts, WordList.of(keys), best_ids, total, capitalizes, usual_style
        )

    @cached_property
    def case(self) -> LetterCase:
        return LetterCase.of(self.language)

    def knows(self, word: str) -> bool:
        return self.forms.id(word) != UNKNOWN

    def apply(self, tokens: Tokens, *, source: bool) -> tuple[Tokens, Array]:
        """The truecased tokens, and the Style of each line. Unknown words stay as they are.

        A target changes only in ways that `restore` undoes. A source also loses its stray spellings.
        """
        ids, styles = tokens.in_shards(partial(self._truecased, source=source))
        return tokens.with_ids(ids), styles

    def _truecased(self, tokens: Tokens, *, source: bool) -> tuple[Ids, Array]:
        initial = sentence_initial(tokens)
        styles = self._styles(tokens, initial)
        styled = np.repeat(styles != Style.PLAIN, np.diff(tokens.offsets))
        if source:  # He said, "The dog ..."
            initial |= preceding(tokens.having(QUOTE) & preceding(tokens.having(PAUSE))) & tokens.joined
        if source or self.capitalizes:
            tokens = tokens.respell(initial & tokens.having(CAPITAL) & ~styled, self._without_forced_capital)
        tokens = tokens.respell(styled & tokens.having(CAPITAL), self._commonest)
        if source:
            tokens = tokens.respell(tokens.having(CASED), self._attested)
        return tokens.ids, styles

    def restore(self, tokens: Tokens, styles: Array, fixed: Flags, shouted: Flags) -> Tokens:
        """Capitals for sentence starts, each line's Style and `shouted` words, except on `fixed` ones."""
        free = tokens.having(CASED) & ~fixed
        raised = sentence_initial(tokens) & self.capitalizes
        if styles.any():
            style = styles[tokens.line_of_each]
            shouted = shouted | (style == Style.UPPER)
            major = (style == Style.EVERY_WORD) | (style == Style.TITLE) & ~self._minor(
                tokens, style == Style.TITLE
            )
            raised |= major & word_heads(tokens)
        return tokens.respell(free & raised, self.case.capitalized).respell(free & shouted, self.case.upper)

    def to_bundle(self) -> Bundle:
        return Bundle(
            "truecaser",
            {"total": self.total, "capitalizes": self.capitalizes, "usual_style": self.usual_style},
            {"counts": self.counts, "best": self.best},
            parts={"forms": self.forms.to_bundle(), "keys": self.keys.to_bundle()},
        )

    @classmethod
    def from_bundle(cls, bundle: Bundle, language: str | None) -> Self:
        forms, keys = (WordList.from_bundle(bundle.parts[name]) for name in ("forms", "keys"))
        counts = bundle.array("counts", np.float32, len(forms))
        best = bundle.array("best", np.int32, len(keys), ids=range(len(forms)))
        return cls(language, forms, counts, keys, best, **bundle.settings)

    def _count(self, word: str) -> float:
        at = self.forms.id(word)
        return 0.0 if at == UNKNOWN else float(self.counts[at])

    def _commonest(self, word: str) -> str:
        at = self.keys.id(self.case.key(word))
        return word if at == UNKNOWN else self.forms[self.best[at]]

    def _without_forced_capital(self, word: str) -> str:
        lowered = self.case.decapitalized(word)
        return lowered if self._count(lowered) > self._count(word) else word

    def _attested(self, word: str) -> str:
        if self._count(word) >= 1:
            return word
        best = self._commonest(word)
        # Maße and Masse share a key, but only capitals confuse them.
        return best if word.isupper() or self.case.lower(best) == self.case.lower(word) else word

    def _is_unusual(self, word: str) -> bool:
        best = self._commonest(word)
        fewer_capitals = best[0].islower() or (word.isupper() and not best.isupper())
        return fewer_capitals and self._count(best) > _UNUSUAL * self._count(word)

    def _minor(self, tokens: Tokens, where: Flags) -> Flags:
        small = where & (tokens.traits & (LOWER | SHORT) == LOWER | SHORT)
        if listed := listed_minor_words(self.language):
            return tokens.testing(small, lambda word: word in listed)
        return tokens.testing(
            small, lambda word: len(word) < 4 and self._count(word) >= _MINOR_SHARE * self.total
        )

    def _styles(self, tokens: Tokens, initial: Flags) -> Array:
        styles = _unusual_styles(apparent_styles(tokens), self.usual_style)
        if not styles.any():
            return styles
        styled = np.repeat(styles != Style.PLAIN, np.diff(tokens.offsets))
        unusual = tokens.testing(styled & tokens.having(CAPITAL), self._is_unusual)
        return confirm_styles(tokens, styles, initial, unusual, self._minor(tokens, styled))


def _line_facts(tokens: Tokens) -> tuple[Array, Array, Array]:
    """For each line: the traits of its first word or number, if any; its apparent style; its cased words."""
    first = first_words(tokens, tokens.offsets[:-1])
    traits = np.append(tokens.traits, np.uint16(0))[first] * (first < tokens.offsets[1:])
    return traits, apparent_styles(tokens), tokens.per_line(tokens.having(CASED))


def _usual_style(styles: Array, cased: Array) -> int:
    """The style of most of the text, if there is enough of it to tell."""
    words = np.bincount(styles, cased, len(Style))
    if words[Style.UPPER] > 0.5 * words.sum():
        return int(Style.UPPER)
    titles = words[Style.TITLE] + words[Style.EVERY_WORD]
    return int(Style.TITLE if titles > max(0.75 * words.sum(), 100) else Style.PLAIN)


def _unusual_styles(styles: Array, usual: int) -> Array:
    return styles * ((styles != usual) & ((usual != Style.TITLE) | (styles != Style.EVERY_WORD)))


def _forced_case(tokens: Tokens, doubtful: Flags, *, capitalizes: bool) -> tuple[Flags]:
    lengths = np.diff(tokens.offsets)
    forced = (np.repeat(doubtful, lengths) | sentence_initial(tokens)) & tokens.having(CAPITAL)
    if capitalizes:  # A line with no capital at all says little about names and nouns.
        forced |= np.repeat(tokens.per_line(tokens.having(CAPITAL)) == 0, lengths) & tokens.having(LOWER)
    return (forced,)


def _evidence(tokens: Tokens, styles: Array, usual_style: int, capitalizes: bool) -> dict[str, float]:
    """How often each token stands where its case is the writer's choice."""
    doubtful = _unusual_styles(styles, usual_style) != Style.PLAIN
    (forced,) = tokens.in_shards(partial(_forced_case, capitalizes=capitalizes), doubtful)
    seen, weak = tokens.word_counts(), tokens.word_counts(forced)
    # Where nothing else speaks, small letters beat a capital, which beats all capitals.
    traits = tokens.word_traits
    trust = np.select([traits & ALL_CAPS != 0, traits & CAPITAL != 0], [0.01, 0.1], 0.9)
    weights = seen - weak + trust * weak / (weak + 1)
    return {word: weight for word, weight in zip(tokens.words, weights.tolist(), strict=True) if weight}
