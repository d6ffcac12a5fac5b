import html
import re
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


def xliff(*sources):
    units = "".join(
        f'<trans-unit id="{at}"><source>{own}</source></trans-unit>' for at, own in enumerate(sources)
    )
    file = f'<file source-language="en" target-language="es"><body>{units}</body></file>'
    return f'<?xml version="1.0" encoding="UTF-8"?><xliff version="1.2">{file}</xliff>'


def targets(outcome):
    return re.findall("<target[^>]*>(.*?)</target>", outcome.out, re.DOTALL)


def test_text_and_glossary_have_their_own_encodings(translate):
    Path("terms.csv").write_text("café,cafetería\n", "utf-8")
    Path("old.csv").write_text("café,cafetería\n", "cp1252")
    Path("list.csv").write_text("id;title\n1;café\n", "cp1252")
    Path("job.xlf").write_text(xliff("café"), "utf-8")
    table = translate("list.csv", "--column", "title", "--glossary", "terms.csv", "--encoding", "cp1252")
    assert table.out.endswith("1;café;cafetería\n")
    assert "with --glossary-encoding" in translate("job.xlf", "--glossary", "old.csv").err
    options = "--glossary", "old.csv", "--glossary-encoding", "cp1252", "--encoding", "cp1252"
    assert targets(translate("job.xlf", *options)) == ["cafetería"]


@pytest.mark.parametrize("options", [[], ["--markup"]])
@pytest.mark.parametrize("others", [[], ['the <g id="1">hotel</g>']])
def test_each_unit_keeps_its_own_kind_of_text(translate, options, others):
    held = '<p class="red">{0} & <a title="the bus">{0}</a></p><script>\n // the bus\n</script>'
    linked = '&lt;a href="<x id="4"/>"&gt;{}&lt;/a&gt;'
    units = [f"<![CDATA[{held.format('hotel')}]]>", "hotel &amp; hotel", "hotel &amp;amp; hotel"]
    units += [linked.format("hotel"), *others] if others else []
    found = targets(translate("--glossary", "terms.csv", *options, stdin=xliff(*units)))
    assert html.unescape(found[0]) == held.format("posada")
    assert found[1:3] == ["posada &amp; posada", "posada &amp;amp; posada"]
    assert found[3:4] == [linked.format("posada")] * len(others)


def test_markup_does_not_escape_an_evaluation_set_twice(translate):
    given = '<srcset><doc docid="a"><seg id="1">hotel &amp; hotel</seg></doc></srcset>'
    assert ">posada &amp; posada<" in translate("--markup", "--glossary", "terms.csv", stdin=given).out


def test_a_cell_of_html_keeps_its_lines(translate):
    cell = "<style>\n.red {{ the: bus }}\n</style>\n<p><a\n href='x'>{0}</a>\r\n{0}</p>".format
    Path("shop.csv").write_bytes(f'id,body\n1,"{cell("hotel")}"\n'.encode())
    translate("shop.csv", "--column", "body", "--markup", "--glossary", "terms.csv", "-o", "out.csv")
    assert Path("out.csv").read_bytes().decode().endswith(f',"{cell("posada")}"\n')


def test_a_page_is_known_by_its_name(translate):
    Path("page.htm").write_text(page := "<script>\nWhere is the hotel?\n</script>\n")
    assert translate("page.htm").out == page
    assert "Dónde" in translate("page.htm", "--no-markup").out


@pytest.mark.parametrize("options", [[], ["--markup"]])
@pytest.mark.parametrize(
    "choice", ["{n, plural, one {# <b>hotel</b>} other {the {name} bus}}", "{g,select,a{hotel} other{bus}}"]
)
def test_an_icu_choice_stays_whole(translate, options, choice):
    assert choice in translate(*options, stdin=f"I need {choice}.").out


def test_a_tag_after_the_full_stop_stays_there(translate):
    ended = 'I need a doctor.<x id="1"/>'
    found = targets(translate(stdin=xliff(ended, f"{ended}Where is it?", f'I <g id="2">{ended[2:]}</g>')))
    assert ['.<x id="1"/>' in own for own in found] == [True] * 3


def test_a_list_of_photos_is_not_for_a_table(translate):
    np.save("photos.npy", np.zeros((1, 2048), np.float32))
    Path("names").write_text("0\n")
    options = "--column", "title", "--images", "photos.npy", "--image-list", "names"
    assert "use --image-column" in translate(*options, stdin="id,title\n1,\n2,hotel\n").err
