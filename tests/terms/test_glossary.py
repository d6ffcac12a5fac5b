import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import matrex as mx

TERMS = {
    "hotel": "posada",
    "train station": "Gran  Terminal",
    "train": "eTren",
    "iPhone": None,
    "Yahoo! Mail": "",
    "doctor": "Dr. Q & <Co>",
}
WANTED = {term: " ".join((target or term).split()) for term, target in TERMS.items()}
OTHERS = [
    "where is the",
    "I need a",
    "Please",
    "50%",
    "{name}",
    "<b>",
    "的",
    "xyzzy",
    "THE BIG",
    ".",
    "?",
    ",",
]
KINDS = [
    "raw",
    "tokenized",
    "subwords",
    "memory",
    "reranked",
    "speech",
    "pivot",
    "neural",
    "neural tokenized",
]


def found(terms, line, **options):
    layer = mx.Glossary(terms).find(mx.Side.from_lines([line]), **options)
    return [(line[term.start : term.end], term.target) for term in layer.lines[0]] if layer else []


@pytest.mark.parametrize("kind", [*KINDS, "reranked neural tokenized"])
@settings(max_examples=15)
@given(st.lists(st.lists(st.sampled_from([*TERMS, *OTHERS]), max_size=12), max_size=3))
def test_every_hypothesis_has_every_term_as_often_as_its_line(model, kind, lines):
    enforced = mx.Glossary(TERMS).enforced_on(model(kind))
    for words, hypotheses in zip(lines, enforced.nbest(map(" ".join, lines), 4, threads=1), strict=True):
        for hypothesis in hypotheses:
            held = re.findall("|".join(map(re.escape, WANTED.values())), hypothesis.text)
            assert Counter(held) == Counter(WANTED[word] for word in words if word in TERMS)
            assert not re.search("[\ufdd0\u2063]", hypothesis.text)
            assert "\ufdd0" not in "".join(hypothesis.tokens)


@pytest.mark.parametrize("kind", ["raw", "tokenized", "reranked", "speech", "pivot"])
def test_lines_without_terms_do_not_change(model, kind):
    lines = ["Where is the museum?", "", "I am hungry. Are you?"]
    enforced = mx.Glossary(TERMS).enforced_on(model(kind))
    assert enforced.translate([*lines, "a hotel"])[:-1] == model(kind).translate(lines)


def test_a_translation_keeps_its_case_and_takes_the_targets_spacing(model):
    enforced = mx.Glossary(TERMS).enforced_on(model("raw"))
    assert enforced.translate(["Where is the hotel?", "WHERE IS THE HOTEL?", "Hotel", "hotel/train"]) == [
        "¿Dónde está la posada?",
        "¿DÓNDE ESTÁ LA posada?",
        "posada",
        "posada/eTren",
    ]
    assert mx.Glossary({"红色": "crimson", "汽车": "motor car"}).enforced_on(model("zh en")).translate(
        ["紅色汽車"]
    ) == ["crimson motor car"]
    (chinese,) = mx.Glossary({"hotel": "客栈"}).enforced_on(model("en zh")).translate(["Where is the hotel?"])
    assert "客栈" in chinese
    assert " " not in chinese


def test_the_language_model_sees_the_words_of_a_term(model):
    line = ["Where is the hotel?"]
    plain = model("raw").nbest(line, 1)[0][0]
    forced = mx.Glossary({"the hotel": "el hotel"}).enforced_on(model("raw")).nbest(line, 1)[0][0]
    assert forced.text == plain.text
    assert forced.features["LM0"] == pytest.approx(plain.features["LM0"])


@pytest.mark.parametrize(
    ("terms", "line", "expected"),
    [
        (["new york", "york city hall", "new"], "New York City Hall", ["New", "York City Hall"]),
        (["dog"], "dogs hotdog Dog's (dog) dog-like", ["Dog", "dog", "dog"]),
        (["dog"], 'dog.png www.a.de/dog dog@a.de #dog {dog} <a id="a dog"> dog_1 dog2', []),
        (["IT", "Apple"], "it is IT, an apple, an APPLE", ["IT", "APPLE"]),
        (["can", "C", "1"], "can't C++ 1,000 1.5", []),
        (
            ["AT&T", "men's room"],
            "AT&amp;T men’s\xa0room men &apos;s room",
            ["AT&amp;T", "men’s\xa0room", "men &apos;s room"],
        ),
        (["café", "Straße"], "cafe\u0301 cafe STRASSE Stra\xadße", ["cafe\u0301", "STRASSE", "Stra\xadße"]),
        (["火车", "车站在", "iPhone"], "火車票，火车 站在的iPhone呢", ["火車", "车 站在", "iPhone"]),
        (["كتاب", "سيارة"], "وبكتابه للكتابِ سيارتها مكتاب", ["كتاب", "لكتابِ", "سيارت"]),
        (["علي", "حر", "سيارة حمراء"], "على بحر علي بالسيارة الحمراء", ["علي", "السيارة الحمراء"]),
    ],
)
def test_what_counts_as_an_occurrence(terms, line, expected):
    assert [text for text, _ in found(dict.fromkeys(terms), line)] == expected


def test_the_entry_with_the_most_capitals_wins_unless_case_means_nothing(model):
    terms = {"apple": "manzana", "Apple": None}
    assert [target for _, target in found(terms, "apple Apple APPLE")] == ["manzana", "Apple", "Apple"]
    (text,) = mx.Glossary(TERMS).enforced_on(model("speech")).translate(["where is my iphone"])
    assert "iPhone" in text


def test_arabic_clitics_are_still_translated():
    sources = ["وبالقلم", "والقلم", "بالقلم", "القلم", "قلمها", "قلم", "بالباب", "والباب", "بابها", "الباب"]
    targets = ["and with pen", "and pen", "with pen", "pen", "pen hers", "pen", "with door", "and door"]
    corpus = mx.ParallelCorpus(sources, [*targets, "door hers", "door"], source_lang="ar", target_lang="en")
    enforced = mx.Glossary({"حاسوب": "PC"}).enforced_on(mx.train(corpus, tuning=None))
    assert enforced.translate(["وبالحاسوب", "حاسوبها"]) == ["and with PC", "PC hers"]


def test_it_is_obeyed_inside_markup_whichever_is_outermost(model):
    glossary, line = mx.Glossary(TERMS), ['<p title="hotel"><b>doctor</b>, <code>hotel</code></p>']
    for enforced in (
        glossary.enforced_on(mx.MarkupTranslator(model("raw"))),
        mx.MarkupTranslator(glossary.enforced_on(model("raw"))),
    ):
        (text,) = enforced.translate(line)
        assert text.startswith('<p title="hotel">')
        assert "<b>Dr. Q &amp; &lt;Co&gt;</b>" in text
        assert "<code>hotel</code>" in text


def test_the_outer_of_two_glossaries_wins(model):
    inner = mx.Glossary({"hotel": "A", "train": "B"}).enforced_on(model("raw"))
    (text,) = mx.Glossary({"hotel": "C"}).enforced_on(inner).translate(["hotel train"])
    assert sorted(text.split()) == ["B", "C"]


def test_a_translator_that_cannot_obey_refuses(model, backwards):
    for translator in (backwards, mx.Pivot(model("raw"), backwards), mx.SpeechTranslator(backwards)):
        with pytest.raises(mx.InputError, match="cannot obey a glossary"):
            mx.Glossary(TERMS).enforced_on(translator)


@pytest.mark.parametrize("terms", ["terms.tsv", ["ab"], [("a", 1)], {" ": "b"}, [("a", "b"), ("a", "c")]])
def test_bad_terms_are_refused(terms):
    with pytest.raises(mx.InputError):
        mx.Glossary(terms)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.tsv", "hotel\tposada, vieja\nAcme\n"),
        ("g.txt", "\ufeffhotel \t posada, vieja\r\n\r\nAcme\tAcme\t\r\nAcme\t\r\n"),
        ("g.csv", 'Source,Target\nhotel,"posada, vieja"\nAcme,\n,\n'),
        ("g.tsv", "Translation;Term;Note\nposada, vieja;hotel;noun\n;Acme\n"),
        ("g.csv", "sep=;\nOur terms;\nEnglish;Spanish\nhotel;posada, vieja\nAcme;\n"),
        ("g.csv", 'en-US;es\nhotel;"posada,\nvieja"\nAcme'),
    ],
)
def test_files_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    glossary = mx.read_glossary(tmp_path / name)
    assert len(glossary) == 2
    assert [term.target for term in glossary.find(mx.Side.from_lines(["Acme hotel"])).lines[0]] == [
        "Acme",
        "posada, vieja",
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("hotel\ta\n\nhotel\tb\n", r"g.tsv, line 3: 'hotel' becomes 'b' here, but 'a' in line 1"),
        ("hotel\ta\nhotel\n", "line 2: .* in line 1"),
        ("a\tb\nhotel\ta\tnote\n", "line 2: it has 3 columns"),
        ("\thotel\n", "line 1: the source's column has no term"),
        ("hotel = posada\n", "line 1: put a tab"),
        ("Zeta\nAcme, Inc.\n", "line 2: put a tab"),
        ("en\tfr\nhotel\tauberge\n", "line 1: its header has en, fr, but .* one in es"),
        ("id\ten\tde\n1\thotel\tGasthof\n", "line 1: its header has id, en, de"),
        ("Term\tGerman\nhotel\tGasthof\n", "line 1: its header has de"),
        ("en\tes-MX\tes-AR\nhotel\ta\tb\n", "line 1: its header has en, es-MX, es-AR"),
        ("Term\tTerm notes\nhotel\tcommon\n", "line 1: .* two columns of terms"),
        ("\n", "has no terms"),
    ],
)
def test_a_bad_file_is_named_with_its_line(model, tmp_path, content, cause):
    (tmp_path / "g.tsv").write_text(content)
    with pytest.raises(mx.InputError, match=cause):
        mx.read_glossary(tmp_path / "g.tsv").enforced_on(model("raw"))


@pytest.mark.parametrize(
    "content",
    [
        "id,en,es\n1,hotel,posada\n",
        "es,en\nposada,hotel\nAcme,\n",
        "fr,en,es\nauberge,hotel,posada\nle,the,\n",
        "Source (Spanish),Target (English)\nposada,hotel\n",
        "English term,Spanish translation\nhotel,posada\n",
        "Term ID,Term,Definition,Translation\n1,hotel,a house,posada\n",
        "Source term,Source definition,Target term,Target notes\nhotel,a house,posada,old\n",
        "Term,Term type,Spanish\nhotel,noun,posada\n",
    ],
)
def test_the_header_and_the_model_choose_the_columns(model, tmp_path, content):
    (tmp_path / "g.csv").write_text(content)
    enforced = mx.read_glossary(tmp_path / "g.csv").enforced_on(model("raw"))
    assert enforced.translate(["Where is the hotel?"]) == ["¿Dónde está la posada?"]
