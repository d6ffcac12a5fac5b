"""What every command does with notices and with a user's mistakes, and how it ends."""

import gc
import logging
import os
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

import typer

from matrex_core.errors import MatrexError


def guarded(command: Callable[[], int | None]) -> int:
    """Run a command and return its exit status."""
    log = logging.getLogger("matrex")
    log.setLevel(logging.INFO)
    log.handlers = [_StandardError()]
    try:
        return command() or 0
    except typer.TyperException as error:
        return _fail(error.format_message())
    except MatrexError as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("out of memory")
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more on leaving.
        return 1
    except OSError as error:
        return _fail(
            f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror or error)
        )


def leave(status: int) -> NoReturn:
    gc.freeze()  # Or Python would search all of Numba's and PyTorch's objects for cycles as it exits.
    sys.exit(status)


def _fail(message: str) -> int:
    print("matrex: error:", " ".join(message.splitlines()), file=sys.stderr)
    return 2


class _StandardError(logging.Handler):
    """Looks the stream up each time, because a progress bar replaces it while it shows."""

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)
