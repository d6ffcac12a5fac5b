import re
from collections import Counter
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import matrex as mx
from matrex.terms.passages import page_of
from matrex.terms.placing import with_markup
from matrex_core.corpus.formats.html_pieces import pieces_of, whole_lines

KEPT = [
    *(
        "{name}",
        "{{ user }}",
        "{0}",
        " %s ",
        "<img alt='a > b'>",
        "<br>",
        "<!-- the hotel -->",
        '<x id="1"/>',
    ),
    *("<code>the  hotel</code>", "<script>if (a<b)\n'</i>'</script>", '<u translate="no">the <u>bus</u></u>'),
]
ENTITIES = ["&amp;", "&lt;", "&gt;", "&nbsp;", "&#169;"]
WORDS = ["Where is ", "the hotel", " ", "I need a doctor. ", "?", "\n", "red", "&lt;i&gt;", "的"]
DOCUMENTS = st.recursive(
    st.lists(st.sampled_from(KEPT + ENTITIES + 3 * WORDS), max_size=4).map("".join),
    lambda inner: (
        st.lists(inner, max_size=4).map("".join)
        | st.builds('<{0} id="{1}">{2} bus</{0}>'.format, st.sampled_from("biap"), st.integers(0, 99), inner)
    ),
    max_leaves=12,
)


class Outline(HTMLParser):
    """Each tag with all the tags around it, as an independent parser sees them."""

    def __init__(self, document):
        super().__init__()
        self.opened, self.paths = [], Counter()
        self.feed(document)
        self.close()
        assert not self.opened

    def handle_starttag(self, tag, attributes):
        if tag not in ("img", "br", "x", "code", "u", "script"):
            self.opened.append((tag, *attributes))
            self.paths[tuple(self.opened)] += 1

    def handle_endtag(self, tag):
        if tag not in ("x", "code", "u", "script"):
            assert self.opened.pop()[0] == tag


@pytest.mark.parametrize("kind", ["raw", "tokenized", "subwords", "pivot", "speech", "neural", "own"])
@settings(max_examples=30)
@given(DOCUMENTS)
def test_markup_comes_back_whole_and_nested_as_it_was(model, kind, document):
    for hypothesis in mx.MarkupTranslator(model(kind)).nbest([document], 2, threads=1)[0]:
        assert Outline(hypothesis.text).paths == Outline(document).paths
        for piece in KEPT + ENTITIES[kind in ("own", "tokenized") :]:
            assert hypothesis.text.count(piece.strip()) == document.count(piece.strip())


@given(st.text("<>/ab &;=\"'{}!-\n", max_size=30) | DOCUMENTS)
def test_any_text_is_read_without_loss(model, text):
    assert "".join(piece.text for piece in pieces_of(text)) == text
    assert "\n".join(whole_lines(text.split("\n"))) == text
    assert len(mx.MarkupTranslator(model("raw")).translate([text])) == 1


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ("Where is the <b>hotel</b>?", "¿Dónde está el <b>hotel</b>?"),
        ("<p>\n I need <a href='x'>a\n doctor</a>.\n</p>", "<p>\n Necesito <a href='x'>un médico</a>.\n</p>"),
        ("<li>Thank you.<li><b>Thank you.<br>Thank you.</b>", "<li>Gracias.<li><b>Gracias.<br>Gracias.</b>"),
        ("<p translate=NO>Thank you.<p>Thank you.", "<p translate=NO>Thank you.<p>Gracias."),
        ("Where is the h&#111;tel<sup>1</sup>?", "¿Dónde está el hotel<sup>1</sup>?"),
        ("<b>" * 500 + "Thank you." + "</b>" * 500, "<b>" * 500 + "Gracias." + "</b>" * 500),
        ("", ""),
    ],
)
def test_worked_examples(model, document, expected):
    assert mx.MarkupTranslator(model("raw")).translate([document]) == [expected]


def test_tags_follow_their_words_when_those_change_places():
    (passage,) = page_of("a <b>red</b> <i>fast <u>car</u></i>").passages
    links = [((0, 1), (0, 2)), ((2, 5), (16, 20)), ((6, 10), (9, 15)), ((11, 14), (3, 8))]
    assert with_markup(passage, "un coche rápido rojo", links) == "un <i><u>coche</u> rápido</i> <b>rojo</b>"


def test_no_element_takes_in_a_picture_from_outside():
    (passage,) = page_of("<a>red big car</a> <img> here").passages
    links = [((0, 3), (0, 1)), ((4, 7), (2, 3)), ((8, 11), (8, 9))]
    assert with_markup(passage, "r b {0} c", links) == "<a>r b</a> <img> c"


def test_what_a_translator_writes_is_text_and_no_placeholder_comes_twice():
    (passage,) = page_of("a {x} b {y}").passages
    assert with_markup(passage, "<script> {0} & {0}", ()) == "&lt;script&gt; {x} &amp; {y}"


@pytest.mark.parametrize("kind", ["raw", "subwords", "pivot", "neural"])
@pytest.mark.parametrize(
    "line",
    [
        'Where is <a href="x y" id=1>the <B>hotel</B></a>, {first name}?<br/>I need {{ n }} &amp; %(a)s.',
        "I NEED A DOCTOR &amp; {name}'s <i>TRAIN</i> FOR ${price} OR %1$d",
    ],
)
def test_plain_translation_keeps_markup_too(model, kind, line):
    for hypothesis in model(kind).nbest([line], 3, threads=1)[0]:
        assert re.findall("<.*?>", hypothesis.text) == re.findall("<.*?>", line)
        for piece in re.findall(r"\$?\{+.*?\}+|&\w+;|%\S+[sd]", line):
            assert hypothesis.text.count(piece) == 1


def test_plain_translation_keeps_words_inside_their_tags(model):
    assert model("raw").translate(["<p>Where is the <b>station</b>?</p><p>Thank you.</p>"]) == [
        "<p>¿Dónde está la <b>estación</b>?</p><p>Gracias.</p>"
    ]
