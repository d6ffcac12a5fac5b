"""Through the real library, with tiny models that are trained here."""

import json
from unittest.mock import MagicMock, patch

import numpy as np
import pytest

import matrex as mx

stanza = pytest.importorskip("stanza")

SMALL = (
    "--lang en --shorthand en_test --no_char --no_pretrain --num_layers 1 --hidden_dim 32 --word_emb_dim 32 "
    "--deep_biaff_hidden_dim 32 --tag_emb_dim 16 --dropout 0 --optim adam --lr 0.02 "
    "--max_steps 80 --eval_interval 80 --cpu"
)


@pytest.fixture(scope="module")
def models(data, tmp_path_factory):
    import torch
    from stanza.models import constituency_parser, parser, tagger
    from stanza.models.common.pretrain import Pretrain, PretrainedWordVocab
    from stanza.models.constituency import parser_training

    folder = tmp_path_factory.mktemp("stanza")

    def files(processor, train):
        return (
            "--train_file",
            train,
            "--eval_file",
            f"{train}.dev",
            "--save_dir",
            folder / "en" / processor,
            "--save_name",
            "tiny.pt",
        )

    sentences = "\n".join(mx.read_lines(data / "ud-train/en.conllu.gz")).split("\n\n")
    trees = [tree for tree in mx.read_lines(data / "constituency/gum/en.trees") if len(tree) < 200]
    for name, items in (("ud", [f"{text}\n" for text in sentences if text.count("\n") < 16]), ("gum", trees)):
        mx.write_lines(items[: 1500 if name == "ud" else 60], folder / name)
        mx.write_lines(items[:10], folder / f"{name}.dev")
    for module, processor, batch in ((tagger, "pos", 50), (parser, "depparse", 500)):
        module.main(list(map(str, [*SMALL.split(), *files(processor, folder / "ud"), "--batch_size", batch])))
    Pretrain(vocab=PretrainedWordVocab(["the", "a"]), emb=torch.eye(6)).save(
        str(folder / "en/pretrain/tiny.pt")
    )
    settings = "--lang en --shorthand en_test --epochs 1 --no_retag --no_multistage --hidden_size 8 --cpu"
    vectors = "--wordvec_pretrain_file", folder / "en/pretrain/tiny.pt"
    # Its trainer scores brackets with a Java program. This model need not be good.
    with patch.multiple(
        parser_training, EvaluateParser=MagicMock(), run_dev_set=lambda *_: (1.0, None, None)
    ):
        constituency_parser.main(
            list(map(str, [*settings.split(), *files("constituency", folder / "gum"), *vectors]))
        )
    default = {
        "tokenize": "tiny",
        "pos": "tiny",
        "lemma": "identity",
        "depparse": "tiny",
        "constituency": "tiny",
    }
    english = {name: {package: {}} for name, package in default.items()} | {"packages": {"default": default}}
    english["constituency"]["tiny"] = {"dependencies": [{"model": "pretrain", "package": "tiny"}]}
    (folder / "resources.json").write_text(json.dumps({"en": english}))
    return folder


def test_parses_beat_chance_and_come_from_the_cache_the_second_time(models, data, tmp_path, monkeypatch):
    gold = mx.read_trees(data / "pud/en.conllu.gz").select(np.arange(100))
    parser = mx.StanzaParser(language="en", models=models, cache=tmp_path)
    trees = parser.on(gold.words)
    assert np.mean(trees.heads == gold.heads) > 0.35
    monkeypatch.setattr(stanza.Pipeline, "__call__", None)
    again = mx.StanzaParser(language="en", models=models, cache=tmp_path).on(
        gold.words.select(np.arange(99, -1, -1))
    )
    assert [again[line] for line in range(100)] == [trees[line] for line in range(99, -1, -1)]
    assert b"Obama" not in (tmp_path / "parses.sqlite").read_bytes()


@pytest.mark.parametrize("kind", [[], ["--constituents"]])
def test_the_command_gives_each_line_one_tree(models, cli, kind, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    lines = ["I left . She stayed .", "", "# ( _ 5\u00a0000 )", "so " * 230]
    mx.write_lines(lines, "text.en")
    assert cli("parse", "text.en", "--stanza-models", models, *kind, "-o", "trees").status == 0
    side = mx.read_side("text.en")
    assert mx.read_trees("trees").for_lines(side).words.lines() == side.lines()
    assert (
        "cannot load a parser" in cli("parse", "text.en", "--stanza-models", models, "--language", "de").err
    )
