"""Alignment error rate, precision and recall (Och and Ney 2003)."""

from typing import NamedTuple

from matrex_core.corpus.files import require_equal_lengths
from matrex_core.corpus.gold_links import GoldLinks, as_gold
from matrex_core.corpus.links import Links, require_links
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.errors import InputError


class LinkScore(NamedTuple):
    """In percent. Precision is against the possible links, and recall against the sure ones."""

    aer: float
    precision: float
    recall: float

    def __str__(self) -> str:
        return f"AER = {self.aer:.2f}  precision = {self.precision:.2f}  recall = {self.recall:.2f}"


def score_links(links: Links, gold: GoldLinks | Links, corpus: ParallelCorpus | None = None) -> LinkScore:
    """With `corpus`, links that leave their sentences are an error."""
    require_links(links)
    gold = as_gold(gold, len(links))
    require_equal_lengths([(links.origin, len(links)), (gold.possible.origin, len(gold))])
    if corpus is not None:
        gold.possible.check(corpus)
        links.check(corpus)
    found, wanted = len(links.source), len(gold.sure.source)
    if not wanted:
        raise InputError(f"{gold.sure.origin} has no sure link to score against")
    sure, possible = int(links.among(gold.sure).sum()), int(links.among(gold.possible).sum())
    return LinkScore(
        100 - 100 * (sure + possible) / (found + wanted), 100 * possible / max(found, 1), 100 * sure / wanted
    )
