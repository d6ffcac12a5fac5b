"""Saved models must work in a process that has trained nothing."""

import subprocess
import sys

import pytest

import matrex as mx


@pytest.mark.parametrize(
    ("training", "use"),
    [
        ("align train.es train.en --aligner packing --save model", "align train.es train.en --model model"),
        ("restore train train.es -o model", "restore apply model bare.es"),
        ("train train.es train.en --speech --no-tune -o model", "translate model bare.es"),
    ],
)
def test_a_saved_model_gives_the_same_there(cli, training, use):
    pairs = mx.phrasebook("es", "en")
    for name, lines in {
        "train.es": pairs.source.lines(),
        "train.en": pairs.target.lines(),
        "bare.es": mx.strip_text(pairs.source),
    }.items():
        mx.write_lines(lines, name)
    assert cli(*training.split()).status == 0
    there = subprocess.check_output([sys.executable, "-m", "matrex", *use.split()])
    assert there.decode() == cli(*use.split()).out
