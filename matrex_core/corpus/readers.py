"""Corpora from line-parallel files, `source ||| target`, tables, translation memories and evaluation sets."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from matrex_core.corpus.documents import Column
from matrex_core.corpus.files import (
    COMPRESSED_SUFFIXES,
    FilePath,
    decode_lines,
    display_name,
    line_error,
    read_bytes,
    read_lines,
    require_equal_lengths,
)
from matrex_core.corpus.formats.detection import MEMORIES, TABLES, format_of
from matrex_core.corpus.formats.nist import NistFile, SegmentSet, in_order_of, without_talk_tags
from matrex_core.corpus.formats.table import is_name, parse_table
from matrex_core.corpus.formats.table_pairs import table_pairs
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.side import Side
from matrex_core.errors import InputError

if TYPE_CHECKING:
    from matrex_core.photos.files import PhotoNames

_LANGUAGE = re.compile(r"([a-z]{2,3})([_-]([A-Z]{2}|[A-Z][a-z]{3}|cn|tw|hk|br))?")
_LANGUAGE_PAIR = re.compile(r"(?:^|[._])([a-z]{2,3})-([a-z]{2,3})(?:\.|$)")
_NOT_LANGUAGES = {
    *("txt", "tsv", "csv", "tab", "src", "tgt", "trg", "ref", "hyp", "out", "in", "tok", "raw", "dev"),
    *("tst", "val", "bpe", "spm", "lc", "tc", "seg", "tmp", "dat", "all", "xml", "sgm", "tmx", "xlf"),
}
_BARS = re.compile(r"(?<![^ \t])\|\|\|(?![^ \t])")
_NOT_CSV = re.compile(rb"\s*[^\n]*(?:\t| \|\|\| )")  # Pairs in the other forms, in a file named .csv.
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')


def language_of(path: FilePath) -> str | None:
    """The language in a file name such as train.de, train.de.gz, train.de.txt or dev.de.ref1."""
    for part in reversed(Path(path).name.split(".")[1:]):
        if f".{part}" not in COMPRESSED_SUFFIXES and part not in _NOT_LANGUAGES and _LANGUAGE.fullmatch(part):
            return part
    return None


def read_side(path: FilePath, *, language: str | None = None, encoding: str = "utf-8") -> Side:
    """Read one sentence from each line, or from each segment of SGML, XML, TMX or XLIFF."""
    return read_sides([path], language=language, encoding=encoding)[0]


def read_sides(
    paths: Sequence[FilePath],
    references: Sequence[FilePath] = (),
    *,
    language: str | None = None,
    encoding: str = "utf-8",
) -> list[Side]:
    """A side for each of `paths`, then one for each reference: a refset may hold several.

    They must be of one length. Segments of SGML and XML are matched by their ids.
    """
    files = [(path, language, False) for path in paths] + [(path, language, True) for path in references]
    found = _read_files(files, encoding)
    require_equal_lengths((path, len(lines)) for path, lines, _ in found)
    return [Side.from_lines(lines, language or own) for _, lines, own in found]


def read_parallel(
    source: FilePath,
    target: FilePath | None = None,
    *more_references: FilePath,
    source_lang: str | None = None,
    target_lang: str | None = None,
    encoding: str = "utf-8",
    columns: tuple[Column, Column] | None = None,
) -> ParallelCorpus:
    """Read a file for each side, or one with both: `source ||| target`, TSV, CSV, TMX, XLIFF or mteval XML.

    `columns` picks a table's source and target: by number, from one, or by the names in its header.
    """
    texts, languages = read_parallel_lines(
        source,
        target,
        *more_references,
        source_lang=source_lang,
        target_lang=target_lang,
        encoding=encoding,
        columns=columns,
    )
    sides = [Side.from_lines(texts.pop(0), language) for language in languages]
    return ParallelCorpus(sides[0], sides[1], sides[2:], source_lang=source_lang, target_lang=target_lang)


def read_parallel_lines(
    source: FilePath,
    target: FilePath | None = None,
    *more_references: FilePath,
    source_lang: str | None = None,
    target_lang: str | None = None,
    encoding: str = "utf-8",
    columns: tuple[Column, Column] | None = None,
) -> tuple[list[list[str]], list[str | None]]:
    """Each side's lines with their spacing, and the language that the files or their names give it."""
    if target is None:
        return _read_both_sides(source, source_lang, target_lang, encoding, columns)
    if columns:
        raise InputError("--columns is for a single CSV or TSV file, but two files were given")
    files = [
        (source, source_lang, False),
        *((path, target_lang, True) for path in (target, *more_references)),
    ]
    paths, texts, languages = map(list, zip(*_read_files(files, encoding), strict=True))
    shortest = min(map(len, texts))
    if not any(line.strip(" \t") for lines in texts for line in lines[shortest:]):
        texts = [lines[:shortest] for lines in texts]  # Editors leave blank lines at the end.
    require_equal_lengths(zip(paths, map(len, texts), strict=True))
    return texts, languages


def read_photo_names(
    path: FilePath, column: Column, columns: tuple[Column, Column] | None, *, encoding: str = "utf-8"
) -> "PhotoNames":
    """The photo that a table names for each pair that `read_parallel` finds in its `columns`."""
    if not columns or is_name(column) != any(map(is_name, columns)):
        raise InputError("give --columns and the column of the photos alike: all by name, or all by number")
    data = read_bytes(path)
    table = parse_table(data, path, encoding, [*columns, column], format_of(path, data, is_table=True))
    return table.photo_names(column, table.rows)


def read_dictionary(path: FilePath, *, encoding: str = "utf-8") -> ParallelCorpus:
    """A word or a term, a tab and a translation on each line."""
    cause = "a dictionary's line has a word or term, one tab, and one translation"
    return ParallelCorpus(*_split_pairs(read_lines(path, encoding), path, None, cause))


def _read_files(
    files: Sequence[tuple[FilePath, str | None, bool]], encoding: str
) -> list[tuple[FilePath, list[str], str | None]]:
    """Takes each file's path, language and whether it holds references. Gives each side's path and lines."""
    found = list[tuple[FilePath, list[str], str | None]]()
    first: tuple[SegmentSet, FilePath] | None = None
    for path, language, are_references in files:
        data = read_bytes(path)
        format = format_of(path, data)
        if format == "nist":
            file = NistFile(data, path, encoding)
            for own in file.references() if are_references else [file.only_set()]:
                first = first or (own, path)
                found.append((path, in_order_of(*first, own, path), language_of(path) or own.language))
        elif format in MEMORIES:
            from matrex_core.corpus.formats.memories import parse_memory

            found.append((path, parse_memory(data, path, encoding).side(language), language))
        else:
            found.append(
                (path, without_talk_tags(decode_lines(data, path, encoding), path), language_of(path))
            )
    return found


def _read_both_sides(
    path: FilePath,
    source_lang: str | None,
    target_lang: str | None,
    encoding: str,
    columns: tuple[Column, Column] | None,
) -> tuple[list[list[str]], list[str | None]]:
    data, by_name = read_bytes(path), any(map(is_name, columns or ()))
    format = format_of(path, data, is_table=by_name)
    if columns and format in (*MEMORIES, "nist"):
        raise InputError(f"--columns is for a CSV or TSV file, and {display_name(path)} is neither")
    if format in MEMORIES:
        from matrex_core.corpus.formats.memories import parse_memory

        return parse_memory(data, path, encoding).pairs(source_lang, target_lang)
    if format == "nist":
        return NistFile(data, path, encoding).pairs()
    numbers = (int(columns[0]), int(columns[1])) if columns and not by_name else None
    languages: list[str | None] = [None, None]
    named = _LANGUAGE_PAIR.search(Path(path).name) if not columns or numbers == (1, 2) else None
    if named and _NOT_LANGUAGES.isdisjoint(named.groups()):
        languages = [*named.groups()]
    if format in TABLES and (by_name or not _NOT_CSV.match(data)):
        table = parse_table(data, path, encoding, columns or (), format)
        texts, own = table_pairs(table, columns, source_lang or languages[0], target_lang or languages[1])
        return texts, own if all(own) else languages
    return [*_split_pairs(decode_lines(data, path, encoding), path, numbers)], languages


def _split_pairs(
    lines: list[str], path: FilePath, columns: tuple[int, int] | None, cause: str | None = None
) -> tuple[list[str], list[str]]:
    if columns and min(columns) < 1:
        raise InputError("--columns are counted from 1")
    first = next((line for line in lines if line.strip()), "")
    tabs = bool(columns) or ".tsv" in Path(path).suffixes or not _BARS.search(first)
    left, right = columns or (1, 2)
    sources, targets = [], []
    for number, line in enumerate(lines, 1):
        cells = line.split("\t") if tabs else [cell.strip(" \t") for cell in _BARS.split(line)]
        if not line.strip():
            cells = [""] * max(left, right)
        elif len(cells) < max(left, right) or (not columns and "".join(cells[2:]).strip()):
            raise line_error(path, number, cause or _why_not_a_pair(len(cells), tabs, columns))
        sources.append(cells[left - 1])
        targets.append(cells[right - 1])
    if tabs and _quoted_by_spreadsheet([*sources, *targets]):
        return _unquote(sources), _unquote(targets)
    return sources, targets


def _why_not_a_pair(cells: int, tabs: bool, columns: tuple[int, int] | None) -> str:
    if columns:
        return f"it has {cells} tab-separated columns, too few for --columns"
    if cells == 1:
        return f"no {'tab' if tabs else '|||'} divides source from target; add one, or give two files"
    if tabs:
        return f"it has {cells} tab-separated columns, not 2; choose two with --columns"
    return "more than one ||| could divide source from target; give two files instead"


def _quoted_by_spreadsheet(cells: Sequence[str]) -> bool:
    """Whether quotation marks are a spreadsheet's wrapping, which no running text imitates throughout."""
    marked = [cell for cell in cells if '"' in cell]
    if not marked or not all(map(_QUOTED_CELL.fullmatch, marked)):
        return False
    bare = [cell for cell in cells if cell and '"' not in cell]
    wraps_commas = all("," in cell for cell in marked) and not any("," in cell for cell in bare)
    return not bare or wraps_commas or any('""' in cell[1:-1] for cell in marked)


def _unquote(cells: Sequence[str]) -> list[str]:
    return [cell[1:-1].replace('""', '"') if '"' in cell else cell for cell in cells]
