import os
import subprocess
import sys
from pathlib import Path

import pytest

import matrex as mx


def python(*arguments, **options):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, **options)


@pytest.fixture
def files(cli):
    for name, corpus in (("train", mx.phrasebook()), ("dev", mx.phrasebook(unseen=True))):
        mx.write_lines(corpus.source.lines(), f"{name}.en")
        mx.write_lines(corpus.target.lines(), f"{name}.es")


@pytest.fixture
def model(cli, files):
    assert cli("train", "train.en", "train.es", "-o", "model", "--no-tune").status == 0
    return "model"


def test_train_tune_translate_and_score(cli, files):
    dev = "--dev-source", "dev.en", "--dev-ref", "dev.es", "--dev-ref", "dev.es"
    trained = cli(
        "train", "train.en", "train.es", "-o", "model", *dev, "--monolingual", "train.es", "--seed", 3
    )
    assert (trained.status, trained.out) == (0, "")
    assert "sentence pairs  1,500" in trained.err
    assert (
        "MERT on 40 sentences, chrF"
        in cli("tune", "model", "-o", "tuned", *dev, "--optimizer", "mert", "--metric", "chrf").err
    )
    assert cli("translate", "model", "dev.en", "-o", "out.es.gz", "--pop-limit", 50).status == 0
    assert float(cli("score", "out.es.gz", "dev.es").out.split(" = ")[1].split()[0]) > 50
    assert "match their checksums" in cli("verify", "model").out


def test_nbest_lists_are_distinct_and_in_moses_format(cli, model):
    rows = [
        line.split(" ||| ")
        for line in cli("translate", model, "--nbest", 4, stdin="\nMy room is cold.\n").out.splitlines()
    ]
    assert [row[0] for row in rows] == ["0", "1", "1", "1", "1"]
    assert len({row[1] for row in rows}) == 5
    assert [float(row[3]) for row in rows[1:]] == sorted((float(row[3]) for row in rows[1:]), reverse=True)
    assert " Distortion0= " in rows[1][2]
    assert "0-0" in rows[1][4].split()


def test_each_stage_alone_gives_the_model_that_train_does(cli, files):
    assert cli("align", "train.en", "train.es", "-o", "links").status == 0
    for direction in ("forward", "reverse"):
        cli("align", "train.en", "train.es", "--heuristic", direction, "-o", direction)
    assert (
        cli("symmetrize", "forward", "reverse").out
        == cli("align", "train.en", "train.es", "--heuristic", "grow-diag-final-and").out
    )
    assert cli("lm", "train", "train.es", "-o", "lm.arpa").status == 0
    assert "unknown\t0" in cli("lm", "perplexity", "lm.arpa", "train.es").out
    common = "train", "train.en", "train.es", "--tokenized", "--no-tune"
    cli(*common, "-o", "whole")
    cli(*common, "-o", "staged", "--links", "links", "--lm", "lm.arpa")
    assert cli("translate", "staged", "dev.en").out == cli("translate", "whole", "dev.en").out != ""
    assert cli("extract", "train.en", "train.es", "links", "-o", "tables").status == 0
    assert len(mx.read_lines("tables/phrase-table.gz")) == len(mx.load("whole").decoder.table)


def test_raw_links_fit_raw_training(cli, files):
    cli("align", "--raw", "train.en", "train.es", "-o", "links")
    assert cli("train", "train.en", "train.es", "-o", "model", "--links", "links", "--no-tune").status == 0


def test_align_reads_pairs_from_standard_input(cli):
    assert cli("align", "-", stdin="a b ||| x y\n\na ||| x\nb ||| y\n").out == "0-0 1-1\n\n0-0\n0-0\n"


def test_demo(cli):
    outcome = cli("demo", "--target-lang", "es")
    assert "→ ¿" in outcome.out
    assert "model-written" in outcome.out


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train train.en dev.es -o new", "train.en has 1,500 lines but dev.es has 40"),
        ("train train.en absent.es -o new", "cannot read absent.es"),
        ("train train.en train.es -o .", "not a model"),
        ("train train.en train.es -o train.es", "is a file"),
        ("train train.en train.es -o new --dev-ref dev.es", "--dev-source"),
        ("train train.en train.es -o new --dev-source dev.en", "--dev-ref"),
        ("train train.en train.es -o new --smoothing witten", "choose from"),
        ("train train.en train.es -o new --encoding klingon", "no text encoding"),
        ("train train.en train.es -o new --links dev.en", "dev.en, line 1"),
        ("train train.en train.es", "--output"),
        ("translate absent dev.en", "no such folder"),
        ("translate model dev.en -o dev.en", "will not overwrite"),
        ("translate model dev.en -o model/matrex-model.json", "will not overwrite"),
        ("translate model --nbest 0", "--nbest"),
        ("align train.en train.es -o train.es", "will not overwrite"),
        ("lm train train.es --order 40", "order"),
        ("lm perplexity train.es dev.es", "not an ARPA file"),
        ("demo --source-lang fr", "choose from"),
    ],
)
def test_mistakes_give_one_line_and_lose_nothing(cli, model, command, message):
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    status, out, err = cli(*command.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert before == {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_streams_are_utf8_in_any_locale_and_beside_a_folder_named_alignment(model):
    Path("alignment").mkdir()
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = python("-m", "matrex", "translate", model, input="Where is 北京?\n".encode(), env=environment)
    assert result.stdout.decode() == "¿Dónde está 北京?\n"


def test_a_closed_pipe_ends_quietly(model):
    mx.load(model).translate(["Compile whatever is needed."])
    command = [sys.executable, "-m", "matrex", "translate", model, "train.en", "--nbest", "20"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"0 ||| ")
        process.stdout.close()
        assert process.stderr.read() == b""


def test_help_loads_nothing_heavy():
    program = "import sys, matrex.cli.main as m; m.run(['--help']); print(*sys.modules, file=sys.stderr)"
    result = python("-c", program, text=True)
    assert "translate" in result.stdout
    assert not {"numpy", "numba", "torch"} & set(result.stderr.split())


def test_a_file_that_hides_our_package_is_named(tmp_path):
    (tmp_path / "alignment.py").touch()
    assert "alignment.py hides" in python("-c", "import matrex", cwd=tmp_path, text=True).stderr


def test_every_public_name_loads():
    assert all(getattr(mx, name).__name__ == name for name in mx.__all__)
