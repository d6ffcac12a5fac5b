"""Refuse endless lines and compressed bombs while reading, before they fill memory."""

import io
import os
import re
from collections.abc import Callable
from typing import Any, BinaryIO, cast

import numpy as np

from matrex_core.errors import InputError

MOST_LINE_BYTES = 10_000_000
MOST_EXPANSION, _BYTES_TO_TELL = 200, 64_000_000  # Text expands 3 to 10 times.
_BLOCK_BYTES = 1 << 20  # Under the limit, so only lines that cross blocks need measuring.
# Such a document may well be one line. Matched without NULs, for UTF-16.
_MARKUP = re.compile(rb"[\s\xef\xbb\xbf\xfe\xff]*<(?:\?xml|!doctype|html|tmx|xliff)", re.IGNORECASE)


def within_limits(file: BinaryIO, name: str) -> BinaryIO:
    """The same stream, which still gives what a pipe holds without waiting for more."""
    return cast(BinaryIO, io.BufferedReader(_Limited(file, name), _BLOCK_BYTES))


class _Limited(io.RawIOBase):
    def __init__(self, file: Any, name: str) -> None:
        self._file, self._name = file, name
        self._total = self._lines = self._line_bytes = 0
        self._is_markup, self._ahead = False, io.BytesIO()

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._file.fileno()

    def readinto(self, buffer: Any) -> int:
        if size := self._ahead.readinto(buffer):
            return size
        taken, blocks = self._taken(), [self._next(self._file.read1, min(len(buffer), _BLOCK_BYTES))]
        # See how far these bytes of the file expand, before the caller spends time on what they hold.
        while blocks[-1] and (0 < taken == self._taken() or self._expands_too_much(_BLOCK_BYTES)):
            blocks.append(self._next(self._file.read))
        self._ahead = io.BytesIO(b"".join(blocks))
        return self._ahead.readinto(buffer)

    def readall(self) -> bytes:
        whole = io.BytesIO()
        whole.write(self._ahead.read())
        while block := self._next(self._file.read):
            whole.write(block)
        return whole.getvalue()

    def _next(self, read: Callable[[int], bytes], size: int = _BLOCK_BYTES) -> bytes:
        block = read(size)
        if not self._total:
            self._is_markup = bool(_MARKUP.match(block[:200].replace(b"\0", b"")))
        first, last = block.find(b"\n"), block.rfind(b"\n")
        self._line_bytes += len(block) if first < 0 else first
        if self._line_bytes > MOST_LINE_BYTES and not self._is_markup:
            cause = f"it is over {MOST_LINE_BYTES // 10**6} MB long; split it, and end lines with LF or CRLF"
            raise InputError(f"{self._name}, line {self._lines + 1}: {cause}")
        if last >= 0:
            self._line_bytes = len(block) - last - 1
            self._lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        self._total += len(block)
        if self._expands_too_much(_BYTES_TO_TELL):
            raise InputError(
                f"{self._name} expands to over {MOST_EXPANSION} times its size; "
                "if that is right, decompress it first"
            )
        return block

    def _expands_too_much(self, least: int) -> bool:
        return self._total > least and 0 < MOST_EXPANSION * self._taken() < self._total

    def _taken(self) -> int:
        """Bytes of the file on disk. A pipe does not tell."""
        try:
            return os.lseek(self.fileno(), 0, os.SEEK_CUR)
        except OSError:
            return 0
