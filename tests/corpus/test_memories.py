import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

import matrex as mx

BOLD = '<bpt i="1">&lt;b&gt;</bpt>{}<ept i="1">&lt;/b&gt;</ept>'


def tmx(*units, head=""):
    variant = '<tuv xml:lang="{}"><seg>{}</seg></tuv>'.format
    body = "".join(f"<tu>{''.join(variant(*own) for own in unit.items())}</tu>\n" for unit in units)
    return f'{head}<tmx version="1.4"><header srclang="en-US"/><body>\n{body}</body></tmx>'


def xliff1(*units, languages='source-language="en" target-language="de-DE"'):
    body = "".join(f'<trans-unit id="{at}">{unit}</trans-unit>' for at, unit in enumerate(units))
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">'
        f'<file original="a" datatype="html" {languages}><body>{body}</body></file></xliff>'
    )


def xliff2(body):
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en">'
        f'<file id="f">{body}</file></xliff>'
    )


@pytest.fixture
def saved(tmp_path):
    def save(content, encoding="utf-8"):
        (tmp_path / "memory.xml").write_bytes(content.encode(encoding))
        return tmp_path / "memory.xml"

    return save


def pairs(path, **options):
    corpus = mx.read_parallel(path, **options)
    return list(zip(corpus.source.lines(), corpus.target.lines(), strict=True))


def shout(text):
    return re.sub(r"<[^>]*>|&\w+;|(\w+)", lambda match: match[0].upper() if match[1] else match[0], text)


def translated(path, translate=shout, **options):
    document = mx.read_document(path, **{"source_lang": "en", "target_lang": "de"} | options)
    return "\n".join(document.lines(map(translate, document.texts)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "iso-8859-1"])
def test_tmx_gives_text_without_codes(saved, caplog, encoding):
    content = tmx(
        {"en-US": f"A {BOLD.format('big')}<!-- x --> <hi>door</hi>", "de-DE": "Große<ph>&lt;br&gt;</ph>Tür"},
        {"en-US": "Alone"},
        {"DE_de": "<![CDATA[a < b]]>", "EN-us": "\n  a &lt;\n  b\n"},
        head=f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>'
        '<!DOCTYPE tmx SYSTEM "tmx14.dtd">',
    )
    assert pairs(saved(content, encoding)) == [("A big door", "Große Tür"), ("a < b", "a < b")]
    assert "2 of 3 units" in caplog.text


def test_regional_codes(saved):
    path = saved(tmx({"en-US": "January", "de-DE": "Januar", "de-AT": "Jänner", "fr": "janvier"}))
    assert pairs(path, target_lang="de_at") == [("January", "Jänner")]
    assert pairs(path, source_lang="fr-FR", target_lang="en") == [("janvier", "January")]
    assert mx.read_side(path, language="fr").lines() == ["janvier"]
    for language, message in {"de": "several", None: "several", "de-CH": "no text in de-CH"}.items():
        with pytest.raises(mx.InputError, match=f"{message}.*pass --target-lang de-AT or de-DE"):
            mx.read_parallel(path, target_lang=language)


def test_tmx_gains_what_it_lacks(saved):
    path = saved(tmx({"en-US": f"a {BOLD.format('b')} &amp;", "fr": "c"}, {"en-US": "d", "de-DE": "mein"}))
    output = translated(path)
    assert f'xml:lang="de-DE" creationtool="MaTrEx"><seg>A {BOLD.format("B")} &amp;</seg>' in output
    assert "mein" in output
    assert "mein" not in translated(path, retranslate=True)


def test_xliff_1_pairs(saved):
    path = saved(
        xliff1(
            '<source>a <g id="1">b</g></source><target>x</target><alt-trans><target>y</target></alt-trans>',
            '<source>copy</source><target state="new">copy</target>',
            "<source>missing</source>",
        )
    )
    assert pairs(path) == [("a b", "x")]
    assert pairs(path, source_lang="de", target_lang="en") == [("x", "a b")]


def test_xliff_1_keeps_tags_as_words_move(saved):
    path = saved(xliff1('<source><g id="7" ctype="bold">a</g> &lt; <x id="8"/>b </source><note>n</note>'))
    document = mx.read_document(path)
    assert (document.has_markup, document.texts) == (True, ['<g id="0">a</g> &lt; <x id="1"/>b'])
    assert (
        '</source><target state="needs-review-translation" state-qualifier="mt-suggestion">'
        'B<x id="8"/> &gt; <g id="7" ctype="bold">A</g> </target><note>'
    ) in translated(path, lambda _: 'B<x id="1"/> &gt; <g id="0">A</g>')


def test_tags_are_neither_lost_nor_repeated(saved, caplog):
    path = saved(xliff1('<source><g id="7">a</g><x id="8"/></source>'))
    output = translated(path, lambda _: '</g><g id="0">A</g> <g id="0">B')
    assert '><g id="7">A</g> B<x id="8"/></target>' in output
    assert "lacked inline tags" in caplog.text


def test_xliff_1_segments(saved):
    marked = '<mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2">{}</mrk>'.format
    source = f"<source>a. b.</source><seg-source>{marked('a.', 'b.')}</seg-source>"
    targets = "", marked("mein", ""), '<mrk mtype="seg" mid="1">dein</mrk>', "ganz"
    output = translated(saved(xliff1(source, *(f"{source}<target>{own}</target>" for own in targets))))
    assert re.findall("<target.*?>(.*?)</target>", output) == [
        *(marked(first, "B.") for first in ("A.", "A.", "mein", "dein")),
        "ganz",
    ]


def test_xliff_2(saved):
    tagged = '<pc id="1">{}</pc><sc id="2"/>{}<ec startRef="2"/><mrk id="3" translate="no">ikea</mrk>'.format
    path = saved(
        xliff2(
            f'<unit id="1"><segment><source>{tagged("a", "b")}</source></segment>'
            "<ignorable><source> </source></ignorable></unit>"
            '<group id="g" translate="no"><unit id="2"><segment><source>c</source></segment></unit></group>'
        )
    )
    output = translated(path)
    assert re.findall("<target>(.*?)</target>", output) == [tagged("A", "B")]
    assert 'trgLang="de"' in output
    assert '<segment state="translated">' in output
    assert pairs(saved(output)) == [("abikea", "ABikea")]


def test_breaks_stay_and_wrapping_goes(saved):
    document = mx.read_document(saved(xliff1("<source>\n  a &lt;\n  b\n</source>", "<source>c\nd</source>")))
    assert (document.has_markup, document.texts) == (False, ["a < b", "c", "d"])
    assert ">&lt;y&gt;\n&amp;amp;</target>" in "\n".join(document.lines(["x", "<y>", "&amp;"]))


def test_a_file_for_another_language_is_refused(saved):
    with pytest.raises(mx.InputError, match="no text in fr; pass --target-lang de-DE"):
        translated(saved(xliff1("<source>a</source>")), target_lang="fr")
    with pytest.raises(mx.InputError, match="names no target language"):
        translated(saved(xliff1("<source>a</source>", languages='source-language="en"')), target_lang=None)


@pytest.mark.parametrize(
    "doctype", ['[<!ENTITY e "inner">]', '[<!ENTITY e SYSTEM "own.txt">]', 'SYSTEM "own.dtd"']
)
@pytest.mark.parametrize("text", ["a &e; b", '<hi type="&e;">a</hi>'])
def test_entities_are_refused(saved, tmp_path, monkeypatch, doctype, text):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.txt").write_text("outer")
    (tmp_path / "own.dtd").write_text('<!ENTITY e "outer">')
    with pytest.raises(mx.InputError, match=r"line \d: .*entit"):
        mx.read_parallel(saved(tmx({"en": text, "de": "c"}, head=f"<!DOCTYPE tmx {doctype}>")))


def test_damage_names_its_line(saved):
    with pytest.raises(mx.InputError, match="line 3: not well-formed"):
        mx.read_parallel(saved(tmx({"en": "a", "de": "b"}, {"en": "R & D", "de": "c"})))


inline = st.recursive(
    st.text("ab <&\"'é", max_size=4).map(html.escape)
    | st.sampled_from(['<x id="1"/>', '<bx id="2"/>', '<ex id="2"/>']),
    lambda inner: (
        st.lists(inner, max_size=3).map("".join)
        | inner.map('<g id="3">{}</g>'.format)
        | inner.map('<bpt id="4">[</bpt>{}<ept id="4">]</ept>'.format)
    ),
)


@given(inline)
def test_a_copy_gives_a_target_like_its_source(tmp_path_factory, content):
    path = tmp_path_factory.mktemp("xliff") / "a.xlf"
    path.write_text(xliff1(f"<source>a{content}</source>"), "utf-8")
    source, target = etree.fromstring(translated(path, str).encode()).find(".//{*}trans-unit")
    target.tag = source.tag
    target.attrib.clear()
    assert etree.tostring(target, method="c14n") == etree.tostring(source, method="c14n")


def test_a_declaration_or_a_bom_wins_over_the_option(saved):
    content = tmx({"en-US": "door", "de": "Tür"})
    declared = f'<?xml version="1.0" encoding="UTF-8"?>{content}'
    for text, encoding in (declared, "utf-8"), (content, "utf-16"), (content, "cp1252"):
        assert pairs(saved(text, encoding), encoding="cp1252") == [("door", "Tür")]


def test_a_direction_that_nobody_gave_is_announced(saved, caplog):
    path = saved(tmx({"en-US": "a", "de": "b"}))
    pairs(path, target_lang="de")
    assert not caplog.text
    pairs(path)
    assert "from en-US to de" in caplog.text
