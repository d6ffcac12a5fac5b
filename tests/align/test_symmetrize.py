import pytest
from hypothesis import given
from hypothesis import strategies as st

import matrex as mx


@pytest.mark.parametrize(
    "heuristic", ["intersect", "union", "grow-diag", "grow-diag-final", "grow-diag-final-and"]
)
def test_heuristics_equal_symal(data, cli, heuristic):
    folder = data / "moses-reference"
    directions = folder / "es-en.A3.final.gz", folder / "en-es.A3.final.gz"
    assert cli("symmetrize", *directions, "--heuristic", heuristic, "-o", "links").status == 0
    assert list(mx.read_links("links")) == list(mx.read_links(folder / f"links.{heuristic}"))


RECORD = "# Sentence pair ({}) source length 2 target length 2 alignment score : 1\nx y\n"


def test_a3_records_go_by_their_number_and_no_word_is_special(tmp_path):
    (tmp_path / "a3").write_text(RECORD.format(2) + "NULL ({ }) ({ ({ }) NULL ({ 1 2 }) \r\n")
    forward, reverse = mx.read_directions(tmp_path / "a3", tmp_path / "a3")
    assert (list(forward), list(reverse)) == ([[], [(1, 0), (1, 1)]], [[], [(0, 1), (1, 1)]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (RECORD.format(1), "line 2: the file ends"),
        (RECORD.format(1) + "NULL ({ }) a ({ 1 }) b ({ 3 })", "line 3: expected NULL and 2 words"),
        (RECORD.format(1) + "NULL ({ }) a ({ 1 }) b ({", "line 3: expected NULL and 2 words"),
        (2 * (RECORD.format(1) + "NULL ({ }) a ({ }) b ({ })\n"), "line 4: pair 1 comes twice"),
    ],
)
def test_a_damaged_a3_file_is_refused(tmp_path, text, cause):
    (tmp_path / "a3").write_text(text)
    with pytest.raises(mx.InputError, match=cause):
        mx.read_directions(tmp_path / "a3", tmp_path / "a3")


link_sets = st.sets(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=8)


@given(link_sets, link_sets)
def test_each_heuristic_holds_the_one_before(forward, reverse):
    both = mx.Links.from_pairs([forward]), mx.Links.from_pairs([reverse])
    names = "intersect", "grow-diag", "grow-diag-final-and", "union"
    results = [set(mx.symmetrize(*both, name)[0]) for name in names]
    assert forward & reverse == results[0] <= results[1] <= results[2] <= results[3] == forward | reverse
