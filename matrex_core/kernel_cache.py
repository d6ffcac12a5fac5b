"""Kernels' machine code on disk, in place of Numba's cache.

That one needs a writable folder even to be read, fails on a full disk, and after a failed write its index
can point at older code. Here a file's name says all that its content depends on, so there is no index.
"""

import hashlib
import inspect
import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, compiler, serialize

from matrex_core.progress import notice
from matrex_core.replacing import replacing

_CRC_BYTES = 4


class KernelCache(caching.NullCache):
    def __init__(self, function: Callable[..., Any], fingerprint: str) -> None:
        """`fingerprint` stands for all the source that the function is compiled from."""
        self._function = function
        name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}.{sys.implementation.cache_tag}"
        self._family = name + "-checked" * bool(numba.config.BOUNDSCHECK) + "."
        self._version = f"{self._family}{_digest(fingerprint, numba.__version__)}."

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        name = self._file_name(signature, target_context.codegen())
        for folder in self._folders():
            with suppress(OSError):
                content = (folder / name).read_bytes()
                if (code := content[_CRC_BYTES:]) and content[:_CRC_BYTES] == _crc(code):
                    return compiler.CompileResult._rebuild(target_context, *pickle.loads(code))
        _tell_once("Compiling kernels for this machine. It happens once and takes under a minute.")
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # It holds addresses of this process.
            return
        code = serialize.dumps(compiled._reduce())
        for folder in self._folders():
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                with replacing(folder / self._file_name(signature, compiled.codegen)) as file:
                    file.write(_crc(code) + code)
                for other in folder.glob(f"{self._family}*.kernel"):
                    if not other.name.startswith(self._version):
                        other.unlink(missing_ok=True)
                return
        _tell_once("Cannot store the kernels, so each run compiles them; set NUMBA_CACHE_DIR to a folder.")

    def _file_name(self, signature: Any, codegen: Any) -> str:
        enclosed = [cell.cell_contents for cell in self._function.__closure__ or ()]
        place = self._function.__code__.co_firstlineno
        return f"{self._version}{_digest(signature, codegen.magic_tuple(), place, enclosed)}.kernel"

    def _folders(self) -> list[Path]:
        chosen = [caching.UserProvidedCacheLocator]
        usual = [caching.InTreeCacheLocator, caching.UserWideCacheLocator]
        return [
            Path(locator(self._function, inspect.getfile(self._function)).get_cache_path())
            for locator in (chosen if numba.config.CACHE_DIR else usual)
        ]


def _digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


def _crc(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CRC_BYTES)


@cache
def _tell_once(message: str) -> None:
    notice(message)
