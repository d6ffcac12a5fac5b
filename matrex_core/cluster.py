"""The shards of `shard_map` on a Dask cluster. Results come in order, so it never changes them."""

import pickle
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from matrex_core.errors import InputError, ProgramError, require_extra
from matrex_core.parallel import cluster, use_threads
from matrex_core.progress import notice
from matrex_core.spill import give_back, on_disk, scratch_file, whole_file

_TASK_SECONDS = 0.15  # Shards are sent in runs that take about so long, since each task costs milliseconds.
_CONNECT_SECONDS = 10


class _Sent(NamedTuple):
    task: Any
    items: object  # It owns their files.
    shards: int
    answer: Path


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
    remaining, parcel, pending, size = chain(first, remaining), Parcel(function), deque[_Sent](), 1
    shared, ahead, counted = on_disk(np.frombuffer(parcel.data, np.uint8)), 0, 0.0
    try:
        while True:
            if time.monotonic() > counted + 1:  # Workers come and go.
                ahead, counted = 1 + 2 * sum(client.nthreads().values()), time.monotonic()
            while len(pending) < ahead and (run := list(islice(remaining, size))):
                own, answer = Parcel(run), scratch_file(".results")
                task = client.submit(_work, str(whole_file(shared)), own.data, answer, pure=False)
                pending.append(_Sent(task, own, len(run), answer))
            if not pending:
                return
            seconds, count = pending[0].task.result(), pending[0].shards
            pending[0].task.release()  # Or it would be run again if its worker died.
            size = max(min(2 * size, int(_TASK_SECONDS * count / max(seconds, 1e-6))), 1)
            with pending[0].answer.open("rb") as file:
                for _ in range(count):
                    yield pickle.load(file)
            pending.popleft().answer.unlink()
            give_back()
    except (KilledWorker, FutureCancelledError) as error:
        raise ProgramError(f"the cluster lost a task for good: {error}") from error
    finally:
        for sent in pending:
            sent.task.release()
            sent.answer.unlink(missing_ok=True)


def _work(function: str, items: bytes, answer: Path) -> float:
    """Results go back in a file too: through the scheduler, they would take longer than the work."""
    from matrex_core.shipping import unpacked, write_whole

    work, start = unpacked(function), time.monotonic()
    with use_threads(1):  # Dask gives each task one.
        write_whole(list(map(work, pickle.loads(items))), answer)
    give_back()
    return time.monotonic() - start
