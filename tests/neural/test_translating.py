import logging
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import matrex as mx
from matrex.neural.coding import Coder
from matrex.neural.segments import segments
from matrex.neural.subwords import END, SOURCE, TARGET, Subwords
from matrex_core.storage import save_bundle

CODES = ["45x60cm", "2XL", "AB-1234/x", "3.5", "火车", "🙂", "naïve", "a▁b", "<s>", "|||", "g" * 5000]


def test_it_learns_the_toy_language(model, toy):
    dev = toy[1]
    assert np.mean(np.array(model.translate(dev.source)) == dev.target.lines()) > 0.9


def test_empty_lines_stay_empty(model):
    assert model.translate([]) == []
    assert model.translate(["", " \t"]) == ["", ""]
    assert model.translate(["", "the dog sees the cat .", ""]) == ["", "der hund der kater sieht .", ""]


@pytest.mark.parametrize("code", CODES, ids=lambda code: ascii(code[:9]))
def test_codes_and_unseen_characters_come_through(model, code):
    for ranked in model.nbest([code, f"the {code} dog sees the {code} cat ."], 4):
        assert {hypothesis.tokens.count(code) for hypothesis in ranked} in ({1}, {2})


def test_a_code_goes_where_it_belongs(model):
    assert model.translate(["the dog sees the 2XL cat ."]) == ["der hund der 2XL kater sieht ."]


def test_a_line_may_hold_more_codes_than_there_are_placeholders(model):
    codes = [f"SKU{number}" for number in range(50)]
    tokens = model.translate([" ".join(codes)])[0].split()
    assert sorted(token for token in tokens if "SKU" in token) == sorted(codes)


def test_a_raw_model_returns_finished_text_with_its_codes(train_toy, toy, tmp_path):
    sides = (
        [line.capitalize().replace(" .", ".") for line in side.lines()]
        for side in (toy[0].source, toy[0].target)
    )
    corpus = mx.ParallelCorpus(*sides, source_lang="en", target_lang="de")
    train_toy(corpus=corpus, tokenized=False, patience=100, save_to=tmp_path / "model")
    model = mx.load(tmp_path / "model")
    two, coded = model.translate(
        ["The dog sees the cat. The man wants the ball.", "The 45x60cm Žuk sees 2XL."]
    )
    assert two == "Der hund der kater sieht. Der mann der kreisel will."
    assert all(coded.count(code) == 1 for code in ("45x60cm", "Žuk", "2XL"))


def test_a_long_line_is_translated_to_its_end(model, toy):
    sources, targets = toy[1].source.lines() * 20, model.translate(toy[1].source) * 20
    nbest = model.nbest([" ".join(sources)], 3)
    assert nbest.best() == [" ".join(targets)]
    assert len(set(nbest.texts())) == 3


@given(st.lists(st.sampled_from(["dog", "treetree", ".", ",", "2XL"]), max_size=80), st.integers(1, 20))
def test_segments_lose_nothing_and_keep_their_bounds(model, tokens, longest):
    coder = Coder(model.text, model.subwords)
    parts = list(segments(tokens, coder, longest))
    assert [token for part in parts for token in part] == tokens
    assert all(len(part) == 1 or 0 < len(coder.source_ids(part)) <= longest for part in parts)
    assert all(part.count("2XL") <= 8 for part in parts)


def test_reaching_the_length_limit_is_announced(train_toy, caplog, monkeypatch):
    model = train_toy(epochs=0.1)
    score = model.network.log_probabilities
    end = torch.tensor([END])
    monkeypatch.setattr(model.network, "log_probabilities", lambda rows: score(rows).index_fill(1, end, -1e4))
    with caplog.at_level(logging.WARNING, "matrex"):
        model.translate(["the dog"])
    assert "length limit" in caplog.text


def test_nbest_lists_are_distinct_and_sorted(model, toy):
    for ranked in model.nbest(toy[1].source, 12):
        assert 5 < len({hypothesis.text for hypothesis in ranked}) == len(ranked) <= 12
        assert [h.score for h in ranked] == sorted((h.score for h in ranked), reverse=True)


def test_rescoring_agrees_with_the_search(model, toy):
    source = mx.Side.from_lines([*toy[1].source.lines(), "the dog sees the 2XL cat ."])
    nbest = model.nbest(source, 5)
    columns = np.column_stack(list(model.rescore(source, nbest).values()))
    best = nbest.offsets[:-1]
    np.testing.assert_allclose(columns[best], nbest.features[best], atol=1e-3)


def test_rescoring_takes_any_text(model):
    source = mx.Side.from_lines(["", "the dog sees the cat .", "the dog " * 700])
    texts = ["", "der hund der kater sieht .", "der hund sees 火 the kater", "", "der hund " * 900]
    nbest = mx.NBestList(np.array([0, 1, 4, 5]), mx.Side.from_lines(texts), np.zeros(5), np.zeros((5, 0)), {})
    scores, lengths = model.rescore(source, nbest).values()
    assert np.isfinite(scores).all() and scores[1] > max(scores[2], scores[3])
    assert lengths[3] == 1 and lengths[4] > 1800
    with pytest.raises(mx.InputError, match="1 lines but the n-best list has 3"):
        model.rescore(mx.Side.from_lines(["a"]), nbest)


def test_a_saved_model_translates_alike(model, toy, tmp_path, cli):
    model.save(tmp_path / "model")
    lines = toy[1].source.lines()
    assert cli("translate", "model", stdin="\n".join(lines)).out.splitlines() == model.translate(lines)
    assert {file.suffix for file in tmp_path.glob("model/data-*/*")} == {".safetensors", ".model", ".npy"}


def test_damaged_weights_are_an_error(model, tmp_path):
    save_bundle(replace(model.to_bundle(), blobs={"weights.safetensors": b"nonsense"}), tmp_path / "model")
    with pytest.raises(mx.ModelError, match="damaged"):
        mx.load(tmp_path / "model")


def test_no_token_is_special_to_the_subwords():
    tokens = [
        "<s>",
        "</s>",
        "<unk>",
        "@@",
        "|||",
        "a\xa0b",
        "ﬁ",
        "<0x41>",
        "a\u200db",
        "x\u3000",
        "a\rb",
        "▅",
    ]
    subwords = Subwords.learn(mx.ParallelCorpus([" ".join(tokens)] * 9, [" ".join(tokens)] * 9), 100)
    for side in (SOURCE, TARGET):
        for token in tokens:
            assert not subwords.can_spell(token) or subwords.tokens(subwords.spell(token, side), []) == [
                token
            ]
    assert all(map(subwords.can_spell, tokens[:8]))
