"""Arabic clitic segmentation against the PUD treebank. Its first 300 sentences served for development.

python benchmarks/arabic_segmentation.py DATA
"""

import argparse
from itertools import accumulate
from pathlib import Path

from processes import print_header, print_row

import matrex as mx

DEVELOPMENT = 300


def treebank_words(data: Path) -> list[list[list[str]]]:
    """Each sentence's written Arabic words, each as the treebank's tokens."""
    sentences, joined = [[]], False
    for line in mx.read_lines(data / "pud/ar.conllu.gz"):
        cells = line.split("\t")
        if not line:
            sentences.append([])
        elif len(cells) == 10:
            arabic = all("\u0621" <= letter <= "\u0652" for letter in cells[1])
            if arabic and joined and sentences[-1]:
                sentences[-1][-1].append(cells[1])
            elif arabic:
                sentences[-1].append([cells[1]])
            joined = arabic and "SpaceAfter=No" in cells[9]
    return sentences


def agreement(tokenizer, words: list[list[str]]) -> tuple[float, float, float]:
    """In percent: words cut exactly right, and the precision and recall of cuts."""
    cuts = [
        [set(accumulate(map(len, pieces[:-1]))) for pieces in (tokenizer.split("".join(word)), word)]
        for word in words
    ]
    shared = sum(len(ours & theirs) for ours, theirs in cuts)
    found, wanted = (max(sum(len(pair[side]) for pair in cuts), 1) for side in (0, 1))
    return (
        100 * sum(ours == theirs for ours, theirs in cuts) / len(cuts),
        100 * shared / found,
        100 * shared / wanted,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    sentences = treebank_words(data)
    own = [" ".join(map("".join, sentence)) for sentence in sentences]
    more = [line for name in ("tatoeba", "news") for line in mx.read_lines(data / name / "ar-en/train.ar.gz")]
    tokenizers = {
        "No segmentation": mx.RuleTokenizer("ar"),
        "Learnt from PUD's own 1,000 lines": mx.ArabicTokenizer().learn(mx.Side.from_lines(own)),
        "From Tatoeba and the news, which has those too": mx.ArabicTokenizer().learn(
            mx.Side.from_lines(more)
        ),
    }
    test = [word for sentence in sentences[DEVELOPMENT:] for word in sentence]
    print_header("Segmenter", "Words right", "Precision of cuts", "Recall")
    for name, tokenizer in tokenizers.items():
        print_row(name, *(f"{value:.1f}" for value in agreement(tokenizer, test)))


if __name__ == "__main__":
    main()
