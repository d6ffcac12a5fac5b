"""A corpus from two columns of a table."""

import re

from matrex_core.corpus.documents import Column
from matrex_core.corpus.files import display_name, line_error
from matrex_core.corpus.formats.locales import language_in
from matrex_core.corpus.formats.table import Table
from matrex_core.progress import notice

_NAMED = re.compile(r"(|.*[\W_])([a-z]{2})[)\]]?", re.IGNORECASE)


def table_pairs(
    table: Table, columns: tuple[Column, Column] | None, source_lang: str | None, target_lang: str | None
) -> tuple[list[list[str]], list[str | None]]:
    """The texts of both sides, and their languages where names such as title_en and title_de give them."""
    if not columns:
        table, columns = _default_columns(table, source_lang, target_lang)
    texts = [cell_lines(table, own) for own in columns]
    source, target = (_NAMED.fullmatch(str(column)) for column in columns)
    if source and target and source[1] == target[1]:
        return texts, [source[2].lower(), target[2].lower()]
    return texts, [None, None]


def cell_lines(table: Table, column: Column) -> list[str]:
    """Each cell as one line."""
    return [" ".join(re.split(r"[\r\n]+", cell.strip())) for cell in table.column(column)]


def _default_columns(
    table: Table, source_lang: str | None, target_lang: str | None
) -> tuple[Table, tuple[Column, Column]]:
    at = next((at for at, row in enumerate(table.rows) if row.width), None)
    if at is None:
        return table, (1, 2)
    first = table.rows[at]
    sources, targets = (
        [cell for cell in first.cells if language_in(cell.strip(), code)]
        for code in (source_lang, target_lang)
    )
    if len(sources) == len(targets) == 1:
        return table.under_header(at), (sources[0], targets[0])
    if wide := next((row for row in table.rows if row.width > 2), None):
        cause = f"it has {wide.width} columns, not 2; choose two with --columns, by name or by number"
        raise line_error(table.path, wide.line, cause)
    notice(
        f"{display_name(table.path)}: the first row is read as a pair. If it is a header, "
        "give its names with --columns."
    )
    return table, (1, 2)
