import random

import numpy as np
import pytest

import matrex as mx
from matrex_core.corpus import files


def test_the_imported_reference_model_translates_as_moses_did(reference, cli):
    assert cli("moses", "import", reference / "moses.ini", "-o", "model").status == 0
    ours = mx.load("model").with_search(pop_limit=5000).nbest(mx.read_side(reference / "test.en"), 20)
    best = mx.read_side(reference / "test.1best").lines()
    assert np.mean(np.array(ours.best()) == best) >= 0.98
    compared = 0
    for own, theirs in zip(ours, mx.read_nbest(reference / "test.10best.gz"), strict=True):
        by_text = {hypothesis.text: hypothesis for hypothesis in own}
        for hypothesis in theirs:
            # The same text with the same total is the same derivation.
            if (twin := by_text.get(hypothesis.text)) and abs(twin.score - hypothesis.score) < 1e-3:
                assert twin.features == {
                    k: pytest.approx(v, abs=2e-3) for k, v in hypothesis.features.items()
                }
                compared += 1
    assert compared > 1800


def test_tables_survive_reading_in_any_order_and_writing(reference, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_BLOCK_BYTES", 100_000)
    originals = {name: mx.read_lines(reference / name) for name in ("phrase-table.gz", "reordering-table.gz")}
    for seed, (name, lines) in enumerate(originals.items()):
        mx.write_lines(random.Random(seed).sample(lines, len(lines)), tmp_path / name)
    mx.write_moses_tables(mx.read_moses_tables(*(tmp_path / name for name in originals)), tmp_path / "again")
    for name, lines in originals.items():
        again = [line.split(" ||| ") for line in sorted(mx.read_lines(tmp_path / "again" / name))]
        rows = [line.split(" ||| ") for line in sorted(lines)]
        assert [row[:2] + row[3:] for row in again] == [row[:2] + row[3:] for row in rows]
        scores = [np.array([row[2].split() for row in table], float) for table in (again, rows)]
        np.testing.assert_allclose(*scores, rtol=2e-5)


def test_a_model_with_its_own_names_and_sizes(ini, tmp_path):
    mx.import_moses(ini).save(tmp_path / "model")
    model = mx.load(tmp_path / "model")
    assert model.translate(["das Haus", "", "'s Boot"]) == ["the house", "", "&apos;s Boot"]
    home, house = model.nbest(["Haus"], 5)[0]
    assert home.features["TranslationModel0"] == pytest.approx(np.log([0.1, 0.01]))
    assert house.features["TranslationModel0"][1] == -100


def test_a_pair_without_a_reordering_entry_pays_nothing(ini, tmp_path):
    (tmp_path / "ro").write_bytes(
        b"\xef\xbb\xbfHaus ||| home ||| .5 .25 .25 .5 .25 .25\r\n\r\nx ||| y ||| 1 1 1 1 1 1"
    )
    table = mx.read_moses_tables(ini.parent / "tables/pt.gz", tmp_path / "ro", scores=2)
    assert {each.target[0]: each.reordering[0] for each in table.lookup("Haus")} == {"home": 0.5, "house": 1}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("output-factor=0", "output-factor=0,1", "line 11: output-factor=0,1 needs factors"),
        ("0 T 0", "0 T 0\n0 G 0", "line 5: .*generation"),
        ("PhraseDictionaryMemory", "PhraseDictionaryCompact", "PhraseDictionaryCompact is a binarised table"),
        ("PhraseDictionaryMemory", "ProbingPT", "ProbingPT is a binarised table"),
        ("[mapping]", "[search-algorithm]\n3\n[mapping]", "hierarchical"),
        ("Distortion\n", "Distortion\nOpSequenceModel path=x\n", "no feature OpSequenceModel"),
        ("Distortion\n", "Distortion\nLexicalReordering type=hier-mslr-bidirectional-fe\n", "type=hier-mslr"),
        ("[mapping]", "[minimum-bayes-risk]\n[mapping]", r"cannot honour \[minimum-bayes-risk\]"),
        ("[mapping]", "[ttable-file]\n0 0 0 5 pt\n[mapping]", "Moses 1"),
        ("Table= 0.2 0.2", "Table= 0.2", "line 17: Table needs 2 finite weights"),
        ("Words= 0.5", "Words= 0,5", "line 19: .*'0,5'"),
        ("Words= 0.5", "Words= 0.5\nOther= 1", "weights for Other"),
        ("path=lm.arpa", "path=lost.arpa", "line 13: there is no file"),
        ("path=lm.arpa", "path=lm.bin", "binarised language model"),
    ],
)
def test_what_cannot_run_is_refused_by_name(ini, old, new, cause):
    (ini.parent / "lm.bin").write_bytes(b"mmap lm http://kheafield.com/code format version 5")
    ini.write_text(ini.read_text().replace(old, new))
    with pytest.raises(mx.InputError, match=cause):
        mx.import_moses(ini)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"a b", "expected source"),
        (b"a ||| b", "expected source"),
        (b"a ||| b ||| 1", "expected 2 scores"),
        (b"a ||| b ||| 1 1 1 ||| 0-0", "expected 2 scores"),
        (b"a ||| b ||| -1 1", "none negative"),
        (b"a ||| b ||| 1 1 ||| 0-1", "within the two phrases"),
        (b"a [X][X] [X] ||| b [X][X] [X] ||| 1 1", "hierarchical rule"),
        (b"caf\xe9 ||| b ||| 1 1", "not UTF-8"),
    ],
)
def test_a_bad_table_line_is_named(tmp_path, line, cause):
    (tmp_path / "pt").write_bytes(b"a ||| a ||| 1 1\n\n" + line)
    with pytest.raises(mx.InputError, match=f"pt, line 3: .*{cause}"):
        mx.read_moses_tables(tmp_path / "pt", scores=2)


@pytest.mark.parametrize("seed", range(5))
def test_a_mangled_table_is_read_or_refused(ini, tmp_path, seed):
    rng, outcomes = random.Random(seed), set()
    for _ in range(60):
        data = bytearray(files.read_bytes(ini.parent / "tables/pt.gz"))
        for _ in range(rng.randint(1, 3)):
            data[rng.randrange(len(data))] = rng.choice(b" |\n\r\t-e9[]\0")
        (tmp_path / "pt").write_bytes(data)
        try:
            outcomes.add(len(mx.read_moses_tables(tmp_path / "pt", scores=2)) > 0)
        except mx.InputError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


def test_tuning_an_ini_changes_only_its_weights(ini, cli):
    mx.write_lines(["das das das Haus"] * 9, "dev.de")
    mx.write_lines(["the the the home"] * 9, "dev.en")
    assert mx.import_moses(ini).translate(["das das das Haus"]) != ["the the the home"]
    tuning = "--dev-source", "dev.de", "--dev-ref", "dev.en", "--optimizer", "mert"
    assert cli("tune", ini, "-o", ini.with_name("tuned.ini"), *tuning).status == 0
    assert mx.import_moses(ini.with_name("tuned.ini")).translate(["das das das Haus"]) == ["the the the home"]
    before, after = (path.read_text().split("[weight]") for path in (ini, ini.with_name("tuned.ini")))
    assert before[0] == after[0] and "UnknownWordPenalty0= 1\n" in after[1]
    assert "it is an input" in cli("tune", ini, "-o", ini, *tuning).err


def test_filtering_keeps_whole_lines(ini, cli):
    lines = mx.read_lines(ini.parent / "tables/pt.gz")
    kept = cli("moses", "filter", ini.parent / "tables/pt.gz", "-", stdin="Haus das\n").out
    assert kept.splitlines() == lines[1:4]
    assert "line 1: expected source" in cli("moses", "filter", ini, "-", stdin="a\n").err
