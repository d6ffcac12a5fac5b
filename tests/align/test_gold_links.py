import json
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import matrex as mx

link_sets = st.sets(st.tuples(st.integers(0, 3), st.integers(0, 3)), max_size=6)


@given(st.lists(st.tuples(link_sets, link_sets.filter(len), link_sets), min_size=1, max_size=4))
def test_scores_follow_their_definitions(lines):
    found, sure, more = zip(*lines, strict=True)
    a, s, p = (
        {(row, link) for row, links in enumerate(column) for link in links} for column in (found, sure, more)
    )
    gold = mx.GoldLinks(mx.Links.from_pairs(sure), mx.Links.from_pairs(map(set.union, sure, more)))
    expected = (
        1 - (len(a & s) + len(a & (s | p))) / (len(a) + len(s)),
        len(a & (s | p)) / max(len(a), 1),
        len(a & s) / len(s),
    )
    assert mx.score_links(mx.Links.from_pairs(found), gold) == pytest.approx(
        [100 * value for value in expected]
    )


@pytest.fixture
def files(cli):
    for name, lines in {
        "src": ["a <b> c", "d"],
        "tgt": ["中文 \x1b[2J سلام", "e"],
        "links": ["0-0 1-1 2-0", ""],
    }.items():
        mx.write_lines(lines, name)
    mx.write_lines(["0-0 1?1 2p1 2-2", "0-0"], "gold")
    mx.write_lines(["1-1 2?2 3p2 3-3", "1-1"], "gold1")


@pytest.mark.parametrize("gold", [["gold"], ["gold1", "--one-based"]])
def test_the_command_reads_every_spelling(cli, files, gold):
    result = json.loads(cli("links", "score", "links", *gold, "--text", "src", "tgt", "--json").out)
    assert result == pytest.approx({"aer": 50, "precision": 200 / 3, "recall": 100 / 3})


def test_gold_links_that_cannot_be_right_are_refused(cli, files):
    assert (
        "gold1, line 1: link 3-2 is outside"
        in cli("links", "score", "links", "gold1", "--text", "src", "tgt").err
    )
    assert "gold, line 1: a link has a word 0" in cli("links", "score", "links", "gold", "--one-based").err
    mx.write_lines(["1-1"] * 20, "many")
    assert "add --one-based" in cli("links", "score", "many", "many").err
    mx.write_lines(["0-0"], "one")
    assert "has 2 lines but one has 1" in cli("links", "score", "links", "one").err
    assert "recall = 0.00" in cli("links", "score", "links", "one", "--first-line", 2).out


def test_pictures_hold_the_words_as_text(cli, files):
    shown = cli("links", "show", "src", "tgt", "links", "--gold", "gold", "--lines", 1).out
    assert "  .  ?  #  |   x  .  o   2:c" in shown
    assert "\x1b" not in shown
    assert cli("links", "show", "src", "tgt", "links", "--gold", "gold", "-o", "links.svg").status == 0
    assert {"<b>", "中文", "سلام", "Line 2: Predicted"} <= set(
        ElementTree.parse("links.svg").getroot().itertext()
    )
    assert "from 1 to 2" in cli("links", "show", "src", "tgt", "links", "--lines", "2-3").err
