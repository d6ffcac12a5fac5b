"""Tables as spreadsheets save them."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple
from unicodedata import normalize

from matrex_core.corpus.documents import Column
from matrex_core.corpus.files import FilePath, decode, display_name, line_error
from matrex_core.corpus.formats.detection import declared_encoding, refuse_workbook
from matrex_core.errors import InputError
from matrex_core.progress import notice

if TYPE_CHECKING:
    from matrex_core.photos.files import PhotoNames

_DELIMITERS = ";\t,|"  # In a tie, a comma is likelier than a semicolon or a tab to be part of the text.
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\1*[\r\n]*', re.IGNORECASE)
_SAMPLED_ROWS = 50
_LONGEST_CELL = 2**31 - 1


class Row(NamedTuple):
    line: int
    cells: list[str]
    text: str  # As it stands in the file, with its line end.

    def cell(self, at: int) -> str:
        return self.cells[at] if at < len(self.cells) else ""

    @property
    def width(self) -> int:
        """Without the empty cells that a spreadsheet pads a row with."""
        return next((at for at in range(len(self.cells), 0, -1) if self.cells[at - 1].strip()), 0)


@dataclass(frozen=True)
class Table:
    path: FilePath
    delimiter: str
    preamble: str  # A BOM, a sep= line and any titles above the header.
    header: Row | None
    rows: list[Row]

    def under_header(self, at: int) -> "Table":
        """With the row at `at` as the header."""
        header, rows = self.rows[at], self.rows[at + 1 :]
        if wide := [row.line for row in rows if len(row.cells) > len(header.cells) < row.width]:
            notice(
                f"{display_name(self.path)}, line {wide[0]}: more cells than the header has "
                f"(rows like it: {len(wide):,}). A text with {self.delimiter!r} in it needs quotation marks."
            )
        preamble = self.preamble + "".join(row.text for row in self.rows[:at])
        return replace(self, preamble=preamble, header=header, rows=rows)

    def find(self, name: str) -> int | None:
        """Where the column of that name is. Case and spacing count only where they tell two apart."""
        if self.header is None:
            return None
        found = [at for at, cell in enumerate(self.header.cells) if _key(cell) == _key(name)]
        found = [at for at in found if self.header.cells[at] == name] or found
        if len(found) > 1:
            cause = f"{len(found)} columns are called {name!r}; rename one, or give its number"
            raise line_error(self.path, self.header.line, cause)
        return found[0] if found else None

    def position(self, column: Column) -> int:
        if (at := self.find(str(column))) is not None and isinstance(column, str):
            return at
        width = max((len(row.cells) for row in [self.header, *self.rows] if row), default=0)
        if self.rows and not 1 <= int(column) <= width:
            raise InputError(f"{display_name(self.path)} has columns 1 to {width}, and no column {column}")
        return int(column) - 1

    def column(self, column: Column) -> list[str]:
        at = self.position(column)
        return [row.cell(at) for row in self.rows]

    def photo_names(self, column: Column, rows: Sequence[Row]) -> "PhotoNames":
        from matrex_core.photos.files import PhotoNames

        at = self.position(column)
        return PhotoNames([row.cell(at).strip() for row in rows], self.path, [row.line for row in rows])


def is_name(column: Column | None) -> bool:
    return isinstance(column, str) and not re.fullmatch(r"-?[0-9]{1,3}", column)


def parse_table(
    data: bytes,
    path: FilePath,
    encoding: str,
    columns: Sequence[Column | None],
    format: str = "csv",
    option: str = "--encoding",
) -> Table:
    """The header is the first row that has all the names among `columns`. With no names, there is none."""
    csv.field_size_limit(_LONGEST_CELL)
    refuse_workbook(path, data)
    encoding = (stated := declared_encoding(data)) or encoding
    text = decode(data, path, encoding, option=None if stated else option)
    # Output is UTF-8, which a spreadsheet that saved another encoding recognises only by a BOM.
    preamble = "\ufeff" * (text.startswith("\ufeff") or codecs.lookup(encoding).name != "utf-8")
    lines = io.StringIO(text.removeprefix("\ufeff"), newline="").readlines()
    names = {_key(str(column)): str(column) for column in columns if is_name(column)}
    if declared := _SEPARATOR_LINE.fullmatch(lines[0] if lines else ""):
        delimiter, preamble = declared[1], preamble + lines[0]
    else:
        delimiter = "\t" if format == "tsv" else max(_DELIMITERS, key=lambda own: _fit(lines, own, names))
    rows = _all_rows(lines, bool(declared), delimiter, path)
    if format == "csv" and not declared and all(len(row.cells) < 2 for row in rows):
        delimiter, rows = ",", [*map(_with_commas_quoted, rows)]  # One column shows no delimiter.
    table = Table(path, delimiter, preamble, None, rows)
    if not names:
        return table
    top = table.rows[:_SAMPLED_ROWS]
    # A title above the header may be the very name that is looked for.
    usual = _usual_width(top)[0]
    found = [(len(names.keys() & map(_key, row.cells)), row.width > 1 or usual < 2) for row in top]
    at = found.index(max(found)) if found else 0
    known = top[at].cells if top else []
    if missing := [name for key, name in names.items() if key not in map(_key, known)]:
        listed = ", ".join(repr(cell[:40]) for cell in known[:30] if cell) or "none"
        cause = f"no column is called {missing[0]!r}; the header has {listed}"
        raise line_error(path, top[at].line if top else 1, cause)
    return table.under_header(at)


def _with_commas_quoted(row: Row) -> Row:
    body = row.text.rstrip("\r\n")
    if "," not in body or body.lstrip(" ").startswith('"'):
        return row
    return row._replace(text='"' + body.replace('"', '""') + '"' + row.text[len(body) :])


def _key(name: str) -> str:
    return " ".join(normalize("NFC", name).casefold().replace("_", " ").split())


def _rows(
    lines: list[str], start: int, delimiter: str, quoted: bool = True, strict: bool = True
) -> Iterator[Row]:
    reader = csv.reader(
        islice(lines, start, None),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=delimiter != " ",
        strict=strict,
    )
    done = start
    for cells in reader:
        yield Row(done + 1, cells, "".join(lines[done : start + reader.line_num]))
        done = start + reader.line_num


def _all_rows(lines: list[str], start: int, delimiter: str, path: FilePath) -> list[Row]:
    rows = list[Row]()
    try:
        rows.extend(_rows(lines, start, delimiter))
        # Programs write tab-separated text unquoted: there, a stray quotation mark would swallow rows.
        if delimiter != "\t" or not any("\t" in cell and "\n" in cell for row in rows for cell in row.cells):
            return rows
    except csv.Error as error:
        if delimiter != "\t":
            line = start + sum(len(io.StringIO(row.text, newline="").readlines()) for row in rows) + 1
            cause = 'a quoted cell does not end where its quotation marks do; write a " inside a cell as ""'
            raise line_error(path, line, cause) from error
    return [*_rows(lines, start, delimiter, quoted=False)]


def _fit(lines: list[str], delimiter: str, names: dict[str, str]) -> tuple[int, float, float, bool]:
    """csv.Sniffer counts characters, and so takes the commas of running text for delimiters."""
    rows = [row for row in islice(_rows(lines, 0, delimiter, strict=False), _SAMPLED_ROWS) if row.width]
    found = [(len(names.keys() & map(_key, row.cells)), len(row.cells) > 1) for row in rows] or [(0, False)]
    named, header_is_divided = max(found)
    divided = header_is_divided if named else sum(wide for _, wide in found) / len(found)
    return named, divided, _usual_width(rows)[1], delimiter == "," and not divided


def _usual_width(rows: list[Row]) -> tuple[int, float]:
    """The commonest number of cells, and the share of the rows that have it."""
    counts = Counter(len(row.cells) for row in rows if row.width)
    width, count = counts.most_common(1)[0] if counts else (0, 0)
    return width, count / max(counts.total(), 1)
