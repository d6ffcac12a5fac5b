"""`translate` and `align` answer as they read, and give what they would for the whole input."""

import gzip
import os
import select
import subprocess
import sys
import threading
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import matrex as mx
from matrex.terms.running_html import whole_line_batches
from matrex_core.corpus import streams
from matrex_core.corpus.formats.html_pieces import whole_lines
from matrex_core.corpus.pair_streams import pair_batches
from matrex_core.corpus.readers import read_parallel_lines

PAIRS = mx.phrasebook("en", "es")
SOURCES, TARGETS = PAIRS.source.lines(), PAIRS.target.lines()
TEXT = "".join(f"{line}\n" for line in [*SOURCES[:6], "", *SOURCES[40:46]])


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streaming")
    mx.train(PAIRS, tuning=None).save(folder / "translator")
    mx.TextAligner.train(PAIRS).save(folder / "aligner")
    return folder


@pytest.fixture
def small_batches(monkeypatch):
    """Makes every later read a few lines long."""
    return lambda size=61: monkeypatch.setattr(streams, "_BATCH_BYTES", size)


@contextmanager
def conversation(*arguments):
    command = [sys.executable, "-m", "matrex", *map(str, arguments), "--threads", "1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:

        def ask(text):
            process.stdin.write(text.encode())
            assert select.select([process.stdout], [], [], 300)[0], "no answer while the input was open"
            return process.stdout.readline().decode().removesuffix("\n")

        yield ask
        process.stdin.close()
        assert (process.stdout.read(), process.wait()) == (b"", 0)


def test_a_program_talks_to_translate(models):
    expected = mx.load(models / "translator").translate(SOURCES[:2])
    with conversation("translate", models / "translator") as ask:
        assert ask("\n") == ""
        assert ask(f"{SOURCES[0]}\r\n{SOURCES[1][:3]}") == expected[0]
        assert ask(f"{SOURCES[1][3:]}\n") == expected[1]


def test_a_program_talks_to_align(models):
    expected = mx.load_aligner(models / "aligner").align_lines(SOURCES[:3], TARGETS[:3]).over_tokens
    with conversation("align", "-", "--model", models / "aligner") as ask:
        assert [ask(f"{SOURCES[at]} ||| {TARGETS[at]}\n") for at in range(3)] == list(expected.lines())


@pytest.mark.parametrize(
    "options", ["", "--nbest 3", "--explain", "--markup", "--format kaldi", "--glossary terms.tsv"]
)
def test_batches_do_not_show_in_a_translation(cli, models, small_batches, options):
    Path("terms.tsv").write_text("hotel\tposada\n")
    text = f"{TEXT}<pre>\n{TEXT}</pre>\n<a\nhref='x'>the hotel</a>"
    whole = cli("translate", models / "translator", *options.split(), stdin=text)
    small_batches()
    assert whole.out
    assert cli("translate", models / "translator", *options.split(), stdin=text) == whole


def test_each_batch_gets_its_own_photos(cli, monkeypatch, small_batches):
    class Namer(mx.Translator):
        uses_photos = True

        def hypotheses(self, source, n):
            seen.extend(source.photos[line].content.name for line in range(len(source)))
            count = len(source)
            return mx.NBestList(np.arange(count + 1), source, np.zeros(count), np.zeros((count, 0), "f4"), {})

    seen, names = [], [f"{at}.jpg" for at in range(13)]
    for name in names:
        Path(name).touch()
    mx.write_lines(names, "list")
    monkeypatch.setattr(mx, "load", lambda _: Namer())
    small_batches()
    command = "translate", "model", "--images", ".", "--image-list", "list"
    assert cli(*command, stdin=TEXT).out == TEXT
    assert seen == names
    assert "has 14 lines but list has 13" in cli(*command, stdin=TEXT + "more\n").err
    assert "has 1 lines but list has 13" in cli(*command, stdin="less\n").err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "gb18030"])
@pytest.mark.parametrize("name", ["text", "text.gz"])
def test_batches_hold_the_lines_of_the_file(tmp_path, small_batches, encoding, name):
    data = (
        "\ufeff" * (encoding == "utf-16-be") + "a\r\n\n\u0a41\u4e00\u0a41 中\n\ufeffb\n" * 9 + "c\rd\re"
    ).encode(encoding)
    (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    small_batches(7)
    batches = list(streams.read_batches(tmp_path / name, encoding=encoding.removesuffix("-be")))
    assert len(batches) > 5
    assert list(chain(*batches)) == ["a", "", "\u0a41\u4e00\u0a41 中", "b"] * 9 + ["c\rd\re"]


def test_a_late_error_names_its_line_and_keeps_the_output_file(cli, models, small_batches):
    Path("out").write_text("kept")
    small_batches()
    failed = cli("translate", models / "translator", "-o", "out", stdin=TEXT + "a\0b\n")
    assert (failed.status, Path("out").read_text(), [*Path().iterdir()]) == (2, "kept", [Path("out")])
    assert "standard input, line 14: a NUL" in failed.err
    failed = cli("align", "-", "--model", models / "aligner", "-o", "out", stdin="a ||| b\n" * 30 + "c\n")
    assert (failed.status, Path("out").read_text()) == (2, "kept")
    assert "standard input, line 31: no |||" in failed.err


_HTML = ["\n", "\n", "\n", "text", " ", "<i>", "</i>", "<pre>", "</pre>", "<code>", "</code>", "<p>", "</p>"]
_HTML += ["<!--", "-->", "<a", ">", ' title="', '"', "<script>", "</script>", "<p translate=no>", "<br>"]


@given(st.lists(st.sampled_from(_HTML), min_size=8, max_size=30), st.integers(1, 3))
@example(["<svg>\n<!--\n-->\n</svg>"], 1)
def test_html_is_joined_as_in_a_whole_file(pieces, size):
    lines = "".join(pieces).split("\n")
    batches = (lines[at : at + size] for at in range(0, len(lines), size))
    assert list(chain(*whole_line_batches(batches))) == whole_lines(lines)


def test_closed_html_does_not_wait():
    lines = ["<p>", "a <b>b</b> < <code>c</code><br>", "<b>open"]
    assert list(whole_line_batches([line] for line in lines)) == [[line] for line in lines]


@pytest.mark.parametrize(
    "files",
    [
        {"a.en": TEXT + "\n \n", "a.es": TEXT.replace(" ", "  ")},
        {"a.en-es.txt": "\n" + "a\tb ||| c\n" * 20},
        {"a.tsv": '"a"\t"b"\n' * 20 + 'c\td "e"\n'},
        {"a.tsv": '"a"\tb\n' * 20 + '"c ""d"""\te\n'},
        {"a.csv": "en,es\n" + '"a, b",c\n' * 20},
        {"a.en": "", "a.es": ""},
    ],
)
def test_batches_hold_the_pairs_of_the_files(tmp_path, small_batches, files):
    paths = [tmp_path / name for name in files]
    for path, text in zip(paths, files.values(), strict=True):
        path.write_text(text)
    small_batches(30)
    batches, (expected, languages) = list(pair_batches(*paths)), read_parallel_lines(*paths)
    assert [[line for texts, _ in batches for line in texts[side]] for side in (0, 1)] == expected
    assert batches[-1][1] == languages


def test_a_translation_memory_in_a_pipe_is_read_whole(tmp_path):
    unit = '<tu><tuv xml:lang="en"><seg>a</seg></tuv><tuv xml:lang="es"><seg>b</seg></tuv></tu>'
    memory = f'<?xml version="1.0"?>\n<tmx><header srclang="en"/><body>{unit}</body></tmx>\n'
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[memory]).start()
    assert list(pair_batches(pipe)) == [([["a"], ["b"]], ["en", "es"])]


def test_batches_do_not_show_in_links_and_reports(cli, models, small_batches):
    def written():
        reports = chain(*((f"--{name}", name) for name in names))
        done = cli("align", "a.en", "a.es", "--model", models / "aligner", "--over", "words", *reports)
        return [done.out, *(Path(name).read_text() for name in names)]

    names = "forward", "reverse", "scores"
    mx.write_lines(SOURCES[:12], "a.en")
    mx.write_lines(TARGETS[:12], "a.es")
    whole = written()
    small_batches()
    assert [text.count("\n") for text in whole] == [12] * 4
    assert written() == whole
    mx.write_lines(TARGETS[:30], "a.es")
    assert (
        "a.en has 12 lines but a.es has 30" in cli("align", "a.en", "a.es", "--model", models / "aligner").err
    )


def test_a_sample_trains_and_all_pairs_are_aligned(cli, small_batches):
    lines = [f"a{at} x ||| b{at} y" for at in range(100)]
    mx.write_lines(lines, "pairs")
    small_batches(300)
    from_file = cli("align", "pairs", "--sample", 10, "--save", "spread").out
    from_pipe = cli("align", "-", "--sample", 30, "--save", "first", stdin="\n".join(lines)).out
    spread, first = (
        sorted(int(word[1:]) for word in mx.load_aligner(name).source.vocabulary.words[:-1])
        for name in ("spread", "first")
    )
    assert (len(spread), first) == (10, list(range(30)))
    assert {at // 25 for at in spread} == {0, 1, 2, 3}
    assert from_file == cli("align", "pairs", "--model", "spread").out
    assert from_pipe == cli("align", "pairs", "--model", "first").out
    assert cli("align", "pairs", "--sample", 100).out == cli("align", "pairs").out
    assert "drop them or --sample" in cli("align", "pairs", "--sample", 10, "--lexicon", "words").err
