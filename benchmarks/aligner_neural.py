"""The neural aligner on XL-WA, in the text's own case.

python benchmarks/aligner_neural.py DATA [--encoder NAME]
"""

import argparse
import time
from pathlib import Path
from statistics import mean

from alignment_data import XL_WA, xl_wa
from processes import print_header, print_row

import matrex as mx
from alignment.neural import DEFAULT_ENCODER


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    options = parser.parse_args()
    aligner, errors, pairs, seconds = mx.NeuralAligner(encoder=options.encoder), [], 0, 0.0
    for language in XL_WA:
        task = xl_wa(
            options.data, language, lambda *paths: [line for path in paths for line in mx.read_lines(path)]
        )
        model, test, start = aligner.fit(task.corpus), task.corpus.select(task.rows), time.perf_counter()
        errors.append(task.aer(model.align(test)))
        pairs, seconds = pairs + len(test), seconds + time.perf_counter() - start
    print_header(*XL_WA, "Mean (target: under 12.2)", "Pairs a second")
    print_row(*(f"{error:.1f}" for error in errors), f"{mean(errors):.2f}", f"{pairs / seconds:.0f}")


if __name__ == "__main__":
    main()
