"""The rows of a glossary file."""

import re
from typing import NamedTuple

from matrex_core.corpus.files import FilePath, display_name, line_error, read_bytes, suffix_of
from matrex_core.corpus.formats import table
from matrex_core.errors import InputError
from matrex_core.progress import notice
from matrex_core.text.languages import base_language

# Model-written: what the columns of a glossary are commonly called.
_LANGUAGES = dict(
    pair.split(":")
    for pair in """
    arabic:ar chinese:zh czech:cs dutch:nl english:en french:fr german:de italian:it japanese:ja korean:ko
    polish:pl portuguese:pt russian:ru spanish:es swedish:sv turkish:tr deutsch:de englisch:en español:es
    inglés:en français:fr anglais:en 中文:zh 英文:en
    """.split()  # noqa: SIM905
)
_SOURCE, _TARGET = {"source", "src", "term", "terms", "original"}, {"target", "tgt", "translation"}
_CODE = re.compile(r"[a-z]{2}(?:[-_][a-z]{2,4})?")
_OTHER_SEPARATOR = re.compile(r"\S(?: {3,}| ?(?:=>?|->|→|\|\|\|) ?)\S")
_MOST_TITLE_ROWS = 5
_USE_TABS = "put a tab between the term and its translation, or after a term that must stay as it is"


class Row(NamedTuple):
    line: int
    source: str
    target: str


def read_rows(path: FilePath, encoding: str) -> tuple[list[Row], tuple[str | None, ...]]:
    """The rows below any header, and the languages that this names."""
    rows = _table_rows(path, encoding)
    languages: tuple[str | None, ...] = None, None
    width, source, target = 2, 0, 1
    at = next((at for at, row in enumerate(rows[:_MOST_TITLE_ROWS]) if row.width > 1), None)
    if at is not None and _is_header(names := [cell.strip().lower() for cell in rows[at].cells], at):
        languages = _language(names[0]), _language(names[1])
        if _TARGET & _words(names[0]) and not _TARGET & _words(names[1]):
            source, target = target, source
        if not any(_language(name) or _TARGET & _words(name) for name in names[2:]):
            width = rows[at].width  # The other columns are notes.
        if at or None not in languages:  # Two letters may be a word, and a title a term.
            above = ", and what is above it as a title" * bool(at)
            notice(f"{display_name(path)}, line {rows[at].line}: read as a header{above}.")
        rows = rows[at + 1 :]
    for row in rows:
        if row.width > width:
            cause = f"it has {row.width} columns, not a term and its translation; remove the others"
            raise line_error(path, row.line, f"{cause}, or put quotation marks around a cell with a comma")
        if len(row.cells) == 1 and _OTHER_SEPARATOR.search(row.cell(0)):
            raise line_error(path, row.line, _USE_TABS)
    if not rows:
        raise InputError(f"{display_name(path)} has no terms")
    return [Row(row.line, row.cell(source), row.cell(target)) for row in rows], languages


def _table_rows(path: FilePath, encoding: str) -> list[table.Row]:
    data, is_csv = read_bytes(path), suffix_of(path) == ".csv"
    tabs = b"\t" in data and not is_csv
    rows = [
        row for row in table.parse_table(data, path, encoding, [], "tsv" if tabs else "csv").rows if row.width
    ]
    divided = [row for row in rows if len(row.cells) > 1]
    if not tabs and not is_csv and 0 < len(divided) <= len(rows) / 2:  # As in a list with `Acme, Inc.`
        raise line_error(path, divided[0].line, _USE_TABS)
    return rows


def _is_header(names: list[str], at: int) -> bool:
    """The entry `German, Deutsch` names one language twice, and `source, Quelle` only one column."""
    first, second = map(_language, names[:2])
    if first and second:
        return first != second and (not at or not _CODE.fullmatch(names[0]))
    return names[0] != names[1] and all((_SOURCE | _TARGET) & _words(name) for name in names[:2])


def _words(name: str) -> set[str]:
    return set(re.split(r"[\W_]+", name))


def _language(name: str) -> str | None:
    return base_language(name) if _CODE.fullmatch(name) else _LANGUAGES.get(name.partition(" (")[0])
