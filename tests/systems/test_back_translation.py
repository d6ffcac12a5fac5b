import numpy as np
import pytest

import matrex as mx
from matrex.systems import training


@pytest.fixture(scope="module")
def book():
    return mx.phrasebook("en", "es")


@pytest.fixture(scope="module")
def reverse(book):
    return mx.train(book.reversed(), tuning=None)


def test_every_line_keeps_its_place_and_its_real_text(reverse):
    text = ["¿Dónde está el museo?", "", "No encuentro mi pasaporte."]
    pairs = mx.back_translate(reverse, text)
    assert (pairs.source.language, pairs.target.language, pairs.target.lines()) == ("en", "es", text)
    assert pairs.source.lines()[:2] == ["Where is the museum?", ""]


def test_synthetic_pairs_are_learned_but_never_tuned_on(book, reverse, monkeypatch):
    held, hold_out = [], training.hold_out
    monkeypatch.setattr(training, "hold_out", lambda *given: held.append(hold_out(*given)) or held[0])
    synthetic = mx.ParallelCorpus(
        [f"w{at} zebra" for at in range(900)], [f"w{at} cebra" for at in range(900)]
    )
    assert mx.train(book, synthetic=synthetic).translate(["w7 zebra"])[0].lower() == "w7 cebra"
    assert held[0].any() and np.flatnonzero(held[0]).max() < len(book)


def test_synthetic_phrases_only_fill_gaps():
    real = mx.ParallelCorpus(["a b", "a", "b"], ["x y", "x", "y"])
    synthetic = mx.ParallelCorpus(["a", "c", "a c"] * 9, ["wrong", "z", "x z"] * 9)
    decoder = mx.train(real, synthetic=synthetic, tokenized=True, tuning=None).decoder
    found = {
        source: [" ".join(each.target) for each in decoder.table.lookup(source)]
        for source in ("a", "c", "a c")
    }
    assert found == {"a": ["x"], "c": ["z"], "a c": ["x z"]}
    assert [lm.knows(["z"])[0] for lm in decoder.lms.values()] == [False, True]


def test_the_wrong_direction_is_refused(book, reverse):
    with pytest.raises(mx.InputError, match="other way round"):
        mx.back_translate(reverse, book.source)
    with pytest.raises(mx.InputError, match="give the source first"):
        mx.train(book, synthetic=book.reversed())


def test_the_commands(cli, book, reverse):
    reverse.save("reverse")
    for name, side in {"train.en": book.source, "train.es": book.target}.items():
        mx.write_lines(side.lines()[:50], name)
    mx.write_lines(book.target.lines()[50:80], "mono.es")
    assert cli("back-translate", "reverse", "mono.es", "-o", "mono.en").status == 0
    trained = cli("train", "train.en", "train.es", "--synthetic", "mono.en", "mono.es", "-o", "model")
    assert "sentence pairs  80" in trained.err
