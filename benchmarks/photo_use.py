"""Are the photos really used? With nouns and colours masked in the source, only they can supply those words.

    python benchmarks/photo_use.py DATA/multi30k-images PHOTOS TAGS [--preset NAME] [--epochs N]

TAGS is a CoNLL-U file of the tokenised train.en, dev.en and test.en, one after another.
"""

import argparse
import logging
from pathlib import Path

import numpy as np
from processes import print_header, print_row

import matrex as mx

COLOURS = "black white grey gray red orange yellow green blue purple pink brown tan beige gold golden silver"
SHUFFLES = 5


def masked(trees: mx.Dependencies) -> mx.Side:
    return mx.Side.from_lines(
        (
            " ".join(
                "noun" if tag in ("NOUN", "PROPN") else "colour" if word.lower() in COLOURS.split() else word
                for word, tag in zip(words, tags, strict=True)
            )
            for words, tags in zip(trees.words, trees.tags, strict=True)
        ),
        "en",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("photos")
    parser.add_argument("tags")
    parser.add_argument("--preset", default="gru-laptop")
    parser.add_argument("--epochs", type=float, default=16)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--part", default="test", choices=["dev", "test"])
    parser.add_argument("-o", "--output", help="Where to keep the model.")
    parser.add_argument("--model", help="Test one that was kept, and train none.")
    options = parser.parse_args()
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    logging.getLogger("matrex").setLevel(logging.INFO)
    source, parts, done = masked(mx.read_trees(options.tags)), {}, 0
    for name in ("train", "dev", "test"):
        target = mx.read_side(options.data / f"{name}.de")
        pairs = mx.ParallelCorpus(source.select(done + np.arange(len(target))), target)
        parts[name] = pairs.with_photos(mx.read_photos(options.photos, options.data / f"{name}.images"))
        done += len(target)
    with mx.use_threads(options.threads):
        model = (
            mx.load(options.model)
            if options.model
            else mx.train_neural(
                parts["train"],
                parts["dev"],
                preset=options.preset,
                epochs=options.epochs,
                save_to=options.output,
            )
        )
        test, random = parts[options.part], np.random.default_rng(1)
        right = test.source.photos
        conditions = {
            "Right photos": [right],
            "Shuffled": [right.select(random.permutation(len(right))) for _ in range(SHUFFLES)],
            "None": [mx.Photos.none(len(right))],
        }
        outputs = {
            name: [model.translate(test.source, photos=photos) for photos in runs]
            for name, runs in conditions.items()
        }
    print_header("Photos", "BLEU", "p", "chrF", "p", "TER", "p")
    for name, found in mx.compare(outputs, test.references).items():
        cells = ((f"{one.score:.1f}", "" if one.p is None else f"{one.p:.4f}") for one in found.values())
        print_row(name, *(cell for pair in cells for cell in pair))


if __name__ == "__main__":
    main()
