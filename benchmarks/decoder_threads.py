"""Translation on two threads against one, loading aside. The two take turns, and each one's best time counts.

python benchmarks/decoder_threads.py MODEL TEXT
"""

import argparse
import time

from processes import print_header, print_row

import matrex as mx

POP_LIMITS = 100, 400, 1000
REPEATS = 3


def seconds(translator: mx.Translator, lines: list[str], threads: int) -> float:
    start = time.perf_counter()
    translator.translate(lines, threads=threads)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("text")
    arguments = parser.parse_args()
    model, lines = mx.load(arguments.model), mx.read_lines(arguments.text)
    print("Target: 1.8.")
    print_header("Pop limit", "Two threads against one")
    for pop_limit in POP_LIMITS:
        translator = model.with_search(pop_limit=pop_limit)
        turns = [[seconds(translator, lines, threads) for threads in (1, 2)] for _ in range(REPEATS)]
        one, two = map(min, zip(*turns, strict=True))
        print_row(pop_limit, f"{one / two:.2f}")


if __name__ == "__main__":
    main()
