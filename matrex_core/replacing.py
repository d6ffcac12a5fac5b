"""Replace a file whole or not at all, and leave nothing behind even after a kill."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_DESCRIPTORS = Path("/proc/self/fd")


@contextmanager
def replacing(final: Path) -> Iterator[BinaryIO]:
    """A file that takes the place and the permissions of `final` if the block succeeds."""
    with ExitStack() as stack:
        if (nameless := _nameless_file(final.parent)) is None:
            from matrex_core.programs import Scratch

            whole = stack.enter_context(Scratch(final.parent)).folder / "output"
            with whole.open("wb") as file:
                yield file
            _keep_mode(final, whole)
        else:
            stack.callback(os.close, nameless)
            with os.fdopen(nameless, "wb", closefd=False) as file:
                yield file
            _keep_mode(final, nameless)
            whole = final.with_name(f".matrex-{secrets.token_hex(8)}")
            stack.callback(whole.unlink, missing_ok=True)
            # Python follows the link only if it is also given a descriptor.
            os.link(_DESCRIPTORS / str(nameless), whole, src_dir_fd=nameless)
        whole.replace(final)


def _keep_mode(final: Path, new: Path | int) -> None:
    with suppress(FileNotFoundError):
        os.chmod(new, stat.S_IMODE(final.stat().st_mode))  # noqa: PTH101  # Paths take no descriptors.


def _nameless_file(folder: Path) -> int | None:
    """None where the system has no such thing, as on NFS."""
    try:
        return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666) if _DESCRIPTORS.is_dir() else None
    except (AttributeError, OSError):
        return None
