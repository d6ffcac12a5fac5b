"""Time whole processes, start-up included. Peak memory comes from wait4, so this needs Linux."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

MATREX = [sys.executable, "-m", "matrex"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # The peak of the largest process.
    cpu_seconds: float = 0.0

    def then(self, other: "Cost") -> "Cost":
        return Cost(
            self.seconds + other.seconds,
            max(self.megabytes, other.megabytes),
            self.cpu_seconds + other.cpu_seconds,
        )


def run(*command: object, **options) -> Cost:
    """Run a command quietly. If it fails, stop with what it wrote."""
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), **{"stdout": log, "stderr": log} | options)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            log.seek(0)
            raise SystemExit(f"{command} failed:\n{log.read().decode(errors='replace')[-3000:]}")
    return Cost(seconds, usage.ru_maxrss * 1024 / 1e6, usage.ru_utime + usage.ru_stime)


def within(seconds: float | None, *command: object, **options) -> Cost | None:
    """None if it had to be stopped. `timeout` stops its child processes too."""
    if seconds is None:
        return run(*command, **options)
    start = time.perf_counter()
    try:
        return run("timeout", seconds, *command, stdin=subprocess.DEVNULL, **options)
    except SystemExit:
        if time.perf_counter() - start < seconds:
            raise
        return None


def matrex(*arguments: object, **options) -> Cost:
    return run(*MATREX, *arguments, **options)


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|---" * len(names) + "|")
