from dataclasses import dataclass

import numpy as np
import pytest
from sacrebleu.metrics import TER

import matrex as mx


@pytest.fixture(scope="module")
def book():
    pairs = mx.phrasebook("en", "es")
    rows = np.random.default_rng(0).permutation(len(pairs))
    return pairs.select(rows[:1200]), pairs.select(rows[1200:1350]), pairs.select(rows[1350:])


@pytest.fixture(scope="module")
def base(book):
    return mx.train(book[0], book[1])


@pytest.fixture(scope="module")
def informed_lm():
    """It has read every reference, so it must help."""
    return mx.train_lm(mx.tokenize(mx.phrasebook("en", "es").target))


def bleu(translator, corpus):
    return mx.score(translator.translate(corpus.source), corpus.references, metrics=["bleu"])["bleu"].score


@dataclass
class Length:
    scale: float

    def rescore(self, source, nbest):
        return {"Length": self.scale * np.array(list(map(len, nbest.texts())))}

    def to_bundle(self):
        return mx.Bundle("length", vars(self))


@pytest.mark.parametrize("optimizer", ["mira", "mert"])
def test_an_informed_rescorer_raises_bleu_on_other_sentences(base, book, informed_lm, optimizer):
    tuning = mx.Tuning(optimizer, rounds=1)
    reranked = mx.train_reranker(base, [Length(1e6), mx.LmRescorer(informed_lm)], book[1], tuning)
    assert bleu(reranked, book[2]) > bleu(base, book[2]) + 5


def test_the_whole_is_saved_as_one_translator(base, book, informed_lm, tmp_path):
    mx.register_model("length", lambda bundle: Length(**bundle.settings))
    rescorers = [mx.LmRescorer(informed_lm), Length(1), Length(2)]
    reranked = mx.train_reranker(base, rescorers, book[1], mx.Tuning(rounds=1, nbest=20))
    reranked.save(tmp_path / "model")
    lines = ["", *book[2].source.lines()]
    before, after = reranked.nbest(lines, 50), mx.load(tmp_path / "model").nbest(lines, 50, threads=1)
    assert list(before.moses_lines()) == list(after.moses_lines())
    assert list(after.layout)[-2:] == ["Length0", "Length1"]
    assert after.best() == reranked.translate(lines) and after.best()[0] == ""
    assert np.diff(after.offsets).max() == 20
    assert all(np.diff([hypothesis.score for hypothesis in ranked]).max(initial=0) <= 0 for ranked in after)
    assert reranked.translate([]) == []


@pytest.mark.parametrize("lowercase", [False, True])
def test_a_language_model_is_asked_in_its_own_spelling(lowercase):
    text = "The Rhine &amp; Main"
    lm = mx.train_lm([text.lower() if lowercase else text, "on the way"])
    tokens = mx.Side.from_lines(["the Rhine ￭&￭ Main"])
    nbest = mx.NBestList(np.arange(2), tokens, np.zeros(1), np.zeros((1, 0), "f4"), {}, finished=["-"])
    (hypothesis,) = mx.rescore(["x"], nbest, [mx.LmRescorer(lm)])[0]
    assert hypothesis.features == {
        "RescoringLM0": pytest.approx(lm.log_probs([text.lower() if lowercase else text])),
        "RescoringLMUnknown0": [0],
    }


def test_a_binary_kenlm_model_travels_with_the_reranker(base, book, informed_lm, tmp_path):
    pytest.importorskip("kenlm")
    mx.write_arpa(informed_lm, tmp_path / "lm.arpa")
    theirs = mx.KenLanguageModel(tmp_path / "lm.arpa")
    lines = ["", "Dónde <s> está nuevísimo"]
    assert theirs.perplexity(lines) == pytest.approx(informed_lm.perplexity(lines), rel=1e-4)
    reranked = mx.train_reranker(base, [mx.LmRescorer(theirs)], book[1])
    (tmp_path / "lm.arpa").unlink()
    reranked.save(tmp_path / "model")
    assert mx.load(tmp_path / "model").translate(book[2].source) == reranked.translate(book[2].source)
    (tmp_path / "cut.bin").write_bytes(b"mmap lm http://kheafield.com/code format version 5\n\0")
    with pytest.raises(mx.InputError, match="KenLM cannot read"):
        mx.read_lm(tmp_path / "cut.bin")


def test_mistakes_are_refused(base, book):
    for rescorers, cause in [
        (Length(1), "must be a list"),
        (["lm.arpa"], "cannot rescore"),
        ([Length(np.nan)], "finite"),
    ]:
        with pytest.raises(mx.InputError, match=cause):
            mx.train_reranker(base, rescorers, book[1])
    with pytest.raises(mx.InputError, match="2 lines but the n-best list has 1"):
        mx.rescore(["a", "b"], base.nbest(["a"], 2), [])
    for text, cause in [
        (mx.TextModel("es", "en", False), "from es to en"),
        (mx.TextModel("en", "es", True), "--tokenized"),
    ]:
        rescorer = Length(1)
        rescorer.text = text
        with pytest.raises(mx.InputError, match=cause):
            mx.train_reranker(base, [rescorer], book[1])


def test_oracles_equal_brute_force(base, book):
    dev = book[2].select(np.arange(40))
    nbest, references = base.nbest(dev.source, 20), dev.target.lines()
    first, five, twenty = mx.oracles(nbest, [references], (1, 5, 20))
    plain = mx.score(nbest.best(), [references])
    assert (first.bleu, first.ter) == (plain["bleu"].score, plain["ter"].score)
    assert first.bleu < five.bleu < twenty.bleu
    for oracle in (five, twenty):
        chosen = [
            min(
                (each.text for each in ranked[: oracle.size]),
                key=lambda text: TER().sentence_score(text, [line]).score,
            )
            for ranked, line in zip(nbest, references, strict=True)
        ]
        assert oracle.ter == TER().corpus_score(chosen, [references]).score
    (spaced,) = mx.oracles(nbest, [references], [20], tokenized=True)
    assert spaced.mean_length == pytest.approx(np.mean([len(text.split()) for text in nbest.texts()]))


def test_the_commands_rerank_a_translator_and_a_file_alike(cli, base, book, informed_lm):
    base.save("base")
    mx.write_arpa(informed_lm, "lm.arpa")
    mx.write_lines(book[1].source.lines(), "dev.en")
    mx.write_lines(book[1].target.lines(), "dev.es")
    dev = "--rescorer", "lm.arpa", "--dev-source", "dev.en", "--dev-ref", "dev.es"
    assert cli("rerank", "train", "base", *dev, "-o", "whole").status == 0
    assert (
        cli("translate", "whole", "dev.en", "--pop-limit", 50).out != cli("translate", "base", "dev.en").out
    )
    assert cli("translate", "base", "dev.en", "--nbest", 30, "-o", "lists").status == 0
    assert cli("rerank", "train", "lists", *dev, "-o", "alone").status == 0
    best = cli("rerank", "apply", "alone", "dev.en", "lists").out.splitlines()
    assert mx.score(best, book[1].references)["bleu"].score > bleu(base, book[1])
    assert "RescoringLM0= " in cli("rerank", "score", "dev.en", "lists", "--rescorer", "lm.arpa").out
    assert len(cli("rerank", "oracle", "lists", "dev.es", "--size", 5).out.splitlines()) == 2
    mx.write_lines(["0 ||| a ||| Other0= 1 ||| 1"], "other")
    for arguments, cause in [
        (("translate", "alone", "dev.en"), "matrex rerank apply"),
        (("translate", "whole", "dev.en", "--beam", 2), "pop_limit"),
        (("rerank", "apply", "base", "dev.en", "lists"), "holds no reranker"),
        (("rerank", "apply", "alone", "dev.en", "other"), "differ from those"),
        (("rerank", "train", "base", *dev, "--rescorer", "base", "-o", "x"), "cannot rescore"),
        (("rerank", "train", "base", *dev, "-o", "base"), "it is an input"),
    ]:
        outcome = cli(*arguments)
        assert (outcome.status, cause in outcome.err) == (2, True), outcome.err
