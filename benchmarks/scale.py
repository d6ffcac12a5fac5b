"""How time, memory and disk grow with the corpus, from raw text to a tuned model.

    python benchmarks/scale.py DATA/europarl [--synthetic FOLDER] [--moses-script SCRIPT [--patience N]]

FOLDER holds what recombine.py writes. Moses gets the pairs as tokens, so its time leaves tokenising out.
"""

import argparse
import json
import shutil
import tempfile
import threading
from pathlib import Path

from processes import Cost, matrex, print_header, print_row, within

import matrex as mx

SIDES = "en", "fr"


def checksums(model: Path) -> dict:
    """Every setting, and every file's size and sum."""
    return json.loads((model / "matrex-model.json").read_text())["model"]


def train(name: str, files: list[Path], data: Path, work: Path, *options: object) -> tuple[Cost, dict]:
    model, line, done = work / "model", work / "line", threading.Event()
    free = [shutil.disk_usage(work).free]

    def watch_disk() -> None:
        while not done.wait(0.5):
            free.append(shutil.disk_usage(work).free)

    threading.Thread(target=watch_disk, daemon=True).start()
    cost = matrex(
        "train", *files, "--dev-source", data / "dev.en", "--dev-ref", data / "dev.fr", "-o", model, *options
    )
    done.set()
    size, sums = sum(file.stat().st_size for file in model.rglob("*")), checksums(model)
    mx.write_lines(mx.read_lines(data / "test.en")[:1], line)
    one = min(matrex("translate", model, line).seconds for _ in range(3))
    sizes = cost.megabytes, size / 1e6, (free[0] - min(free)) / 1e6
    print_row(name, f"{cost.seconds:.0f}", *(f"{own:,.0f}" for own in sizes), f"{one:.2f}")
    shutil.rmtree(model)
    return cost, sums


def moses(script: Path, limit: float | None, files: list[Path], data: Path, work: Path) -> Cost | None:
    (folder := work / "moses").mkdir()
    tokens = []
    for at, file in enumerate([*files, *(data / f"dev.{side}" for side in SIDES)]):
        tokens.append(folder / f"{at}{file.suffix}")
        matrex("tokenize", file, "--plain", "-o", tokens[-1])
        matrex("moses", "escape", tokens[-1], "-o", escaped := folder / "escaped")
        escaped.replace(tokens[-1])
    return within(limit, "bash", script.resolve(), *tokens, cwd=folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pairs", type=int, nargs="*", default=[5_000, 50_000, 500_000])
    parser.add_argument("--memory", nargs="*", default=["1G"], help="Budgets to try on the last of those.")
    parser.add_argument("--synthetic", type=Path)
    parser.add_argument("--moses-script", type=Path)
    parser.add_argument("--patience", type=float, help="Stop Moses once it has taken N times our time.")
    options = parser.parse_args()
    print("Targets: 500,000 pairs within 4 GB, 12 times the time of 50,000 and a fifth of Moses'; with 1G,")
    print("the same model within 1.25 times that memory and twice the time; 5 million within 8 GB.")
    print_header("Pairs", "Training s", "Peak MB", "Model MB", "Peak disk MB", "One sentence s")
    with tempfile.TemporaryDirectory(dir=".") as name:
        work = Path(name).resolve()
        files = [work / f"train.{side}" for side in SIDES]
        for pairs in options.pairs:
            for file in files:
                mx.write_lines(mx.read_lines(options.data / f"{file.name}.xz")[:pairs], file)
            cost, sums = train(f"{pairs:,}", files, options.data, work)
        for budget in options.memory if options.pairs else ():
            same = train(f"With --memory {budget}", files, options.data, work, "--memory", budget)[1] == sums
            print(f"It is {'the same' if same else 'ANOTHER'} model.")
        if options.moses_script:
            limit = options.patience and options.patience * cost.seconds
            peer = moses(options.moses_script, limit, files, options.data, work)
            print(f"Moses took {peer.seconds:.0f} s." if peer else f"Moses was stopped after {limit:.0f} s.")
        if options.synthetic:
            train(
                "Synthetic", [options.synthetic / f"synthetic.{side}" for side in SIDES], options.data, work
            )


if __name__ == "__main__":
    main()
