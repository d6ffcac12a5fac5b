"""The scores that MaTrEx reports: sacreBLEU's BLEU, chrF and TER, with their signatures."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, cast

from matrex_core.corpus.side import Sentences, Side, as_lines
from matrex_core.errors import InputError
from matrex_core.text.languages import Writing, writing_of

if TYPE_CHECKING:
    from sacrebleu.metrics.base import Metric
    from sacrebleu.metrics.ter import TER, TERScore

METRICS = ("bleu", "chrf", "ter")
_TOKENIZERS = {Writing.SPACED: "13a", Writing.CHINESE: "zh", Writing.UNSPACED: "char"}
_SHAPE = "one list for each reference set, not one for each sentence: [references] if there is one set"


@dataclass(frozen=True)
class Score:
    name: str  # BLEU, chrF2 or TER.
    score: float  # In percent.
    signature: str
    details: str = field(default="", repr=False)  # BLEU's precisions and brevity penalty.

    def __str__(self) -> str:
        return f"{self.name}|{self.signature} = {self.score:.2f} {self.details}".rstrip()


def metric_tokenizer(language: str | None, references: Side, tokenized: bool) -> str:
    """The name of the sacreBLEU tokeniser that suits the language or, failing that, the script."""
    return "none" if tokenized else _TOKENIZERS[writing_of(language or references.language, references)]


def metric_splitter(language: str | None, references: Side) -> Callable[[str], list[str]]:
    """How BLEU cuts a word of raw text in that language or script."""
    from sacrebleu.metrics import BLEU

    tokenizer = BLEU(tokenize=metric_tokenizer(language, references, False)).tokenizer

    @cache
    def split(word: str) -> list[str]:
        return (
            [word]
            if word.isascii() and word.isalpha() and tokenizer.signature() != "char"
            else tokenizer(word).split()
        )

    return split


def score(
    hypotheses: Sentences,
    references: Iterable[Sentences],
    *,
    language: str | None = None,
    tokenized: bool = False,
    metrics: Iterable[str] = METRICS,
    lowercase: bool = False,
) -> dict[str, Score]:
    """Score a corpus of translations. Each item of `references` is a whole set, with a line for each of them.

    A blank reference is a missing one if another set has that line. TER always ignores case.
    """
    names = _checked_names(metrics)
    lines = as_lines(hypotheses, "hypotheses")
    given = checked_references(lines, references)
    sets = [as_lines(one) for one in given]
    language = language or next(
        (side.language for side in (*given, hypotheses) if isinstance(side, Side)), None
    )
    tokenizer = metric_tokenizer(language, Side.from_lines(line for one in sets for line in one), tokenized)
    scores = {}
    for name in names:
        metric = _metric(name, tokenizer, lowercase)
        by_character = name == "ter" and tokenizer == "char"
        hypothesis_lines, *reference_sets = (
            list(map(_characters, one)) if by_character else one for one in (lines, *sets)
        )
        result = metric.corpus_score(hypothesis_lines, _without_blanks(reference_sets))  # type: ignore[arg-type]
        signature = metric.get_signature().format()
        if by_character:
            signature = signature.replace("tok:tercom", "tok:char+tercom")
        scores[name] = Score(result.name, float(result.score), signature, getattr(result, "verbose", ""))
    return scores


class LineEdits:
    """TER's count of edits for single lines, as `score` would count them."""

    def __init__(self, language: str | None, references: Side, tokenized: bool) -> None:
        tokenizer = metric_tokenizer(language, references, tokenized)
        self._metric = cast("TER", _metric("ter", tokenizer, False))
        self._prepare: Callable[[str], str] = _characters if tokenizer == "char" else str

    def words(self, line: str) -> list[str]:
        return self._metric.tokenizer(self._prepare(line)).split()

    def count(self, hypothesis: str, references: Iterable[str]) -> float:
        result = self._metric.sentence_score(self._prepare(hypothesis), list(map(self._prepare, references)))
        return cast("TERScore", result).num_edits


def _characters(line: str) -> str:
    """sacreBLEU's TER cuts up Han and kana at most, so it is given the characters of other scripts."""
    return " ".join("".join(line.split()))


def _metric(name: str, tokenizer: str, lowercase: bool) -> "Metric":
    from sacrebleu.metrics import BLEU, CHRF, TER

    if name == "bleu":
        return BLEU(tokenize=tokenizer, lowercase=lowercase, force=tokenizer == "none")
    if name == "chrf":
        return CHRF(lowercase=lowercase)
    return TER(normalized=tokenizer == "zh", asian_support=tokenizer == "zh")


def _without_blanks(sets: Sequence[Sequence[str]]) -> list[list[str | None]]:
    """None is how sacreBLEU hears of a missing reference; an empty one would be the closest in length."""
    present = [any(map(str.strip, row)) for row in zip(*sets, strict=True)]
    return [
        [None if other and not line.strip() else line for line, other in zip(one, present, strict=True)]
        for one in sets
    ]


def _checked_names(metrics: Iterable[str]) -> list[str]:
    names = [str(name).lower() for name in ([metrics] if isinstance(metrics, str) else metrics)]
    if not names or not set(names) <= set(METRICS):
        raise InputError(f"choose metrics from {', '.join(METRICS)}, not {', '.join(names) or 'none'}")
    return list(dict.fromkeys(names))


def checked_references(hypotheses: list[str], references: Iterable[Sentences]) -> list[Sentences]:
    """Refuse anything but whole sets of references for these hypotheses."""
    single = isinstance(references, str | bytes | os.PathLike | Mapping | set | Side)
    if single or not isinstance(references, Iterable):
        raise InputError(
            f"references must be a list of sets, not a {type(references).__name__}; pass {_SHAPE}"
        )
    sets = list(references)
    if not sets:
        raise InputError("there are no references")
    if any(isinstance(one, str) for one in sets):
        raise InputError(f"references must be a list of sets, not of strings; pass {_SHAPE}")
    sets = [one if isinstance(one, Side) else as_lines(one, "each reference set") for one in sets]
    _check_shape(hypotheses, list(map(as_lines, sets)))
    return sets


def _check_shape(hypotheses: list[str], sets: list[list[str]]) -> None:
    for number, one in enumerate(sets, 1):
        if len(one) != len(hypotheses):
            advice = f"pass {_SHAPE}" if len(sets) == len(hypotheses) else "they must match line by line"
            raise InputError(
                f"there are {len(hypotheses):,} hypotheses but reference set {number} has "
                f"{len(one):,} lines; {advice}"
            )
    if not hypotheses:
        raise InputError("there are no lines to score")
    if len(sets) == len(hypotheses) > 1 and _looks_transposed(hypotheses, sets):
        raise InputError(f"the references look transposed: list i resembles hypothesis i; pass {_SHAPE}")


def _looks_transposed(hypotheses: list[str], sets: list[list[str]]) -> bool:
    """With as many sets as lines, only the text can tell: versions of one sentence resemble each other."""
    size = len(sets)

    def lead(versions: list[str]) -> float:
        """How much more version i resembles list i than line i of the other lists."""
        return sum(
            _overlap(pairs, sets[row][other]) - _overlap(pairs, sets[other][row])
            for row, pairs in enumerate(map(_character_pairs, versions))
            for other in range(size)
        )

    # Line i of list i renders sentence i in either reading. The margin spares lines that resemble nothing.
    diagonal = [one[row] for row, one in enumerate(sets)]
    return min(lead(hypotheses), lead(diagonal)) > 0.05 * size * (size - 1)


def _overlap(pairs: set[tuple[str, str]], line: str) -> float:
    others = _character_pairs(line)
    return len(pairs & others) / len(pairs | others)


def _character_pairs(line: str) -> set[tuple[str, str]]:
    return set(pairwise(f" {line.lower()} "))
