import bz2
import gzip
import lzma
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import matrex as mx
from matrex_core.corpus.escaping import escaper, unescape
from matrex_core.corpus.readers import language_of

CLEAN = "das Haus\n\nein Käse ||| <s> NULL\n".encode()
LINES = ["das Haus", "", "ein Käse ||| <s> NULL"]


def write(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bom.de", b"\xef\xbb\xbf" + CLEAN),
        ("joined.de", CLEAN.replace(b"\nein", b"\n\xef\xbb\xbfein")),
        ("crlf.de", CLEAN.replace(b"\n", b"\r\n")),
        ("unended.de", CLEAN[:-1]),
        ("tabs.de", CLEAN.replace(b" ", b"\t")),
        ("padded.de", CLEAN.replace(b" ", b"  ").replace(b"\n", b" \n")),
        ("a.de.gz", gzip.compress(CLEAN, mtime=0)),
        ("a.de.bz2", bz2.compress(CLEAN)),
        ("a.de.xz", lzma.compress(CLEAN)),
    ],
)
def test_files_as_people_save_them_read_like_the_clean_one(tmp_path, name, content):
    side = mx.read_side(write(tmp_path, name, content))
    assert (side.lines(), side.language) == (LINES, "de")


@pytest.mark.parametrize("separator", ["\r", "\u2028", "\u2029", "\x85", "\v", "\f", "\x1c"])
def test_only_a_line_feed_ends_a_line(tmp_path, separator):
    assert mx.read_side(write(tmp_path, "a", f"a{separator}b\nc\n")).lines() == [f"a{separator}b", "c"]


@pytest.mark.parametrize(("encoding", "line"), [("latin-1", 3), ("utf-16", 1), ("utf-16-le", 3)])
def test_other_encodings_are_refused_until_named(tmp_path, encoding, line):
    path = write(tmp_path, "a.de", CLEAN.decode().encode(encoding))
    with pytest.raises(mx.InputError, match=rf"a\.de, line {line}: .*--encoding"):
        mx.read_side(path)
    assert mx.read_side(path, encoding=encoding).lines() == LINES


def test_unequal_files_are_both_named_with_their_counts(tmp_path):
    with pytest.raises(mx.InputError, match=r"a\.en has 2 lines but .*a\.de has 3"):
        mx.read_parallel(write(tmp_path, "a.en", "a\nb\n"), write(tmp_path, "a.de", CLEAN))


def test_a_truncated_archive_is_an_error(tmp_path):
    with pytest.raises(mx.InputError, match=r"a\.gz"):
        mx.read_side(write(tmp_path, "a.gz", gzip.compress(CLEAN * 50)[:-12]))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.en-de", 'say "hi" ||| sag\t"hallo"\n\nyes, no |||\n'),
        ("a.en-de.tsv", 'say "hi"\tsag "hallo"\n\nyes, no\t\n'),
        ("a.en-de.txt", '"say ""hi"""\t"sag ""hallo"""\t\r\n\t\t\r\n"yes, no"\t\t\r\n'),
    ],
)
def test_one_file_holds_both_sides(tmp_path, name, content):
    corpus = mx.read_parallel(write(tmp_path, name, content))
    assert corpus.source.lines() == ['say "hi"', "", "yes, no"]
    assert corpus.target.lines() == ['sag "hallo"', "", ""]
    assert (corpus.source.language, corpus.target.language) == ("en", "de")


def test_quotation_marks_of_the_text_itself_stay(tmp_path):
    corpus = mx.read_parallel(write(tmp_path, "a.tsv", '"Go."\t"Geh."\nyes\tja\n'))
    assert corpus.source.lines() == ['"Go."', "yes"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a ||| b\nc\n", "no |||"),
        ("a ||| b\na ||| b ||| c\n", "more than one"),
        ("a\tb\na\tb\tc\n", "--columns"),
    ],
)
def test_an_ambiguous_pair_names_its_line(tmp_path, content, cause):
    with pytest.raises(mx.InputError, match="pairs, line 2") as error:
        mx.read_parallel(write(tmp_path, "pairs", content))
    assert cause in str(error.value)


def test_columns_choose_from_a_wider_table(tmp_path):
    corpus = mx.read_parallel(write(tmp_path, "a.tsv", "7\tyes\tja\n"), columns=(3, 2))
    assert (corpus.source[0], corpus.target[0]) == (["ja"], ["yes"])


@pytest.mark.parametrize(
    ("name", "language"),
    [
        ("train.de.gz", "de"),
        ("dev.en.ref1", "en"),
        ("a.zh-CN.txt", "zh-CN"),
        ("a.tok.src", None),
        ("de", None),
    ],
)
def test_languages_come_from_file_names(name, language):
    assert language_of(name) == language


@pytest.mark.parametrize("wrong", ["a string", b"bytes", Path("a"), [["token", "lists"]], [None], {"a"}, 3])
def test_only_lists_of_strings_are_sentences(wrong):
    with pytest.raises(mx.InputError, match="list of strings"):
        mx.ParallelCorpus(wrong, ["a"])


def test_references_by_sentence_are_refused():
    with pytest.raises(mx.InputError, match="each reference set"):
        mx.ParallelCorpus(["a", "b"], ["x", "y"], [["x1", "x2", "x3"], ["y1", "y2", "y3"]])


def test_a_string_is_one_line_whatever_it_holds():
    assert mx.ParallelCorpus(["a\nb\n", "c\r\n"], ["", "d"]).source.lines() == ["a b", "c"]
    assert mx.Side.from_lines(["a \n b", "c\n"]).lines() == ["a b", "c"]


words = st.text(st.characters(codec="utf-8", exclude_characters=" \t\n"), min_size=1, max_size=4)


@given(st.lists(st.lists(words, max_size=5), max_size=6))
def test_sides_keep_every_token_in_its_line(sentences):
    side = mx.Side.from_lines(map(" ".join, sentences))
    assert list(side) == sentences
    assert list(side.select(np.arange(len(side))[::-1])) == sentences[::-1]
    assert list(mx.Side.concatenate([side, side])) == sentences * 2
    assert list(side.split_words(list)) == [list("".join(sentence)) for sentence in sentences]


@given(st.lists(st.sampled_from(["|", "&", "#x7C;", "&#124;", "&amp;", "\r", "a"])).map("".join))
def test_escaping_is_reversible(word):
    escaped = escaper(r"\|")(word)
    assert "|" not in escaped
    assert unescape(escaped) == word


def test_links_are_sorted_and_written_back(tmp_path):
    links = mx.read_links(write(tmp_path, "links", "2-1 0-0\t0-0 \r\n\n1-0"))
    assert list(links) == [[(0, 0), (2, 1)], [], [(1, 0)]]
    assert list(links.lines()) == ["0-0 2-1", "", "1-0"]
    assert list(mx.read_links(write(tmp_path, "none", "\n\n"))) == [[], []]


@pytest.mark.parametrize("bad", ["0-", "a-1", "0-1-2", "0?1", "-1-0"])
def test_malformed_links_name_their_line(tmp_path, bad):
    with pytest.raises(mx.InputError, match="links, line 2"):
        mx.read_links(write(tmp_path, "links", f"0-0\n{bad}\n"))


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    def lines():
        yield from ["new"] * 5000
        raise KeyboardInterrupt

    path = write(tmp_path, "out.txt", "old\n")
    with pytest.raises(KeyboardInterrupt):
        mx.write_lines(lines(), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old\n"]


def test_lines_that_end_in_cr_alone_are_refused(tmp_path):
    (tmp_path / "old").write_bytes(b"a ||| b ||| 1 1 1 1\rc ||| d ||| 1 1 1 1\r")
    for read in (mx.read_side, mx.read_moses_tables):
        with pytest.raises(mx.InputError, match=r"old, line 1: .*CR alone"):
            read(tmp_path / "old")


def test_spare_blank_lines_at_the_end_of_one_side_are_dropped(tmp_path):
    (tmp_path / "a").write_text("one\n\nthree\n \n\n")
    (tmp_path / "b").write_text("eins\nzwei\ndrei")
    assert mx.read_parallel(tmp_path / "a", tmp_path / "b").source.lines() == ["one", "", "three"]
