"""The server's log, which never holds what a user sent."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from matrex_core.progress import log

_quiet = ContextVar("quiet", default=False)
log.addFilter(lambda _: not _quiet.get())
logging.getLogger("python_multipart").addHandler(logging.NullHandler())  # It would quote a broken form.


@contextmanager
def quietly() -> Iterator[None]:
    """Drop the block's notices, which may quote the text that is being translated."""
    token = _quiet.set(True)
    try:
        yield
    finally:
        _quiet.reset(token)


def log_failure(error: Exception) -> None:
    """Where it happened, without its message or causes."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("A request failed with %s at\n%s", type(error).__name__, frames.rstrip())
