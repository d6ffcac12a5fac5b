"""The fast paths against plain computations."""

import itertools

import numpy as np
import pytest
import torch
from torch.nn import functional

from matrex.neural import loss
from matrex.neural.batches import Pieces, TrainingBatches
from matrex.neural.dropout import Dropout
from matrex.neural.forced import forced_scores
from matrex.neural.gru import AttentiveGru
from matrex.neural.search import Search, _best_extensions, beam_search
from matrex.neural.settings import Architecture
from matrex.neural.subwords import END, PAD, PLACEHOLDERS
from matrex.neural.transformer import Transformer


@pytest.fixture(params=["transformer", "gru"])
def network(request):
    torch.manual_seed(0)
    kind = Transformer if request.param == "transformer" else AttentiveGru
    return kind(Architecture(request.param, 16, 24, layers=2, heads=2), 150, 128)


def plain_score(network, source, target):
    vectors = network(torch.tensor([[*source, END]]), torch.tensor([[END, *target]]))[0]
    return network.log_probabilities(vectors)[range(len(target) + 1), [*target, END]].sum().item()


def test_scoring_a_prefix_tree_equals_scoring_each_pair_alone(network):
    sources = [[20, 140, 22, 23, 24], [], [30]]
    targets = [[40, 41, 42], [40, 41], [40, 41, 42], [], [40, 50, 42, 43, 44], [60], [40, 41], [41]]
    owners = np.array([0, 0, 0, 0, 0, 1, 2, 2])
    expected = [plain_score(network, sources[at], target) for at, target in zip(owners, targets, strict=True)]
    scores = forced_scores(network, Pieces.of(sources), Pieces.of(targets), owners)
    assert scores == pytest.approx(expected, abs=1e-3)


def test_search_reports_true_scores_whatever_else_is_in_the_batch(network):
    sources, search = [[20, 21, 22, 23, 24, 25], [30], [31, 32]], Search(3, 100, 1.0)
    together = beam_search(network, torch.from_numpy(Pieces.of(sources).padded()), search)
    for source, ranked in zip(sources, together, strict=True):
        [alone] = beam_search(network, torch.tensor([[*source, END]]), search)
        assert [found.ids for found in ranked] == [found.ids for found in alone]
        for found in ranked:
            assert found.log_probability == pytest.approx(plain_score(network, source, found.ids), abs=1e-3)
            assert all(PLACEHOLDERS.stop <= at < 100 for at in found.ids)


def test_even_an_untrained_network_writes_each_placeholder_once(network):
    sources = [list(PLACEHOLDERS), [20, PLACEHOLDERS[0], 21]]
    found = beam_search(network, torch.from_numpy(Pieces.of(sources).padded()), Search(4, 100, 1.0))
    for source, ranked in zip(sources, found, strict=True):
        assert ranked
        for ids, *_ in ranked:
            assert sorted(at for at in ids if at in PLACEHOLDERS) == [
                at for at in source if at in PLACEHOLDERS
            ]


def test_ranking_blocks_first_finds_the_true_best():
    torch.manual_seed(0)
    scores, totals = torch.randn(6, 640), torch.randn(2, 3)
    best, rows, ids = _best_extensions(scores, totals, 7)
    assert torch.equal(best, (scores + totals.view(-1, 1)).view(2, -1).topk(7).values)
    assert torch.equal(best, scores[rows, ids] + totals.flatten()[rows])


@pytest.mark.parametrize("passes", [1, 2])
def test_output_gradients_equal_autograd(passes, monkeypatch):
    monkeypatch.setitem(loss._CHUNK_LOGITS, "cpu", 1)
    torch.manual_seed(0)
    vectors, weights = torch.randn(passes, 150, 8, requires_grad=True), torch.randn(20, 8, requires_grad=True)
    targets = torch.randint(20, (150,))
    real = targets != PAD
    scores = (vectors @ weights.T).log_softmax(-1)[:, real]
    total = sum(
        functional.cross_entropy(one, targets[real], label_smoothing=0.1, reduction="sum") for one in scores
    )
    for p, q in itertools.permutations(scores, 2):
        total += 0.7 * functional.kl_div(q, p, log_target=True, reduction="sum")
    total.backward()
    found = loss.output_gradients(vectors, weights, targets, 0.1, 0.7)
    torch.testing.assert_close(found.vectors, vectors.grad, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(found.weights, weights.grad, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(
        found.cross_entropy, -scores[:, range(real.sum()), targets[real]].mean(0).sum()
    )


def test_dropout_drops_its_share_and_keeps_the_mean():
    dropout, ones = Dropout(), torch.ones(300, 400)
    assert dropout(ones) is ones
    dropout.rate = 0.3
    first, second = dropout(ones), dropout(ones)
    assert first.mean() == pytest.approx(1, abs=0.01)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(0.09, abs=0.01)


@pytest.mark.parametrize("coarse", [False, True])
def test_processes_share_out_each_epoch_exactly(coarse):
    rng = np.random.default_rng(0)
    source, target = (Pieces.of([row + 20] * rng.integers(1, 60) for row in range(500)) for _ in range(2))
    batches = TrainingBatches(source, target, 300, coarse=coarse)
    streams = [batches.stream(1, rank, 3) for rank in range(3)]
    taken = list(
        itertools.islice(itertools.chain.from_iterable(zip(*streams, strict=True)), 2 * len(batches))
    )
    for epoch in (taken[: len(batches)], taken[len(batches) :]):
        assert sorted(row for batch in epoch for row in batch.source[:, 0]) == list(range(20, 520))
    for batch in taken:
        assert max(batch.source.size, batch.target.size) <= 300
        assert (batch.source[:, 0] == batch.target[:, 0]).all()
        assert ((batch.target == END).sum(1) == 1).all()
