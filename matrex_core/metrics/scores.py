"""The scores that MaTrEx reports: sacreBLEU's BLEU, chrF and TER, with their signatures."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from matrex_core.corpus.side import Sentences, Side, as_lines
from matrex_core.errors import InputError
from matrex_core.metrics.line_metric import LineMetric, References
from matrex_core.metrics.statistics import Statistics
from matrex_core.progress import notice
from matrex_core.text.languages import Writing, writing_of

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
        return f"{self.name}|{self.signature} = {self.score:.2f}"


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
    measured = sentence_statistics(
        hypotheses, references, language=language, tokenized=tokenized, lowercase=lowercase, metrics=metrics
    )
    scores = {}
    for name, statistics in measured.items():
        result = statistics.result()
        scores[name] = Score(result.name, float(result.score), statistics.signature, result._verbose)
    return scores


def sentence_statistics(
    hypotheses: Sentences, references: Iterable[Sentences], **options: Any
) -> dict[str, Statistics]:
    """What `score` sums, by metric. The options are the same."""
    return output_statistics([hypotheses], references, **options)[0]


def output_statistics(
    outputs: Sequence[Sentences],
    references: Iterable[Sentences],
    *,
    language: str | None = None,
    tokenized: bool = False,
    metrics: Iterable[str] = METRICS,
    lowercase: bool = False,
) -> list[dict[str, Statistics]]:
    """`sentence_statistics` of several translations of one text, which share the work on its references."""
    names = _checked_names(metrics)
    versions = [as_lines(output, "hypotheses") for output in outputs]
    given = checked_references(versions[0], references)
    sets = [as_lines(one) for one in given]
    for lines in versions[1:]:
        _check_shape(lines, sets)
    language = language or next(
        (side.language for side in (*given, *outputs) if isinstance(side, Side)), None
    )
    tokenizer = metric_tokenizer(language, Side.from_lines(line for one in sets for line in one), tokenized)
    if "bleu" in names and not tokenized and any(map(_looks_tokenized, versions)):
        notice("100 lines or more end in ' .': detokenise them, or say that they are tokens (--tokenized).")
    wanted = list(map(present_references, zip(*sets, strict=True)))
    measured: list[dict[str, Statistics]] = [{} for _ in outputs]
    for name in names:
        metric = LineMetric(name, tokenizer, lowercase)
        signature = metric.signature(set(map(len, wanted)))
        rows = [
            [metric.statistics(line, row) for line in lines]
            for row, *lines in zip(wanted, *versions, strict=True)
        ]
        for own, values in zip(measured, zip(*rows, strict=True), strict=True):
            own[name] = Statistics(name, np.array(values, float), signature)
    return measured


def present_references(lines: Iterable[str]) -> References:
    """Without the blank ones, if there are others: an empty reference could be the closest in length."""
    row = tuple(lines)
    return tuple(filter(str.strip, row)) or row


def _looks_tokenized(lines: list[str]) -> bool:
    return sum(line.endswith(" .") for line in lines) >= 100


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
