import pytest
from hypothesis import given
from hypothesis import strategies as st

import matrex as mx

TEXT = ["الكتاب كتاب كتب", "الوزير وزير", "مدرسة المدرسة", "قال يكتب بيت البيت"]
TOKENIZER = mx.ArabicTokenizer().learn(mx.Side.from_lines(TEXT))


@pytest.mark.parametrize(
    "word",
    ["و+قال", "وزير", "و+ب+كتاب+ها", "مدرست+ه", "ل+لبيت", "بيت", "س+يكتب", "ل+هم", "وَ+قَالَ", "ب+الكتاب+."],
)
def test_clitics_come_off_and_stems_stay_whole(word):
    assert TOKENIZER.split(word.replace("+", "")) == word.split("+")


@given(st.lists(st.text("وبلكتاهمةأَّـa1. ", max_size=12), min_size=1, max_size=4))
def test_any_text_comes_back(lines):
    tokens = mx.tokenize(lines, language="ar", tokenizer=mx.ArabicTokenizer())
    assert mx.detokenize(tokens, language="ar") == mx.detokenize(
        mx.tokenize(lines, language="ar"), language="ar"
    )


def test_a_source_is_segmented_and_normalised_by_default(tmp_path):
    mx.train(mx.ParallelCorpus(TEXT, ["a", "b", "c", "d"], source_lang="ar"), tuning=None).save(tmp_path)
    tokens = mx.load(tmp_path).text.prepare_source(mx.Side.from_lines(["وَمَدْرَسَتُهُ مدرسة إلى الي"])).tokens
    assert tokens[0] == ["و￭", "مدرست", "￭ه", "مدرست", "الي", "الي"]
