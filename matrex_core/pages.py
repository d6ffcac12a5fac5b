"""Keeps what has been read from scratch files from piling up in the process's memory."""

import ctypes
import mmap
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from matrex_core.arrays import Array

_MOST_RESIDENT = 2 << 30  # More would save little time, since the system caches the files anyway.
_LEAST_GROWTH = 32 << 20
_FASTEST_GROWTH = 30e9  # Bytes a second.
_mappings: "weakref.WeakSet[Mapping]" = weakref.WeakSet()
_lock = threading.Lock()
_settled = 0  # The resident bytes after pages were last given back.


class Mapping(mmap.mmap):
    path: Path
    hot: bool  # Read at random, so giving its pages back would only bring them in again.


def watch(mapping: Mapping, path: Path, *, hot: bool) -> None:
    mapping.path, mapping.hot = path, hot
    with _lock:
        _mappings.add(mapping)


def mapping_of(array: Array) -> Mapping | None:
    base: object = array
    while isinstance(base, np.ndarray):
        base = base.base
    return base if isinstance(base, Mapping) else None


@contextmanager
def resident(*arrays: Array) -> Iterator[None]:
    """The block reads these at random."""
    cold = [mapping for mapping in map(mapping_of, arrays) if mapping is not None and not mapping.hot]
    for mapping in cold:
        mapping.hot = True
    try:
        yield
    finally:
        for mapping in cold:
            mapping.hot = False


def keep_within(budget: int) -> int:
    """If the process is near the budget, give back what it can read again. Return how far it may grow now."""
    global _settled
    ceiling = min(budget - budget // 4, _MOST_RESIDENT)
    if not _mappings:
        return ceiling
    size = _resident_bytes()
    with _lock:
        if size > max(ceiling, _settled + _LEAST_GROWTH):
            for mapping in [own for own in _mappings if not own.hot]:
                mapping.madvise(mmap.MADV_DONTNEED)
            with suppress(AttributeError):  # Only glibc holds on to freed memory like this.
                ctypes.CDLL(None).malloc_trim(0)
            size = _settled = _resident_bytes()
        _settled = min(_settled, size)
        return max(ceiling, _settled + _LEAST_GROWTH) - size


@contextmanager
def kept_within(budget: int) -> Iterator[None]:
    """From a thread of its own, since one look-up at random can map gigabytes."""
    done = threading.Event()

    def keep() -> None:
        while not done.wait(min(max(keep_within(budget) / _FASTEST_GROWTH, 0.003), 0.05)):
            pass

    keeper = threading.Thread(target=keep, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        done.set()
        keeper.join()


def _resident_bytes() -> int:
    try:
        return int(Path("/proc/self/statm").read_bytes().split()[1]) * mmap.PAGESIZE
    except OSError:
        return 0
