import numpy as np
import pytest

import matrex as mx


def test_an_export_comes_back_as_it_left(book, sentences, tmp_path):
    model = mx.train(book[0], tokenized=True, classes=0, back_off=False)
    assert mx.export_moses(model, tmp_path / "export") == []
    (tmp_path / "export").rename(tmp_path / "moved")
    before, after = (
        each.nbest(sentences, 1) for each in (model, mx.import_moses(tmp_path / "moved/moses.ini"))
    )
    assert before.best() == after.best()
    np.testing.assert_allclose(before.features, after.features, atol=1e-3)


def test_what_moses_lacks_is_named(cli, system, sentences):
    system.save("model")
    assert "ClassLM0" in cli("moses", "export", "model", "-o", "plain").err
    assert any(line.startswith("# Left out: the word classes") for line in mx.read_lines("plain/moses.ini"))
    assert mx.import_moses("plain/moses.ini").translate(sentences[-2:]) == ["a | b", "[Y] <s> |||"]
    assert cli("moses", "export", "model", "-o", "plain", "--factors").err == ""
    mx.train(mx.ParallelCorpus(["A cat."], ["Un gato."])).save("raw")
    assert "rules for raw text" in cli("moses", "export", "raw", "-o", "with space").err
    assert any("path=phrase-table.gz" in line for line in mx.read_lines("with space/moses.ini"))


def test_a_filtered_export_translates_its_text_alike(system, sentences, tmp_path):
    mx.export_moses(system, tmp_path / "whole")
    mx.export_moses(system, tmp_path / "part", only_for=sentences)
    whole, part = (mx.import_moses(tmp_path / name / "moses.ini") for name in ("whole", "part"))
    assert len(part.decoder.table) < len(whole.decoder.table) / 5
    assert part.translate(sentences) == whole.translate(sentences)


def test_someone_elses_folder_is_left_alone(system, ini):
    before = ini.read_text()
    with pytest.raises(mx.InputError, match="no export of ours"):
        mx.export_moses(system, ini.parent)
    assert ini.read_text() == before


def test_escaping_is_reversible(cli):
    text = "a | <s> [X] &apos; &#x7C;\n"
    escaped = cli("moses", "escape", stdin=text).out
    assert not set("|<[") & set(escaped) and "&apos;" in escaped
    assert cli("moses", "escape", "--undo", stdin=escaped).out == text


def test_lexical_tables_equal_those_of_moses(reference, cli):
    inputs = (reference / name for name in ("train.en", "train.es", "links.grow-diag-final-and"))
    assert cli("extract", *inputs, "-o", "out").status == 0
    for name in ("lex.f2e", "lex.e2f"):
        ours, theirs = (
            {tuple(words[:2]): float(words[2]) for words in mx.read_side(path)}
            for path in (f"out/{name}", reference / f"{name}.gz")
        )
        assert ours == pytest.approx(theirs, abs=2e-7)
