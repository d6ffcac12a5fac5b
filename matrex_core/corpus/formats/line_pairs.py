"""A pair on each line: `source ||| target`, or columns between tabs with no header."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from matrex_core.corpus.files import FilePath, line_error
from matrex_core.errors import InputError

_BARS = re.compile(r"(?<![^ \t])\|\|\|(?![^ \t])")
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')
# How a cell looks, as far as quoting goes.
_EMPTY, _BARE, _BARE_COMMA, _QUOTED, _QUOTED_COMMA, _DOUBLED_QUOTE, _STRAY_QUOTE = range(7)


@dataclass
class LinePairs:
    path: FilePath
    columns: tuple[int, int] | None = None
    cause: str | None = None  # What to say of a line that is no pair.
    _looks: set[int] = field(default_factory=set)

    def cells(self, lines: Iterable[str]) -> Iterator[str]:
        """Each line's source and then its target."""
        if self.columns and min(self.columns) < 1:
            raise InputError("--columns are counted from 1")
        columns, looks = self.columns, self._looks
        tabs = True if columns or ".tsv" in Path(self.path).suffixes else None
        left, right = columns or (1, 2)
        for number, line in enumerate(lines, 1):
            if not line.strip():
                yield from ("", "")
                continue
            if tabs is None:
                tabs = not _BARS.search(line)
            cells = line.split("\t") if tabs else [cell.strip(" \t") for cell in _BARS.split(line)]
            if len(cells) < max(left, right) or (not columns and "".join(cells[2:]).strip()):
                raise line_error(self.path, number, self.cause or _why_not_a_pair(len(cells), tabs, columns))
            pair = cells[left - 1], cells[right - 1]
            if tabs and _STRAY_QUOTE not in looks:
                looks.update(map(_look_of, pair))
            yield from pair

    @property
    def quoted_by_spreadsheet(self) -> bool:
        """Whether the cells so far are in a spreadsheet's wrapping, which no text imitates throughout."""
        looks = self._looks
        if _STRAY_QUOTE in looks or looks <= {_EMPTY, _BARE, _BARE_COMMA}:
            return False
        wraps_commas = looks <= {_EMPTY, _BARE, _QUOTED_COMMA}
        return looks.isdisjoint((_BARE, _BARE_COMMA)) or wraps_commas or _DOUBLED_QUOTE in looks


def unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if '"' in cell else cell


def _look_of(cell: str) -> int:
    if '"' not in cell:
        return _BARE_COMMA if "," in cell else _BARE if cell else _EMPTY
    if not _QUOTED_CELL.fullmatch(cell):
        return _STRAY_QUOTE
    return _DOUBLED_QUOTE if '""' in cell[1:-1] else _QUOTED_COMMA if "," in cell else _QUOTED


def _why_not_a_pair(cells: int, tabs: bool, columns: tuple[int, int] | None) -> str:
    if columns:
        return f"it has {cells} tab-separated columns, too few for --columns"
    if cells == 1:
        return f"no {'tab' if tabs else '|||'} divides source from target; add one, or give two files"
    if tabs:
        return f"it has {cells} tab-separated columns, not 2; choose two with --columns"
    return "more than one ||| could divide source from target; give two files instead"
