"""Pickles for workers that share our storage: large arrays travel as the names of files."""

import io
import mmap
import pickle
import secrets
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

import cloudpickle
import numpy as np
from numba.extending import is_jitted

from matrex_core.arrays import Array
from matrex_core.errors import InputError
from matrex_core.pages import is_hot, watch
from matrex_core.spill import Mapping, on_disk, writing_scratch

_LARGE = 1 << 20


class Parcel:
    """It must be kept for as long as workers need `data`, since it owns the files that this names."""

    def __init__(self, value: object) -> None:
        file = io.BytesIO()
        self._arrays: list[Array] = []
        _Packer(file, self._arrays).dump(value)
        self.data = file.getvalue()


def write_whole(values: list[Any], path: Path) -> None:
    """Pickles that name no files, and so outlast their worker. Two workers may be writing the same ones."""
    # Not `replacing`: on NFS, that would start a janitor for every task.
    partial = path.with_suffix(f".{secrets.token_hex(8)}")
    with writing_scratch(path.parent):
        with partial.open("wb") as file:
            for value in values:
                _Packer(file, None).dump(value)
        partial.replace(path)


class _Packer(cloudpickle.Pickler):
    def __init__(self, file: BinaryIO, kept: list[Array] | None) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._kept = kept

    def reducer_override(self, value: Any) -> Any:
        if is_jitted(value):
            return _kernel, (value.__module__, value.__name__)  # By value, it would be compiled again.
        if type(value) is not np.ndarray or value.dtype.hasobject:
            return super().reducer_override(value)
        if self._kept is None or value.nbytes < _LARGE:
            return _from_bytes, (
                bytearray(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data),
                value.dtype,
                value.shape,
            )
        self._kept.append(value := value if _file_of(value) else on_disk(value))
        layout = value.shape, value.dtype, value.strides
        return _mapped, (*_file_of(value), layout, is_hot(value))


def _file_of(array: Array) -> tuple[str, int] | tuple[()]:
    """The file that it is mapped from, and where in that it starts."""
    base: Any = array
    while isinstance(base, np.ndarray) and not (
        isinstance(base, np.memmap) and isinstance(base.base, mmap.mmap)
    ):
        base = base.base
    if isinstance(base, Mapping):
        return str(base.path), array.ctypes.data - np.frombuffer(base, np.uint8).ctypes.data
    if isinstance(base, np.memmap) and Path(str(base.filename)).exists():
        return str(base.filename), base.offset + array.ctypes.data - base.ctypes.data
    return ()


def _kernel(module: str, name: str) -> Any:
    return getattr(import_module(module), name)


def _from_bytes(content: bytearray, dtype: np.dtype, shape: tuple[int, ...]) -> Array:
    return np.ndarray(shape, dtype, content)


def _mapped(path: str, offset: int, layout: Any, hot: bool) -> Array:
    shape, dtype, strides = layout
    with _opened(path) as file:
        mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    watch(array := np.ndarray(shape, dtype, mapping, offset, strides), hot=hot)
    return array


@lru_cache(maxsize=2)
def unpacked(path: str) -> Any:
    """What a file holds. A worker opens it once for all its shards."""
    with _opened(path) as file:
        return pickle.loads(np.load(file).tobytes())


def _opened(path: str) -> io.BufferedReader:
    try:
        return Path(path).open("rb")
    except OSError as error:
        raise InputError(
            f"a worker cannot read {path}: {error.strerror}; "
            "keep models, and the folder MATREX_SCRATCH, on storage that all workers share"
        ) from error
