"""Time every command, as a whole process, and the calls behind it, on a small and a ten times larger input.

    python benchmarks/sweep.py DATA [--only REGEX] [--cpu]

Models learn from news and translate product listings; trees are PUD's and photos Multi30k's. A call has its
input in memory and its kernels loaded. The translator, and `train`'s dev set, are the same at both sizes.
Neural models have learnt for one epoch, so their lines run long.
"""

import argparse
import gc
import inspect
import itertools
import json
import logging
import os
import re
import resource
import shlex
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path

from processes import MATREX, matrex, print_header, print_row, run
from sweep_inputs import Inputs
from sweep_jobs import JOBS, LEFT_OUT, Job

_outputs = itertools.count()


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def kernels() -> set[Path]:
    return set(Path(__file__).parents[1].glob("[!.]*/**/*.kernel"))


def forget_results() -> None:
    """Such as the scores of lines. Caches without a bound hold what is loaded once, and stay."""
    kind = type(lru_cache(int))
    for cache in [one for one in gc.get_objects() if type(one) is kind]:
        if cache.cache_parameters()["maxsize"]:
            cache.cache_clear()


def serve(arguments: list[str], lines: list[str]) -> None:
    """Start a server, and ask it for one line at a time."""
    with subprocess.Popen([*MATREX, *arguments], stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(line for line in server.stderr if "http://" in line).split()[-1]
            post = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
            for line in lines:
                body = json.dumps({"q": line, "source": "en", "target": "de"}).encode()
                headers = {"Content-Type": "application/json"}
                post(urllib.request.Request(f"{address}/translate", body, headers)).close()
        finally:
            server.terminate()


def command_of(job: Job, inputs: Inputs) -> Callable[[], object]:
    inputs.out = inputs.folder / f"out{next(_outputs)}"
    arguments = shlex.split(job.command.format_map(inputs))
    if arguments[0] == "serve":
        return partial(serve, arguments, inputs.text.lines())
    if arguments[0] == "matrex-moses":
        return partial(run, Path(sys.executable).with_name(arguments[0]), *arguments[1:])
    return partial(matrex, *arguments)


def call_of(job: Job, inputs: Inputs) -> Callable[[], object]:
    inputs.out = inputs.folder / f"out{next(_outputs)}"
    return partial(job.call, *(getattr(inputs, name) for name in inspect.signature(job.call).parameters))


def measure(job: Job, sizes: list[Inputs], clock: Callable[[], float]) -> list[list[float]]:
    """The command's seconds and the call's, at each size."""

    def seconds(work: Callable[[], object]) -> float:
        os.environ["MATREX_CACHE"] = str(sizes[0].folder / f"cache{next(_outputs)}")  # No photo is stored.
        forget_results()
        start = clock()
        work()
        return clock() - start

    def command_seconds(inputs: Inputs) -> float:
        """A run that had to compile does not count."""
        command, before = command_of(job, inputs), kernels()
        taken = seconds(command)
        return taken if kernels() == before else seconds(command_of(job, inputs))

    calls = [seconds(call_of(job, inputs)) for inputs in (sizes[0], *sizes) if job.call]
    return [[command_seconds(inputs) for inputs in sizes if job.command], calls[1:]]  # The first warms up.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default="", help="the rows whose names match this")
    parser.add_argument("--cpu", action="store_true", help="CPU time, which suits a busy machine")
    options = parser.parse_args()
    logging.getLogger("matrex").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"MATREX_CACHE": f"{folder}/cache", "MATREX_DEVICE": "cpu"}
        small = Inputs(options.data.resolve(), Path(folder, "small"), 1)
        sizes = [small, Inputs(small.data, Path(folder, "large"), 10, small)]
        print_header("Work", "Larger input", "Command, s", "× 10", "Call, s", "× 10", "Rate of the call, /s")
        for job in (job for job in JOBS if re.search(options.only, job.name)):
            clock = cpu_seconds if options.cpu else time.perf_counter
            both = measure(job, sizes if job.count else sizes[:1], clock)
            cells = [cell for times in both for cell in [*(f"{x:.2f}" for x in times), "", ""][:2]]
            size = f"{10 * job.count:,} {job.unit}" if job.count else ""
            rate = f"{10 * job.count / (both[1] or both[0])[-1]:,.0f}" if job.count else ""
            print_row(re.sub("^[^,]+", r"`\g<0>`", job.name), size, *cells, rate)
    print(f"\nWhere there is no call, the rate is the command's.\n{LEFT_OUT}")


if __name__ == "__main__":
    main()
