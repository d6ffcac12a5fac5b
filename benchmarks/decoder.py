"""Search speed against model score, beside Moses2 on the same model.

    python benchmarks/decoder.py DATA --moses-bin FOLDER --work FOLDER [--plot FILE]

It trains a model without word classes and exports it. Moses2 gets that binarised, and MaTrEx imports it.
Times cover table look-up, search and text, but not loading. Models stay in the work folder for the next run.
"""

import argparse
import re
import time
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from phrase_based import TASKS, Files
from processes import matrex, print_header, print_row, run

import matrex as mx

MOSES_POP_LIMITS = 100, 400, 1000
POP_LIMITS = 30, 50, 60, 70, 100, 175, 225, 300, 350, 400, 450, 700
REPEATS = 2


class Point(NamedTuple):
    pop_limit: int
    seconds: float
    score: float


def prepare(files: Files, programs: Path) -> None:
    work, export = files.work, files.work / "export"
    dev = "--dev-source", files.dev, "--dev-ref", files.dev_refs[0]
    matrex("train", *files.train, *dev, "--tokenized", "--classes", 0, "-o", work / "trained")
    matrex("moses", "export", work / "trained", "-o", export)
    cost = matrex("moses", "import", export / "moses.ini", "-o", files.model)
    print(f"\nImporting took {cost.seconds:.1f} s and {cost.megabytes:,.0f} MB.")
    tables = (mx.read_lines(export / name) for name in ("phrase-table.gz", "reordering-table.gz"))
    merged = (f"{pair} {{{{LexRO {ways.split(' ||| ')[2]}}}}}" for pair, ways in zip(*tables, strict=True))
    mx.write_lines(merged, work / "table")
    flags = "--num-scores 4 --num-lex-scores 6 --log-prob --input-pt table --output-dir probing"
    run(programs / "CreateProbingPT", *flags.split(), cwd=work)
    run(programs / "build_binary", export / "lm.arpa", work / "lm.bin")
    ini = (export / "moses.ini").read_text().replace("PhraseDictionaryMemory", "ProbingPT")
    for file, binary in {
        "phrase-table": "path=probing",
        "reordering-table": "property-index=0",
        "lm": "path=lm.bin",
    }.items():
        ini = re.sub(rf"path=\S*/{file}\.\w+", binary, ini)
    (work / "moses2.ini").write_text(ini)


def time_moses2(work: Path, programs: Path, pop_limit: int) -> Point:
    command = programs / "moses2", "-f", "moses2.ini", "-cube-pruning-pop-limit", pop_limit
    loading, whole = (
        min(run(*command, "-threads", 1, "-i", file, cwd=work).seconds for _ in range(REPEATS))
        for file in ("nothing", "input")
    )
    run(*command, "-threads", 2, "-i", "input", "-n-best-list", "best", 1, cwd=work)
    best = mx.read_nbest(work / "best").top(1)  # Moses2 lists one more than it is asked for.
    return Point(pop_limit, whole - loading, mean(best.scores))


def time_matrex(model: mx.PhraseBasedTranslator, lines: list[str], pop_limit: int) -> Point:
    translator, times = model.with_search(pop_limit=pop_limit), []
    for _ in range(REPEATS):
        start = time.perf_counter()
        translator.translate(lines, threads=1)
        times.append(time.perf_counter() - start)
    return Point(pop_limit, min(times), mean(translator.nbest(lines, 1).scores))


def measure(name: str, data: Path, programs: Path, work: Path) -> dict[str, list[Point]]:
    work.mkdir(parents=True, exist_ok=True)
    files = Files(TASKS[name], data, work)
    if not (work / "moses2.ini").exists():
        prepare(files, programs)
    lines = mx.read_lines(files.dev) + mx.read_lines(files.test)
    mx.write_lines(lines, work / "input")
    mx.write_lines([], work / "nothing")
    theirs = [time_moses2(work, programs, limit) for limit in MOSES_POP_LIMITS]
    model = mx.load(files.model)
    ours = [time_matrex(model, lines, limit) for limit in POP_LIMITS]
    columns = "pop limit", "Lines/s", "Mean score"
    print_header(f"{name}: Moses2", *columns[1:], f"MaTrEx {columns[0]}", *columns[1:], "Speed-up")
    for peer in theirs:
        own = next((point for point in ours if point.score >= peer.score), ours[-1])
        cells = [(x.pop_limit, f"{len(lines) / x.seconds:,.0f}", f"{x.score:.4f}") for x in (peer, own)]
        print_row(*cells[0], *cells[1], f"{peer.seconds / own.seconds:.1f}")
    return {"Moses2": theirs, "MaTrEx": ours}


def plot(results: dict[str, dict[str, list[Point]]], path: Path) -> None:
    from matplotlib import rcParams, ticker
    from matplotlib.figure import Figure

    rcParams["svg.fonttype"] = "none"
    figure = Figure(figsize=(9, 3.5), layout="constrained")
    for at, (name, curves) in enumerate(results.items(), 1):
        labels = {"title": name, "xlabel": "Seconds, one thread", "ylabel": "Mean model score"}
        axes = figure.add_subplot(1, len(results), at, xscale="log", **labels)
        for label, points in curves.items():
            axes.plot([x.seconds for x in points], [x.score for x in points], marker=".", label=label)
        axes.xaxis.set(major_locator=ticker.LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}")
        axes.xaxis.set_minor_formatter(ticker.NullFormatter())
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--moses-bin", type=Path, metavar="FOLDER", required=True)
    parser.add_argument("--work", type=Path, metavar="FOLDER", required=True)
    parser.add_argument("--tasks", nargs="*", choices=TASKS, default=["multi30k", "europarl"])
    parser.add_argument("--plot", type=Path, metavar="FILE")
    given = parser.parse_args()
    print("Target: 4 times Moses2's speed at an equal or better score.")
    programs, work = given.moses_bin.resolve(), given.work.resolve()
    results = {name: measure(name, given.data, programs, work / name) for name in given.tasks}
    if given.plot:
        plot(results, given.plot)


if __name__ == "__main__":
    main()
