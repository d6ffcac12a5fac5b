"""Train, tune and translate as whole processes, beside Moses.

    python benchmarks/phrase_based.py DATA [--moses-script SCRIPT --moses2 PROGRAM] [--tasks NAME ...]

SCRIPT takes SRC TGT DEV_SRC DEV_REF, trains and tunes Moses in the current folder, and leaves tune/moses.ini.
docs/benchmarks.md lists its steps, and the layout of DATA.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

from processes import MATREX, Cost, matrex, print_header, print_row, run

import matrex as mx

SEEDS = 1, 2, 3
MOSES_SEARCH = "-threads", 2, "-search-algorithm", 1, "-cube-pruning-pop-limit", 100


class Task(NamedTuple):
    folder: str
    source: str
    target: str
    tokenized: bool
    least_bleu: float  # Moses' best, with mgiza or with fast_align.


TASKS = {
    "multi30k": Task("multi30k/tok", "en", "de", True, 35.1),
    "multi30k-raw": Task("multi30k/raw", "en", "de", False, 34.8),
    "tatoeba": Task("tatoeba/zh-en/tok", "zh", "en", True, 33.4),
    "europarl": Task("europarl/tok100k", "en", "fr", True, 36.1),
}


class Files:
    """A task's files, uncompressed, so that both systems read the same."""

    def __init__(self, task: Task, data: Path, work: Path) -> None:
        def copy(pattern: str, name: str) -> list[Path]:
            found = sorted((data / task.folder).glob(pattern))
            copies = [work / name.format(at) for at in range(len(found))]
            for path, copied in zip(found, copies, strict=True):
                mx.write_lines(mx.read_lines(path), copied)
            return copies

        self.work, self.model = work, work / "model"
        self.train = [copy(f"train.{side}*", f"train.{side}")[0] for side in (task.source, task.target)]
        self.dev, self.test = (copy(f"{x}.{task.source}", f"{x}.{task.source}")[0] for x in ("dev", "test"))
        self.dev_refs, self.test_refs = (copy(f"{x}.{task.target}*", x + ".ref{}") for x in ("dev", "test"))
        self.output = work / f"output.{task.target}"
        self.mode = ["--tokenized"] * task.tokenized

    def bleu(self) -> float:
        command = [*MATREX, "score", self.output, *self.test_refs, *self.mode, "-m", "bleu", "--json"]
        return json.loads(subprocess.check_output(command))["bleu"]["score"]


def run_matrex(files: Files, seed: int, **options) -> Cost:
    dev = ["--dev-source", files.dev, *(word for path in files.dev_refs for word in ("--dev-ref", path))]
    training = matrex("train", *files.train, *dev, *files.mode, "--seed", seed, "-o", files.model, **options)
    return training.then(matrex("translate", files.model, files.test, "-o", files.output, **options))


def run_moses(files: Files, script: Path, moses2: Path) -> Cost:
    folder = files.work / "moses"
    folder.mkdir()
    training = run("bash", script.resolve(), *files.train, files.dev, files.work / "dev.ref", cwd=folder)
    with files.output.open("wb") as output:
        settings = folder / "tune" / "moses.ini"
        return training.then(run(moses2, "-f", settings, "-i", files.test, *MOSES_SEARCH, stdout=output))


def one_sentence(files: Files) -> float:
    line = files.work / "line"
    mx.write_lines(mx.read_lines(files.test)[:1], line)
    return median(matrex("translate", files.model, line).seconds for _ in range(5))


def measure(name: str, arguments: argparse.Namespace, work: Path) -> None:
    task = TASKS[name]
    files = Files(task, arguments.data, work)
    run_matrex(files, 0)  # Compiles whatever is not yet cached.
    costs, scores = zip(*((run_matrex(files, seed), files.bleu()) for seed in SEEDS), strict=True)
    seconds = mean(cost.seconds for cost in costs)
    peer = ["", "", "", ""]
    if arguments.moses_script and task.tokenized:
        cost = run_moses(files, arguments.moses_script, arguments.moses2)
        peer = [f"{cost.seconds:.0f}", f"{cost.megabytes:,.0f}", f"{files.bleu():.1f}"]
        peer.append(f"{cost.seconds / seconds:.1f}")
    print_row(
        name,
        f"{seconds:.1f}",
        f"{max(cost.megabytes for cost in costs):,.0f}",
        f"{mean(scores):.2f} ({min(scores):.1f} to {max(scores):.1f})",
        task.least_bleu,
        *peer,
        f"{one_sentence(files):.2f}",
    )


def start_up(data: Path, work: Path) -> None:
    files = Files(TASKS["multi30k-raw"], data, work)
    empty_cache = os.environ | {"NUMBA_CACHE_DIR": str(work / "kernels")}
    first, second = (run_matrex(files, 1, env=empty_cache).seconds for _ in range(2))
    print_header("Start-up", "Seconds", "Target")
    print_row("`matrex --help`", f"{median(matrex('--help').seconds for _ in range(9)):.2f}", "under 0.2")
    print_row("Compiling, on the first run", f"{first - second:.0f}", "under 60")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--moses-script", type=Path, metavar="SCRIPT")
    parser.add_argument("--moses2", type=Path, metavar="PROGRAM", default="moses2")
    parser.add_argument("--tasks", nargs="*", choices=TASKS, default=list(TASKS))
    arguments = parser.parse_args()
    print("Targets: 5 times Moses' speed, within 2,000 MB; raw text within 1.25 times the time of tokens;")
    print("one sentence in under 1 s.")
    peer = "Moses s", "Moses MB", "Moses BLEU", "Speed-up"
    print_header("Task", "Seconds", "MB", "BLEU", "Target BLEU", *peer, "One sentence s")
    for name in arguments.tasks:
        with tempfile.TemporaryDirectory() as work:
            measure(name, arguments, Path(work))
    with tempfile.TemporaryDirectory() as work:
        start_up(arguments.data, Path(work))


if __name__ == "__main__":
    main()
