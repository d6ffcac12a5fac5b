"""The native aligner beside fast_align and eflomal: alignment error, and whole processes' time and memory.

python benchmarks/aligner.py DATA [--fast-align PROGRAM] [--eflomal PROGRAM]
"""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import mean, median

from aligner_scale import eflomal_command
from alignment_data import XL_WA, GoldSet, hansards, xl_wa
from processes import Cost, matrex, print_header, print_row, run

import matrex as mx

HEURISTICS = "grow-diag-final-and", "intersect"


def aligners(options, work: Path) -> dict:
    """Each gives its cost and the links to score: a peer's are those of each heuristic."""
    source, target, pairs, forward, reverse = (work / name for name in ("src", "tgt", "pairs", "fwd", "rev"))

    def merged(cost: Cost):
        return cost, [
            mx.symmetrize(mx.read_links(forward), mx.read_links(reverse), name) for name in HEURISTICS
        ]

    def ours():
        return matrex("align", source, target, "-o", forward), [mx.read_links(forward)]

    def fast_align():
        command = options.fast_align, "-i", pairs, "-d", "-o", "-v"
        with forward.open("w") as first, reverse.open("w") as second:
            cost = run(*command, stdout=first).then(run(*command, "-r", stdout=second))
        return merged(cost)

    def eflomal():
        return merged(run(*eflomal_command(options.eflomal, source, target, forward, reverse)))

    peers = {"fast_align": options.fast_align and fast_align, "eflomal, stems": options.eflomal and eflomal}
    return {"MaTrEx": ours, **{name: peer for name, peer in peers.items() if peer}}


def measure(aligner, task: GoldSet, work: Path) -> tuple[Cost, float]:
    sides = task.corpus.source.lines(), task.corpus.target.lines()
    for name, lines in zip(("src", "tgt", "pairs"), (*sides, map("{} ||| {}".format, *sides)), strict=True):
        mx.write_lines(lines, work / name)
    cost, candidates = aligner()
    return cost, min(map(task.aer, candidates))


def one_pair_microseconds(task: GoldSet, unseen: GoldSet, work: Path) -> float:
    mx.NativeAligner().fit(task.corpus).save(work / "model")
    model, times = mx.load_aligner(work / "model"), []
    for source, target in zip(unseen.corpus.source.lines(), unseen.corpus.target.lines(), strict=True):
        start = time.perf_counter()
        model.align_pair(source, target)
        times.append(time.perf_counter() - start)
    return 1e6 * median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--fast-align")
    parser.add_argument("--eflomal", help="its eflomal-align")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        chosen, small = aligners(options, work), [xl_wa(options.data, language) for language in XL_WA]
        measure(chosen["MaTrEx"], small[0], work)  # Compiles the kernels.
        print_header("XL-WA", *XL_WA, "Mean (target 18.2)", "Seconds for each")
        for name, aligner in chosen.items():
            costs, errors = zip(*(measure(aligner, task, work) for task in small), strict=True)
            print_row(
                name,
                *(f"{error:.1f}" for error in (*errors, mean(errors))),
                f"{mean(cost.seconds for cost in costs):.1f}",
            )
        large = hansards(options.data, 100_000)
        print_header(
            "Hansards", "AER (target 5.5)", "Seconds (target: a third of fast_align's)", "MB (target 1,000)"
        )
        for name, aligner in chosen.items():
            cost, error = measure(aligner, large, work)
            print_row(
                name,
                f"{error:.2f}",
                f"{cost.seconds:.1f}",
                f"{cost.megabytes:.0f}" if name == "MaTrEx" else "",
            )
        folder = options.data / "europarl/tok100k"
        unseen = GoldSet(mx.read_parallel(folder / "dev.en", folder / "dev.fr"), large.gold)
        print(f"\nOne unseen pair: {one_pair_microseconds(large, unseen, work):.0f} µs (target 1,000)")


if __name__ == "__main__":
    main()
