"""Sentence pairs in batches."""

import os
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from matrex_core.corpus.documents import Column
from matrex_core.corpus.files import STANDARD_STREAM, FilePath, open_output, require_equal_lengths
from matrex_core.corpus.formats.detection import UTTERANCES, format_of
from matrex_core.corpus.formats.line_pairs import LinePairs, unquoted
from matrex_core.corpus.formats.nist import without_talk_tags
from matrex_core.corpus.formats.table import is_name
from matrex_core.corpus.readers import language_of, languages_of_pairs, read_parallel_lines
from matrex_core.corpus.streams import Stream, is_stored, read_batches
from matrex_core.errors import InputError

Texts = list[list[str]]  # The lines of each side.


def pair_batches(
    source: FilePath,
    target: FilePath | None = None,
    *,
    encoding: str = "utf-8",
    columns: tuple[Column, Column] | None = None,
    **languages: Any,
) -> Iterator[tuple[Texts, list[str | None]]]:
    """`read_parallel_lines`: plain lines in one batch or more, and any other format whole."""
    if str(source) == str(target) == STANDARD_STREAM:
        raise InputError("only one side can come from standard input; or give it `source ||| target` lines")
    streams = [Stream(path) for path in (source, target) if path is not None]
    plain = all(format_of(stream.path, stream.head) in UTTERANCES for stream in streams)
    if plain and target is not None and not columns:
        own = [language_of(source), language_of(target)]
        yield from ((texts, own) for texts in _side_by_side(streams, encoding))
    elif plain and target is None and not any(map(is_name, columns or ())):
        numbers = (int(columns[0]), int(columns[1])) if columns else None
        own = languages_of_pairs(Path(source).name if numbers in (None, (1, 2)) else "")
        yield from ((texts, own) for texts in _split(streams[0], numbers, encoding))
    else:
        with TemporaryDirectory() as first, TemporaryDirectory() as second:
            paths = map(_readable_again, streams, (first, second))
            whole = read_parallel_lines(*paths, encoding=encoding, columns=columns, **languages)
        yield whole


def _side_by_side(streams: list[Stream], encoding: str) -> Iterator[Texts]:
    readers, waiting, done = [stream.batches(encoding) for stream in streams], [list[str](), list[str]()], 0
    while (lines := next(readers[side := int(bool(waiting[0]))], None)) is not None:
        waiting[side] = without_talk_tags(lines, streams[side].path)
        if count := min(map(len, waiting)):
            yield [own[:count] for own in waiting]
            waiting, done = [own[count:] for own in waiting], done + count
    lengths, blank = [done, done], True  # Editors leave blank lines at the end.
    for lines in chain([waiting[1 - side]], readers[1 - side]):
        lengths[1 - side] += len(lines)
        blank = blank and not any(line.strip(" \t") for line in lines)
    if not blank:
        require_equal_lengths(zip((stream.path for stream in streams), lengths, strict=True))
    if not done:
        yield [[], []]


def _split(stream: Stream, columns: tuple[int, int] | None, encoding: str) -> Iterator[Texts]:
    @cache
    def judge() -> LinePairs:
        """Whether a spreadsheet has quoted the cells depends on them all. A pipe has only those so far."""
        if not is_stored(stream.path):
            return pairs
        whole = LinePairs(stream.path, columns)
        deque(whole.cells(chain.from_iterable(read_batches(stream.path, encoding=encoding))), maxlen=0)
        return whole

    pairs, waiting = LinePairs(stream.path, columns), deque[str]()
    remaining = pairs.cells(iter(waiting.popleft, None))
    for lines in stream.batches(encoding):
        waiting += lines
        cells = list(islice(remaining, 2 * len(lines)))
        if any('"' in line and "\t" in line for line in lines) and judge().quoted_by_spreadsheet:
            cells = list(map(unquoted, cells))
        yield [cells[::2], cells[1::2]]


@dataclass(frozen=True)
class _Copy(os.PathLike[str]):
    """What a pipe held, which errors call by the pipe's name."""

    place: Path
    name: str

    def __fspath__(self) -> str:
        return str(self.place)

    def __str__(self) -> str:
        return self.name


def _readable_again(stream: Stream, folder: str) -> FilePath:
    if is_stored(stream.path):
        return stream.path
    place = Path(folder, Path(stream.path).name)
    with open_output(place) as file:
        file.writelines(stream.chunks)
    return _Copy(place, str(stream.path))
