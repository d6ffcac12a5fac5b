from pathlib import Path

import pytest

from matrex_core.corpus.parallel import ParallelCorpus
from matrex_core.storage import Bundle, save_bundle
from matrex_core.text.model import TextModel


def save_model(tokenized=False):
    corpus = ParallelCorpus(
        ["The dog sees the man."], ["Der Hund, der sieht."], source_lang="en", target_lang="de"
    )
    text = TextModel.learn(corpus, tokenized=tokenized)[0]
    save_bundle(Bundle("translator", parts={"text": text.to_bundle()}), "model")


@pytest.fixture
def run(cli):
    """A command's output for a file that holds `text`."""

    def call(*arguments, text):
        Path("input").write_bytes(text.encode())
        outcome = cli(*arguments, "input")
        assert (outcome.status, outcome.err) == (0, "")
        return outcome.out

    return call


def test_tokenize_and_back(run):
    text = 'He said "it\'s OK".\n\nBye!\n'
    tokens = run("tokenize", "--language", "en", text=text)
    assert tokens == 'He said "￭ it \'s OK ￭" .\n\nBye !\n'
    assert run("detokenize", "--language", "en", text=tokens) == text
    assert run("tokenize", "--plain", text='"a"\n') == '" a "\n'
    assert run("detokenize", text=run("tokenize", "--subwords", 5, text=text)) == text


def test_truecase_learns_from_its_input_or_another_text(run):
    assert run("truecase", text="The dog saw the man.\n") == "the dog saw the man.\n"
    Path("more.en").write_text("I saw the dog and Tom.\n")
    assert run("truecase", "--train", "more.en", text="THE DOG SAW TOM\n") == "the dog saw Tom\n"


def test_the_rules_of_a_model(run):
    save_model()
    assert run("tokenize", "--model", "model", text="THE DOG.\n") == "the dog .\n"
    assert run("tokenize", "--model", "model", "--target", text="Der Hund.\n") == "der Hund .\n"
    assert run("truecase", "--model", "model", text="The man.\n") == "the man.\n"
    assert run("detokenize", "--model", "model", text="der Hund .\n") == "Der Hund.\n"


@pytest.mark.parametrize("command", ["tokenize", "detokenize", "truecase"])
def test_empty_input_and_mistakes(cli, run, command):
    assert run(command, text="") == ""
    Path("in.en").write_text("a\n")
    assert "will not overwrite" in cli(command, "in.en", "-o", "in.en").err
    save_model(tokenized=True)
    outcome = cli(command, "in.en", "--model", "model")
    assert outcome.status == 2 and "--tokenized" in outcome.err
