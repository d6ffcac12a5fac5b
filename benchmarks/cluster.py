"""Two Dask workers against two threads, also with a worker killed midway; and what they send.

python benchmarks/cluster.py DATA/europarl/tok100k
"""

import argparse
import os
import signal
import tempfile
import threading
from pathlib import Path

import numpy as np
import psutil
from distributed import Client, LocalCluster
from processes import matrex, print_header, print_row
from scale import checksums


def loopback_bytes() -> int:
    return int(Path("/sys/class/net/lo/statistics/rx_bytes").read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    local = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with local, Client(local) as client, tempfile.TemporaryDirectory(dir=".") as work:
        model, cluster = Path(work, "model"), ["--cluster", local.scheduler_address]
        files = [next(data.glob(f"train.{side}*")) for side in ("en", "fr")]
        command = [
            "train",
            *files,
            "--dev-source",
            data / "dev.en",
            "--dev-ref",
            data / "dev.fr",
            "--tokenized",
        ]

        def spent() -> np.ndarray:
            """The workers' CPU seconds and the bytes that they wrote to files, and the bytes on sockets."""
            own = client.run(lambda: (sum(os.times()[:2]), psutil.Process().io_counters().write_chars))
            return np.append(np.sum(list(own.values()), axis=0), loopback_bytes())

        threads, sums = matrex(*command, "-o", model, "--threads", 2), checksums(model)
        print("Target: the same model, in at most 1.3 times the time.")
        print_header(
            "Run",
            "Seconds",
            "Ratio",
            "Same bytes",
            "Own CPU s",
            "Workers' CPU s",
            "Their files MB",
            "Sockets MB",
        )
        print_row("Two threads", f"{threads.seconds:.1f}", "", "", f"{threads.cpu_seconds:.1f}", "", "", "")
        for name, kill in {"Two workers": False, "One killed midway": True}.items():
            victim = next(iter(client.run(os.getpid).values()))
            if kill:
                threading.Timer(threads.seconds / 2, os.kill, [victim, signal.SIGKILL]).start()
            before = spent()
            cost = matrex(*command, "-o", model, *cluster)
            seconds, *sizes = spent() - before
            print_row(
                name,
                f"{cost.seconds:.1f}",
                f"{cost.seconds / threads.seconds:.2f}",
                checksums(model) == sums,
                f"{cost.cpu_seconds:.1f}",
                *([""] * 3 if kill else [f"{seconds:.1f}", *(f"{size / 1e6:,.0f}" for size in sizes)]),
            )


if __name__ == "__main__":
    main()
