import pytest

import matrex as mx


def test_it_translates_and_lists_the_inis_features_under_their_names(stand_in, ini):
    flags = (
        "-threads",
        "all",
        "-v",
        0,
        "-n-best-list",
        "lists",
        5,
        "distinct",
        "-alignment-output-file",
        "links",
    )
    assert stand_in("-f", ini, *flags, stdin="das Haus\n\nHaus\n").out == "the house\n\nhome\n"
    assert list(mx.read_nbest("lists").layout) == ["WordPenalty0", "Table", "Distortion0", "Words"]
    assert [len(ranked) for ranked in mx.read_nbest("lists")] == [4, 1, 2]
    assert mx.read_lines("links") == ["0-0 1-1", "", "0-0"]


def test_weights_are_shown_and_overwritten(stand_in, ini):
    shown = stand_in("-config", ini, "-weight-overwrite", "Table= 1 -1e-2 Words= 2", "-show-weights").out
    assert shown.splitlines() == [
        *(
            "UnknownWordPenalty0 UNTUNEABLE",
            "WordPenalty0= -1",
            "Table= 1 -0.01",
            "Distortion0= 0.3",
            "Words= 2",
        )
    ]
    assert stand_in("-f", ini, "-weight-overwrite", "Table= 1 0", stdin="Haus\n").out == "house\n"


def test_search_flags_and_markup(stand_in, ini):
    free = "-f", ini, "-weight-overwrite", "Distortion0= 0"
    assert stand_in(*free, stdin="Haus das\n").out == "the home\n"
    assert stand_in(*free, "-dl", 0, stdin="Haus das\n").out == "home the\n"
    assert stand_in(*free, "-dl", -1, "-s", 10, stdin="Haus das\n").out == "the home\n"
    marked = 'Haus <wall/> das\ndas <n translation="big hut">Haus</n>\n'
    assert stand_in(*free, "-xml-input", "exclusive", stdin=marked).out == "home the\nthe big hut\n"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["-mbr"], "cannot honour -mbr"),
        (["-dl", "far"], "whole number"),
        (["-n-best-list", "lists"], "FILE SIZE"),
        (["-xml-input", "some"], "exclusive"),
        (["-weight-overwrite", "Other= 1"], "Other"),
        (["-i", "missing"], "cannot read missing"),
        (["-f"], "name one moses.ini"),
    ],
)
def test_a_mistake_gives_one_line(stand_in, ini, flags, cause):
    outcome = stand_in("-f", ini, *flags, stdin="das\n")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1) and cause in outcome.err
