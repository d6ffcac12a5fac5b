"""Who is translated when. Waiting requests share a call, and large ones never hold up small ones."""

import asyncio
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from starlette.exceptions import HTTPException

from decoder_bridge.nbest import Hypothesis
from matrex.serving.logs import quietly
from matrex.systems.translator import Translator
from matrex.terms.markup import MarkupTranslator, html_side
from matrex_core.arrays import offsets_of
from matrex_core.corpus.side import as_side
from matrex_core.parallel import shards, use_threads
from matrex_core.photos.layer import NO_PHOTO, Photos

Found = list[list[Hypothesis]]  # For each line.

# Work is counted in characters.
_LINE_COST, _PHOTO_COST, _SMALL_JOB = 5, 2_500, 1_000


@dataclass(frozen=True)
class Job:
    translator: Translator
    n: int
    lines: list[str]
    photos: Photos | None = None

    @property
    def costs(self) -> list[int]:
        costs = [(len(line) + _LINE_COST) * (self.n + 9) // 10 for line in self.lines]
        if self.photos is None:
            return costs
        is_new = self.photos.present & (np.diff(self.photos.index, prepend=NO_PHOTO) != 0)
        return (costs + _PHOTO_COST * is_new).tolist()

    def part(self, rows: range) -> "Job":
        photos = None if self.photos is None else self.photos.select(np.array(rows))
        return replace(self, lines=self.lines[rows.start : rows.stop], photos=photos)


def _translate_together(jobs: list[Job]) -> list[Found]:
    """They have one translator and one `n`."""
    translator, lines = jobs[0].translator, [line for job in jobs for line in job.lines]
    source = html_side(lines) if isinstance(translator, MarkupTranslator) else as_side(lines)
    if any(job.photos for job in jobs):
        source = source.with_photos(
            Photos.concatenate([job.photos or Photos.none(len(job.lines)) for job in jobs])
        )
    found = iter(translator.hypotheses(source, jobs[0].n))
    return [list(islice(found, len(job.lines))) for job in jobs]


class Lanes:
    """Small jobs have a worker for each thread. Large ones take turns, piece by piece, on one more."""

    def __init__(self, threads: int) -> None:
        self._small = _Lane(workers=threads, threads=1, batch_cost=4_000, most_jobs=1_000)
        self._large = _Lane(workers=1, threads=threads, batch_cost=10_000, most_jobs=32)

    async def translate(self, job: Job) -> Found:
        return await (self._small if sum(job.costs) <= _SMALL_JOB else self._large).translate(job)


class _Lane:
    """A worker takes whatever has gathered while it was busy, so a lone request never waits for company."""

    def __init__(self, workers: int, threads: int, batch_cost: int, most_jobs: int) -> None:
        self._threads, self._batch_cost, self._room = threads, batch_cost, most_jobs
        self._workers = ThreadPoolExecutor(workers)
        self._waiting: dict[Future[Found], Job] = {}
        self._lock = threading.Lock()

    async def translate(self, job: Job) -> Found:
        if not self._room:
            raise HTTPException(429, "Slow down: too many requests are waiting", {"Retry-After": "1"})
        self._room -= 1
        try:
            found = []
            for rows in shards(offsets_of(job.costs), self._batch_cost):
                future: Future[Found] = Future()
                future.set_running_or_notify_cancel()
                with self._lock:
                    self._waiting[future] = job.part(rows)
                self._workers.submit(self._work)
                found += await asyncio.wrap_future(future)
            return found
        finally:
            self._room += 1

    def _work(self) -> None:
        if batch := self._next_batch():
            with use_threads(self._threads), quietly():
                _settle(batch)

    def _next_batch(self) -> dict[Future[Found], Job]:
        """The job that has waited longest, and those that can join it."""
        batch: dict[Future[Found], Job] = {}
        cost = 0
        with self._lock:
            jobs = list(self._waiting.items())
            for future, job in jobs:
                if job.translator is jobs[0][1].translator and job.n == jobs[0][1].n:
                    cost += sum(job.costs)
                    if batch and cost > self._batch_cost:
                        break
                    batch[future] = self._waiting.pop(future)
        return batch


def _settle(batch: dict[Future[Found], Job]) -> None:
    try:
        results = _translate_together(list(batch.values()))
    except Exception as error:
        for future, job in batch.items():  # Only the job that is at fault should fail.
            if len(batch) > 1:
                _settle({future: job})
            else:
                future.set_exception(error)
    else:
        for future, found in zip(batch, results, strict=True):
            future.set_result(found)
