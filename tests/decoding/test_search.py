import math

import numpy as np
import pytest

import matrex as mx
from decoder_bridge import features
from decoder_bridge.decoder_input import DecoderInput
from decoder_bridge.nbest import by_feature


def random_decoder(random, **search):
    def sentences(letters):
        return [random.choice(list(letters), random.integers(1, 4)) for _ in range(9)]

    sources, targets = sentences("abcd"), sentences("wxyz")
    links = [
        [(i, random.integers(len(target))) for i in range(len(source)) if i == 0 or random.random() < 0.7]
        for source, target in zip(sources, targets, strict=True)
    ]
    corpus = mx.ParallelCorpus(map(" ".join, sources), map(" ".join, targets))
    table = mx.build_phrase_table(corpus, mx.Links.from_pairs(links), [mx.LinkPhrases(2)])
    more = {"ClassLM0": mx.train_class_lm(corpus.target, 2)} if random.random() < 0.7 else {}
    layout = features.layout(["LM0", *more])
    weights = by_feature(random.normal(0.2, 0.4, sum(layout.values())), layout)
    return mx.Decoder(table, mx.train_lm(corpus.target, 3), weights, mx.SearchSettings(**search), more)


def every_derivation(decoder, source, covered=frozenset(), last_end=0):
    """Lists of (start, end, translation), under Moses' rules for the distortion limit."""
    if len(covered) == len(source):
        yield []
        return
    gap, limit = min(set(range(len(source))) - covered), decoder.search.distortion_limit
    for start in range(len(source)):
        for end in range(start + 1, len(source) + 1):
            if (
                covered & set(range(start, end))
                or abs(start - last_end) > limit
                or (start > gap and end - gap > limit)
            ):
                continue
            for option in decoder.table.lookup(" ".join(source[start:end])) or [None] * (end - start == 1):
                for rest in every_derivation(decoder, source, covered | set(range(start, end)), end):
                    yield [(start, end, option), *rest]


def score_without_lm(weights, source, derivation):
    words, score, last = [], 0.0, (-1, 0, None)
    for start, end, option in derivation:
        target = option.target if option else [source[start]]
        way = 0 if start == last[1] else 1 if end == last[0] else 2
        score += np.dot(weights["TranslationModel0"], np.log(option.scores)) if option else -100
        for phrase, column in ((option, way), (last[2], 3 + way)):
            score += (
                weights["LexicalReordering0"][column] * math.log(phrase.reordering[column]) if phrase else 0
            )
        score += weights["PhrasePenalty0"][0] - weights["WordPenalty0"][0] * len(target)
        score -= weights["Distortion0"][0] * abs(start - last[1])
        words, last = words + target, (start, end, option)
    return " ".join(words), score


@pytest.mark.parametrize("seed", range(24))
def test_nbest_lists_equal_exhaustive_search(seed):
    random = np.random.default_rng(seed)
    decoder = random_decoder(
        random, pop_limit=20_000, table_limit=100, distortion_limit=[0, 1, 2, 3, 6, 60][seed % 6]
    )
    source = random.choice(list("aabbccddx?"), 1 + seed % 4 + seed % 5 // 4).tolist()
    best = {}
    for derivation in every_derivation(decoder, source):
        text, score = score_without_lm(decoder.weights, source, derivation)
        best[text] = max(score, best.get(text, -math.inf))
    totals = np.array(list(best.values()))
    totals += sum(decoder.weights[name][0] * lm.log_probs(list(best)) for name, lm in decoder.lms.items())
    expected = dict(zip(best, totals, strict=True))

    (found,) = decoder.decode(mx.Side.from_lines([" ".join(source)]), 300)
    assert [hypothesis.score for hypothesis in found] == pytest.approx(sorted(totals)[::-1][:300], abs=1e-3)
    assert len({hypothesis.text for hypothesis in found}) == len(found)
    for hypothesis in found:
        assert hypothesis.score == pytest.approx(expected[hypothesis.text], abs=1e-3)
        listed = sum(np.dot(decoder.weights[name], values) for name, values in hypothesis.features.items())
        copies = (listed - hypothesis.score) / 100
        assert copies == pytest.approx(round(copies), abs=1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_the_narrowest_search_still_covers_every_word(seed):
    random = np.random.default_rng(seed)
    decoder = random_decoder(random, pop_limit=1 + seed % 3, table_limit=2, distortion_limit=seed * 6)
    source = [word for at in range(100) for word in (random.choice(list("abcd")), f"new{at}")]
    empty, ((found, *_)) = decoder.decode(mx.Side.from_lines(["", " ".join(source)]), 3)
    assert [hypothesis.text for hypothesis in empty] == [""]
    copies = [(source[i], found.tokens[j]) for i, j in found.links if i % 2]
    assert sorted(copies) == sorted((word, word) for word in source[1::2])


def test_sentences_of_one_line_are_translated_as_if_alone():
    decoder, sentences = random_decoder(np.random.default_rng(3)), ["a b c", "d", "c c a b"]
    alone = decoder.decode(mx.Side.from_lines(sentences))
    starts = np.isin(np.arange(8), [3, 4])
    together = decoder.decode(DecoderInput(mx.Side.from_lines([" ".join(sentences)]), starts))
    assert together.best() == [" ".join(alone.best())]
    assert together.features[0] == pytest.approx(alone.features.sum(axis=0), abs=1e-4)


def test_protected_tokens_are_copied_rather_than_mistranslated():
    corpus = mx.ParallelCorpus(["7 a", "8 a"], ["9 x", "8 y"])
    table = mx.build_phrase_table(corpus, mx.Links.from_pairs([[(0, 0), (1, 1)]] * 2))
    decoder, source = mx.Decoder(table, mx.train_lm(corpus.target)), mx.Side.from_lines(["7", "8 a"])
    assert decoder.decode(source).best() == ["9", "8 y"]
    protected = DecoderInput(source, verbatim_key=lambda word: word if word.isdigit() else None)
    assert decoder.decode(protected).best() == ["7", "8 y"]


def test_a_new_phrase_feature_needs_one_entry(monkeypatch):
    rare = features.PhraseFeature(
        "Rare0", (0.0,), lambda phrases: phrases.column(phrases.table.pairs.joint_count) == 1
    )
    monkeypatch.setattr(features, "PHRASE_FEATURES", (*features.PHRASE_FEATURES, rare))
    corpus = mx.ParallelCorpus(["a"] * 3, ["x", "x", "y"])
    table, lm = mx.build_phrase_table(corpus, mx.Links.from_pairs([[(0, 0)]] * 3)), mx.train_lm(corpus.target)
    ((best, _),) = mx.Decoder(table, lm, features.default_weights() | {"Rare0": [9]}).decode(
        mx.Side.from_lines(["a"]), 2
    )
    assert (best.text, best.features["Rare0"]) == ("y", [1])
