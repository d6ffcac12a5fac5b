import pytest

import matrex as mx


@pytest.fixture(scope="module")
def legs():
    return mx.train(mx.phrasebook("zh", "en"), tuning=None), mx.train(mx.phrasebook("en", "es"), tuning=None)


def test_one_best_is_one_translator_after_the_other(legs):
    lines = ["", *mx.phrasebook("zh", "es", unseen=True).source.lines()]
    assert mx.Pivot(*legs).translate(lines) == legs[1].translate(legs[0].translate(lines))


def test_n_best_finds_the_best_sum_of_scores(legs):
    line = "火车站在哪里？"
    paths = [
        (one.score + other.score, other.text)
        for one in legs[0].nbest([line], 5)[0]
        for other in legs[1].nbest([one.text], 3)[0]
    ]
    found = mx.Pivot(*legs, 5).nbest([line], 3)[0]
    assert (found[0].score, found[0].text) == pytest.approx(max(paths))
    assert len({hypothesis.text for hypothesis in found}) == 3


def test_the_command_tunes_and_saves_it(legs, cli):
    dev = mx.phrasebook("zh", "es", unseen=True)
    mx.write_lines(dev.source.lines(), "dev.zh")
    mx.write_lines(dev.target.lines(), "dev.es")
    for name, leg in zip(("zh-en", "en-es"), legs, strict=True):
        leg.save(name)
    assert (
        cli(
            "pivot",
            "zh-en",
            "en-es",
            "-o",
            "zh-es",
            "--handover",
            5,
            "--dev-source",
            "dev.zh",
            "--dev-ref",
            "dev.es",
        ).status
        == 0
    )
    expected = mx.Pivot(*legs, 5).tune(dev).with_search(pop_limit=50).translate(dev.source)
    assert cli("translate", "zh-es", "dev.zh", "--pop-limit", 50).out.splitlines() == expected
    assert "goes into es, but the second from zh" in cli("pivot", "en-es", "zh-en", "-o", "wrong").err
