import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import matrex as mx
from matrex_core.ngram_counting import ngram_levels
from matrex_core.ngrams import NO_NODE

corpora = st.lists(
    st.lists(st.sampled_from("abcd"), min_size=1, max_size=6).map(" ".join), min_size=1, max_size=12
)
TINY_ARPA = """\\data\\
ngram 1=4
ngram 2=2

\\1-grams:
-99\t<s>\t-0.5
-1\t</s>
-5e-1\ta\t-0.25
-0.75\tb

\\2-grams:
-1E-1\t<s> a
-.2 a b

\\end\\
"""


def entries(path):
    rows = (line.split("\t") for line in mx.read_lines(path))
    return {row[1]: [float(number) for number in row[::2]] for row in rows if len(row) > 1}


def test_estimates_equal_those_of_lmplz(data, tmp_path):
    mx.write_arpa(mx.train_lm(mx.read_side(data / "moses-reference/train.es")), tmp_path / "lm.arpa.gz")
    ours, theirs = entries(tmp_path / "lm.arpa.gz"), entries(data / "moses-reference/lm.arpa.gz")
    assert ours.keys() == theirs.keys()
    assert max(abs(a - b) for key in ours for a, b in zip(ours[key], theirs[key], strict=True)) < 1e-5


@pytest.mark.parametrize("order", [2, 3, 5, 6])
def test_kenlm_loads_our_arpa_and_agrees(data, tmp_path, order):
    kenlm = pytest.importorskip("kenlm")
    text = [*mx.read_lines(data / "moses-reference/train.es"), "<s> </s> <unk> a\rb ||| NULL"]
    model, test = mx.train_lm(text, order), mx.read_lines(data / "moses-reference/test.es")
    mx.write_arpa(model, tmp_path / "lm.arpa")
    theirs = kenlm.Model(str(tmp_path / "lm.arpa"))
    assert model.log_probs(test) == pytest.approx(
        [theirs.score(line) * math.log(10) for line in test], abs=1e-3
    )


@given(corpora, st.integers(1, 5), st.lists(st.sampled_from("abcdz"), max_size=4))
def test_probabilities_sum_to_one_in_any_context(lines, order, context):
    model = mx.train_lm(lines, order)
    size = model.counts[0]
    start, following = size - 3, [*range(size - 3), size - 2, size - 1]
    rows = np.array([[start, *model.word_ids(context), word] for word in following], np.int32)
    log_probs, _ = model.score_words(rows.ravel(), np.arange(len(rows) + 1) * rows.shape[1])
    assert np.exp(log_probs.reshape(rows.shape)[:, -1]).sum() == pytest.approx(1, abs=1e-4)


@given(corpora)
def test_equal_ngrams_and_only_they_share_a_node(lines):
    side = mx.Side.from_lines(lines)
    for length, level in enumerate(ngram_levels(side.tokens, side.offsets, len(side.vocabulary), 4), 1):
        ngrams = [tuple(line[at : at + length]) for line in side for at in range(len(line))]
        ranked = sorted({ngram for ngram in ngrams if len(ngram) == length})
        nodes = [level.first_node + ranked.index(ngram) if ngram in ranked else NO_NODE for ngram in ngrams]
        assert level.node_at.tolist() == nodes


@pytest.mark.parametrize("order", [1, 2, 4, 9])
def test_arpa_round_trips_with_words_that_look_special(tmp_path, order):
    text = ["<s> a </s>", "<unk> &#x3C;s> &lt;s&gt;", "a\rb \\end\\ é -1 a\u00a0b", "", "a a"]
    model = mx.train_lm(text, order)
    mx.write_arpa(model, tmp_path / "lm.arpa")
    again = mx.read_arpa(tmp_path / "lm.arpa")
    assert again.vocabulary == model.vocabulary
    assert again.log_probs([*text, "new a"]) == pytest.approx(model.log_probs([*text, "new a"]), abs=1e-4)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_worked_example_backs_off(tmp_path, line_end):
    (tmp_path / "lm.arpa").write_bytes(TINY_ARPA.replace("\n", line_end).encode("utf-8-sig"))
    model = mx.read_arpa(tmp_path / "lm.arpa")
    assert model.log_probs(["a b", "b a", "z"]) / math.log(10) == pytest.approx([-1.3, -3, -101.5])
    assert model.perplexity(["a b", ""]) == pytest.approx((10 ** (1.3 / 3), 10 ** (1.3 / 3), 3, 0))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("-.2 a b", "-.2 a c", "line 13: a word here"),
        ("-.2 a b", "-.2 a", "line 13: expected"),
        ("-.2 a b", "x a b", "line 13: expected"),
        ("-.2 a b", "-.2 <s> a", "line 13: .* twice"),
        ("-0.75\tb", "nan\tb", "line 9: expected"),
        ("ngram 2=2", "ngram 2=3", "2 n-grams follow"),
        ("ngram 2=2", "ngram 2=99999999999", "2 n-grams follow"),
        ("\\end\\", "", "ends without"),
        ("\\data\\", "", "not an ARPA file"),
    ],
)
def test_faults_in_arpa_files_are_named(tmp_path, old, new, message):
    (tmp_path / "lm.arpa").write_text(TINY_ARPA.replace(old, new))
    with pytest.raises(mx.InputError, match=message):
        mx.read_arpa(tmp_path / "lm.arpa")


@pytest.mark.parametrize(("text", "order"), [(["", " "], 3), (["a"], 0), ("a string", 3)])
def test_nothing_to_estimate_is_an_error(text, order):
    with pytest.raises(mx.InputError):
        mx.train_lm(text, order)
