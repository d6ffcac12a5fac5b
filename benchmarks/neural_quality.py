"""Train the default neural model on Multi30k within a time budget, and score it. It needs no network.

    python benchmarks/neural_quality.py MULTI30K/tok -o MODEL --minutes 5

It uses a GPU if there is one. If it is killed, the same command resumes it.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import matrex as mx
from matrex_core.metrics.scores import score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--output", metavar="MODEL", required=True)
    arguments, training_options = parser.parse_known_args()
    data = arguments.data
    command = [sys.executable, "-m", "matrex", "nmt", "train", data / "train.en.gz", data / "train.de.gz"]
    command += ["--dev-source", data / "dev.en", "--dev-ref", data / "dev.de", "--tokenized"]
    start = time.perf_counter()
    subprocess.run([*command, "-o", arguments.output, *training_options], check=True)
    print(f"The training command took {time.perf_counter() - start:.0f} s.")
    model = mx.load(arguments.output)
    for split in ("dev", "test"):
        corpus = mx.read_parallel(data / f"{split}.en", data / f"{split}.de")
        for result in score(model.translate(corpus.source), corpus.references, tokenized=True).values():
            print(split, result)


if __name__ == "__main__":
    main()
