"""Corpora from line-parallel, `source ||| target` and TSV files."""

import re
from collections.abc import Sequence
from pathlib import Path

from matrex_core.corpus.files import (
    COMPRESSED_SUFFIXES,
    FilePath,
    line_error,
    read_lines,
    require_equal_lengths,
)
from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.corpus.side import Side
from matrex_core.errors import InputError

_LANGUAGE = re.compile(r"([a-z]{2,3})([_-]([A-Z]{2}|[A-Z][a-z]{3}|cn|tw|hk|br))?")
_LANGUAGE_PAIR = re.compile(r"(?:^|[._])([a-z]{2,3})-([a-z]{2,3})(?:\.|$)")
_NOT_LANGUAGES = {
    *("txt", "tsv", "csv", "tab", "src", "tgt", "trg", "ref", "hyp", "out", "in", "tok", "raw", "dev"),
    *("tst", "val", "bpe", "spm", "lc", "tc", "seg", "tmp", "dat", "all"),
}
_BARS = re.compile(r"(?<![^ \t])\|\|\|(?![^ \t])")
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')


def language_of(path: FilePath) -> str | None:
    """The language in a file name such as train.de, train.de.gz, train.de.txt or dev.de.ref1."""
    for part in reversed(Path(path).name.split(".")[1:]):
        if f".{part}" not in COMPRESSED_SUFFIXES and part not in _NOT_LANGUAGES and _LANGUAGE.fullmatch(part):
            return part
    return None


def read_side(path: FilePath, *, language: str | None = None, encoding: str = "utf-8") -> Side:
    """Read one sentence from each line."""
    return Side.from_lines(read_lines(path, encoding), language or language_of(path))


def read_parallel(
    source: FilePath,
    target: FilePath | None = None,
    *more_references: FilePath,
    source_lang: str | None = None,
    target_lang: str | None = None,
    encoding: str = "utf-8",
    columns: tuple[int, int] | None = None,
) -> ParallelCorpus:
    """Read line-parallel files or, given one file, its `source ||| target` or tab-separated pairs.

    `columns` picks the source and target, counted from one, from a TSV file with more than two.
    """
    texts, languages = read_parallel_lines(
        source, target, *more_references, encoding=encoding, columns=columns
    )
    sides = [Side.from_lines(texts.pop(0), language) for language in languages]
    return ParallelCorpus(sides[0], sides[1], sides[2:], source_lang=source_lang, target_lang=target_lang)


def read_parallel_lines(
    source: FilePath,
    target: FilePath | None = None,
    *more_references: FilePath,
    encoding: str = "utf-8",
    columns: tuple[int, int] | None = None,
) -> tuple[list[list[str]], list[str | None]]:
    """Each side's lines with their spacing, and the language that the file names give it."""
    if target is None:
        named = _LANGUAGE_PAIR.search(Path(source).name) if columns in (None, (1, 2)) else None
        known = named and _NOT_LANGUAGES.isdisjoint(named.groups())
        return [*_read_pairs(source, encoding, columns)], [*named.groups()] if named and known else [
            None,
            None,
        ]
    if columns:
        raise InputError("--columns is for a single TSV file, but two files were given")
    paths = [source, target, *more_references]
    texts = [read_lines(path, encoding) for path in paths]
    shortest = min(map(len, texts))
    if not any(line.strip(" \t") for lines in texts for line in lines[shortest:]):
        texts = [lines[:shortest] for lines in texts]  # Editors leave blank lines at the end.
    require_equal_lengths(zip(paths, map(len, texts), strict=True))
    return texts, list(map(language_of, paths))


def read_dictionary(path: FilePath, *, encoding: str = "utf-8") -> ParallelCorpus:
    """A word or a term, a tab and a translation on each line."""
    cause = "a dictionary's line has a word or term, one tab, and one translation"
    return ParallelCorpus(*_read_pairs(path, encoding, None, cause))


def _read_pairs(
    path: FilePath, encoding: str, columns: tuple[int, int] | None, cause: str | None = None
) -> tuple[list[str], list[str]]:
    if columns and min(columns) < 1:
        raise InputError("--columns are counted from 1")
    lines = read_lines(path, encoding)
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
