import json
import math
from pathlib import Path

import pytest
import sacrebleu

from matrex_core.corpus.files import read_lines
from matrex_core.corpus.side import Side
from matrex_core.errors import InputError
from matrex_core.metrics.scores import metric_tokenizer, score

HYPOTHESES = ["the cat sat on a mat", "it is raining today"]
FIRST = ["the cat sat on the mat", "it rains today"]
SECOND = ["a cat was sitting on the mat", "today it is raining"]


def test_a_worked_example():
    scores = score(HYPOTHESES[:1], [FIRST[:1]])
    assert scores["bleu"].score == pytest.approx(100 * math.prod([5 / 6, 3 / 5, 2 / 4, 1 / 3]) ** 0.25)
    assert scores["ter"].score == pytest.approx(100 / 6)
    assert "tok:13a" in scores["bleu"].signature and "nc:6" in scores["chrf"].signature


@pytest.mark.parametrize(
    ("language", "line", "tokenized", "name"),
    [
        ("de", "Hund", False, "13a"),
        ("zh_TW", "狗", False, "zh"),
        ("zh", "狗", True, "none"),
        ("jpn", "犬", False, "char"),
        ("ko", "개가 있다", False, "13a"),
        (None, "我喜欢狗", False, "zh"),
        (None, "ฉันชอบหมา", False, "char"),
        (None, "ខ្ញុំទៅ", False, "char"),
    ],
)
def test_the_tokeniser_follows_language_or_script(language, line, tokenized, name):
    assert metric_tokenizer(language, Side.from_lines([line]), tokenized) == name


@pytest.mark.parametrize(
    ("hypothesis", "reference"),
    [
        ("我今天想去北京看书", "我今天想去南京看书"),
        ("ฉันชอบกินปลามาก", "ฉันชอบกินปูมาก"),
        ("これはねこです", "これはいぬです"),
    ],
)
def test_scripts_without_spaces_get_partial_credit(hypothesis, reference):
    scores = score([hypothesis], [[reference]])
    assert 0 < scores["ter"].score < 30 < scores["bleu"].score < 100


def test_case_and_the_choice_of_metrics():
    scores = score(
        [line.upper() for line in FIRST], [Side.from_lines(FIRST)], metrics=["BLEU"], lowercase=True
    )
    assert list(scores) == ["bleu"] and scores["bleu"].score == pytest.approx(100)
    with pytest.raises(InputError, match="meteor"):
        score(FIRST, [FIRST], metrics=["meteor"])


def test_a_blank_reference_is_a_missing_one():
    short = ["the cat sat on the", "it"]
    alone, padded = (score(short, sets) for sets in ([FIRST], [FIRST, ["", ""]]))
    assert [one.score for one in alone.values()] == [one.score for one in padded.values()]


@pytest.mark.parametrize(
    ("hypotheses", "references", "message"),
    [
        ("a", [["a"]], "single string"),
        (["a"], "a", "list of sets"),
        (["a"], ["a"], "not of strings"),
        (FIRST, Side.from_lines(FIRST), "list of sets"),
        (HYPOTHESES, [[line] for line in FIRST], "not one for each sentence"),
        (HYPOTHESES, list(zip(FIRST, SECOND, strict=True)), "transposed"),
        (HYPOTHESES, [FIRST[:1]], "2 hypotheses but reference set 1 has 1"),
        ([["the", "cat"]], [["the cat"]], "list of strings"),
        (HYPOTHESES, [], "no references"),
        ([], [[]], "no lines"),
    ],
)
def test_wrong_shapes_are_errors(hypotheses, references, message):
    with pytest.raises(InputError, match=message):
        score(hypotheses, references)


def test_a_proper_square_is_scored_however_bad_the_translation():
    assert score(HYPOTHESES, [FIRST, SECOND])["bleu"].score > 0
    assert score(HYPOTHESES[::-1], [FIRST, SECOND])["chrf"].score < 30


def test_real_squares_are_told_from_their_transposes(data):
    hypotheses, *sets = (read_lines(data / f"fisher-asr/fisher_dev.en.{number}.gz") for number in range(4))
    for first in range(0, 300, 3):
        square = [one[first : first + 3] for one in sets]
        score(hypotheses[first : first + 3], square, metrics=["bleu"])
    with pytest.raises(InputError, match="transposed"):
        score(hypotheses[30:33], list(zip(*(one[30:33] for one in sets), strict=True)))


def test_real_scores_are_sacrebleus(data):
    one, other = (read_lines(data / "ecommerce/wmt22-en-zh" / name) for name in ("test.zh", "test.refB.zh"))
    scores = score(one, [other], metrics=["bleu", "chrf"])
    assert scores["bleu"].score == sacrebleu.corpus_bleu(one, [other], tokenize="zh").score
    assert scores["chrf"].score == sacrebleu.corpus_chrf(one, [other]).score


def test_the_command(cli):
    Path("ref.en").write_text("\n".join(FIRST))
    lines = cli("score", "ref.en", "ref.en").out.splitlines()
    assert [line.split("|")[0] for line in lines] == ["BLEU", "chrF2", "TER"] and " = 100.00" in lines[0]
    result = json.loads(cli("score", "ref.en", "ref.en", "--json", "-m", "bleu", "--tokenized").out)
    assert list(result) == ["bleu"] and "tok:none" in result["bleu"]["signature"]
    Path("short.en").write_text("one line\n")
    outcome = cli("score", "short.en", "ref.en")
    assert outcome.status == 2 and "short.en has 1 lines but ref.en has 2" in outcome.err
