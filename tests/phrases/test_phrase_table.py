import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import matrex as mx


def entries(path):
    rows = (line.split(" ||| ") for line in mx.read_lines(path))
    return {(row[0], row[1]): ([float(number) for number in row[2].split()], row[3:]) for row in rows}


@pytest.mark.parametrize("smoothing", ["none", "good-turing", "kneser-ney"])
def test_tables_equal_those_of_moses(data, tmp_path, smoothing):
    folder = data / "moses-reference"
    corpus = mx.read_parallel(folder / "train.en", folder / "train.es")
    table = mx.build_phrase_table(
        corpus, mx.read_links(folder / "links.grow-diag-final-and"), smoothing=smoothing
    )
    mx.write_moses_tables(table, tmp_path)
    phrase_file = f"phrase-table.{smoothing}.gz".replace(".none", "")
    for name, reference in [("phrase-table.gz", phrase_file), ("reordering-table.gz",) * 2]:
        ours, theirs = entries(tmp_path / name), entries(folder / reference)
        assert {pair: rest for pair, (_, rest) in ours.items()} == {
            pair: rest for pair, (_, rest) in theirs.items()
        }
        # Moses rounds word probabilities to seven decimals before it multiplies them.
        np.testing.assert_allclose(
            [ours[pair][0] for pair in theirs], [row[0] for row in theirs.values()], rtol=2e-3
        )


@st.composite
def linked_pairs(draw):
    source, target = (draw(st.lists(st.sampled_from("abc"), min_size=1, max_size=5)) for _ in range(2))
    cells = list(itertools.product(range(len(source)), range(len(target))))
    return source, target, draw(st.sets(st.sampled_from(cells), max_size=5))


def consistent_pairs(source, target, links, longest):
    def spans(words):
        return [range(a, b) for a, b in itertools.combinations(range(len(words) + 1), 2) if b - a <= longest]

    for left, right in itertools.product(spans(source), spans(target)):
        inside = [(i in left, j in right) for i, j in links]
        if (True, True) in inside and all(a == b for a, b in inside):
            yield " ".join(source[left.start : left.stop]), " ".join(target[right.start : right.stop])


@given(st.lists(linked_pairs(), min_size=1, max_size=4), st.integers(1, 4))
def test_counts_equal_those_of_the_definition(pairs, longest):
    pairs = [*pairs, (["z"], ["z"], {(0, 0)})]
    sources, targets, links = zip(*pairs, strict=True)
    corpus = mx.ParallelCorpus(map(" ".join, sources), map(" ".join, targets))
    table = mx.build_phrase_table(corpus, mx.Links.from_pairs(links), [mx.LinkPhrases(longest)], "none")
    expected = Counter(pair for row in pairs for pair in consistent_pairs(*row, longest))
    found = {source: table.lookup(source) for source, _ in expected}
    assert {(f, " ".join(e.target)): e.joint_count for f in found for e in found[f]} == expected
    assert len(table) == len(expected)
    assert all(sum(option.scores[2] for option in options) == pytest.approx(1) for options in found.values())


class WholeSentences:
    def extract(self, corpus, links):
        sides = corpus.source, corpus.target
        return mx.PhraseSpans(*(side.offsets[:-1] for side in sides), *(side.lengths for side in sides))


def test_counts_of_a_users_own_source_add_up():
    corpus, links = mx.ParallelCorpus(["a b"], ["y x"]), mx.Links.from_pairs([[(0, 1), (1, 0)]])
    (pair,) = mx.build_phrase_table(corpus, links, [mx.LinkPhrases(), WholeSentences()]).lookup("a b")
    assert (pair.target, pair.joint_count, pair.links) == (["y", "x"], 2, [(1, 0), (0, 1)])


def test_spans_that_leave_their_sentence_are_refused():
    class Overrunning:
        def extract(self, corpus, links):
            return mx.PhraseSpans(*np.array([[1], [0], [2], [1]]))

    with pytest.raises(mx.InputError, match="leaves its sentence"):
        mx.build_phrase_table(
            mx.ParallelCorpus(["a b", "c"], ["x", "y"]), mx.Links.from_pairs([[], []]), [Overrunning()]
        )


def test_reserved_characters_are_escaped_once(tmp_path):
    words = ["|||", "a|b", "[X]", "&apos;", "&#124;", "NULL"]
    table = mx.build_phrase_table(
        mx.ParallelCorpus(words, words), mx.Links.from_pairs([[(0, 0)]] * len(words))
    )
    mx.write_moses_tables(table, tmp_path)
    written = {source for source, _ in entries(tmp_path / "phrase-table.gz")}
    assert written == {"&#x7C;" * 3, "a&#x7C;b", "&#x5B;X]", "&apos;", "&#124;", "NULL"}


def test_links_outside_their_pair_name_the_line():
    with pytest.raises(mx.InputError, match="line 2: link 1-0 is outside"):
        mx.build_phrase_table(
            mx.ParallelCorpus(["a", "b"], ["x", "y"]), mx.Links.from_pairs([[(0, 0)], [(1, 0)]])
        )
