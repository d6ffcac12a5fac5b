import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import matrex as mx


@pytest.fixture
def read(tmp_path):
    def call(text, sentences=None):
        (tmp_path / "lists").write_bytes(text.encode())
        return mx.read_nbest(tmp_path / "lists", sentences)

    return call


def test_features_are_read_by_label_and_gaps_keep_their_place(read):
    nbest = read(
        "\ufeff0 ||| the house  ||| LM0= -10 TM0= 1 2  ||| -3 ||| 0-1=0-1 ||| 0-0 1-1 \r\n"
        "0 ||| a house ||| TM0= 3 4 LM0= -11 wt_a= 1 ||| -4 ||| 0-1=0-1 ||| 1-1\r\n\r\n"
        "2 |||  ||| LM0= -1 TM0= 0 0 ||| -1",
        4,
    )
    assert nbest.best() == ["the house", "", "", ""]
    first, second = nbest[0]
    assert (first.score, first.links, second.links) == (-3, [(0, 0), (1, 1)], [(1, 1)])
    assert first.features == {"LM0": [-10], "TM0": [1, 2], "wt_a": [0]}
    assert second.features == {"LM0": [-11], "TM0": [3, 4], "wt_a": [1]}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("just a sentence", "expected: sentence number"),
        ("0 ||| b ||| LM0= 1 ||| 1", "sentence 0 follows 1"),
        ("3 ||| b ||| LM0= 1 ||| 1", "past the last of 3"),
        ("1 ||| b ||| LM0= nan ||| 1", "finite number"),
        ("1 ||| b ||| LM0= 1,5 ||| 1", "'1,5'"),
        ("1 ||| b ||| 1 ||| 1", "feature name"),
        ("1 ||| b ||| LM0= 1 2 ||| 1", "2 values here but 1"),
        ("1 ||| b ||| LM0= 1 LM0= 2 ||| 1", "twice"),
        ("1 ||| b ||| LM0= 1 ||| 1 ||| 0-x", "expected links"),
    ],
)
def test_a_bad_line_is_named(read, line, cause):
    with pytest.raises(mx.InputError, match=f"lists, line 2: .*{cause}"):
        read(f"1 ||| a ||| LM0= 1 ||| 1\n{line}\n", 3)


@given(st.lists(st.lists(st.sampled_from(["a", "|", "||", "|||", "a||||b", "&#x7C;", "&#124;", "\r", "X="]))))
def test_any_words_survive_writing_and_reading(tmp_path_factory, sentences):
    count, path = len(sentences), tmp_path_factory.getbasetemp() / "round-trip"
    values = np.arange(count, dtype=np.float32)
    tokens = mx.Side.from_lines(map(" ".join, sentences))
    mx.write_lines(
        mx.NBestList(np.arange(count + 1), tokens, -values, values[:, None], {"F": 1}).moses_lines(), path
    )
    again = mx.read_nbest(path, count)
    assert list(again.tokens) == sentences
    assert again.scores.tolist() == (-again.features.ravel()).tolist() == (-values).tolist()


def test_a_list_that_moses_wrote(data):
    nbest = mx.read_nbest(data / "moses-reference" / "test.10best.gz")
    assert len(nbest) == len(mx.read_lines(data / "moses-reference" / "test.en"))
    assert nbest.layout["LexicalReordering0"] == 6
    assert (
        -nbest.features[:, list(np.repeat(*zip(*nbest.layout.items(), strict=True))).index("WordPenalty0")]
        == nbest.tokens.lengths
    ).all()
