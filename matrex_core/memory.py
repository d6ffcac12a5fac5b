"""How much memory training may use. It decides what goes to disk, and never changes a result."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from matrex_core.errors import InputError
from matrex_core.pages import kept_within

_SIZE = re.compile(r"([0-9]{1,15}(?:\.[0-9]+)?)\s*([KMGT])(?:i?B)?", re.IGNORECASE)
_LEAST = 1 << 20
_DEFAULT_SHARE = 0.5
_budget: ContextVar[int | None] = ContextVar("memory", default=None)


def memory_budget() -> int:
    return _budget.get() or int(_DEFAULT_SHARE * _available())


@contextmanager
def use_memory(size: str | int | None) -> Iterator[None]:
    """Run the block's work within `size`: bytes, or text such as 1.5G. None keeps the present budget."""
    token = _budget.set(_budget.get() if size is None else _in_bytes(size))
    try:
        with kept_within(memory_budget()):
            yield
    finally:
        _budget.reset(token)


def _in_bytes(size: str | int) -> int:
    if isinstance(size, str) and (given := _SIZE.fullmatch(size.strip())):
        size = int(float(given[1]) * 1024 ** (1 + "KMGT".index(given[2].upper())))
    if not isinstance(size, int) or size < _LEAST:
        raise InputError(f"the memory must be a size with its unit, such as 800M or 4G, not {size!r}")
    return size


@cache
def _available() -> int:
    """The machine's memory, or less in a control group, as in a container or under SLURM."""
    limits = [
        os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else 16 << 30
    ]
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            for own in (Path(group), *Path(group).parents) if controllers in ("", "memory") else ():
                with suppress(OSError, ValueError):
                    limits.append(int(Path(f"/sys/fs/cgroup/{controllers}/{own}/{name}").read_text()))
    return min(limits)
