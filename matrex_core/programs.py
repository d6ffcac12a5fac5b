"""Outside programs: finding them, and running them in a scratch folder without a shell."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from matrex_core.corpus.files import FilePath
from matrex_core.errors import ProgramError

_LOG_BYTES = 600
_SECONDS_TO_LOCK = 60


def find_program(names: Sequence[str], variable: str, place: FilePath | None = None) -> Path:
    """Look at `place`, else at the one in an environment variable, else on PATH. A place may be a folder."""
    place = place or os.environ.get(variable)
    if place and not Path(place).is_dir():
        found = shutil.which(place)
    else:
        found = next(filter(None, (shutil.which(name, path=place or None) for name in names)), None)
    if not found:
        where = f"at {place}" if place else f"on PATH; put it there, or set {variable} to where it is"
        raise ProgramError(f"cannot find {' or '.join(names)} {where}")
    return Path(found).absolute()


def _lock(folder: Path, stack: ExitStack) -> None:
    """Hold it until `stack` closes or the process ends. OSError if another does."""
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY | os.O_NOFOLLOW)
    stack.callback(os.close, descriptor)
    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _remove_if_abandoned(folder: Path) -> None:
    """A power cut, or the end of a container or a batch job, kills the janitor too."""
    with suppress(OSError), ExitStack() as stack:
        if time.time() - folder.stat().st_mtime > _SECONDS_TO_LOCK:
            _lock(folder, stack)
            shutil.rmtree(folder)


class Scratch:
    """A folder to run programs in. Arguments should name its files relatively: its path may hold spaces."""

    def __init__(self, place: FilePath | None = None) -> None:
        self._place = place

    def __enter__(self) -> Self:
        # Other machines' folders have other names, since not every shared disk passes locks on.
        prefix = f"{'.' if self._place else ''}matrex-{zlib.crc32(socket.gethostname().encode()):08x}-"
        self.folder = Path(tempfile.mkdtemp(prefix=prefix, dir=self._place)).absolute()
        self._held = ExitStack()
        with suppress(OSError, ImportError):
            _lock(self.folder, self._held)
            for other in self.folder.parent.glob(f"{prefix}*"):
                _remove_if_abandoned(other)
        self._janitor = subprocess.Popen(
            [sys.executable, "-I", "-S", Path(__file__).with_name("janitor.py"), self.folder],
            stdin=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,  # Out of reach of Ctrl-C.
        )
        return self

    def __exit__(self, *_: object) -> None:
        with self._held:
            self._janitor.communicate()

    def run(self, commands: Mapping[str, Sequence[object]]) -> None:
        """Run commands side by side, each with a log named by its key. If one fails, all are stopped."""
        environment = {"USER": "matrex", **os.environ}  # GIZA++ crashes without one.
        with ExitStack() as stack:
            running = {}
            for name, command in commands.items():
                running[name] = self._start(name, list(map(str, command)), environment)
                stack.callback(self._stop, running[name])
            while running:
                for name, process in list(running.items()):
                    try:
                        status = process.wait(0.2)
                    except subprocess.TimeoutExpired:
                        continue
                    if status:
                        how = (
                            f"was killed by signal {-status}"
                            if status < 0
                            else f"failed with status {status}"
                        )
                        raise self.error(name, f"{commands[name][0]} {how}")
                    del running[name]

    def error(self, name: str, cause: str) -> ProgramError:
        with (self.folder / f"{name}.log").open("rb") as log:
            log.seek(max(log.seek(0, os.SEEK_END) - _LOG_BYTES, 0))
            end = log.read().decode(errors="replace").strip()
        return ProgramError(f"{cause}; its log ends:\n{end}" if end else f"{cause}, and wrote no log")

    def _start(self, name: str, command: list[str], environment: dict[str, str]) -> subprocess.Popen[bytes]:
        with (self.folder / f"{name}.log").open("wb") as log:
            try:
                process = subprocess.Popen(
                    command,
                    cwd=self.folder,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                )
            except OSError as error:
                raise ProgramError(f"cannot run {command[0]}: {error.strerror}") from error
        self._tell_janitor(process)
        return process

    def _stop(self, process: subprocess.Popen[bytes]) -> None:
        process.kill()
        process.wait()
        self._tell_janitor(process)

    def _tell_janitor(self, process: subprocess.Popen[bytes]) -> None:
        assert self._janitor.stdin
        self._janitor.stdin.write(b"%d\n" % process.pid)
