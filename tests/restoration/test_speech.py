import pytest

import matrex as mx

SUBTITLES = "1\n00:00:01,000 --> 00:00:02,500\n{}\n\n2\n00:00:03,000 --> 00:00:04,000\n{}\n\n"


@pytest.fixture(scope="module")
def translator():
    return mx.train(mx.phrasebook("en", "es"), tuning=None)


def test_a_long_line_is_translated_sentence_by_sentence(translator, restorers):
    sentences = ["Where is the hotel?", "I need a doctor."]
    speech = mx.SpeechTranslator(translator, restorers["vote"])
    assert speech.translate(["", *mx.strip_text([" ".join(sentences)])]) == [
        "",
        " ".join(translator.translate(sentences)),
    ]
    first, second = translator.nbest(sentences, 4)
    expected = sorted((one.score + other.score for one in first for other in second), reverse=True)[:4]
    assert [one.score for one in speech.nbest([" ".join(sentences)], 4)[0]] == pytest.approx(expected)
    assert speech.translate([]) == []
    with pytest.raises(mx.InputError, match="the target restorer is for en"):
        mx.SpeechTranslator(translator, None, restorers["vote"])


def test_commands_pass_ids_and_times_through(cli, english):
    pairs = mx.phrasebook("en", "es")
    mx.write_lines(pairs.source.lines(), "train.en")
    mx.write_lines(pairs.target.lines(), "train.es")
    assert cli("train", "train.en", "train.es", "--speech", "--no-tune", "-o", "speech").status == 0
    assert cli("restore", "train", "train.en", "-o", "restorer").status == 0
    kaldi = "utt_1 [noise] where is uh the <unk> hotel\nutt_2\n\n"
    options = "--format", "kaldi", "--drop-noise", "--drop-fillers"
    assert (
        cli("restore", "apply", "restorer", *options, stdin=kaldi).out
        == "utt_1 Where is the hotel?\nutt_2\n\n"
    )
    assert cli("translate", "speech", *options, stdin=kaldi).out == "utt_1 ¿Dónde está el hotel?\nutt_2\n\n"
    mx.write_lines([SUBTITLES.format("<i>where\nis</i>", "the hotel")], "film.srt")
    assert cli("restore", "apply", "restorer", "film.srt").out == SUBTITLES.format(
        "<i>Where is</i>", "the hotel?"
    )
    mx.write_lines(
        [SUBTITLES.format('<font color="red">where is the hotel</font>', "where is the <b>hotel</b>")],
        "film.srt",
    )
    assert cli("translate", "speech", "film.srt").out == SUBTITLES.format(
        '<font color="red">¿Dónde está el hotel?</font>', "¿Dónde está el hotel?"
    )
    mx.write_lines([SUBTITLES.format("where is the hotel", "12").replace("3,000 --", "3,000 -")], "film.srt")
    assert "film.srt, line 6: expected a subtitle" in cli("translate", "speech", "film.srt").err
    restored = cli("restore", "apply", "restorer", stdin=cli("restore", "strip", "train.en").out).out
    assert "case accuracy" in cli("restore", "score", "-", "train.en", stdin=restored).out


def test_a_translator_of_bare_text_is_recased(cli, restorers):
    pairs = mx.phrasebook("es", "en")
    mx.train(
        mx.ParallelCorpus(*map(mx.strip_text, (pairs.source, pairs.target))), tokenized=True, tuning=None
    ).save("bare")
    restorers["vote"].save("english")
    assert cli("speech", "bare", "--target-restorer", "english", "-o", "speech").status == 0
    assert cli("translate", "speech", stdin="dónde está el hotel").out == "Where is the hotel?\n"
