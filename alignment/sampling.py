"""Samples that are spread evenly over a corpus, without a period that its own order could share."""

from typing import Any

_GOLDEN_RATIO = (5**0.5 - 1) / 2


def turn_of(rows: Any) -> Any:
    """From 0 to 1 for each line number. A sample is the lines with the lowest."""
    return rows * _GOLDEN_RATIO % 1
