"""The shards of `shard_map` on a Dask cluster. Results come in order, so it never changes them."""

import pickle
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np

from matrex_core.errors import InputError, ProgramError, require_extra
from matrex_core.parallel import cluster, use_threads
from matrex_core.progress import notice
from matrex_core.spill import give_back, on_disk, whole_file

_TASK_SECONDS = 0.15  # Shards are sent in runs that take about so long, since each task costs milliseconds.
_CONNECT_SECONDS = 10


@contextmanager
def use_cluster(scheduler: Any) -> Iterator[None]:
    """Send the block's work to a Dask `Client`, or to the scheduler at an address. None changes nothing."""
    if scheduler is None:
        yield
        return
    require_extra("cluster", "distributed")
    from distributed import Client

    with ExitStack() as stack:
        client = scheduler
        if not isinstance(scheduler, Client):
            try:
                client = stack.enter_context(
                    Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
                )
            except (OSError, ValueError, TypeError) as error:
                raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from error
        if not client.nthreads():
            notice("The cluster has no workers yet; waiting for some.")
        stack.callback(cluster.reset, cluster.set(partial(_map, client)))
        yield


def _map(client: Any, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    from distributed import KilledWorker
    from distributed.client import FutureCancelledError

    from matrex_core.shipping import Parcel

    remaining = iter(items)
    if len(first := list(islice(remaining, 2))) < 2:  # One shard is done sooner here.
        yield from map(function, first)
        return
    remaining, parcel, pending, size = chain(first, remaining), Parcel(function), deque[Any](), 1
    shared, ahead, counted = on_disk(np.frombuffer(parcel.data, np.uint8)), 0, 0.0
    try:
        while True:
            if time.monotonic() > counted + 1:  # Workers come and go.
                ahead, counted = 1 + 2 * sum(client.nthreads().values()), time.monotonic()
            while len(pending) < ahead and (run := list(islice(remaining, size))):
                own = Parcel(run)
                pending.append((client.submit(_work, str(whole_file(shared)), own.data, pure=False), own))
            if not pending:
                return
            seconds, results = pending[0][0].result()
            pending.popleft()
            size = max(min(2 * size, int(_TASK_SECONDS * len(results) / max(seconds, 1e-6))), 1)
            while results:
                yield pickle.loads(results.pop(0))
            give_back()
    except (KilledWorker, FutureCancelledError) as error:
        raise ProgramError(f"the cluster lost a task for good: {error}") from error
    finally:
        for future, _ in pending:
            future.release()


def _work(function: str, items: bytes) -> tuple[float, list[bytes]]:
    from matrex_core.shipping import Parcel, unpacked

    work, start = unpacked(function), time.monotonic()
    with use_threads(1):  # Dask gives each task one.
        results = [Parcel(work(item), whole=True).data for item in pickle.loads(items)]
    give_back()
    return time.monotonic() - start, results
