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
_hot: "weakref.WeakKeyDictionary[mmap.mmap, bool]" = weakref.WeakKeyDictionary()
_lock = threading.Lock()
_settled = 0  # The resident bytes after pages were last given back.


def watch(array: Array, *, hot: bool) -> None:
    """If it is mapped, let its pages be given back. Those of a `hot` one would only come in again."""
    if (mapping := mapping_of(array)) is not None:
        with _lock:
            _hot[mapping] = hot


def is_hot(array: Array) -> bool:
    return (mapping := mapping_of(array)) is None or _hot.get(mapping, True)


def mapping_of(array: Array) -> mmap.mmap | None:
    base: object = array
    while isinstance(base, np.ndarray):
        base = base.base
    return base if isinstance(base, mmap.mmap) else None


@contextmanager
def resident(*arrays: Array) -> Iterator[None]:
    """The block reads these at random."""
    cold = [array for array in arrays if not is_hot(array)]
    for array in cold:
        watch(array, hot=True)
    try:
        yield
    finally:
        for array in cold:
            watch(array, hot=False)


def keep_within(budget: int) -> int:
    """If the process is near the budget, give back what it can read again. Return how far it may grow now."""
    global _settled
    ceiling = min(budget - budget // 4, _MOST_RESIDENT)
    if not _hot:
        return ceiling
    size = _resident_bytes()
    with _lock:
        if size > max(ceiling, _settled + _LEAST_GROWTH):
            for mapping in [own for own, hot in _hot.items() if not hot]:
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
