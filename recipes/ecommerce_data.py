"""What ecommerce.toml needs of its data, beyond reading it."""

from pathlib import Path

import numpy as np

import matrex as mx


def descriptions(text: Path, names: Path, pictured: mx.ParallelCorpus) -> mx.Side:
    """Multi30k's free descriptions go round and round its list of photos. Keep those whose photo we have."""
    side, photos = mx.read_side(text), pictured.source.photos
    line_of = {photos[line].content.name: line for line in range(len(photos))}
    lines = np.resize([line_of.get(name, -1) for name in mx.read_lines(names)], len(side))
    return side.select(lines >= 0).with_photos(photos.select(lines[lines >= 0]))


def first(pairs: mx.ParallelCorpus, count: int) -> mx.ParallelCorpus:
    """Translating all of IKEA's dev paragraphs at every checkpoint would take longer than training."""
    return pairs.select(np.arange(count))
