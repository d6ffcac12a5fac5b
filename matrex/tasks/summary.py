"""A task's results as the cells of tables, and those as Markdown."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

METRIC_NAMES = {"bleu": "BLEU", "chrf": "chrF", "ter": "TER"}


def marks(p: float | None) -> str:
    return "" if p is None else "*" * ((p < 0.05) + (p < 0.01))


def cell(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    return (
        f"{value:,.0f}"
        if isinstance(value, int) or abs(value) >= 1000
        else f"{value:.1f}"
        if abs(value) >= 1
        else f"{value:.2g}"
    )


def columns(rows: list[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def summary_lines(results: dict[str, Any]) -> Iterator[str]:
    for test in results["tests"]:
        rows = [
            {"System": system["name"], "Against": system["baseline"]}
            | {
                METRIC_NAMES[name]: f"{own['score']:.1f}{marks(own['p'])}"
                for name, own in system["scores"].items()
            }
            | {"Length": f"{system['length']:.2f}", "Unknown, %": system["unknown"]}
            for system in test["systems"]
        ]
        yield from _table(test["name"], test["note"], rows)
    for table in results["tables"]:
        yield from _table(table["name"], table["note"], table["rows"])


def _table(name: str, note: str, rows: list[dict[str, Any]]) -> list[str]:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(map(_escaped, cells))} |"

    names = columns(rows)
    body = (line(cell(row.get(column)) for column in names) for row in rows)
    return [_escaped(f"{name}. {note}".strip()), "", line(names), "|---" * len(names) + "|", *body, ""]


def _escaped(text: str) -> str:
    return re.sub(r"[\\|<\[`]", r"\\\g<0>", " ".join(text.split()))
