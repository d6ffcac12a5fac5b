import numpy as np
import pytest

import matrex as mx


def conllu(sentences):
    return [
        line
        for words in sentences
        for line in [
            *(
                f"{at}\t{word}\t_\tX\t_\t_\t{head}\t{name}\t_\t_"
                for at, (word, head, name) in enumerate(words, 1)
            ),
            "",
        ]
    ]


@pytest.fixture
def task(tmp_path):
    """A particle goes with its head, which may be any of three words: only the tree tells which."""
    random, sources, targets, gold = np.random.default_rng(0), [], [], []
    for _ in range(260):
        words, head = random.choice(40, 4, replace=False), int(random.integers(3))
        sources.append(
            [*((f"s{word}", min(at, 1), "dep") for at, word in enumerate(words)), ("up", head + 1, "prt")]
        )
        targets.append([(f"t{word}", min(at, 1), "dep") for at, word in enumerate(words)])
        gold.append([*((at, at) for at in range(4)), (4, head)])
    for name, sentences in (("src", sources), ("tgt", targets)):
        mx.write_lines((" ".join(word for word, *_ in words) for words in sentences), tmp_path / name)
        mx.write_lines(conllu(sentences), tmp_path / f"{name}.conllu")
    mx.Links.from_pairs(gold).write(tmp_path / "gold")
    trees = (mx.read_trees(tmp_path / f"{name}.conllu") for name in ("src", "tgt"))
    return mx.read_parallel(tmp_path / "src", tmp_path / "tgt").with_trees(*trees), mx.Links.from_pairs(gold)


def test_arcs_find_links_that_nothing_else_could_and_the_model_is_saved(task, tmp_path):
    corpus, gold = task
    seen, held = np.arange(60), np.arange(60, 260)
    aligner, rest = mx.SyntaxAligner(corpus.select(seen), gold.select(seen)), corpus.select(held)
    assert mx.score_links(mx.NativeAligner().align(rest), gold.select(held)).aer > 10
    links = aligner.align(rest)
    assert mx.score_links(links, gold.select(held)).aer < 1
    aligner.fit(rest).save(tmp_path / "model")
    assert list(mx.load_aligner(tmp_path / "model").align(rest)) == list(links)
    assert {path.suffix for path in (tmp_path / "model").glob("*/*")} == {".npy"}


def test_commands_nest_it(task, cli):
    trees = "src.conllu", "tgt.conllu"
    options = "--trees", *trees, "--gold", "src", "tgt", "gold", "--gold-trees", *trees
    assert (
        cli(
            "align", "src", "tgt", "--aligner", "syntax:packing", *options, "--save", "model", "-o", "links"
        ).status
        == 0
    )
    assert mx.score_links(mx.read_links("links"), task[1]).aer < 1
    assert cli(
        "align", "src", "tgt", "--model", "model", "--trees", *trees
    ).out.splitlines() == mx.read_lines("links")
    assert (
        cli(
            "train", "src", "tgt", "-o", "system", "--aligner", "packing:syntax", *options, "--no-tune"
        ).status
        == 0
    )
    assert "give --gold" in cli("align", "src", "tgt", "--aligner", "syntax").err


def test_too_little_gold_is_refused(task):
    with pytest.raises(mx.InputError, match="at least 10"):
        mx.SyntaxAligner(*(part.select(np.arange(5)) for part in task))
