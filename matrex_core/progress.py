"""Notices and progress bars, both on standard error."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("matrex")
_bar_shown = threading.Lock()


def notice(message: str) -> None:
    """Tell the user something that they would not expect. Shown unless logging is set up otherwise."""
    log.warning(message)


@contextmanager
def without_bars() -> Iterator[None]:
    with _bar_shown:
        yield


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a bar. Only the outermost bar shows, and only on a terminal."""
    if not (sys.stderr and sys.stderr.isatty() and _bar_shown.acquire(blocking=False)):
        yield lambda _: None
        return
    try:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
            task = bars.add_task(escape(description), total=total)
            yield lambda amount: bars.advance(task, amount)
    finally:
        _bar_shown.release()
