"""Arrays that move to scratch files when they grow large, and are mapped back.

The files are .npy, so a model takes them over by a hard link. Each goes when its last array does.
"""

import atexit
import io
import mmap
import os
import secrets
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from matrex_core.arrays import Array
from matrex_core.errors import InputError
from matrex_core.memory import memory_budget
from matrex_core.pages import keep_within, mapping_of, watch

_STRETCH_BYTES = 32 << 20
_place: ContextVar[Path | None] = ContextVar("scratch", default=None)
_lock = threading.Lock()
_folders: dict[str | Path | None, Path] = {}


class Mapping(mmap.mmap):
    path: Path  # Of its scratch file.


@contextmanager
def use_scratch(folder: str | os.PathLike[str] | None) -> Iterator[None]:
    """Keep the block's scratch files under `folder`, unless MATREX_SCRATCH names another."""
    token = _place.set(Path(folder).absolute() if folder else _place.get())
    try:
        yield
    finally:
        _place.reset(token)


def scratch_file(suffix: str) -> Path:
    place = os.environ.get("MATREX_SCRATCH") or _place.get() or _default_place()
    with _lock:
        if place not in _folders or not _folders[place].is_dir():  # It may have gone with an output folder.
            _folders[place] = _scratch_folder(place)
        folder = _folders[place]
    return folder / f"{secrets.token_hex(8)}{suffix}"


def _default_place() -> str | None:
    """/tmp often lives in memory."""
    return "/var/tmp" if "TMPDIR" not in os.environ and os.access("/var/tmp", os.W_OK) else None


def _scratch_folder(place: str | Path | None) -> Path:
    from matrex_core.programs import Scratch

    with writing_scratch(place or "the temporary folder"):
        scratch = Scratch(place).__enter__()  # Its janitor also cleans up after a kill.
    atexit.register(scratch.__exit__)
    return scratch.folder


@contextmanager
def writing_scratch(place: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot write scratch files in {place}: {error.strerror}; set MATREX_SCRATCH to another folder"
        ) from error


class Column:
    """An array that is built piece by piece. It stays in memory up to `limit` bytes."""

    def __init__(self, dtype: DTypeLike, limit: int | None = None) -> None:
        self._empty = np.empty(0, dtype)
        self._limit = _most_in_memory() if limit is None else limit
        self._pieces: list[Array] = []
        self._held = self._rows = 0
        self._path: Path | None = None

    def __len__(self) -> int:
        return self._rows

    def append(self, piece: Array) -> None:
        """The piece must not change afterwards."""
        piece = np.ascontiguousarray(piece, self._empty.dtype)
        self._rows, self._held = self._rows + len(piece), self._held + piece.nbytes
        # A view would keep all of its base alive.
        self._pieces.append(piece if piece.base is None or self._held > self._limit else _joined([piece]))
        if self._held > self._limit:
            self._flush()

    def finish(self, *, hot: bool = False) -> Array:
        """The whole array. Nothing can be appended afterwards."""
        if self._path is None:
            pieces, self._pieces = self._pieces, []
            return pieces[0] if len(pieces) == 1 else _joined([self._empty, *pieces])
        self._flush()
        header, shape = _header(self._empty, self._rows), (self._rows, *self._empty.shape[1:])
        with writing_scratch(self._path.parent), self._path.open("r+b") as file:
            file.write(header)
            mapping = Mapping(file.fileno(), 0)
        self._cleanup.detach()
        weakref.finalize(mapping, self._path.unlink, missing_ok=True)
        mapping.path, array = self._path, np.ndarray(shape, self._empty.dtype, mapping, len(header))
        watch(array, hot=hot)
        return array

    def _flush(self) -> None:
        """Written, not mapped, so that a full disk is an error and no crash."""
        if self._path is None:
            self._path, self._pieces = (
                scratch_file(".npy"),
                [np.frombuffer(_header(self._empty, 0), np.uint8), *self._pieces],
            )
            self._cleanup = weakref.finalize(self, self._path.unlink, missing_ok=True)
        with writing_scratch(self._path.parent), self._path.open("ab") as file:
            for piece in self._pieces:
                file.write(piece.reshape(-1).view(np.uint8).data)
        self._pieces, self._held = [], 0


def _header(like: Array, rows: int) -> bytes:
    """As if it had been saved from memory. NumPy leaves room in it for any number of rows."""
    fields, file = np.lib.format.header_data_from_array_1_0(like[:0]), io.BytesIO()
    np.lib.format.write_array_header_1_0(file, fields | {"shape": (rows, *like.shape[1:])})
    return file.getvalue()


def _joined(pieces: list[Array]) -> Array:
    """As bytes: NumPy would copy records field by field."""
    flat = np.concatenate([piece.reshape(-1).view(np.uint8) for piece in pieces])
    return flat.view(pieces[0].dtype).reshape(-1, *pieces[0].shape[1:])


def append_each(columns: Iterable[Column], pieces: Iterable[Any]) -> None:
    for column, piece in zip(columns, pieces, strict=True):
        column.append(piece)


def column_of(pieces: Iterable[Array], dtype: DTypeLike, *, hot: bool = False) -> Array:
    column = Column(dtype)
    for piece in pieces:
        column.append(piece)
    return column.finish(hot=hot)


def spilled(array: Array) -> Array:
    """The same values, on disk if there are many."""
    return array if array.nbytes <= _most_in_memory() or mapping_of(array) is not None else on_disk(array)


def on_disk(array: Array) -> Array:
    column = Column((array.dtype, array.shape[1:]), limit=-1)
    column.append(array)
    return column.finish()


def _most_in_memory() -> int:
    return min(memory_budget() // 128, 32 << 20)


def whole_file(array: Array) -> Path | None:
    """The scratch file that holds just this array."""
    mapping = array.base
    whole = isinstance(mapping, Mapping) and array.nbytes + len(_header(array, len(array))) == len(mapping)
    return mapping.path if whole and isinstance(mapping, Mapping) and mapping.path.exists() else None


def take_ascending(array: Array, rows: Array) -> Array:
    """`array[rows]`, a stretch at a time: the system maps much more around each row than the row."""
    step = _STRETCH_BYTES // array.strides[0] if len(array) else 1
    taken = np.empty((len(rows), *array.shape[1:]), array.dtype)
    for start, end in pairwise([0, *rows.searchsorted(np.arange(step, len(array), step)), len(rows)]):
        array.take(rows[start:end], axis=0, out=taken[start:end])
        give_back()
    return taken


def give_back() -> None:
    """Near the budget, drop the pages that have been read from scratch files."""
    keep_within(memory_budget())
