import pytest
from lxml import etree

import matrex as mx
from matrex_core.corpus.readers import read_sides

SOURCE = """<srcset setid=t srclang="en">
<DOC docid="a" sysid="ref">
<p><seg id=1> R&D &amp; R&copy <unk> 1 < 2 &eacute;&#33; </seg></p>
</DOC>
<DOC docid="b"><seg id="1">two
lines</seg><seg id="2"></seg></DOC>
</srcset>
"""
TEXTS = ["R&D & R&copy <unk> 1 < 2 é!", "two lines", ""]
REFERENCES = """<refset setid="t" srclang="en" trglang="de">
<doc docid="b" sysid="r1"><seg id="1">b1</seg><seg id="2">b2</seg></doc>
<doc docid="a" sysid="r1"><seg id="1">a1</seg></doc>
<doc docid="a" sysid="r2"><seg id="1">A1</seg></doc>
<doc docid="b" sysid="r2"><seg id="1">B1</seg><seg id="2">B2</seg></doc>
</refset>
"""
XML = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE mteval SYSTEM "mteval-xml-v1.3.dtd">
<mteval>
<srcset setid="t" srclang="english">
<doc docid="1"><title>A talk</title><seg id="1"><![CDATA[a &amp; b]]></seg><seg id="2"/></doc>
</srcset>
<refset setid="t" trglang="de" refid="A"><doc docid="1"><seg id="1">x</seg><seg id="2">y</seg></doc></refset>
<refset setid="t" trglang="de" refid="B"><doc docid="1"><seg id="1">X</seg><seg id="2">Y</seg></doc></refset>
</mteval>
"""


@pytest.fixture
def saved(tmp_path):
    def save(content, name="set.sgm"):
        (tmp_path / name).write_bytes(content.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize("content", [SOURCE, "\ufeff" + SOURCE.replace("\n", "\r\n")])
def test_sgml_is_read_as_it_is_published(saved, content):
    side = mx.read_side(saved(content, "any-name"))
    assert (side.lines(), side.language) == (TEXTS, "en")


def test_references_are_matched_by_id(saved):
    paths = saved(SOURCE), saved(REFERENCES, "ref.sgm")
    expected = [["a1", "b1", "b2"], ["A1", "B1", "B2"]]
    assert [side.lines() for side in mx.read_parallel(*paths).references] == expected
    assert [side.lines() for side in read_sides(paths[:1], paths[1:])] == [TEXTS, *expected]
    with pytest.raises(mx.InputError, match="holds 2 translations"):
        mx.read_side(paths[1])
    with pytest.raises(mx.InputError, match=r"ref\.sgm lacks segment '1' of document 'c'"):
        mx.read_parallel(saved(SOURCE.replace('"b"', '"c"')), paths[1])


def test_one_file_may_hold_every_set(saved):
    corpus = mx.read_parallel(saved(XML, "all.xml"))
    assert corpus.source.lines() == ["a &amp; b", ""]
    assert [side.lines() for side in corpus.references] == [["x", "y"], ["X", "Y"]]
    assert (corpus.source.language, corpus.target.language) == (None, "de")


def test_a_srcset_becomes_a_tstset(saved):
    assert "\n".join(mx.read_document(saved(SOURCE), target_lang="de").lines(["a </seg> &", "b"])) == (
        '<tstset setid="t" srclang="en" trglang="de">\n'
        '<DOC docid="a" sysid="matrex">\n'
        "<p><seg id=1> a &lt;/seg&gt; &amp; </seg></p>\n"
        "</DOC>\n"
        '<DOC docid="b" sysid="matrex"><seg id="1">b</seg><seg id="2"></seg></DOC>\n'
        "</tstset>"
    )


def test_xml_stays_xml(saved):
    output = "\n".join(mx.read_document(saved(XML, "a.xml"), target_lang="de").lines(["<&>"]))
    tstset = etree.fromstring(output.encode()).find("tstset")
    assert (tstset.get("sysid"), tstset.get("trglang"), tstset.findtext(".//seg")) == ("matrex", "de", "<&>")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SOURCE.replace(" </seg>", ""), "line 3: this <seg> has no </seg>"),
        (SOURCE.replace("<seg id=1>", ""), "line 3: a </seg> that no <seg> opens"),
        (SOURCE[:-10], "line 1: this <srcset> never ends"),
        (SOURCE[:90], "line 3: this <seg> never ends"),
        ('<!DOCTYPE srcset [<!ENTITY e "x">]>' + SOURCE, "entities are not resolved"),
        ("plain text\n", "has no <seg>"),
    ],
)
def test_damage_is_named(saved, content, message):
    with pytest.raises(mx.InputError, match=message):
        mx.read_side(saved(content))


def test_other_xml_is_not_taken_for_lines(saved):
    with pytest.raises(mx.InputError, match="not TMX, XLIFF or mteval"):
        mx.read_side(saved('<?xml version="1.0"?>\n<dataset/>\n', "a.xml"))


def test_the_facts_of_a_talk_are_not_sentences(saved):
    content = "<url>a</url>\n<title>A talk</title>\n<b> Hello.\n"
    assert mx.read_side(saved(content, "train.tags.de-en.en")).lines() == ["", "A talk", "<b> Hello."]
    assert mx.read_side(saved(content, "input.xml")).lines() == content.splitlines()
