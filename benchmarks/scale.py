"""How time and memory grow with the corpus, and with the length of a line, on raw Europarl.

python benchmarks/scale.py EUROPARL
"""

import argparse
import tempfile
from pathlib import Path

from processes import matrex, print_header, print_row

import matrex as mx


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        model, line, files = work / "model", work / "line", [work / "train.en", work / "train.fr"]
        test = mx.read_lines(data / "test.en")
        mx.write_lines(test[:1], line)
        print_header("Pairs", "Training s", "Peak MB", "Model MB", "One sentence s")
        for pairs in (5_000, 50_000, 500_000):
            for file in files:
                mx.write_lines(mx.read_lines(data / f"{file.name}.xz")[:pairs], file)
            cost = matrex(
                "train", *files, "--dev-source", data / "dev.en", "--dev-ref", data / "dev.fr", "-o", model
            )
            size = sum(file.stat().st_size for file in model.rglob("*")) / 1e6
            one = min(matrex("translate", model, line).seconds for _ in range(3))
            print_row(
                f"{pairs:,}", f"{cost.seconds:.0f}", f"{cost.megabytes:,.0f}", f"{size:,.0f}", f"{one:.2f}"
            )
        print_header("Words on one line", "Translating s")
        for sentences in (20, 200, 2_000):
            mx.write_lines([text := " ".join(test[:sentences])], line)
            print_row(f"{len(text.split()):,}", f"{matrex('translate', model, line).seconds:.1f}")


if __name__ == "__main__":
    main()
