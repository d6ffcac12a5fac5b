import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import matrex as mx
from matrex_core.syntax.brackets import bracket_lines, parse_brackets
from matrex_core.syntax.conllu import parse_conllu


def conllu(*rows):
    lines = [row and "{}\t{}\t_\tX\t_\t_\t{}\t{}\t_\t_".format(*row.split("|")) for row in rows]
    return parse_conllu(["# sent_id = 1", *lines], "trees")


SPANISH = conllu("1|Sale|0|root", "2-3|del|_|_", "2|de|4|case", "3|el|4|det", "3.1|x|_|_", "4|5 000|1|obl")


@pytest.mark.parametrize(
    ("line", "heads"),
    [("Sale de el 5 000", [-1, 3, 3, 0, 3]), ("sale del 5000", [-1, 2, 0]), ("Sale del5 000", [-1, 0, 1])],
)
def test_conllu_fits_words_and_surface_tokens_alike(line, heads):
    side = mx.Side.from_lines(["", line, " "])
    trees = side.with_trees(SPANISH).layers["trees"].on(side)
    assert (trees.heads.tolist(), trees.words.lines()) == (heads, side.lines())


def test_brackets_span_lines_and_lose_their_traces():
    lines = ["( (S (NP (-NONE- *T*))", "  (VP (VB Do) (RB n't) (-LRB- -LRB-))))", "", "(X (Y ``a\\/b''))"]
    side = mx.Side.from_lines(["don &apos;t (", '" a/b "'])
    trees = parse_brackets(lines, "trees").for_lines(side).on(side)
    assert trees[0] == [
        ("ROOT", 0, 3),
        ("S", 0, 3),
        ("VP", 0, 3),
        ("VB", 0, 1),
        ("RB", 1, 2),
        ("-LRB-", 2, 3),
    ]
    assert trees[1] == [("X", 0, 3), ("Y", 0, 3)]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (
            ["a", "c", "d"],
            "trees, line 4: the tree does not match line 2 of the text: it has 'b' where the text has 'c'",
        ),
        (["a", "b", "d"], "trees has 2 trees, but the text has 3 lines"),
    ],
)
def test_a_misfit_names_its_line(lines, cause):
    with pytest.raises(mx.InputError, match=cause):
        mx.Side.from_lines(lines).with_trees(conllu("1|a|0|root", "", "1|b|0|root"))


@pytest.mark.parametrize(
    ("parse", "cause"),
    [
        (lambda: conllu("1|a|2|x", "2|b|1|x"), "line 2: the heads form a cycle"),
        (lambda: conllu("1|a|0|x", "2|b|3|x"), "line 3: the head is past"),
        (lambda: conllu("1|a|0|x", "1|b|0|x"), "line 3: expected word 2 or a blank line"),
        (lambda: conllu("1|a|_|x"), "line 2: the head must be"),
        (lambda: parse_conllu(["1 a _ X _ _ 0 root _ _"], "trees"), "line 1: CoNLL-U has 10"),
        (
            lambda: parse_brackets(["(A b)", "(A (B c)", "(A b)"], "trees"),
            "line 2: a bracket is never closed",
        ),
        (lambda: parse_brackets(["(A b))"], "trees"), "line 1: expected"),
        (lambda: parse_brackets(["(A " * 2000], "trees"), "over 1,000 nodes deep"),
    ],
)
def test_damaged_trees_are_refused(parse, cause):
    with pytest.raises(mx.InputError, match=cause):
        parse()


@given(st.integers(0, 10**6), st.integers(1, 9))
def test_any_tree_cut_anyhow_is_still_a_tree(seed, length):
    random = np.random.default_rng(seed)
    order = random.permutation(length)
    heads = {int(word): int(order[random.integers(at)]) + 1 if at else 0 for at, word in enumerate(order)}
    trees = conllu(*(f"{word + 1}|ab|{heads[word]}|dep" for word in range(length)))
    side = mx.Side.from_lines(["".join(letter + " " * random.integers(2) for letter in "ab" * length)])
    cut = trees.on(side)
    assert (cut.heads == -1).sum() == 1
    assert cut.depths().max() < len(side[0])
    for nodes in (cut.subtrees(), trees.subtrees().on(side)):
        assert parse_brackets(list(bracket_lines(nodes)), "trees")[0] == nodes[0]
        assert nodes[0][0][1:] == (0, len(side[0]))


@pytest.mark.parametrize("language", ["en", "es", "fr", "de", "zh"])
def test_real_trees_follow_raw_text_into_our_tokens(data, language, tmp_path):
    path = data / f"pud/{language}.conllu.gz"
    lines = [line.removeprefix("# text = ") for line in mx.read_lines(path) if line.startswith("# text = ")]
    trees = mx.read_trees(path)
    raw = mx.ParallelCorpus(lines, lines, source_lang=language, target_lang=language).with_trees(trees, trees)
    tokens = mx.TextModel.learn(raw)[1]
    for side in (tokens.source, tokens.target):
        cut = side.layers["trees"].on(side)
        assert (cut.heads == -1).sum() == len(lines)
    mx.write_trees(cut, tmp_path / "written")
    assert list(map(mx.read_trees(tmp_path / "written").__getitem__, range(1000))) == list(
        map(cut.__getitem__, range(1000))
    )


def test_a_real_treebank_is_written_back_unchanged(data):
    path = data / "constituency/smultron/de.trees"
    assert list(bracket_lines(mx.read_trees(path))) == mx.read_lines(path)
