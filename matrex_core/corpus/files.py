"""The one place where text is read from and written to files and standard streams."""

import codecs
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from xopen import xopen

from matrex_core.corpus.input_limits import within_limits
from matrex_core.errors import InputError
from matrex_core.replacing import replacing

FilePath = str | os.PathLike[str]
STANDARD_STREAM = "-"
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
_BLOCK_BYTES = 1 << 22
_TEXT_BLOCK_BYTES = 1 << 18
_BARE_RETURNS = "it seems to end its lines with CR alone; save it with LF or CRLF"


def display_name(path: FilePath) -> str:
    return "standard input" if str(path) == STANDARD_STREAM else str(path)


def suffix_of(path: FilePath) -> str:
    """The last suffix but for that of compression, in small letters."""
    suffixes = [suffix for suffix in Path(str(path).lower()).suffixes if suffix not in COMPRESSED_SUFFIXES]
    return suffixes[-1] if suffixes else ""


def line_error(path: FilePath, line: int, cause: str) -> InputError:
    """An error about a line, counted from one."""
    return InputError(f"{display_name(path)}, line {line}: {cause}")


def read_lines(path: FilePath, encoding: str = "utf-8") -> list[str]:
    """Read a file, compressed or not. Only LF ends a line; a CR before it and a BOM are dropped."""
    return decode_lines(read_bytes(path), path, encoding)


def decode_lines(data: bytes, path: FilePath, encoding: str, first_line: int = 1) -> list[str]:
    # Files joined with `cat` keep their BOMs, at the start of later lines.
    text = decode(data, path, encoding, first_line).removeprefix("\ufeff").replace("\n\ufeff", "\n")
    lines = text.split("\n")
    if len(lines) == first_line == 1 and text.count("\r") > 1:
        raise line_error(path, 1, _BARE_RETURNS)
    if not lines[-1]:
        lines.pop()
    return [line.rstrip("\r") for line in lines] if "\r" in text else lines


def lines_in(blocks: Iterable[bytes], path: FilePath, encoding: str) -> Iterator[list[str]]:
    """`decode_lines` for each block of `peek_blocks`."""
    line = 1
    for block in blocks if _can_be_cut(encoding) else [b"".join(blocks)]:
        yield (lines := decode_lines(block, path, encoding, line))
        line += len(lines)


def _can_be_cut(encoding: str) -> bool:
    """Whether decoding can start afresh after each LF byte, as it cannot in UTF-16."""
    try:
        return b"\n".decode(encoding) == "\n" and not codecs.lookup(encoding).name.startswith("iso2022")
    except (LookupError, UnicodeError):
        return False


def require_equal_lengths(files: Iterable[tuple[FilePath, int]]) -> None:
    (first, expected), *others = files
    for path, lines in others:
        if lines != expected:
            raise InputError(
                f"{display_name(first)} has {expected:,} lines but {display_name(path)} has {lines:,}; "
                "they must match line by line"
            )


def check_output(output: FilePath, inputs: Iterable[FilePath | None] = ()) -> None:
    """Refuse an output file that cannot be made, or that is one of the inputs. Call it before long work."""
    if str(output) == STANDARD_STREAM:
        return
    path = Path(output)
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    for given in map(Path, filter(None, inputs)):
        if (
            path.is_file()
            and given.exists()
            and (path.samefile(given) or given.resolve() in path.resolve().parents)
        ):
            raise InputError(f"will not overwrite {path}: it is an input")


def write_lines(lines: Iterable[str], path: FilePath = STANDARD_STREAM) -> None:
    """Write UTF-8 lines, compressed if the name says so. A file is replaced whole or not at all."""
    with open_output(path) as file:
        put_lines(lines, file)


def put_lines(lines: Iterable[str], file: BinaryIO) -> None:
    remaining = iter(lines)
    while batch := list(islice(remaining, 1000)):
        file.write("\n".join([*batch, ""]).encode())


@contextmanager
def open_output(path: FilePath) -> Iterator[BinaryIO]:
    if str(path) == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    check_output(path)
    if Path(path).exists() and not Path(path).is_file():  # A pipe or a device is not ours to replace.
        with Path(path).open("wb") as stream:
            yield stream
        return
    final = Path(path).resolve()
    compression: Any = final.suffix[1:] if final.suffix in COMPRESSED_SUFFIXES else None
    try:
        with replacing(final) as plain, xopen(plain, "wb", threads=0, format=compression) as file:
            yield file
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


def read_bytes(path: FilePath) -> bytes:
    with open_input(path) as file:
        return file.read()


def read_blocks(path: FilePath) -> Iterator[tuple[int, bytes]]:
    """A large file as runs of whole lines, each with the number of its first line and a last newline."""
    line = 1
    for block in _blocks(path, _BLOCK_BYTES):
        block = block.removeprefix(codecs.BOM_UTF8) if line == 1 else block
        if b"\n" not in block and block.count(b"\r") > 1:
            raise line_error(path, line, _BARE_RETURNS)
        yield line, block if block.endswith(b"\n") else block + b"\n"
        line += block.count(b"\n")


def peek_blocks(path: FilePath) -> tuple[bytes, Iterator[bytes]]:
    """How a file begins, and all its bytes in runs of whole lines. It is opened once, so it may be a pipe."""
    blocks = _blocks(path, _TEXT_BLOCK_BYTES)
    head = next(blocks, b"")
    return head, chain([head], blocks)


def _blocks(path: FilePath, size: int) -> Iterator[bytes]:
    with open_input(path) as file:
        while block := file.read(size) + file.readline():
            yield block


@contextmanager
def open_input(path: FilePath) -> Iterator[BinaryIO]:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected a file name, not a {type(path).__name__}")
    try:
        with xopen(os.fspath(path), "rb", threads=0) as file:
            yield within_limits(file, display_name(path))
    except OSError as error:
        raise InputError(f"cannot read {display_name(path)}: {error.strerror or error}") from error
    except Exception as error:  # Each decompressor has error classes of its own.
        if isinstance(error, MemoryError | InputError):
            raise
        raise InputError(f"cannot read {display_name(path)}: it is cut short or damaged ({error})") from error


def decode(
    data: bytes, path: FilePath, encoding: str, first_line: int = 1, option: str | None = "--encoding"
) -> str:
    """`option` is where the encoding came from. It is None if the file declares it."""
    remedy = (
        f"name the file's encoding with {option} (in Python, encoding=)"
        if option
        else "save the file in the encoding that it declares"
    )
    try:
        text = data.decode(encoding)
    except LookupError as error:
        raise InputError(
            f"{option or display_name(path)}: there is no text encoding called {encoding!r}"
        ) from error
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + first_line
        cause = f"byte 0x{data[error.start]:02X} is not valid {encoding.upper()}; {remedy}"
        raise line_error(path, line, cause) from error
    if (at := text.find("\0")) >= 0:
        cause = f"a NUL character, as in UTF-16 or a file that is not text; {remedy}"
        raise line_error(path, text.count("\n", 0, at) + first_line, cause)
    return text
