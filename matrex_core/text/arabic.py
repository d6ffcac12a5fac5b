"""Arabic: normalisation, and clitics cut off as in the Penn Arabic Treebank, learnt from the text itself.

A word is a conjunction, a particle, the article, a stem and a pronoun, all but the stem optional. Its
analysis is the likeliest, where a stem is as likely as other words of the text are to be built on it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple, Self

import numpy as np

from matrex_core.arrays import offsets_of, row_of_each
from matrex_core.corpus.side import Side
from matrex_core.corpus.vocabulary import Vocabulary
from matrex_core.storage import Bundle
from matrex_core.text.inline import FENCE
from matrex_core.text.normalization import ZERO_WIDTH_SPACE
from matrex_core.text.rules import RuleTokenizer
from matrex_core.text.tokens import Tokens

_VOWEL_MARKS = "".join(map(chr, [*range(0x64B, 0x653), 0x670, 0x640]))  # And the tatweel.
_NORMAL = str.maketrans("أإآٱىةیک", "اااايتيك", _VOWEL_MARKS)
WORD = re.compile(f"[\u0621-\u064a\u0671یک{_VOWEL_MARKS}]+")
_LETTER = re.compile(f"[^{_VOWEL_MARKS}]")

# Model-written: how likely each clitic is, against its absence; and stems that need no evidence.
_CONJUNCTIONS = {"": 1, "و": 0.3, "ف": 0.01}
_PARTICLES = {"": 1, "ب": 0.18, "ل": 0.25, "ك": 0.006, "س": 0.15}
_ARTICLE = 0.6
_PRONOUNS = {"": 1, "ه": 0.2, "ها": 0.2, "هم": 0.15, "هما": 0.03, "هن": 0.006, "ك": 0.02, "كم": 0.02}
_PRONOUNS |= {"نا": 0.02, "ني": 0.015, "ي": 0.005}
PREFIXES, SUFFIXES = frozenset([*_CONJUNCTIONS, *_PARTICLES]), frozenset(_PRONOUNS)
_BEFORE_TERM = re.compile(f"(?<![\u0621-\u064a])((?:[وفبلكس][{_VOWEL_MARKS}]*){{2}})(?={FENCE})")
_FUNCTION_WORDS = frozenset(
    """
    في من علي الي عن مع بين بعد قبل عند لدي حول ضد دون منذ ان لكن لان كان قد لقد لا لم لن ما هو هي
    هم انا انت نحن هذا هذه ذلك تلك التي الذي الذين كل بعض غير او اي اذا لو ليس هل كيف لماذا كما
    بينما فقط سوف بل كي فيما لذلك كذلك هنا هناك الله لما لذا كم بما
    """.split()  # noqa: SIM905
)
_FUNCTION_EVIDENCE = 300.0
_NEW_STEM = 100.0  # The evidence that all unseen stems share. Each letter divides a stem's share by...
_LETTER_ODDS = 12.0
_ROUNDS = 2
_POWER = 0.5  # A word seen n times is evidence for its stem by n to this power.


class _Analysis(NamedTuple):
    cuts: tuple[int, int, int]  # Where the conjunction, the particle and the stem end.
    stem: str
    prior: float


def normalize(word: str) -> str:
    """Without vowel marks, and with one spelling for each set of letters that writers or endings exchange."""
    return word.translate(_NORMAL) or word


def distinctive_spelling(word: str) -> str:
    """`normalize`, unless that would confuse a word with a very common one: the name علي with على."""
    return _bare(word) if normalize(word) in _FUNCTION_WORDS else normalize(word)


def stems_in(word: str) -> Iterator[tuple[int, int, str]]:
    """Each stem of three letters or more that `word` may be built on, and its span with any article."""
    if not WORD.fullmatch(word) or normalize(word) in _FUNCTION_WORDS:
        return
    places, bare = [*(letter.start() for letter in _LETTER.finditer(word)), len(word)], _bare(word)
    for (_, start, end), stem, _ in islice(_analyses(bare), 1, None):
        if len(stem) >= 3:
            yield places[start], places[end], distinctive_spelling(bare[end - len(stem) : end])
            if end - start > len(stem):
                yield places[start], places[end], f"ال{stem}"


def with_clitics_apart(word: str) -> str:
    """Two clitics before a stand-in would be taken for a word, since they have lost their stem."""
    return _BEFORE_TERM.sub(lambda found: re.sub("(?=[بلكس])", ZERO_WIDTH_SPACE, found[0]), word)


@dataclass(frozen=True, eq=False)
class ArabicTokenizer:
    """The article stays on its word. A translator's source is also normalised."""

    stems: dict[str, float] | None = field(default=None, repr=False)  # The evidence for each.

    def learn(self, text: Side) -> Self:
        if self.stems is not None:
            return self
        tokens = Tokens.split(text, self._rules.split)
        counts = tokens.word_counts().tolist()
        words: dict[str, int] = {}
        for word, count in zip(tokens.words, counts, strict=True):
            if WORD.fullmatch(word):
                words[_bare(word)] = words.get(_bare(word), 0) + count
        analyses = [list(_analyses(word)) for word in words]
        flat = [analysis for own in analyses for analysis in own]
        word_of = row_of_each(offsets_of(list(map(len, analyses))))
        stems = Vocabulary.of(analysis.stem for analysis in flat)
        stem_of, priors = (
            stems.ids(analysis.stem for analysis in flat),
            np.array([analysis.prior for analysis in flat]),
        )
        base = np.array(list(map(_base_evidence, stems.words)))[stem_of]
        weights, shares = np.power(list(words.values()), _POWER)[word_of], np.zeros(len(flat))
        for _ in range(_ROUNDS):
            # A word is no evidence for its own analysis.
            scores = priors * (base + (np.bincount(stem_of, shares)[stem_of] - shares).clip(0))
            shares = weights * scores / np.bincount(word_of, scores)[word_of]
        evidence = np.bincount(stem_of, shares).tolist()
        return replace(
            self,
            stems={
                stem: round(own, 2) for stem, own in zip(stems.words, evidence, strict=True) if own > 0.05
            },
        )

    def split(self, text: str) -> list[str]:
        return [piece for token in self._rules.split(text) for piece in self._pieces(token)]

    @cached_property
    def _rules(self) -> RuleTokenizer:
        return RuleTokenizer("ar")

    def _pieces(self, token: str) -> list[str]:
        if not WORD.fullmatch(token) or not (word := _bare(token)):
            return [token]
        known = self.stems or {}
        best = max(
            _analyses(word), key=lambda one: one.prior * (known.get(one.stem, 0) + _base_evidence(one.stem))
        )
        places = [letter.start() for letter in _LETTER.finditer(token)]
        bounds = sorted({0, *(places[cut] for cut in best.cuts if 0 < cut < len(word)), len(token)})
        return [token[start:end] for start, end in pairwise(bounds)]

    def to_bundle(self) -> Bundle:
        stems = self.stems or {}
        arrays = {"stems": Vocabulary(list(stems)).to_array(), "evidence": np.array(list(stems.values()))}
        return Bundle("arabic-tokenizer", arrays=arrays)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        stems = Vocabulary.from_array(bundle.arrays["stems"]).words
        return cls(
            dict(
                zip(stems, bundle.arrays["evidence"].astype(float).reshape(len(stems)).tolist(), strict=True)
            )
        )


def _bare(word: str) -> str:
    return "".join(_LETTER.findall(word))


def _base_evidence(stem: str) -> float:
    if stem in _FUNCTION_WORDS or not stem:
        return _FUNCTION_EVIDENCE
    return _NEW_STEM * _LETTER_ODDS ** -min(max(len(stem), 4), 30) * (0.01 if len(stem) < 3 else 1)


def _analyses(word: str) -> Iterator[_Analysis]:
    normal = word.translate(_NORMAL)
    yield _Analysis((0, 0, len(word)), normal, 1.0)
    endings = [pronoun for pronoun in _PRONOUNS if word.endswith(pronoun)]
    for conjunction in filter(word.startswith, _CONJUNCTIONS):
        first = len(conjunction)
        for particle in filter(word[first:].startswith, _PARTICLES):
            second, prior = first + len(particle), _CONJUNCTIONS[conjunction] * _PARTICLES[particle]
            if particle == "س" and not (len(word) - second > 2 and word[second] in "يتنأا"):
                continue  # The future goes before an imperfect verb alone.
            article = "ل" if particle == "ل" else "ال"
            third = second + len(article)
            if particle != "س" and word.startswith(article, second) and len(word) - third > 1:
                yield _Analysis((first, second, len(word)), normal[third:], prior * _ARTICLE)
            for pronoun in endings:
                end = len(word) - len(pronoun)
                stem, cuts = normal[second:end], (first, second, end)
                if end == second and pronoun and particle in ("ب", "ل") and pronoun != "ني":
                    yield _Analysis(cuts, "", prior * _PRONOUNS[pronoun] * 100)
                elif (
                    len(stem) > 1 and (second or pronoun) and not (pronoun and word.startswith("ال", second))
                ):
                    yield _Analysis(cuts, stem, prior * _PRONOUNS[pronoun])
