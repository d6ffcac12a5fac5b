"""`matrex serve` under load, from a generator on the same cores. Every answer is held to `matrex translate`.

python benchmarks/server.py MODEL TEXT [--seconds N]

Each request is the next line of TEXT; the server caches no answers. CPU time comes from /proc: Linux only.
"""

import argparse
import asyncio
import json
import os
import re
import subprocess
import time
from itertools import cycle
from pathlib import Path
from urllib.request import urlopen

import numpy as np
from processes import MATREX, print_header, print_row

LOADS = (1, 0), (8, 0), (32, 0), (128, 0), (1, 4)  # Clients that send one line, and that send them all.


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def exchange(pair: dict, q: str | list[str], expected: str | list[str]) -> tuple[bytes, object]:
    body = json.dumps({"q": q, "source": pair["source"], "target": pair["target"]}).encode()
    head = "POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body, expected


async def client(port: int, exchanges, end: float) -> list[tuple[float, bool]]:
    """Each request's seconds, and whether its answer differs. Raw sockets leave the cores to the server."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    results = []
    while (start := time.perf_counter()) < end:
        request, expected = next(exchanges)
        writer.write(request)
        length = re.search(rb"content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))[1]
        answer = json.loads(await reader.readexactly(int(length)))
        results.append((time.perf_counter() - start, answer.get("translatedText") != expected))
    writer.close()
    return results


async def load(port: int, kinds: list, seconds: float) -> list[list[tuple[float, bool]]]:
    end = time.perf_counter() + seconds
    return await asyncio.gather(*(client(port, exchanges, end) for exchanges in kinds))


def measure(port: int, pid: int, lines: list[str], expected: list[str], seconds: float) -> None:
    with urlopen(f"http://127.0.0.1:{port}/health") as health:
        pair = json.load(health)["models"][0]
    small = cycle([exchange(pair, *both) for both in zip(lines, expected, strict=True)])
    large = cycle([exchange(pair, lines, expected)])
    print("Targets: 500 requests a second, a median under 10 ms for one client, and no different answers.")
    print_header(
        "Clients", "Requests a second", "Median ms", "99th percentile", "CPU ms a request", "Different"
    )
    for clients, heavy in LOADS:
        start, used = time.perf_counter(), cpu_seconds(pid)
        results = asyncio.run(load(port, [small] * clients + [large] * heavy, seconds))
        elapsed, used = time.perf_counter() - start, cpu_seconds(pid) - used
        waits = [1000 * wait for own in results[:clients] for wait, _ in own]
        print_row(
            f"{clients}, beside {heavy} that send {len(lines):,} lines at once" if heavy else clients,
            f"{len(waits) / (seconds if heavy else elapsed):.0f}",
            *(f"{wait:.1f}" for wait in np.percentile(waits, [50, 99])),
            "" if heavy else f"{1000 * used / len(waits):.2f}",
            sum(wrong for own in results for _, wrong in own),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("text", type=Path)
    parser.add_argument("--seconds", type=float, default=10)
    arguments = parser.parse_args()
    lines = [line for line in arguments.text.read_text("utf-8").split("\n") if line][:1000]
    translated = subprocess.check_output(
        [*MATREX, "translate", arguments.model], input="\n".join(lines), encoding="utf-8"
    )
    command = [*MATREX, "serve", arguments.model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = next(int(line.rpartition(":")[2]) for line in server.stderr if line.startswith("Serving"))
            measure(port, server.pid, lines, translated.split("\n")[:-1], arguments.seconds)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
