"""The finished stages of a training run, kept beside its model so that a killed run can resume."""

import shutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from matrex_core.errors import ModelError
from matrex_core.pages import watch
from matrex_core.progress import log
from matrex_core.storage import Bundle, save_bundle
from matrex_core.stored import bundle_for, load_value

Result = TypeVar("Result")
WORTH_KEEPING = 3.0  # Seconds. A quicker stage is simply run again.
_LOCK = ".matrex-stages"
_current: ContextVar["_Stages | None"] = ContextVar("stages", default=None)


def stage(name: str, work: Callable[[], Result]) -> Result:
    stages = _current.get()
    if stages is None or not name:
        return work()
    with suppress(ModelError):
        value = load_value(stages.folder / name)
        watch_pages(bundle_for(value))
        log.info(f"Resuming with the {name} of an unfinished run.")
        return value
    started, value = time.monotonic(), work()
    if time.monotonic() - started >= WORTH_KEEPING:
        with suppress(ModelError):
            stages.keep(name, bundle_for(value))
    return value


def watch_pages(bundle: Bundle) -> None:
    """Keep a loaded model within the memory budget, as a new one is. Language models are read at random."""
    for array in bundle.arrays.values():
        watch(array, hot=bundle.kind.endswith("language-model"))
    for part in bundle.parts.values():
        watch_pages(part)


def forget_stages(prefix: str) -> None:
    if stages := _current.get():
        stages.writer.submit(lambda: list(map(shutil.rmtree, stages.folder.glob(f"{prefix}*"))))


@contextmanager
def resumable(model: str, identity: str | None) -> Iterator[None]:
    """Within the block, `stage` keeps its results. `identity` is a digest of all that they depend on."""
    home = Path(f"{Path(model).resolve()}.stages")
    if identity is None or (home.exists() and not (home / _LOCK).exists()):  # That folder is not ours.
        yield
        return
    stages = _Stages(home / identity)
    token = _current.set(stages)
    try:
        yield
    finally:
        _current.reset(token)
        stages.writer.shutdown()
        stages.lock.release(force=True)
    if home.exists():
        with suppress(Timeout, OSError), stages.lock:
            shutil.rmtree(home)


class _Stages:
    def __init__(self, folder: Path) -> None:
        self.folder, self.writer = folder, ThreadPoolExecutor(1)
        self.lock = FileLock(folder.parent / _LOCK, blocking=False, thread_local=False)

    def keep(self, name: str, bundle: Bundle) -> None:
        """Beside the next stage. If it fails, as when another run has the lock, only resuming is lost."""

        def write() -> None:
            self.lock.acquire()
            for other in self.folder.parent.iterdir():
                if other.is_dir() and other != self.folder:
                    shutil.rmtree(other)
            save_bundle(bundle, self.folder / name)

        self.writer.submit(write)
