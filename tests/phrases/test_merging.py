import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import matrex as mx


class Given:
    def __init__(self, *spans):
        self.spans = spans

    def extract(self, corpus, links):
        return mx.PhraseSpans(*np.array(self.spans).T)


def entries(table, phrases):
    return {(phrase, " ".join(entry.target)): entry for phrase in phrases for entry in table.lookup(phrase)}


def test_a_pair_that_links_disagree_with_gets_counts_weights_orientations_and_its_origin():
    corpus = mx.ParallelCorpus(["a b c", "b"], ["x y z", "y"])
    links = mx.Links.from_pairs([[(0, 0), (1, 2), (2, 2)], [(0, 0)]])
    table = mx.build_phrase_table(
        corpus, links, [mx.LinkPhrases(), Given((0, 0, 2, 2), (3, 3, 1, 1))], "none"
    )
    found = entries(table, ["a b", "b"])
    # b has no link inside, so it is weighed as in Model 1: w(b|y) = 1/2, over two words and NULL.
    # y likewise: w(y|b) = 1/2, and w(y|NULL) = 1.
    assert found["a b", "x y"].scores == pytest.approx([1 / 2, 1 / 6, 1, 1 / 2, 1, np.e])
    assert found["a b", "x y"].links == [(0, 0)]
    assert found["a b", "x y"].reordering == pytest.approx([0.6, 0.2, 0.2, 0.6, 0.2, 0.2])
    assert (found["b", "y"].joint_count, found["b", "y"].scores[4:]) == (2, pytest.approx([np.e, np.e]))
    assert mx.contributions(table)[1][1:] == (
        2,
        len(table),
        pytest.approx(100 / (len(table) - 1)),
        pytest.approx(100 / (len(table) - 1)),
    )


sentences = st.lists(st.sampled_from("abcdef"), min_size=1, max_size=4)
corpora = st.lists(st.tuples(sentences, sentences), min_size=1, max_size=5)


def diagonal_table(pairs, length):
    corpus = mx.ParallelCorpus(*([" ".join(pair[side]) for pair in pairs] for side in (0, 1)))
    links = mx.Links.from_pairs([(at, at) for at in range(min(map(len, pair)))] for pair in pairs)
    return mx.build_phrase_table(corpus, links, [mx.LinkPhrases(length)])


@given(corpora, corpora, st.sampled_from(["oov", "all"]), st.sampled_from([1, 4]))
def test_smoothing_adds_what_its_mode_says_and_changes_nothing_else(own, foreign, mode, longest):
    table, extra = diagonal_table(own, 3), diagonal_table(foreign, longest)
    phrases = {
        " ".join(words[at : at + size])
        for words, _ in own + foreign
        for at in range(len(words))
        for size in (1, 2, 3, 4)
    }
    before, offered = entries(table, phrases), entries(extra, phrases)
    wanted = {
        key: entry for key, entry in offered.items() if mode == "all" or not table.lookup(key[0])
    } | before
    after = entries(mx.TableSmoothing(extra, mode).transform(table), phrases)
    assert {key: entry._replace(scores=entry.scores[:4]) for key, entry in after.items()} == wanted
    assert all((entry.scores[5] > 1) == (key not in before) for key, entry in after.items())


@pytest.fixture
def phrasebook_files(cli):
    pairs = mx.phrasebook("en", "es")
    mx.write_lines(pairs.source.lines(), "train.en")
    mx.write_lines(pairs.target.lines(), "train.es")
    mx.write_lines(
        ["The hotel is here.", "Quarks decay.", "Quarks  exist.", "Is the museum open?"], "other.en"
    )
    mx.write_lines(
        ["El hotel está aquí.", "Quarkes decaen.", "Quarkes existen.", "¿Abre el museo?"], "other.es"
    )
    mx.write_lines(["zebra\tcebra rayada", "ice cream\thelado", "IT\tinformática"], "words.tsv")


def test_smoothing_a_saved_model_reports_unknown_words(cli, phrasebook_files):
    cli("train", "train.en", "train.es", "-o", "plain", "--no-tune")
    mx.write_lines(["the zebra"], "test.en")
    result = cli(
        "smooth",
        "plain",
        "-o",
        "smooth",
        "--dictionary",
        "words.tsv",
        "--out-of-domain",
        "other.en",
        "other.es",
        "--test",
        "test.en",
    )
    assert "50.00% before smoothing and 0.00% after" in result.out
    first, second, third = cli(
        "translate", "smooth", stdin="I like ice cream.\nI like IT.\nI like it."
    ).out.splitlines()
    assert ("helado" in first, "informática" in second, "informática" in third) == (True, True, False)
    cli("smooth", "smooth", "-o", "twice", "--dictionary", "words.tsv")
    assert mx.contributions(mx.load("twice").decoder.table) == mx.contributions(
        mx.load("smooth").decoder.table
    )
    assert "cebra rayada" in cli("translate", "smooth", "test.en").out
    assert (
        cli("translate", "smooth", stdin="Where is the museum?").out
        == cli("translate", "plain", stdin="Where is the museum?").out
    )
    assert (
        "give the source first"
        in cli("smooth", "plain", "-o", "x", "--out-of-domain", "other.es", "other.en").err
    )


@pytest.mark.parametrize(
    "options", [["--select-side", "source"], ["--select", "cross-entropy", "--select-share", 0.5]]
)
def test_selection_keeps_the_domains_own_kind_of_pair(cli, phrasebook_files, options):
    assert (
        cli(
            "select",
            "train.en",
            "train.es",
            "--raw",
            "--out-of-domain",
            "other.en",
            "other.es",
            "-o",
            "a",
            "b",
            *options,
        ).status
        == 0
    )
    assert (mx.read_lines("a"), len(mx.read_lines("b"))) == (["The hotel is here.", "Is the museum open?"], 2)


@pytest.mark.parametrize(
    ("side", "kept"), [("source", [1, 1, 0, 0]), ("target", [1, 0, 1, 0]), ("both", [1, 0, 0, 0])]
)
def test_vocabulary_selection_looks_at_the_side_it_is_told_to(side, kept):
    candidates = mx.ParallelCorpus(["B a", "a", "a c", ""], ["y", "z", "x", "x"])
    assert (
        mx.VocabularySelector(side).select(mx.ParallelCorpus(["a b"], ["x y"]), candidates).tolist() == kept
    )
