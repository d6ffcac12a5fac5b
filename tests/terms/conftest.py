from functools import cache

import numpy as np
import pytest

import matrex as mx


class Length:
    def rescore(self, source, nbest):
        return {"Length": np.array([len(text) for text in nbest.texts()], float)}


class Backwards(mx.Translator):
    """A user's own class, which keeps what it was given and loses every third word."""

    def __init__(self):
        self.given = []

    def hypotheses(self, source, n):
        self.given.append(source)
        lines = [" ".join(word for at, word in enumerate(line[::-1]) if at % 3 < 2) for line in source]
        count = len(lines)
        return mx.NBestList(
            np.arange(count + 1), mx.Side.from_lines(lines), np.zeros(count), np.zeros((count, 0), "f4"), {}
        )


@cache
def _build(kind):
    """All go from English to Spanish, unless their name is a pair of languages."""
    pairs = mx.phrasebook("en", "es")
    match kind.split():
        case ["raw"]:
            return mx.train(pairs, tuning=None).with_search(pop_limit=30)
        case ["tokenized"]:
            return mx.train(pairs, tokenized=True, tuning=None).with_search(pop_limit=30)
        case ["subwords"]:
            tokenizers = {f"{side}_tokenizer": mx.SubwordTokenizer(200) for side in ("source", "target")}
            return mx.train(pairs, tuning=None, **tokenizers).with_search(pop_limit=30)
        case ["memory"]:
            return mx.train(pairs, tuning=None, phrases=[mx.LinkPhrases(), mx.ChunkPhrases()])
        case ["neural", *tokenized]:
            pytest.importorskip("torch")
            from matrex.neural.settings import Architecture

            settings = {"preset": Architecture("transformer", 32, 64, 1, 2), "device": "cpu", "epochs": 1}
            some, dev = pairs.select(np.arange(200)), pairs.select(np.arange(200, 203))
            with mx.use_threads(1):
                return mx.train_neural(some, dev, tokenized=bool(tokenized), **settings).with_search(beam=2)
        case ["reranked", *base]:
            reranker = mx.Reranker([Length()], {"Length0": [-1.0]}, 0.1)
            return mx.RerankedTranslator(_build(" ".join(base) or "raw"), reranker, 5)
        case ["speech"]:
            restorers = (mx.train_restorer(side, method="lm") for side in (pairs.source, pairs.target))
            return mx.SpeechTranslator(_build("raw"), *restorers)
        case ["pivot"]:
            return mx.Pivot(_build("en zh"), _build("zh es"), 2)
        case ["own"]:
            return Backwards()
        case [source, target]:
            return mx.train(mx.phrasebook(source, target), tuning=None).with_search(pop_limit=30)


@pytest.fixture(scope="session")
def model():
    return _build


@pytest.fixture
def backwards():
    return Backwards()
