"""Input in batches of lines. A pipe's batch is whatever is ready, so a program can talk line by line."""

import codecs
import select
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from matrex_core.corpus.documents import Document, read_document
from matrex_core.corpus.files import (
    STANDARD_STREAM,
    FilePath,
    decode,
    lines_in,
    open_input,
    open_output,
    put_lines,
)
from matrex_core.corpus.formats.detection import FORMATS, format_of
from matrex_core.corpus.utterances import parse_utterances
from matrex_core.errors import require_choice

_BATCH_BYTES = 1 << 20
_BULK_BYTES, _REFILL_SECONDS = 4096, 0.01  # A writer that has sent this much gets time to send more.
_XML_HEAD_BYTES = 1 << 14
LINE_BY_LINE = "lines", "kaldi"


def read_batches(path: FilePath, *, encoding: str = "utf-8") -> Iterator[list[str]]:
    """The lines of `read_lines`, in lists of about a megabyte at most. It waits only for a whole line."""
    return Stream(path).batches(encoding)


def is_stored(path: FilePath) -> bool:
    """Whether it can be read again."""
    return str(path) != STANDARD_STREAM and Path(path).is_file()


@contextmanager
def batch_writer(path: FilePath) -> Iterator[Callable[[Iterable[str]], None]]:
    """`write_lines` in steps. A pipe's reader has each at once."""
    with open_output(path) as file:

        def write(lines: Iterable[str]) -> None:
            put_lines(lines, file)
            file.flush()

        yield write


class Stream:
    """A file that is opened once, whose `head` tells its format."""

    def __init__(self, path: FilePath) -> None:
        self.path, chunks = path, _ready_chunks(path)
        self.head = next(chunks, b"")
        while _tells_too_little(self.head) and (chunk := next(chunks, b"")):
            self.head += chunk
        self.chunks = chain([self.head], chunks)

    def batches(self, encoding: str) -> Iterator[list[str]]:
        """There is always at least one."""
        if not (wide := _wide_encoding(encoding, self.head)):
            return lines_in(_whole_lines(self.chunks, b"\n"), self.path, encoding)
        return lines_in(self._as_utf8(wide), self.path, "utf-8")

    def _as_utf8(self, encoding: str) -> Iterator[bytes]:
        line = 1
        for block in _whole_lines(self.chunks, "\n".encode(encoding)):
            text = decode(block, self.path, encoding, line)
            yield text.encode()
            line += text.count("\n")


def document_batches(
    path: FilePath, format: str | None = None, *, encoding: str = "utf-8", **options: Any
) -> Iterator[Document]:
    """`read_document`: plain and Kaldi lines in batches, and any other format whole."""
    if format:
        require_choice("format", format, FORMATS)
    stream = Stream(path)
    for_table = options.get("column") or options.get("output_column") or options.get("image_column")
    if not for_table and (own := format or format_of(path, stream.head)) in LINE_BY_LINE:
        return (parse_utterances(lines, path, own) for lines in stream.batches(encoding))
    return iter([read_document(path, format, encoding=encoding, content=b"".join(stream.chunks), **options)])


def _ready_chunks(path: FilePath) -> Iterator[bytes]:
    """A stored file is always ready, so its batches do not depend on timing."""
    file: Any
    with open_input(path) as file:
        pieces, size = [], 0
        while piece := file.read1(_BATCH_BYTES - size):
            pieces.append(piece)
            size += len(piece)
            if size >= _BATCH_BYTES or not _has_more(file, _REFILL_SECONDS * (size >= _BULK_BYTES)):
                yield b"".join(pieces)
                pieces, size = [], 0
        if pieces:
            yield b"".join(pieces)


def _has_more(file: BinaryIO, seconds: float) -> bool:
    try:
        return bool(select.select([file], [], [], seconds)[0])
    except (OSError, ValueError):  # Windows asks only sockets.
        return False


def _tells_too_little(head: bytes) -> bool:
    """No line is whole yet, or XML has yet to show its outermost tag."""
    return len(head) < _XML_HEAD_BYTES and (b"\n" not in head or b"<?xml" in head[:16].replace(b"\0", b""))


def _whole_lines(chunks: Iterable[bytes], newline: bytes) -> Iterator[bytes]:
    rest, empty, width = bytearray(), True, len(newline)
    for chunk in chunks:
        searched = max(len(rest) - width, 0)
        rest += chunk
        at = rest.rfind(newline, searched)
        while at > 0 and at % width:  # Those bytes belong to two characters.
            at = rest.rfind(newline, searched, at + width - 1)
        if at >= 0:
            yield bytes(rest[: at + width])
            rest, empty = rest[at + width :], False
    if rest or empty:
        yield bytes(rest)


def _wide_encoding(encoding: str, head: bytes) -> str | None:
    """UTF-16 or UTF-32 with its byte order, which only the first batch shows."""
    try:
        name = codecs.lookup(encoding).name
    except LookupError:
        return None
    if name in ("utf-16", "utf-32"):
        return name + ("-be" if head.startswith("\ufeff".encode(f"{name}-be")) else "-le")
    return name if name.startswith(("utf-16", "utf-32")) else None
