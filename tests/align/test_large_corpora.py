"""The budget changes where the native aligner keeps its arrays, and nothing else."""

from dataclasses import replace

import numpy as np
import pytest

import matrex as mx
from alignment.native import expectation, training
from matrex_core.corpus import pieces
from matrex_core.pages import mapping_of


@pytest.fixture(scope="module")
def corpus():
    """Word for word, with an empty pair and one that is aligned in pieces."""
    random = np.random.default_rng(0)
    sentences = [random.zipf(1.2, length) % 500 for length in [0, 1500, *random.integers(4, 15, 1500)]]
    return mx.ParallelCorpus(
        *([" ".join(f"{word}{side}" for word in own) for own in sentences] for side in "ab")
    )


def everything(model, corpus):
    weighted = model.link_probabilities(corpus)
    guided = model.guided(corpus, replace(weighted, weights=1 + weighted.weights), 1.0)
    merged = replace(model, heuristic="grow-diag").align(corpus)
    found = model.align(corpus), weighted, guided, merged, *model.align_both_ways(corpus)
    return [list(links.lines()) for links in found]


def test_a_tiny_budget_spills_the_same_links(corpus, monkeypatch):
    monkeypatch.setattr(training, "SHARD_CELLS", 20_000)
    roomy = mx.NativeAligner().fit(corpus)
    expected = everything(roomy, corpus)
    monkeypatch.setattr(expectation, "SHARD_CELLS", 20_000)
    monkeypatch.setattr(pieces, "TOKENS_AT_ONCE", 1000)
    with mx.use_memory("1M"):
        tight = mx.NativeAligner().fit(corpus)
        assert mapping_of(tight.align(corpus).source) is not None
        assert everything(tight, corpus) == expected
    assert tight.source.records["lean_right"].tolist() == roomy.source.records["lean_right"].tolist()


def test_a_link_outside_a_late_line_is_found(corpus, monkeypatch):
    monkeypatch.setattr(pieces, "TOKENS_AT_ONCE", 100)
    links = mx.Links.from_pairs(
        [(0, 20 * (line == 1200))] * (line % 2 == 0 < line) for line in range(len(corpus))
    )
    assert links.outside(corpus).nonzero()[0].tolist() == [599]
    with pytest.raises(mx.InputError, match="line 1201: link 0-20 is outside"):
        links.check(corpus)


def test_a_very_large_corpus_is_learnt_from_in_part(corpus, monkeypatch):
    monkeypatch.setattr(training, "_WHOLE_PAIRS", 1500 // 9)
    model = mx.NativeAligner().fit(corpus)
    assert model.parameters.lexicon.source_tokens == pytest.approx(
        corpus.source.lengths[2:].sum() / 3, rel=0.05
    )
    links = model.align(corpus)
    assert (links.source == links.target).sum() > 0.95 * len(corpus.source.tokens)
