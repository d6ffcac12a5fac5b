"""A table in, and the same table out with a column for each that is translated."""

import csv
import io
import re
from collections.abc import Sequence

from matrex_core.corpus.documents import Column, Template, text_spans
from matrex_core.corpus.files import display_name
from matrex_core.corpus.formats.locales import language_in
from matrex_core.corpus.formats.table import Row, Table
from matrex_core.errors import InputError
from matrex_core.progress import notice

# OWASP's signs of a formula, full-width forms included. A plain number is harmless.
_FORMULA = re.compile(r"(?![-+][0-9]+(?:[.,][0-9]+)*\Z)(?:[\t\r]|\s*[-=+@－＝＋＠])")


def listing_document(
    table: Table,
    columns: Sequence[Column],
    outputs: Sequence[str],
    image_column: Column | None,
    source_lang: str | None,
    target_lang: str | None,
    retranslate: bool,
    markup: bool,
) -> Template:
    if not columns:
        first = next((row.cells for row in [table.header, *table.rows] if row and row.width), [])
        raise InputError(
            f"name the column of {display_name(table.path)} to translate with --column, or pass "
            f"--format lines; its first row has {', '.join(repr(cell[:40]) for cell in first[:30])}"
        )
    if outputs and (len(outputs) != len(columns) or not table.header):
        raise InputError("give one --output-column for each --column, and give those by name")
    sources = [table.position(column) for column in columns]
    header = table.header or Row(0, [], "")
    names = outputs or [_translated_name(header.cell(at).strip(), source_lang, target_lang) for at in sources]
    if table.header and len({*names}) < len(names):
        raise InputError("two columns would be translated into one; name each with --output-column")
    width = max(len(row.cells) for row in [header, *table.rows])
    new = [at for at, name in enumerate(names) if table.find(name) is None]
    targets = [width + new.index(at) if at in new else table.position(name) for at, name in enumerate(names)]
    filled = [
        (row, source, target)
        for row in table.rows
        for source, target in zip(sources, targets, strict=True)
        if row.cell(source).strip()
    ]
    places = [
        (row, source, target) for row, source, target in filled if retranslate or not row.cell(target).strip()
    ]
    if kept := len(filled) - len(places):
        notice(f"Cells that keep the translation they have: {kept:,}. --retranslate replaces them.")

    def fill(translations: list[str]) -> str:
        changes = {
            row.line: dict.fromkeys(range(width, width + len(new)), "") for row in table.rows if row.cells
        }
        changes[header.line] = {targets[at]: names[at] for at in new}
        for (row, _, target), translation in zip(places, translations, strict=True):
            changes[row.line][target] = translation
        rows = [table.header, *table.rows] if table.header else table.rows
        return table.preamble + "".join(_changed(row, changes.get(row.line), table.delimiter) for row in rows)

    passages = [row.cell(source) for row, source, _ in places]
    rows = [row for row, source, _ in places for _ in text_spans(row.cell(source), markup)]
    photos = None if image_column is None else table.photo_names(image_column, rows)
    return Template.of(
        "tsv" if table.delimiter == "\t" else "csv", passages, fill, has_markup=markup, photo_names=photos
    )


def as_text_cell(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def _translated_name(name: str, source_lang: str | None, target_lang: str | None) -> str:
    if target_lang and (span := language_in(name, source_lang)) and source_lang != target_lang:
        return name[: span[0]] + target_lang + name[span[1] :]
    return f"{name}_{target_lang or 'translated'}"


def _changed(row: Row, changes: dict[int, str] | None, delimiter: str) -> str:
    """Where cells are only added, the rest of the row stays byte for byte."""
    if not changes:
        return row.text
    body, old = row.text.rstrip("\r\n"), len(row.cells)
    cells = [
        as_text_cell(changes[at]) if at in changes else row.cell(at)
        for at in range(max(old, max(changes) + 1))
    ]
    all_quoted = (
        body.startswith('"') and body.endswith('"') and body.count(f'"{delimiter}"') >= max(old - 1, 1)
    )
    adds, written = min(changes) >= old, io.StringIO()
    writer = csv.writer(
        written, delimiter=delimiter, quoting=csv.QUOTE_ALL if all_quoted else csv.QUOTE_MINIMAL
    )
    writer.writerow(["", *cells[old:]] if adds else cells)  # The empty cell stands for the old ones.
    text = written.getvalue().removesuffix("\r\n")
    return (body + text.removeprefix('""') if adds else text) + row.text[len(body) :]
