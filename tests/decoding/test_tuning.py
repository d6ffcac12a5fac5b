import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

import matrex as mx
from decoder_bridge.tuning.mert import line_search
from decoder_bridge.tuning.pool import Pool
from matrex_core.metrics.objectives import bleu_objective, chrf_objective

sentences = st.lists(st.sampled_from(["a", "bb", "abc", "d"]), min_size=1, max_size=9).map(" ".join)


@given(st.lists(st.tuples(sentences, sentences, sentences), max_size=5))
def test_objectives_equal_sacrebleu(rows):
    hypotheses, *references = map(list, zip(*rows, ["w x y z"] * 3, strict=True))
    sides = [mx.Side.from_lines(lines) for lines in references]
    for objective, expected in [
        (bleu_objective(sides), sacrebleu.corpus_bleu(hypotheses, references, tokenize="none")),
        (chrf_objective(sides), sacrebleu.corpus_chrf(hypotheses, references)),
    ]:
        statistics = objective.statistics(mx.Side.from_lines(hypotheses), np.arange(len(hypotheses) + 1))
        assert objective.score(statistics.sum(axis=0, dtype=float)) == pytest.approx(expected.score)


class MeanQuality:
    def score(self, totals):
        return 100 * totals[..., 0] / totals[..., 1]


def planted_pool(random, weights):
    """Each hypothesis is as good as `weights` say."""
    values = random.normal(size=(200 * 20, len(weights))).astype(np.float32)
    quality = np.column_stack([0.5 + values @ weights / 10, np.ones(len(values))]).astype(np.float32)
    return Pool.of(np.arange(201) * 20, values, quality)


@pytest.mark.parametrize("optimizer", [mx.Mira(), mx.Mert()])
def test_optimizers_find_planted_weights(optimizer):
    random, planted = np.random.default_rng(0), np.array([0.6, -0.6, 0, 0.53])
    found = optimizer.optimize(
        planted_pool(random, planted), MeanQuality(), np.array([0, 0.1, 0.1, 0]), random
    )
    assert found @ planted / np.linalg.norm(found) > 0.98


@pytest.mark.parametrize("seed", range(5))
def test_line_search_is_exact(seed):
    random = np.random.default_rng(seed)
    pool, (point, direction) = planted_pool(random, random.normal(size=4)), random.normal(size=(2, 4))
    score, step = line_search(pool, MeanQuality(), point, direction)
    on_a_grid = [
        MeanQuality().score(pool.totals(point + at * direction)) for at in np.linspace(-0.999, 0.999, 400)
    ]
    assert score == pytest.approx(MeanQuality().score(pool.totals(point + step * direction)))
    assert score >= max(on_a_grid) - 1e-4


def test_a_pool_takes_each_hypothesis_once():
    def pool(offsets, values):
        return Pool.of(np.array(offsets), *[np.array(values, np.float32)[:, None]] * 2)

    merged = pool([0, 2, 3], [1, 2, 5]).merge(pool([0, 2, 5], [2, 3, 1, 5, 1]))
    assert (merged.offsets.tolist(), merged.statistics.tolist()) == ([0, 3, 5], [[1, 2, 3, 5, 1]])
