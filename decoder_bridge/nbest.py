"""N-best lists as flat arrays, and their Moses format."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from decoder_bridge.explanation import CharacterLinks, Explainer, Explanation, Phrase
from matrex_core.arrays import Array, Doubles, Floats, Ids, Offsets, join_offsets, offsets_of, row_of_each
from matrex_core.corpus.escaping import escaper
from matrex_core.corpus.links import Links
from matrex_core.corpus.side import Side
from matrex_core.errors import require_range
from matrex_core.parallel import shards
from matrex_core.text.inline import is_stand_in, revealed
from matrex_core.text.letters import token_spans

# Each feature's name and number of columns, in column order.
FeatureLayout = Mapping[str, int]

MAX_NBEST = 10_000
_BATCH_TOKENS = 60_000
_BATCH_HYPOTHESIS_TOKENS = 3_000_000
_escape = escaper(r"\|(?=\|\|)|(?<=\|\|)\||(?<=\|)\|(?=\|)")


class _HypothesisFields(NamedTuple):
    text: str
    tokens: list[str]
    score: float
    features: dict[str, list[float]]
    links: list[tuple[int, int]]  # (source token, target token)


class Hypothesis(_HypothesisFields):
    explainer: Explainer | None = None

    def explain(self) -> Explanation:
        """It has no phrases if its translator has none."""
        return Explanation(self.text) if self.explainer is None else replace(self.explainer(), text=self.text)

    @property
    def phrases(self) -> tuple[Phrase, ...]:
        return self.explain().phrases

    def linked_spans(self, source: str) -> CharacterLinks:
        """Its links as characters of `text` and of `source`, the line as `Side.lines` spells it."""
        if self.explainer is not None:
            return self.explainer().links
        # Those of a user's own translator count the words that it was given.
        sources, targets = token_spans(source, source.split(" ")), token_spans(self.text, self.tokens)
        return [(sources[i], targets[j]) for i, j in self.links if i < len(sources) and j < len(targets)]


@dataclass(frozen=True, eq=False, repr=False)
class NBestList:
    """For each sentence, at least one hypothesis, the best first. Other fields have a row per hypothesis."""

    offsets: Offsets  # Sentence i has hypotheses offsets[i]:offsets[i + 1].
    tokens: Side
    scores: Doubles
    features: Floats  # Unweighted, one column after another as `layout` names them.
    layout: FeatureLayout
    links: Links | None = None
    finished: list[str] | None = None  # Cased, detokenised text, where that differs from the tokens.
    explainers: list[Explainer] | None = None  # Nothing is worked out until one is called.

    @classmethod
    def concatenate(cls, parts: Sequence["NBestList"]) -> "NBestList":
        links = [part.links for part in parts if part.links is not None]
        return cls(
            join_offsets([part.offsets for part in parts]),
            Side.concatenate([part.tokens for part in parts]),
            np.concatenate([part.scores for part in parts]),
            np.concatenate([part.features for part in parts]),
            parts[0].layout,
            Links.concatenate(links) if links else None,
            None if parts[0].finished is None else [text for part in parts for text in part.texts()],
            [explainer for part in parts for explainer in part.explainers or ()] or None,
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, sentence: int) -> list[Hypothesis]:
        sentence = range(len(self))[sentence]
        return [self.hypothesis(row) for row in range(self.offsets[sentence], self.offsets[sentence + 1])]

    def __iter__(self) -> Iterator[list[Hypothesis]]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"<NBestList: {len(self.scores):,} hypotheses for {len(self):,} sentences>"

    @property
    def sentence_of_each(self) -> Ids:
        return row_of_each(self.offsets)

    @property
    def ranks(self) -> Offsets:
        """Each hypothesis's place in its list, from zero."""
        return np.arange(len(self.scores)) - self.offsets[self.sentence_of_each]

    def texts(self) -> list[str]:
        """The text of every hypothesis."""
        return self.tokens.lines() if self.finished is None else self.finished

    def best(self) -> list[str]:
        """The text of each sentence's first hypothesis."""
        texts = self.texts()
        return [texts[row] for row in self.offsets[:-1].tolist()]

    def take(self, rows: Array, offsets: Offsets) -> "NBestList":
        """The hypotheses at `rows`, divided into sentences by `offsets`."""
        return NBestList(
            offsets,
            self.tokens.select(rows),
            self.scores[rows],
            self.features[rows],
            self.layout,
            None if self.links is None else self.links.select(rows),
            None if self.finished is None else [self.finished[row] for row in rows.tolist()],
            None if self.explainers is None else [self.explainers[row] for row in rows.tolist()],
        )

    def revealed(self) -> "NBestList":
        """With the translation of each forced term for its stand-in. It stays one token, spaces and all."""
        if not any(map(is_stand_in, self.tokens.vocabulary.words)):
            return self
        return replace(self, tokens=self.tokens.map_words(revealed))

    def top(self, n: int) -> "NBestList":
        """The first `n` of each list."""
        return self.take(np.flatnonzero(self.ranks < n), offsets_of(np.minimum(np.diff(self.offsets), n)))

    def ranked_by(self, scores: Doubles) -> "NBestList":
        """With these scores, and in their order. Ties keep their present one."""
        return replace(self, scores=scores).take(np.lexsort((-scores, self.sentence_of_each)), self.offsets)

    def with_layout(self, layout: FeatureLayout) -> "NBestList":
        """With these features, in this order. Those that it lacks are zero."""
        columns = dict(
            zip(
                self.layout,
                np.hsplit(self.features, np.cumsum([*self.layout.values()], dtype=int)),
                strict=False,
            )
        )
        chosen = [columns.get(name, np.zeros((len(self.scores), size))) for name, size in layout.items()]
        return replace(self, features=np.hstack(chosen, dtype=np.float32), layout=layout)

    def distinct(self) -> "NBestList":
        """Without hypotheses whose text a better one of the same sentence has too."""
        if len(self.scores) == len(self):
            return self
        first_rows: dict[tuple[int, str], int] = {}
        for row, key in enumerate(zip(self.sentence_of_each.tolist(), self.texts(), strict=True)):
            first_rows.setdefault(key, row)
        rows = np.fromiter(first_rows.values(), np.int64)
        return self if len(rows) == len(self.scores) else self.take(rows, np.searchsorted(rows, self.offsets))

    def moses_lines(self, first_sentence: int = 0) -> Iterator[str]:
        """`sentence ||| text ||| features ||| score`, then `||| links` if there are word links."""
        features = " ".join(
            f"{name.replace('%', '%%')}=" + " %g" * size for name, size in self.layout.items()
        )
        sentences = (self.sentence_of_each + first_sentence).tolist()
        links = None if self.links is None else self.links.lines()
        for sentence, text, values, score in zip(
            sentences, self.texts(), self.features.tolist(), self.scores.tolist(), strict=True
        ):
            line = f"{sentence} ||| {_escape(text)} ||| {features % tuple(values)} ||| {score:g}"
            yield line if links is None else f"{line} ||| {next(links)}"

    def hypothesis(self, row: int) -> Hypothesis:
        tokens = self.tokens[row]
        hypothesis = Hypothesis(
            " ".join(tokens) if self.finished is None else self.finished[row],
            tokens,
            float(self.scores[row]),
            by_feature(self.features[row], self.layout),
            [] if self.links is None else self.links[row],
        )
        hypothesis.explainer = self.explainers[row] if self.explainers else None
        return hypothesis


def batches(source: Side, n: int) -> list[range]:
    """Runs of lines whose n-best lists are small enough to hold. There is always at least one."""
    require_range("the n-best size", n, 1, MAX_NBEST)
    cost = source.offsets + np.arange(len(source) + 1)
    return shards(cost, min(_BATCH_TOKENS, _BATCH_HYPOTHESIS_TOKENS // n)) or [range(0)]


def by_feature(values: Array, layout: FeatureLayout) -> dict[str, list[float]]:
    """Name the columns of a vector of feature values or weights."""
    remaining = iter(values.tolist())
    return {name: [next(remaining) for _ in range(size)] for name, size in layout.items()}
