"""Tokenising in tiny shards, on threads and on disk, gives what tokenising at once does."""

import random
from collections import Counter

import numpy as np
import pytest

import matrex as mx
from matrex.systems.holdout import hold_out
from matrex_core.corpus import pieces
from matrex_core.memory import use_memory
from matrex_core.parallel import use_threads
from matrex_core.spill import mapping_of
from matrex_core.text.tokens import Tokens
from matrex_core.text.traits import WORD

# Quotes, wide characters and pauses matter across the ends of lines.
WORDS = [
    *"\"「」。.?,，:()'“”\xad😀",
    *('"A', 'a"', "中国", "...", "The", "the", "DOG", "dog", "Dog", "Mr.", "U.S.", "no.", "3.", "abk. so"),
    *("<b>", '<a href="x y">', "it’s", "a/b", "والكتاب", "كتابها"),
]


def odd_corpus(seed, count, language):
    choose = random.Random(seed).choice
    source, target = (
        [
            "".join(choose(WORDS) + choose(["", " "]) for _ in range(choose([0, 1, 2, 9])))
            for _ in range(count)
        ]
        for _ in range(2)
    )
    return mx.ParallelCorpus(source, target, source_lang=language, target_lang=language)


def contents(bundle):
    arrays = {name: array.tolist() for name, array in bundle.arrays.items()}
    return bundle.settings, arrays, {name: contents(part) for name, part in bundle.parts.items()}


def everything(corpus):
    model, tokens = mx.TextModel.learn(corpus, monolingual=corpus.source)
    source = model.prepare_source(corpus.target)
    return [
        contents(model.to_bundle()),
        [side.lines() for side in (tokens.source, tokens.target, model.prepare_target(corpus.source))],
        [source.tokens.lines(), source.sentence_starts.tolist(), source.text.styles.tolist()],
        mx.tokenize(corpus.source),
        hold_out(tokens, np.ones(len(tokens), bool), None, 1).tolist(),
    ]


@pytest.mark.parametrize(("seed", "language"), list(enumerate(["en", "de", "zh", "ar"])))
def test_shards_change_nothing(monkeypatch, seed, language):
    expected = everything(corpus := odd_corpus(seed, 60, language))
    monkeypatch.setattr(pieces, "TOKENS_AT_ONCE", 6)
    with use_threads(1 + seed % 2):
        assert everything(corpus) == expected


def test_a_tiny_budget_changes_nothing(monkeypatch):
    expected = everything(corpus := odd_corpus(1, 3000, "en"))
    assert any(expected[-1])
    monkeypatch.setattr(pieces, "TOKENS_AT_ONCE", 2000)
    with use_memory("1M"), use_threads(3):
        assert everything(corpus) == expected
        assert mapping_of(mx.TextModel.learn(corpus)[1].target.tokens) is not None


@pytest.mark.parametrize(
    "lines",
    [
        ['" a', "b", "中"],  # The first token looks back to the last.
        ["中", "", '"a" b'],
        ['a "b"c"', "中"],
        ["the the,", '"The end'],
        ["中", ".A b"],
        ["!", "?", "!", "A b", "c", "d"],  # A line without words counts as the next.
    ],
)
def test_a_line_sees_the_same_neighbours_in_a_shard_of_its_own(monkeypatch, lines):
    expected = everything(corpus := mx.ParallelCorpus(lines, lines, source_lang="en", target_lang="en"))
    monkeypatch.setattr(pieces, "TOKENS_AT_ONCE", 1)
    assert everything(corpus) == expected


def test_a_word_is_cut_and_respelt_once_in_all_shards(monkeypatch):
    monkeypatch.setattr(pieces, "TOKENS_AT_ONCE", 4)
    cut, respelt = [], []
    tokens = Tokens.split(mx.Side.from_lines(["a b c a"] * 20), lambda word: cut.append(word) or [word])
    with use_threads(2):
        doubled = tokens.changed(
            lambda shard: shard.respell(shard.having(WORD), lambda word: respelt.append(word) or word * 2)
        )
    assert doubled.lines() == ["aa bb cc aa"] * 20
    assert Counter(cut) == Counter(respelt) == Counter("abc")
