import subprocess
import sys
from pathlib import Path

import pytest

import matrex as mx

PAIRS = [("the red house", "das rote Haus"), ("the car", "das Auto"), ("a red car", "ein rotes Auto")]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("documents")
    unit = '<tu><tuv xml:lang="en-GB"><seg>{}</seg></tuv><tuv xml:lang="de-DE"><seg>{}</seg></tuv></tu>'
    units = "".join(unit.format(*pair) for pair in PAIRS * 5)
    (folder / "a.tmx").write_text(f'<tmx><header srclang="en-GB"/><body>{units}</body></tmx>')
    mx.train(mx.read_parallel(folder / "a.tmx"), tuning=None).save(folder / "model")
    return folder / "model"


def test_a_table_trains_a_model_that_fills_another(cli):
    Path("a.csv").write_text("".join(f"{a};{b}\n" for a, b in [("title_en", "title_de"), *PAIRS * 5]))
    assert cli("train", "a.csv", "--columns", "title_en", "title_de", "--no-tune", "-o", "m").status == 0
    out = cli("translate", "m", "--column", "title", stdin="id;title\r\n1;the car\r\n2;=A1\r\n").out
    assert out == "id;title;title_de\r\n1;the car;das Auto\r\n2;=A1;'=A1\r\n"


def test_a_table_needs_its_column_named(cli, model):
    Path("a.csv").write_text("the car\n")
    assert "--column" in cli("translate", model, "a.csv").err
    assert cli("translate", model, "a.csv", "--format", "lines").out == "das Auto\n"


def test_inline_tags_follow_their_words(cli, model):
    Path("a.xlf").write_text(
        '<xliff version="2.0" srcLang="en-US" trgLang="de-CH"><file id="f"><unit id="1"><segment>'
        '<source>the <pc id="b">red</pc> house<ph id="n"/></source></segment></unit></file></xliff>'
    )
    out = cli("translate", model, "a.xlf").out
    assert '<target>das <pc id="b">rote</pc> Haus<ph id="n"/></target>' in out


def test_a_tstset_is_scored_from_a_pipe(cli, model):
    sgml = '<{0} setid="t"><doc docid="d"><seg id="1">{1}</seg></doc></{0}>\n'.format
    Path("ref.sgm").write_text(sgml("refset", "das Auto"))
    out = cli("translate", model, stdin=sgml("srcset", "the car")).out
    assert "100" in cli("score", "-", "ref.sgm", "-m", "chrf", stdin=out).out


def test_plain_text_loads_no_library_for_xml_or_downloads(model):
    script = (
        "import sys; from matrex.cli.main import run; run(['translate', sys.argv[1]]);"
        "print({'lxml', 'pooch', 'requests'} & sys.modules.keys())"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, model], input="the car\n", capture_output=True, text=True
    )
    assert done.stdout == "das Auto\nset()\n"
