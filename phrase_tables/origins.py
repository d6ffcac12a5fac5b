"""Where a table's pairs came from, and what each source added to the first."""

from typing import NamedTuple

import numpy as np

from phrase_tables.table import SCORES, PhraseTable


class Contribution(NamedTuple):
    origin: str
    pairs: int
    merged: int  # Its pairs and the first origin's.
    coverage: float  # In percent of the first origin's pairs: how many it adds...
    overlap: float  # ...and how many it shares.


def contributions(table: PhraseTable) -> list[Contribution]:
    """A row for each origin, the first being the baseline, and with several more one for all together."""
    marks = {name: table.pairs.scores[:, SCORES + at] > 0 for at, name in enumerate(table.origins)}
    if not marks:
        return []
    baseline, *others = marks.values()
    if len(others) > 1:
        marks["all but the first"] = np.any(others, axis=0)
    size = max(int(baseline.sum()), 1)
    return [
        Contribution(
            name,
            int(own.sum()),
            int((own | baseline).sum()),
            100 * int((own & ~baseline).sum()) / size,
            100 * int((own & baseline).sum()) / size,
        )
        for name, own in marks.items()
    ]


def contribution_lines(table: PhraseTable) -> list[str]:
    rows = [
        f"  {row.origin:<18}{row.pairs:>12,}{row.merged:>12,}{row.coverage:>14.1f}%{row.overlap:>8.1f}%"
        for row in contributions(table)
    ]
    return (
        [f"  {'origin':<18}{'pairs':>12}{'merged':>12}{'coverage gain':>15}{'overlap':>9}", *rows]
        if rows
        else []
    )
