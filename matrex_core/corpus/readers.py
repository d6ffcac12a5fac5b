"""Corpora from line-parallel files, `source ||| target`, tables, translation memories and evaluation sets."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from matrex_core.corpus.documents import Column
from matrex_core.corpus.files import (
    COMPRESSED_SUFFIXES,
    FilePath,
    display_name,
    lines_in,
    peek_blocks,
    read_bytes,
    read_lines,
    require_equal_lengths,
)
from matrex_core.corpus.formats.detection import MEMORIES, TABLES, format_of, named_format
from matrex_core.corpus.formats.line_pairs import LinePairs, unquoted
from matrex_core.corpus.formats.nist import NistFile, SegmentSet, in_order_of, without_talk_tags
from matrex_core.corpus.formats.table import Table, is_name, parse_table
from matrex_core.corpus.formats.table_pairs import cell_lines, table_pairs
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
_NOT_CSV = re.compile(rb"\s*[^\n]*(?:\t| \|\|\| )")  # Pairs in the other forms, in a file named .csv.

# The form in which lines are kept. A Side takes them as they come, and never holds them all.
Text = TypeVar("Text", list[str], Side)
Keep = Callable[[Iterable[str]], Text]


class _File(NamedTuple):
    path: FilePath
    language: str | None
    are_references: bool = False
    column: Column | None = None


def language_of(path: FilePath) -> str | None:
    """The language in a file name such as train.de, train.de.gz, train.de.txt or dev.de.ref1."""
    for part in reversed(Path(path).name.split(".")[1:]):
        if f".{part}" not in COMPRESSED_SUFFIXES and part not in _NOT_LANGUAGES and _LANGUAGE.fullmatch(part):
            return part
    return None


def read_side(path: FilePath, *, language: str | None = None, encoding: str = "utf-8") -> Side:
    """Read one sentence from each line, or from each segment of SGML, XML, TMX or XLIFF."""
    _, side, own = _read_files([_File(path, language)], encoding, Side.from_lines)[0]
    return replace(side, language=language or own)


def read_sides(
    paths: Sequence[FilePath],
    references: Sequence[FilePath] = (),
    *,
    language: str | None = None,
    encoding: str = "utf-8",
    column: Column | None = None,
    reference_column: Column | None = None,
) -> list[Side]:
    """A side for each of `paths`, then one for each reference: a refset may hold several.

    They must be of one length. Segments of SGML and XML are matched by their ids. A table needs a `column`,
    which also serves tables of references that have no `reference_column`.
    """
    files = [_File(path, language, False, column) for path in paths]
    for path in references:
        files.append(
            _File(
                path, language, True, reference_column or (column if named_format(path) in TABLES else None)
            )
        )
    for file in files:
        if file.column is None and named_format(file.path) in TABLES:
            option = "--ref-column" if file.are_references else "--column"
            raise InputError(
                f"{file.path} is a table; name its column with {option}, or rename it to read lines"
            )
    found = _read_files(files, encoding, Side.from_lines)
    require_equal_lengths((path, len(side)) for path, side, _ in found)
    return [replace(side, language=language or own) for _, side, own in found]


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
    texts, languages = _read_pairs(
        source, target, more_references, (source_lang, target_lang), encoding, columns, Side.from_lines
    )
    sides = [replace(side, language=language) for side, language in zip(texts, languages, strict=True)]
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
    return _read_pairs(source, target, more_references, (source_lang, target_lang), encoding, columns, list)


def read_photo_names(
    path: FilePath, column: Column, columns: tuple[Column, Column] | None, *, encoding: str = "utf-8"
) -> "PhotoNames":
    """The photo that a table names for each pair that `read_parallel` finds in its `columns`."""
    # Columns that are found by their languages have a header.
    if is_name(column) != (not columns or any(map(is_name, columns))):
        raise InputError("give --columns and the column of the photos alike: all by name, or all by number")
    table = _table(read_bytes(path), path, encoding, [*(columns or ()), column])
    return table.photo_names(column, table.rows)


def read_dictionary(path: FilePath, *, encoding: str = "utf-8") -> ParallelCorpus:
    """A word or a term, a tab and a translation on each line."""
    cause = "a dictionary's line has a word or term, one tab, and one translation"
    sources, targets = _split_pairs(read_lines(path, encoding), LinePairs(path, cause=cause), list)
    return ParallelCorpus(sources, targets)


def _table(data: bytes, path: FilePath, encoding: str, columns: Sequence[Column]) -> Table:
    if (format := format_of(path, data, is_table=True)) not in TABLES:
        raise InputError(f"columns are for a CSV or TSV file, and {display_name(path)} is neither")
    return parse_table(data, path, encoding, columns, format)


def _read_pairs(
    source: FilePath,
    target: FilePath | None,
    more_references: Sequence[FilePath],
    wanted: tuple[str | None, str | None],
    encoding: str,
    columns: tuple[Column, Column] | None,
    keep: Keep[Text],
) -> tuple[list[Text], list[str | None]]:
    if target is None:
        return _read_both_sides(source, *wanted, encoding, columns, keep)
    if columns:
        raise InputError("--columns is for a single CSV or TSV file, but two files were given")
    files = [_File(source, wanted[0])]
    files += [_File(path, wanted[1], True) for path in (target, *more_references)]
    found = _read_files(files, encoding, keep)
    shortest = min(len(text) for _, text, _ in found)
    texts = [_without_blank_end(text, shortest) for _, text, _ in found]
    if any(len(text) > shortest for text in texts):
        require_equal_lengths((path, len(text)) for path, text, _ in found)
    return texts, [language for _, _, language in found]


def _without_blank_end(text: Text, count: int) -> Text:
    """Only the first `count` lines, if the rest are the blank ones that editors leave."""
    if isinstance(text, Side):
        blank = text.offsets[count] == len(text.tokens)
        return replace(text, offsets=text.offsets[: count + 1]) if blank else text
    return text if any(line.strip(" \t") for line in text[count:]) else text[:count]


def _read_files(
    files: Sequence[_File], encoding: str, keep: Keep[Text]
) -> list[tuple[FilePath, Text, str | None]]:
    """Each side's path, lines and language."""
    found: list[tuple[FilePath, Text, str | None]] = []
    first: tuple[SegmentSet, FilePath] | None = None
    for path, language, are_references, column in files:
        head, blocks = peek_blocks(path)
        format = format_of(path, head)
        if column is not None:
            table = _table(b"".join(blocks), path, encoding, [column])
            found.append((path, keep(cell_lines(table, column)), language_of(path)))
        elif format == "nist":
            file = NistFile(b"".join(blocks), path, encoding)
            for own in file.references() if are_references else [file.only_set()]:
                first = first or (own, path)
                found.append((path, keep(in_order_of(*first, own, path)), language_of(path) or own.language))
        elif format in MEMORIES:
            from matrex_core.corpus.formats.memories import parse_memory

            found.append(
                (path, keep(parse_memory(b"".join(blocks), path, encoding).side(language)), language)
            )
        else:
            runs = (without_talk_tags(lines, path) for lines in lines_in(blocks, path, encoding))
            found.append((path, keep(chain.from_iterable(runs)), language_of(path)))
    return found


def _read_both_sides(
    path: FilePath,
    source_lang: str | None,
    target_lang: str | None,
    encoding: str,
    columns: tuple[Column, Column] | None,
    keep: Keep[Text],
) -> tuple[list[Text], list[str | None]]:
    (head, blocks), by_name = peek_blocks(path), any(map(is_name, columns or ()))
    format = format_of(path, head, is_table=by_name)
    if columns and format in (*MEMORIES, "nist"):
        raise InputError(f"--columns is for a CSV or TSV file, and {display_name(path)} is neither")
    numbers = (int(columns[0]), int(columns[1])) if columns and not by_name else None
    languages = languages_of_pairs(Path(path).name if not columns or numbers == (1, 2) else "")
    if format in MEMORIES:
        from matrex_core.corpus.formats.memories import parse_memory

        texts, languages = parse_memory(b"".join(blocks), path, encoding).pairs(source_lang, target_lang)
    elif format == "nist":
        texts, languages = NistFile(b"".join(blocks), path, encoding).pairs()
    elif format in TABLES and (by_name or not _NOT_CSV.match(head)):
        table = parse_table(b"".join(blocks), path, encoding, columns or (), format)
        texts, own = table_pairs(table, columns, source_lang or languages[0], target_lang or languages[1])
        languages = own if all(own) else languages
    else:
        lines = chain.from_iterable(lines_in(blocks, path, encoding))
        return _split_pairs(lines, LinePairs(path, numbers), keep), languages
    return list(map(keep, texts)), languages


def languages_of_pairs(file_name: str) -> list[str | None]:
    named = _LANGUAGE_PAIR.search(file_name)
    return [*named.groups()] if named and _NOT_LANGUAGES.isdisjoint(named.groups()) else [None, None]


def _split_pairs(lines: Iterable[str], pairs: LinePairs, keep: Keep[Text]) -> list[Text]:
    cells = keep(pairs.cells(lines))
    if pairs.quoted_by_spreadsheet:  # Only the last line settles that.
        cells = keep(map(unquoted, map(" ".join, cells) if isinstance(cells, Side) else cells))
    if isinstance(cells, Side):
        return [cells.select(np.arange(first, len(cells), 2)) for first in (0, 1)]
    return [cells[::2], cells[1::2]]
