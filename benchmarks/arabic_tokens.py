"""BLEU with each way of cutting Arabic, from 8,000 Tatoeba pairs.

python benchmarks/arabic_tokens.py DATA
"""

import argparse
from pathlib import Path

import numpy as np
from processes import print_header, print_row
from tatoeba import cells, read_parts, tuned

import matrex as mx


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    names = "Words", "Clitics", "3,000 subwords", "The same in English too"
    print_header("8,000 pairs", *names)
    for source, target, side, other in (("ar", "en", "source", "target"), ("en", "ar", "target", "source")):
        train, dev, test = read_parts(data, "ar-en", source, target)
        tokenizers = mx.RuleTokenizer(), mx.ArabicTokenizer(), mx.SubwordTokenizer(3_000)
        choices = [{f"{side}_tokenizer": own} for own in tokenizers]
        choices.append({**choices[-1], f"{other}_tokenizer": mx.SubwordTokenizer(3_000)})
        outputs = {
            name: [
                own.translate(test.source) for own in tuned(train.select(np.arange(8_000)), dev, **options)
            ]
            for name, options in zip(names, choices, strict=True)
        }
        print_row(f"{source}-{target}", *cells(outputs, test.references))


if __name__ == "__main__":
    main()
