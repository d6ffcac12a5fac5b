"""Map over fixed shards on threads. Results come in order, so the thread count never changes them."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar, copy_context
from itertools import chain, islice, pairwise
from typing import Any, TypeVar

import numpy as np

from matrex_core.arrays import Array
from matrex_core.errors import require_range
from matrex_core.memory import memory_budget
from matrex_core.spill import give_back

Item = TypeVar("Item")
Result = TypeVar("Result")

_threads: ContextVar[int | None] = ContextVar("threads", default=None)
cluster: ContextVar[Callable[..., Iterator[Any]] | None] = ContextVar("cluster", default=None)  # Its map.


def thread_count() -> int:
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _threads.get() or available or 1


@contextmanager
def use_threads(count: int | None) -> Iterator[None]:
    """Run the block's work on `count` threads. None changes nothing; the default is every core."""
    if count is not None:
        require_range("threads", count, 1)
    token = _threads.set(count or _threads.get())
    try:
        yield
    finally:
        _threads.reset(token)


def threads_within_memory(bytes_each: int) -> AbstractContextManager[None]:
    """Use no more threads than fit in half the budget."""
    return use_threads(min(thread_count(), max(memory_budget() // 2 // bytes_each, 1)))


def shards(cumulative_cost: Array, shard_cost: int) -> list[range]:
    """Cut items into runs of about `shard_cost`. Item i costs cumulative_cost[i + 1] - cumulative_cost[i]."""
    marks = np.arange(cumulative_cost[0], cumulative_cost[-1], shard_cost, dtype=cumulative_cost.dtype)[1:]
    cuts = sorted({0, *np.searchsorted(cumulative_cost, marks).tolist(), len(cumulative_cost) - 1})
    return [range(start, end) for start, end in pairwise(cuts)]


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`. Workers stay only a little ahead of the consumer, which bounds memory."""
    for result in _on_threads(function, items):
        yield result
        del result
        give_back()


def shard_map(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`parallel_map` for a function whose only effect is its result, so that it can run on a cluster."""
    return (cluster.get() or parallel_map)(function, items)


def _on_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    remaining = iter(items)
    first = list(islice(remaining, thread_count()))
    items, workers = chain(first, remaining), len(first)
    if workers <= 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(copy_context().run, function, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def parallel_each(function: Callable[[Item], object], items: Iterable[Item]) -> None:
    """For shards that fill their own part of a shared array."""
    deque(parallel_map(function, items), maxlen=0)
