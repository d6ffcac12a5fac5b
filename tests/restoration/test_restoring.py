import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import matrex as mx

METHODS = "vote", "majority", "lm", "translation"


@pytest.mark.parametrize("method", METHODS)
def test_marks_and_capitals_come_back_and_saving_changes_nothing(restorers, method, tmp_path):
    lines = ["i sold my iphone to nato", "", "  ", "I SOLD MY IPHONE TO NATO"]
    assert restorers[method].restore(lines) == [
        "I sold my iPhone to NATO.",
        "",
        "",
        "I sold my iPhone to NATO.",
    ]
    unseen = mx.strip_text(mx.phrasebook("en", "es", unseen=True).source)
    restorers[method].save(tmp_path)
    assert mx.load_restorer(tmp_path).restore(unseen, threads=1) == restorers[method].restore(unseen)
    assert restorers[method].restore([]) == []


words = st.sampled_from(
    'where is the hotel i nato 3.5 u.s. U.S. don\'t don’t ok, why? (so) "a" ... — ¿qué 中文。 straße ǆ e\u0301 <i>x</i> 50 % [noise] McLeod a@b.c'.split()  # noqa: SIM905, E501
)


@given(st.lists(st.lists(words, max_size=12), max_size=4), st.sampled_from(METHODS), st.booleans())
def test_no_word_is_added_dropped_moved_or_respelt_and_no_mark_doubled(restorers, lines, method, continuous):
    restored = restorers[method].restore(list(map(" ".join, lines)), continuous=continuous)
    for line, output in zip(lines, restored, strict=True):
        for word, ours in zip(line, output.split(), strict=True):
            assert ours.lower() in [word.lower() + mark for mark in ("", *",.?!")]
            assert len(ours) == len(word) or (word[-1] not in ",?。—" and not ours.endswith(".."))
            assert word == word.lower() or ours.startswith(word) or not any(map(str.islower, "".join(line)))
        assert not re.search(
            r"[,?!] (\.\.\.|—)",
            output.replace("ok, ", "").replace("OK, ", "").replace("Ok, ", "").replace("hy? ", ""),
        )


def test_a_long_line_is_cut_into_sentences_wherever_its_windows_fall(restorers):
    sentences = "Where is the hotel? I sold my iPhone to NATO. "
    (restored,) = restorers["vote"].restore(mx.strip_text([sentences * 2500]))
    assert f"{restored} ".count(sentences) == 2500


@pytest.mark.parametrize(
    ("language", "line"),
    [
        ("es", "¿Dónde está el hotel?"),
        ("es", "Perdone, ¿dónde está el hotel?"),
        ("zh", "火车站在哪里？"),
        ("ar", "أين الفندق؟"),
        ("fr", "Où est-il ?"),
    ],
)
def test_marks_follow_the_language(language, line):
    own = {"ar": ["أين الفندق?", "هنا."], "fr": [line, "Il est là."]}
    text = (
        own[language] * 5
        if language in own
        else mx.phrasebook(language, "en").source.lines()
        + ["Perdone, ¿dónde está el banco?"] * 5 * (language == "es")
    )
    restorer = mx.train_restorer(text, language=language)
    assert restorer.restore([*mx.strip_text([line]), line]) == [line, line]


def test_only_what_is_asked_for_is_restored(english):
    for method in ("vote", "translation"):
        assert mx.train_restorer(english, method=method, case=False).restore(["i sold my iphone"]) == [
            "i sold my iphone."
        ]
        assert mx.train_restorer(english, method=method, punctuation=False).restore(["i sold my iphone"]) == [
            "I sold my iPhone"
        ]
    with pytest.raises(mx.InputError, match="nothing to learn"):
        mx.train_restorer(mx.strip_text(english))


def test_scores_count_each_mark_and_case():
    found = mx.score_restoration(["Well, it's 3.5. Mr. lee? Yes"], ["Well it's 3.5, Mr. Lee? Yes."], "en")
    assert found.marks == {
        "comma": (0, 0, 0, 1),
        "period": (0, 0, 0, 1),
        "question": (100, 100, 100, 1),
        "all": pytest.approx((100 / 3,) * 3 + (3,)),
    }
    assert (found.final_mark, found.case) == (0, 80)
    with pytest.raises(mx.InputError, match="line 2 of the restored text has other words"):
        mx.score_restoration(["a", "b"], ["A.", "C."])


def test_the_vote_beats_the_language_model_on_real_talks(data):
    def text(name):
        marks = {"O": "", "COMMA": ",", "PERIOD": ".", "QUESTION": "?"}
        rows = (line.split("\t") for line in mx.read_lines(data / f"iwslt-punctuation/{name}.tsv"))
        return [" ".join(word + marks[label] for word, label in rows)]

    train, dev = text("dev2012"), text("train2012-excerpt")
    restorers = (mx.train_restorer(train, language="en", method=method) for method in ("lm", "vote"))
    lm, vote = (
        mx.score_restoration(own.restore(mx.strip_text(dev)), dev).marks["all"].f1 for own in restorers
    )
    assert 43 < lm < vote - 3


@pytest.mark.parametrize(
    ("line", "restored"),
    [
        ('"Where is it?" he asked... and left.', None),
        ("www.example.com is on 5 mm. @tom is too.", None),
        (
            '<font color="red">where is the hotel [door slams]',
            '<font color="red">Where is the hotel? [door slams]',
        ),
        (
            "- where is the hotel - i sold my iphone to nato",
            "- Where is the hotel? - I sold my iPhone to NATO.",
        ),
        ("¡where is the hotel", "¡Where is the hotel!"),
        ("我买 DVD 和 CD。", None),
    ],
)
def test_what_a_line_has_already_is_respected(restorers, line, restored):
    assert restorers["vote"].restore([line]) == [restored or line]


def test_stripping_keeps_words_whole_and_apart():
    assert mx.strip_text(["The U.S. uses C++, at -3.", "我有3，4个，Tom。"]) == [
        "the u.s. uses c++ at -3",
        "我有3 4个tom",
    ]


@pytest.mark.parametrize(
    ("language", "line", "clean"),
    [
        ("en", "Um. so, uh, a[0] is 5 mm [noise], er to the ER uh.", "so, a[0] is 5 mm, to the ER."),
        ("zh", "嗯。你好<unk>他呃逆了", "你好他呃逆了"),
    ],
)
def test_noise_goes_and_words_stay(language, line, clean):
    assert mx.drop_noise([line], fillers=True, language=language) == [clean]
