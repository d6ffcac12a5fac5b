import io

import pytest
import sentencepiece
from hypothesis import given
from hypothesis import strategies as st

import matrex as mx


class Diagonal:
    def align(self, corpus):
        return mx.Links.from_pairs(
            [(at, at) for at in range(min(pair))]
            for pair in zip(corpus.source.lengths, corpus.target.lengths, strict=True)
        )


def aligned(sources, targets, **languages):
    return mx.TextAligner.train(mx.ParallelCorpus(sources, targets, **languages), Diagonal()).align_lines(
        sources, targets
    )


def test_words_and_characters_are_those_of_the_lines_as_given():
    source, target = "  “Cafe\u0301,”  it's", "我們\t喜歡 \ufb01n 咖啡。好"
    links = aligned(["", source], ["x", target], source_lang="en", target_lang="zh")
    pairs = [(source[slice(*left)], target[slice(*right)]) for left, right in links.over_characters()[1]]
    assert pairs == [
        ("“", "我們"),
        ("Cafe\u0301", "喜歡"),
        (",", "\ufb01n"),
        ("”", "咖啡"),
        ("it", "。"),
        ("'s", "好"),
    ]
    assert list(links.over_words()) == [[], [(0, 0), (0, 1), (0, 2), (0, 3), (1, 3)]]


@given(
    st.lists(st.text("aB é\u0301\u200b\u00a0\t.,'\"“ßİ中國😀\u200d￭½-1", max_size=15), min_size=1, max_size=4)
)
def test_a_line_aligned_with_itself_links_each_word_to_itself(lines):
    lines = ["a", *lines]
    links = aligned(lines, lines)
    assert all(left == right for line in links.over_characters() for left, right in line)
    links.over_words().check(mx.ParallelCorpus(lines, lines))
    assert all(i == j for line in links.over_words() for i, j in line)


def test_accents_and_strokes_on_their_own_have_places():
    line = "it´s ـ big"
    assert [line[slice(*left)] for left, _ in aligned([line], [line]).over_characters()[0]] == [
        "it",
        "´",
        "s",
        "ـ",
        "big",
    ]


def test_pieces_of_a_users_model(cli, tmp_path):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["ab cd"]),
        model_writer=model,
        model_type="char",
        byte_fallback=True,
        vocab_size=264,
        minloglevel=2,
    )
    (tmp_path / "spm").write_bytes(model.getvalue())
    assert sentencepiece.SentencePieceProcessor("spm").encode("a  é", out_type=str) == [
        "▁",
        "a",
        "▁",
        "<0xC3>",
        "<0xA9>",
    ]
    found = aligned(["a  é"], ["cd b"]).over_pieces("spm")[0]
    assert set(found) == {(i, j) for i in (0, 1) for j in (0, 1, 2)} | {
        (i, j) for i in (2, 3, 4) for j in (3, 4)
    }
    with pytest.raises(mx.InputError, match="not a SentencePiece model"):
        aligned(["a"], ["b"]).over_pieces(__file__)


def test_a_saved_raw_model_tokenises_new_text(cli):
    pairs = mx.phrasebook("en", "es")
    mx.write_lines(pairs.source.lines(), "train.en")
    mx.write_lines(pairs.target.lines(), "train.es")
    reports = [
        word
        for name in ("probabilities", "forward", "reverse", "scores", "lexicon")
        for word in (f"--{name}", name)
    ]
    made = cli("align", "train.en", "train.es", "--raw", "--save", "model", *reports)
    assert cli("align", "train.en", "train.es", "--model", "model").out == made.out
    assert {len(mx.read_lines(name)) for name in ("probabilities", "forward", "reverse", "scores")} == {
        len(pairs)
    }
    assert any(line.startswith("hotel\thotel\t") for line in mx.read_lines("lexicon"))
    new = "Where is  the hotel? ||| ¿Dónde está el hotel?"
    assert cli("align", "-", "--model", "model", "--over", "words", stdin=new).out == "0-0 1-1 2-2 3-3\n"
    assert "14:19-15:20" in cli("align", "-", "--model", "model", "--over", "characters", stdin=new).out
    assert "is an input" in cli("align", "train.en", "train.es", "--scores", "train.es").err
    assert "same name" in cli("align", "train.en", "train.es", "--scores", "x", "-o", "./x").err
