"""Sides and readers give the same in tiny pieces, on disk, as they do at once."""

import random
from collections import Counter

import numpy as np
import pytest

from matrex_core.corpus import files, pieces, side
from matrex_core.corpus.readers import read_parallel, read_parallel_lines, read_side
from matrex_core.corpus.side import Side
from matrex_core.errors import InputError
from matrex_core.memory import use_memory
from matrex_core.spill import mapping_of

RANDOM = random.Random(1)
WORDS = ["\xa0", "é", "Z", *(f"w{number}" for number in range(2000))]
SENTENCES = [RANDOM.choices(WORDS[: RANDOM.choice([1, 9, 2003])], k=RANDOM.randrange(20)) for _ in range(900)]
SENTENCES += [WORDS[:300], [], []]
LINES = list(map(" ".join, SENTENCES))


@pytest.fixture(autouse=True)
def tiny_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "TOKENS_AT_ONCE", 100)
    monkeypatch.setattr(side, "_LINES_AT_ONCE", 7)
    monkeypatch.setattr(files, "_TEXT_BLOCK_BYTES", 50)
    with use_memory("1M"):
        yield


def assert_holds(text, sentences):
    assert list(text) == sentences
    assert text.vocabulary.words == sorted({word for sentence in sentences for word in sentence})
    assert (text.tokens.dtype, text.offsets.dtype) == (np.int32, np.int64)


def test_a_long_side_is_built_and_changed_on_disk():
    text, rows = Side.from_lines(LINES), np.random.default_rng(1).integers(len(LINES), size=800)
    for made, expected in [
        (text, SENTENCES),
        (text.select(rows), [SENTENCES[row] for row in rows]),
        (text.select(text.lengths > 5), [own for own in SENTENCES if len(own) > 5]),
        (Side.concatenate([text, Side.from_lines([]), Side.from_lines(["a"])]), [*SENTENCES, ["a"]]),
        (text.map_words(lambda word: word[:2]), [[word[:2] for word in own] for own in SENTENCES]),
        (text.split_words(lambda word: word[1:]), [[c for w in own for c in w[1:]] for own in SENTENCES]),
    ]:
        assert_holds(made, expected)
        assert mapping_of(made.tokens) is not None


def test_counts_and_blank_lines():
    text, counts = Side.from_lines(LINES), Counter(word for own in SENTENCES for word in own)
    assert dict(zip(text.vocabulary.words, text.word_counts(), strict=True)) == counts
    assert text.has_text().tolist() == [bool(line.strip()) for line in LINES]


def test_taking_everything_copies_nothing():
    text = Side.from_lines(LINES)
    rows = np.arange(len(text))
    for same in (text.select(rows), text.select(rows >= 0), Side.concatenate([text])):
        assert same.tokens is text.tokens and same.vocabulary is text.vocabulary
    assert_holds(Side.from_lines(["a", "b"]).select(np.array([1, 0])), [["b"], ["a"]])


def test_an_even_sample_runs_on_across_pieces():
    ids = np.arange(1000)
    assert pieces.evenly_sampled(ids, ids % 3 > 0, 100).tolist() == ids[ids % 3 > 0][::7].tolist()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030", "iso2022_kr"])
def test_lines_are_read_in_blocks(tmp_path, encoding):
    lines = [f"上 {number} 下" for number in range(200)]  # In UTF-16, 上 holds the byte of LF.
    (tmp_path / "a").write_bytes("\r\n".join(lines).encode(encoding))
    assert read_side(tmp_path / "a", encoding=encoding).lines() == lines


def test_any_block_may_hold_a_bom_or_lone_returns(tmp_path):
    (tmp_path / "a").write_bytes(f"\ufeff{'a' * 60}\n\ufeffb\rc\rd".encode())
    assert read_side(tmp_path / "a").lines() == ["a" * 60, "b\rc\rd"]


@pytest.mark.parametrize(
    ("bad", "cause"), [(b"\xff\tb", "byte 0xFF"), (b"\0\tb", "a NUL"), (b"a b", "no tab divides")]
)
def test_an_error_in_a_late_block_names_its_line(tmp_path, bad, cause):
    (tmp_path / "a.tsv").write_bytes(b"a\tb\n" * 99 + bad + b"\na\tb\n")
    with pytest.raises(InputError, match=f"line 100: {cause}"):
        read_parallel(tmp_path / "a.tsv")


@pytest.mark.parametrize("between", ["\t", " ||| "])
def test_pairs_are_read_in_blocks(tmp_path, between):
    pairs = [(f"{line} a", f"b {number}") for number, line in enumerate(LINES)]
    files.write_lines([""] * 60 + [between.join(pair) for pair in pairs], tmp_path / "pairs.gz")
    corpus = read_parallel(tmp_path / "pairs.gz")
    assert_holds(corpus.source, [[]] * 60 + [[*own, "a"] for own in SENTENCES])
    assert_holds(corpus.target, [[]] * 60 + [target.split() for _, target in pairs])


@pytest.mark.parametrize(("last", "first"), [('"c ""d"""', "a, b"), ('c "d"', '"a, b"')])
def test_the_last_block_can_settle_whether_cells_are_quoted(tmp_path, last, first):
    (tmp_path / "a.tsv").write_text('"a, b"\tx\n' * 50 + f"{last}\tx\n")
    lines = read_parallel_lines(tmp_path / "a.tsv")[0][0]
    assert read_parallel(tmp_path / "a.tsv").source.lines() == lines == [first] * 50 + ['c "d"']
