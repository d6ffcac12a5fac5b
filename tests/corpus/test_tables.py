import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

import matrex as mx
from matrex_core.corpus.readers import read_photo_names

PLAIN = 'id,title_en,title_de\n1,"Chair, red","Stuhl, rot"\n2,"5"" nail",Nagel\n'


@pytest.fixture
def saved(tmp_path):
    def save(content, name="a.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return tmp_path / name

    return save


def translated(path, translate=str.upper, **options):
    document = mx.read_document(path, **{"source_lang": "en", "target_lang": "de"} | options)
    document.write(map(translate, document.texts), path.with_name("out"))
    return path.with_name("out").read_bytes().decode()


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r").rstrip(),
        'id;title_en;title_de\n1;Chair, red;Stuhl, rot\n2;"5"" nail";Nagel\n',
        'sep=:\nid:title_en:title_de\n1:Chair, red:Stuhl, rot\n2:5" nail:Nagel\n',
        'id\ttitle_en\ttitle_de\n1\tChair, red\tStuhl, rot\n2\t5" nail\tNagel\n',
        'Our shop,,\n\nID, Title EN , title_de,note\n1, "Chair,\nred", "Stuhl, rot",new\n2,5" nail,Nagel\n',
    ],
)
def test_a_table_reads_alike_however_it_was_saved(saved, content):
    corpus = mx.read_parallel(saved(content), columns=("title_en", "title_de"))
    assert corpus.source.lines() == ["Chair, red", '5" nail']
    assert corpus.target.lines() == ["Stuhl, rot", "Nagel"]
    assert (corpus.source.language, corpus.target.language) == ("en", "de")


def test_columns_by_number_take_no_header(saved):
    for columns in ((3, 2), ("3", "2")):
        assert mx.read_parallel(saved(PLAIN), columns=columns).source.lines()[0] == "title_de"


def test_languages_find_their_columns(saved):
    assert mx.read_parallel(saved(PLAIN), source_lang="de", target_lang="en").source[1] == ["Nagel"]


@pytest.mark.parametrize("content", ["a, b ||| c\n", "a, b\tc\n", "a, b;c\nd;e, f\ng;h\n", '"a, b",c\n'])
def test_two_columns_need_no_names(saved, content):
    assert mx.read_parallel(saved(content)).source[0] == ["a,", "b"]


def test_a_stray_quotation_mark_swallows_no_rows_of_a_tsv_file(saved):
    corpus = mx.read_parallel(saved('en\tde\n"Go\tGeh\nnow"\tjetzt\n', "a.tsv"), columns=("en", "de"))
    assert corpus.source.lines() == ['"Go', 'now"']


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        (PLAIN, ("title_en", "titel"), "line 1: no column is called 'titel'; the header has 'id', "),
        (PLAIN, None, "line 1: it has 3 columns"),
        (PLAIN, (1, 4), "columns 1 to 3"),
        ("en,de,de\na,b,c\n", ("en", "de"), "2 columns are called 'de'"),
        ('en,de\n"a\nb",c\n"d,e\nf,g\n', ("en", "de"), "line 4: a quoted cell"),
        ("", ("en", "de"), "no column is called 'en'"),
    ],
)
def test_what_is_unclear_is_named(saved, content, columns, message):
    with pytest.raises(mx.InputError, match=message):
        mx.read_parallel(saved(content), columns=columns)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("title\nred, big\n\nx\n", 'title,title_de\n"red, big","RED, BIG"\n\nx,X\n'),
        ("id,title\n1,a,b\n", "id,title,,title_de\n1,a,b,A\n"),
        ("\ufeffsep=;\r\nid;title\r\n1;a, b\r\n", "\ufeffsep=;\r\nid;title;title_de\r\n1;a, b;A, B\r\n"),
        ('"id","title"\n"1","a"', '"id","title","title_de"\n"1","a","A"\n'),
        ('id,title,x\n007,"a\n\n b"\n8\n', 'id,title,x,title_de\n007,"a\n\n b",,"A\n\n B"\n8,,,\n'),
        ("title,title_de,x\na,,1\nb,Mein,2\n", "title,title_de,x\na,A,1\nb,Mein,2\n"),
        ("Title\nid,title\n1,a\n", "Title\nid,title,title_de\n1,a,A\n"),
    ],
)
def test_the_same_table_comes_back_with_a_column_more(saved, content, expected):
    assert translated(saved(content), column="title") == expected


def test_columns_are_named_for_the_language(saved):
    path = saved("name_en,Text (EN),x\na,b,c\n")
    assert translated(path, column=["name_en", "text (en)"]).endswith("x,name_de,Text (de)\na,b,c,A,B\n")
    assert translated(path, column="name_en", output_column="x", retranslate=True).endswith("x\na,b,A\n")
    assert translated(path, column=3) == "name_en,Text (EN),x,X\na,b,c,C\n"


def test_a_spreadsheet_is_told_that_the_encoding_changed(saved):
    path = saved("id;title\n1;é\n", encoding="cp1252")
    assert translated(path, column="title", encoding="cp1252") == "\ufeffid;title;title_de\n1;é;É\n"


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1", "＝1"])
def test_a_formula_stays_text(saved, text):
    assert translated(saved("title\na\n"), lambda _: text, column="title").endswith(f"a,'{text}\n")


def test_a_number_stays_a_number(saved):
    assert translated(saved("title\n-5.5\n"), column="title").endswith("-5.5,-5.5\n")


def test_a_column_names_photos(saved):
    path = saved('en,de,photo\n"a\nb",,1.jpg\n,x,2.jpg\nc\n')
    photos = mx.read_document(path, column="en", image_column="photo").photo_names
    assert (photos.names, photos.lines) == (["1.jpg", "1.jpg", ""], [2, 2, 5])
    photos = read_photo_names(path, "photo", ("en", "de"))
    assert (photos.names, photos.lines) == (["1.jpg", "2.jpg", ""], [2, 4, 5])
    assert len(mx.read_parallel(path, columns=("en", "de"))) == 3


def test_too_few_translations_write_nothing(saved):
    path = saved(PLAIN)
    with pytest.raises(mx.InputError, match="has 2 texts"):
        mx.read_document(path, column="id").write(["x"], path.with_name("out"))
    assert not path.with_name("out").exists()


cells = st.text('ab ,;|"\né', max_size=6)


@given(
    st.lists(st.tuples(cells, cells), max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_table_survives(tmp_path_factory, rows, delimiter, quoting):
    path = tmp_path_factory.mktemp("table") / "a.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerows([("id", "title"), *rows])
    output = io.StringIO(translated(path, column="title"), newline="")
    back = list(csv.reader(output, delimiter=delimiter))[1:]
    assert [tuple(row[:2]) for row in back] == rows
    assert [row[2].strip() for row in back] == [title.upper().strip() for _, title in rows]


def test_a_bom_wins_over_the_option(saved):
    assert mx.read_document(saved("\ufefftitle\nTür\n"), column="title", encoding="cp1252").texts == ["Tür"]


@pytest.mark.parametrize("read", [mx.read_parallel, mx.read_document, mx.read_glossary])
def test_a_workbook_must_be_saved_as_csv(saved, read):
    with pytest.raises(mx.InputError, match="save its sheet as CSV"):
        read(saved("PK\x03\x04\0", "a.xlsx"))


def test_photos_beside_columns_that_are_found_by_language(saved):
    assert read_photo_names(saved("en,de,photo\na,b,c.jpg\n"), "photo", None).names == ["c.jpg"]
