"""sacreBLEU's metrics, a line at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sacrebleu.metrics.base import Metric, Score

References = tuple[str, ...]  # Of one line.


@dataclass(frozen=True)
class LineMetric:
    name: str
    tokenizer: str = "none"  # BLEU's, from which TER's follows.
    lowercase: bool = False

    def statistics(self, hypothesis: str, references: References) -> Sequence[float]:
        return _statistics(self, hypothesis, references)

    def result(self, totals: Sequence[float]) -> "Score":
        counts = list(totals if self.name == "ter" else map(int, totals))
        return _sacrebleu(self)._compute_score_from_stats(counts)

    def signature(self, reference_counts: set[int]) -> str:
        metric = _sacrebleu(self)
        count = min(reference_counts) if len(reference_counts) == 1 else -1
        signature = metric._SIGNATURE_TYPE({**vars(metric), "num_refs": count}).format()
        return signature.replace("tok:tercom", "tok:char+tercom") if self.tokenizer == "char" else signature

    def prepare(self, line: str) -> str:
        """With spaces between the units that are counted."""
        if (self.name, self.tokenizer) == ("ter", "char"):  # sacreBLEU's TER cuts up Han and kana at most.
            line = " ".join("".join(line.split()))
        return _sacrebleu(self)._preprocess_segment(line)


@cache
def _sacrebleu(metric: LineMetric) -> "Metric":
    from sacrebleu.metrics import BLEU, CHRF, TER

    if metric.name == "bleu":
        return BLEU(tokenize=metric.tokenizer, lowercase=metric.lowercase)
    if metric.name == "chrf":
        return CHRF(lowercase=metric.lowercase)
    return TER(normalized=metric.tokenizer == "zh", asian_support=metric.tokenizer == "zh")


# Systems and tuning runs agree on many lines, and they are often scored in separate calls.
@lru_cache(maxsize=2**17)
def _statistics(metric: LineMetric, hypothesis: str, references: References) -> Sequence[float]:
    prepared, distinct = metric.prepare(hypothesis), tuple(dict.fromkeys(references))
    wanted = _reference_info(metric, distinct)
    if metric.name != "ter":
        return tuple(_sacrebleu(metric)._compute_segment_statistics(prepared, wanted))
    from matrex_core.metrics.edits import count_edits  # Numba loads slowly.

    words = dict(zip(distinct, wanted["ref_words"], strict=True))
    edits = min(count_edits(prepared.split(), reference) for reference in words.values())
    return edits, sum(len(words[line]) for line in references) / len(references)


# The n-grams of one paragraph take half a megabyte, so callers go line by line, not system by system.
@lru_cache(maxsize=4)
def _reference_info(metric: LineMetric, references: References) -> dict[str, Any]:
    return _sacrebleu(metric)._extract_reference_info(list(map(metric.prepare, references)))
