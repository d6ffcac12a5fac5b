from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def translate(cli, model):
    model("raw").save("model")
    Path("terms.csv").write_text("hotel,posada\n")
    return lambda *arguments, stdin="": cli("translate", "model", *arguments, "--threads", 1, stdin=stdin)


def test_glossary_markup_and_explanation(translate):
    page = "<style>\n  p {a: b}\n</style>\n\n  <p>Where is the <b>hotel</b>?</p>\n"
    assert translate("--markup", "--glossary", "terms.csv", stdin=page).out == page.replace(
        "Where is the <b>hotel", "¿Dónde está la <b>posada"
    )
    explained = translate("--explain", "--glossary", "terms.csv", stdin="hotel\n\n")
    assert explained.out == "posada\n\thotel\tposada\tglossary\n\n"
    assert "\t{a}\t{a}\tcopied" in translate("--explain", "--markup", stdin="the hotel {a}").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--glossary", "terms.csv", "-o", "terms.csv"], "it is an input"),
        (["--glossary", "-"], "standard input"),
        (["--explain", "--nbest", 2], "leave out --nbest"),
        (["--column", "title", "--image-column", "photo"], "needs --images"),
    ],
)
def test_options_that_do_not_go_together(translate, arguments, cause):
    outcome = translate(*arguments, stdin="title,photo\nhotel,a.jpg\n")
    assert outcome.status == 2
    assert cause in outcome.err


def test_a_table_with_photos_that_the_model_cannot_use(translate):
    np.save("photos.npy", np.zeros((1, 2048), np.float32))
    options = "--column", "title", "--image-column", "photo", "--images", "photos.npy"
    outcome = translate(*options, "--glossary", "terms.csv", stdin="title,photo\nhotel,0\n")
    assert "posada" in outcome.out.splitlines()[1]
    assert "ignores them" in outcome.err


def test_inline_tags_of_a_document_go_by_the_links(translate):
    unit = '<trans-unit id="1"><source>Where is the <g id="7">hotel</g>?</source></trans-unit>'
    file = f'<file source-language="en" target-language="es"><body>{unit}</body></file>'
    outcome = translate("--glossary", "terms.csv", stdin=f'<xliff version="1.2">{file}</xliff>')
    assert '¿Dónde está la <g id="7">posada</g>?</target>' in outcome.out
