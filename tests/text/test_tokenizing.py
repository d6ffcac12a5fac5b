import time
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from matrex_core.corpus.side import Side
from matrex_core.errors import InputError
from matrex_core.text.languages import Writing, writing_of
from matrex_core.text.normalization import clean_chunks
from matrex_core.text.pipeline import detokenize, tokenize
from matrex_core.text.subwords import SubwordTokenizer

THAI = ["ฉันชอบกินข้าว มาก", "เขาชอบกินปลา", "ฉันมี iPhone 25 เครื่อง", "เขากินข้าวที่บ้าน"]


@pytest.mark.parametrize(
    ("language", "line", "tokens"),
    [
        ("en", "Mr. Smith's U.S. team didn't pay $3.50.", "Mr. Smith 's U.S. team didn 't pay $ 3.50 ."),
        ("en", 'No. 5 said "no" (twice).', 'No. 5 said "￭ no ￭" ( twice ) .'),
        ("en", "So do I. Is it and/or?", "So do I . Is it and ￭/￭ or ?"),
        ("en", "See https://a.org/x_(y)?q=1, or a.b@c.de.", "See https://a.org/x_(y)?q=1 , or a.b@c.de ."),
        ("en", "C++, #tag, AB-1234/X, -5, 10:30", "C++ , #tag , AB-1234/X , -5 , 10:30"),
        ("en", "NULL <s> | ||| @@ &amp;", "NULL <￭ s ￭> | ||| @@ &amp;"),
        ("en", "👨‍👩‍👧🇩🇪 1️⃣", "👨‍👩‍👧 ￭🇩🇪 1️⃣"),
        ("deu", "Am 3. Mai, z.B. um 5.", "Am 3. Mai , z.B. um 5 ."),
        ("fr", "« L’eau d'ici », aujourd'hui ?", "« L’ eau d' ici » , aujourd'hui ␣?"),
        ("es", "¿Qué tal, Sra. Ruiz?", "¿ Qué tal , Sra. Ruiz ?"),
        ("quc", "ja' 'a k'iche' ọ̀rọ̀ ni˥˩ می\u200cخواهم", "ja' 'a k'iche' ọ̀rọ̀ ni˥˩ می\u200cخواهم"),
        ("zh_TW", "我有三十五個蘋果。", "我 有 三 十 五 個 蘋果 。"),
        (None, "我们5月一起买iPhone 12 Pro。", "我们 5月 一起 买 iPhone 12 Pro 。"),
    ],
)
def test_worked_examples(language, line, tokens):
    assert tokenize([line], language=language) == [tokens]
    assert detokenize([tokens], language=language) == [line]


def test_invisible_characters():
    lines = ["a\u2028b\rc\xa0d", "cafe\u0301 so\xadft\x07", "\u3000\u200e", "", "10\u202f000 x"]
    assert tokenize(lines) == ["a b c d", "café soft", "", "", "10\u202f000 x"]


def test_abbreviations_are_learned():
    lines = ["Es un depto. grande.", "Un depto. nuevo.", "Es grande. Es nuevo."]
    assert tokenize(lines, language="es")[0] == "Es un depto. grande ."


def test_thai_is_cut_and_rejoined_with_its_spaces():
    tokens = tokenize(THAI)
    assert all(len(cut.split()) > len(line.split()) for cut, line in zip(tokens, THAI, strict=True))
    assert not any(unicodedata.category(token[0]) == "Mn" for line in tokens for token in line.split())
    assert "iPhone 25" in tokens[2]
    assert tokens == tokenize(THAI)
    assert detokenize(tokens) == THAI


def test_zero_width_spaces_divide_words():
    tokens = tokenize(["ខ្ញុំ\u200bទៅ"] * 20, language="khm")
    assert tokens[0] == "ខ្ញុំ ទៅ"
    assert detokenize(tokens)[0] == "ខ្ញុំទៅ"


def test_subwords_for_any_language_ignore_case():
    lines = [f"{stem}{end} 45x60cm" for stem in ("walk", "talk", "WALK") for end in ("ing", "ed", "er")]
    tokens = tokenize(lines, tokenizer=SubwordTokenizer(5))
    assert "￭" in tokens[0] and tokens[0].endswith(" 45x60cm")
    assert tokens[6].lower() == tokens[0]
    assert detokenize(tokens) == lines


@pytest.mark.parametrize(
    ("language", "line", "writing"),
    [
        ("zh-CN", "abc", Writing.CHINESE),
        ("jpn", "東京", Writing.UNSPACED),
        (None, "私は学生です", Writing.UNSPACED),
        (None, "我喜欢Tom", Writing.CHINESE),
        (None, "I live in 北京 now", Writing.SPACED),
        (None, "저는 학생입니다", Writing.SPACED),
        (None, "", Writing.SPACED),
    ],
)
def test_writing_by_language_or_script(language, line, writing):
    assert writing_of(language, Side.from_lines([line])) == writing


PIECES = [
    *"aIß3.,!?'’\"“„«(-/@#%&| \xa0\u200b\u200d\u0301￭␣⸬我個。のกั😀İ",
    "Mr",
    "www.",
    "l'",
    "'s",
    "\u2028",
]


@given(
    st.lists(st.text() | st.lists(st.sampled_from(PIECES)).map("".join), max_size=4),
    st.sampled_from([None, "en", "fr", "de", "zh", "th"]),
    st.sampled_from([None, None, None, SubwordTokenizer(20)]),
)
def test_any_text_comes_back_normalised(lines, language, tokenizer):
    def normalised(words):
        chunks = (chunk.replace("\u200b", "") for word in words for chunk in clean_chunks(word))
        return " ".join(filter(None, chunks))

    side = Side.from_lines([line.replace("\n", " ") for line in lines])
    tokens = tokenize(side, language=language, tokenizer=tokenizer)
    assert all(token for line in tokens if line for token in line.split(" "))
    assert detokenize(tokens, language=language or language_of_script(side)) == [*map(normalised, side)]


def language_of_script(side):
    return {Writing.CHINESE: "zh", Writing.UNSPACED: "th"}.get(writing_of(None, side))


@pytest.mark.parametrize(
    "unit", ["a.", "a-", "1,", "a@", "'", "(", "http://", "我们", "+", "a1", "Go. ", "é"]
)
def test_a_very_long_line_takes_no_quadratic_time(unit):
    start = time.process_time()
    tokenize([unit * 20_000 + "!"], language="en" if unit.isascii() else None)
    assert time.process_time() - start < 3


def test_a_string_is_not_a_list_of_lines():
    with pytest.raises(InputError, match="list of strings"):
        tokenize("Hello.")
