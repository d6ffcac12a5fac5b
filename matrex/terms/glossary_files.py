"""The rows of a glossary file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple, Self

from matrex_core.corpus.files import FilePath, display_name, line_error, read_bytes, suffix_of
from matrex_core.corpus.formats import table
from matrex_core.corpus.formats.locales import matching_codes, standard_code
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
_ROLES = _SOURCE | _TARGET
_ROLE = re.compile(rf"(?<![a-z])(?:{'|'.join(sorted(_ROLES))})(?![a-z])")
_NOTES = {"note", "notes", "comment", "comments", "context", "definition", "description", "status", "type"}
_NUMBERING = {"id", "no"}  # More often that than Indonesian or Norwegian.
_CODE = re.compile(r"[a-z]{2}(?:[-_][a-z]{2,4})?")
_OTHER_SEPARATOR = re.compile(r"\S(?: {3,}| ?(?:=>?|->|→|\|\|\|) ?)\S")
_MOST_TITLE_ROWS = 5
_USE_TABS = "put a tab between the term and its translation, or after a term that must stay as it is"


class Row(NamedTuple):
    line: int
    source: str
    target: str


@dataclass(frozen=True)
class GlossaryFile:
    path: FilePath
    rows: list[table.Row]  # Those below any header.
    languages: dict[int, str | None]  # Of each column of terms, the source's first.
    header_line: int = 0

    @classmethod
    def read(cls, path: FilePath, encoding: str) -> Self:
        rows = _table_rows(path, encoding)
        at = next((at for at, row in enumerate(rows[:_MOST_TITLE_ROWS]) if row.width > 1), None)
        if at is not None and (languages := _term_columns(path, rows[at], at)):
            if at or None not in languages.values():  # Two letters may be a word, and a title a term.
                above = ", and what is above it as a title" * bool(at)
                notice(f"{display_name(path)}, line {rows[at].line}: read as a header{above}.")
            file, width = cls(path, rows[at + 1 :], languages, rows[at].line), rows[at].width
        else:
            file, width = cls(path, rows, {0: None, 1: None}), 2
        for row in file.rows:
            if row.width > width:
                cause = f"it has {row.width} columns, not a term and its translation; remove the others"
                raise line_error(
                    path, row.line, f"{cause}, or put quotation marks around a cell with a comma"
                )
            if len(row.cells) == 1 and _OTHER_SEPARATOR.search(row.cell(0)):
                raise line_error(path, row.line, _USE_TABS)
        if not file.rows:
            raise InputError(f"{display_name(path)} has no terms")
        return file

    def columns_for(self, *wanted: str | None) -> tuple[int, ...]:
        """Those of a translator's source and target language, either of which may be unknown."""
        fitting = [pair for pair in permutations(self.languages, 2) if all(map(self._fits, pair, wanted))]
        if len(self.languages) == 2 and (own := tuple(self.languages)) in fitting:
            return own
        # A region decides between such as pt-BR and pt-PT. A column without a language is never swapped.
        if len(fitting) > 1 or None in self.languages.values():
            fitting = [pair for pair in fitting if all(map(self._is_exactly, pair, wanted))]
        if len(fitting) == 1:
            return fitting[0]
        names = ", ".join(filter(None, self.languages.values()))
        source, target = (code or "an unnamed language" for code in wanted)
        cause = f"its header has {names}, but the translator needs one column in {source} and one in {target}"
        raise line_error(
            self.path, self.header_line, f"{cause}; if this row is a term, put source,target above it"
        )

    def terms(self, columns: tuple[int, ...]) -> Iterator[Row]:
        first, *others = self.languages
        for row in self.rows:
            source, target = map(row.cell, columns)
            if row.cell(first).strip() and not any(row.cell(at).strip() for at in others):
                yield Row(row.line, row.cell(first), "")  # It stays as it is in any language.
            elif len(self.languages) == 2 or (source.strip() and target.strip()):
                yield Row(row.line, source, target)

    def _fits(self, column: int, code: str | None) -> bool:
        own = self.languages[column]
        return not (own and code) or base_language(own) == base_language(code)

    def _is_exactly(self, column: int, code: str | None) -> bool:
        return bool(code and matching_codes(code, [self.languages[column] or ""]))


def _table_rows(path: FilePath, encoding: str) -> list[table.Row]:
    data, is_csv = read_bytes(path), suffix_of(path) == ".csv"
    tabs = b"\t" in data and not is_csv
    parsed = table.parse_table(data, path, encoding, [], "tsv" if tabs else "csv", "--glossary-encoding")
    rows = [row for row in parsed.rows if row.width]
    divided = [row for row in rows if len(row.cells) > 1]
    if not tabs and not is_csv and 0 < len(divided) <= len(rows) / 2:  # As in a list with `Acme, Inc.`
        raise line_error(path, divided[0].line, _USE_TABS)
    return rows


def _term_columns(path: FilePath, row: table.Row, at: int) -> dict[int, str | None]:
    """If the row is a header, its columns of terms. The others are notes.

    The entry `German, Deutsch` names one language twice, and `source, Quelle` only one column.
    """
    cells = [cell.strip().lower() for cell in row.cells]
    names = {column: name for column, name in enumerate(cells) if not _NOTES & _words(name)}
    languages = {column: code for column, name in names.items() if (code := _language(name))}
    roles = [column for column, name in enumerate(cells) if _ROLES & _words(name)]
    if len({*languages.values()} - _NUMBERING) > 1 or (len({*languages.values()}) > 1 and len(roles) < 2):
        if at and _CODE.fullmatch(cells[0]) and row.width == 2:
            return {}
        columns = [*languages]
    else:
        if not roles or len({cells[column] for column in [*roles, *languages]}) < 2:
            return {}
        columns = sorted(names.keys() & [*roles, *languages])
        if len(columns) > 2:
            columns = [column for column in columns if languages.get(column) not in _NUMBERING]
        if len(columns) != 2:
            cause = (
                "its header does not show two columns of terms; call them source and target, or by language"
            )
            raise line_error(path, row.line, cause)
    columns.sort(key=lambda column: bool(_TARGET & _words(cells[column])))
    return {column: languages.get(column) for column in columns}


def _words(name: str) -> set[str]:
    return set(re.split(r"[\W_]+", name))


def _language(name: str) -> str | None:
    """As in de, de-AT, German, Target (German) or term_de."""
    rest = _ROLE.sub("", name).strip(" _-:()[]")
    return standard_code(rest) if _CODE.fullmatch(rest) else _LANGUAGES.get(rest.partition(" (")[0])
